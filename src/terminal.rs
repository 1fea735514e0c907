//! Printing text that other people wrote, and showing progress.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Colours are dropped where the output is no terminal. A reader that has left is no error.
pub fn print(text: &str) -> anyhow::Result<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot print"),
        _ => Ok(()),
    }
}

/// Like `eprintln!`, but it does not panic when standard error cannot be written.
macro_rules! remark {
    ($($line:tt)*) => {
        drop(std::io::Write::write_all(&mut anstream::stderr(), (format!($($line)*) + "\n").as_bytes()))
    };
}
pub(crate) use remark;

/// On standard error, and only if that is a terminal. It is wiped when dropped.
pub fn progress(what: &'static str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {bar:30} {pos}/{len} {wide_msg}");
    ProgressBar::new(steps as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_prefix(what)
        .with_finish(ProgressFinish::AndClear)
}

/// `1 label`, `2 labels`.
pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// One line, with whatever could steer a terminal spelt out.
pub fn printable(text: impl Display) -> String {
    let escaped =
        |c: char| if steers_terminal(c) { c.escape_default().to_string() } else { c.into() };
    text.to_string().chars().map(escaped).collect()
}

/// Controls, and the invisible marks that reorder or break a line.
pub fn steers_terminal(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
