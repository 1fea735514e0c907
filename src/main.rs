use bowsprit::cli::owners;
use clap::Parser;

#[derive(Parser)]
enum Command {
    Owners(owners::Args),
}

fn main() -> anyhow::Result<std::process::ExitCode> {
    let Command::Owners(args) = Command::parse();
    owners::run(args, bowsprit::owners::Layout::default())
}
