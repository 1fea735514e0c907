//! The journal, as a person reads it.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use crate::domain::{Entry, Outcome};
use crate::render::Templates;

/// Oldest first.
pub fn timeline(entries: &[Entry], templates: &Templates) -> Value {
    let mut entries: Vec<_> = entries.iter().collect();
    entries.sort_by_key(|entry| entry.at);
    let shown = |entry: &Entry| {
        let (outcome, why) = match &entry.outcome {
            Outcome::Accepted(why) => ("accepted", why.clone()),
            Outcome::Ignored(why) => ("ignored", why.clone()),
            // A journal can outlive the template that it names.
            Outcome::Refused(message) => match templates.message(message) {
                Ok(markdown) => ("refused", plain_text(&markdown)),
                Err(_) => ("refused", message.template.replace('_', " ")),
            },
        };
        json!({
            "at": entry.at,
            "actor": entry.actor.as_ref().map(|actor| &actor.login),
            "text": entry.text,
            "url": entry.url,
            "outcome": outcome,
            "why": why,
            "withdrawn": entry.withdrawn,
        })
    };
    entries.into_iter().map(shown).collect()
}

/// The words of a Markdown text, without links or HTML. Code keeps its backticks.
pub fn plain_text(markdown: &str) -> String {
    let mut text = String::new();
    for event in Parser::new_ext(markdown, Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Text(words) => text += &words,
            Event::Code(code) => text.extend(["`", &code, "`"]),
            Event::Start(Tag::Item) => text += "• ",
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph | TagEnd::Item)
                if !text.ends_with('\n') =>
            {
                text.push('\n');
            }
            _ => {}
        }
    }
    // Comments carry these to break mentions, and they would spoil a copied command.
    text.replace('\u{200b}', "").trim().to_owned()
}
