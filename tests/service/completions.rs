//! Each shell loads its script and is asked what may follow.

use crate::rig::{bowsprit, finish};
use crate::support::process::command;

/// What `program` prints. It runs in a directory that has the script as `_bowsprit`.
async fn answer(shell: &str, program: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let script = bowsprit(&["completions", shell]).await.succeeded();
    std::fs::write(folder.path().join("_bowsprit"), script).unwrap();
    let mut shell = command(shell);
    shell.args(["-c", program]).current_dir(&folder).env("HOME", folder.path());
    finish(shell).await.succeeded()
}

#[tokio::test]
async fn bash_completes_a_subcommand() {
    let ask = ". ./_bowsprit; COMP_WORDS=(bowsprit doc) COMP_CWORD=1
        _bowsprit bowsprit doc bowsprit; echo $COMPREPLY";
    assert_eq!(answer("bash", ask).await, "doctor\n");
}

#[tokio::test]
#[ignore = "needs fish"]
async fn fish_completes_a_flag() {
    let ask = "source _bowsprit; complete --do-complete 'bowsprit labels sync --dry'";
    let offered = answer("fish", ask).await;
    assert_eq!(offered, "--dry-run\tShow what would change, and change nothing\n");
}

#[tokio::test]
#[ignore = "needs zsh"]
async fn zsh_finds_the_script_and_lists_the_subcommands() {
    // The real `_describe` works only inside the line editor.
    let ask = "fpath=($PWD $fpath); autoload compinit; compinit -D -u; print $_comps[bowsprit]
        . ./_bowsprit; _describe() { print -l ${(P)4} }; _bowsprit_commands";
    let offered = answer("zsh", ask).await;
    assert!(offered.starts_with("_bowsprit\n") && offered.contains("\ndoctor:"), "{offered}");
}

#[tokio::test]
#[ignore = "needs elvish"]
async fn elvish_completes_a_subcommand() {
    // The real `edit:` exists only in an interactive shell.
    let ask = "var edit: = (ns [
            &completion:=(ns [&arg-completer=[&]])
            &complex-candidate~={|text &display=''| echo $text }
        ])
        eval (slurp < _bowsprit); $edit:completion:arg-completer[bowsprit] bowsprit labels ''";
    let offered = answer("elvish", ask).await;
    assert!(offered.lines().any(|line| line == "sync"), "{offered}");
}
