//! Printing text that other people wrote.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use anyhow::Context;

/// Colours are dropped where the output is no terminal. A reader that has left is no error.
pub fn print(text: &str) -> anyhow::Result<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot print"),
        _ => Ok(()),
    }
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
