//! How the `owners` commands print.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

use crate::terminal::{printable, steers_terminal};

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();

pub const OFFLINE: &str = "Collaborator status and team members are not checked offline.";

pub trait Answer: Display {
    fn json(&self) -> serde_json::Value;

    /// Whether to exit with 0.
    fn passes(&self) -> bool;

    fn printable_json(&self) -> String {
        // JSON itself escapes only the controls below the blank.
        let mut printable = String::new();
        for c in format!("{:#}\n", self.json()).chars() {
            if c != '\n' && steers_terminal(c) {
                printable += &format!("\\u{:04x}", u32::from(c));
            } else {
                printable.push(c);
            }
        }
        printable
    }
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(printable).collect::<Vec<_>>().join(", ")
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
