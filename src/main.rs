fn main() -> std::process::ExitCode {
    bowsprit::run()
}
