//! The bot's comments, as GitHub would show them.

use pulldown_cmark::{Alignment, Event, Options, Parser, Tag, TagEnd, html};
use serde_json::{Value, json};

use crate::domain::CommentKey;
use crate::sim::CommentView;

/// The HTML that the bot's own templates use. Any other is shown as text.
const TAGS: [&str; 7] =
    ["<sub>", "</sub>", "<br>", "<details>", "</details>", "<summary>", "</summary>"];

/// The notifier, and then the others with the newest first. `home` is the demo's own address.
pub fn shown(comments: &[CommentView], home: &str) -> Value {
    let is_notifier = |comment: &CommentView| {
        CommentKey::marked_in(&comment.body) == Some(CommentKey::notifier())
    };
    let mut comments = Vec::from_iter(comments.iter().rev());
    comments.sort_by_key(|comment| !is_notifier(comment));
    let shown = |it: &CommentView| json!({"id": it.id, "is_notifier": is_notifier(it), "html": to_html(&it.body, home)});
    comments.into_iter().map(shown).collect()
}

fn to_html(markdown: &str, home: &str) -> String {
    let parser = Parser::new_ext(markdown, Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TABLES);
    let events = parser.filter_map(|event| match event {
        Event::Html(raw) | Event::InlineHtml(raw) => match raw.trim() {
            tag if TAGS.contains(&tag) => Some(Event::InlineHtml(raw)),
            hidden if hidden.starts_with("<!--") => None,
            _ => Some(Event::Text(raw)),
        },
        // The simulated GitHub has no pages to link to.
        Event::Start(Tag::Link { dest_url, .. }) => {
            let path = dest_url.strip_prefix(home).filter(|path| is_plain(path));
            let tag = path.map_or("<a>".to_owned(), |path| format!("<a href=\"/{path}\">"));
            Some(Event::InlineHtml(tag.into()))
        }
        Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => None,
        // Alignment takes inline styles, which the content policy forbids.
        Event::Start(Tag::Table(columns)) => {
            Some(Event::Start(Tag::Table(vec![Alignment::None; columns.len()])))
        }
        Event::SoftBreak => Some(Event::HardBreak),
        other => Some(other),
    });
    let mut text = String::new();
    html::push_html(&mut text, events);
    text
}

/// It needs no escaping, and cannot be taken for another host.
fn is_plain(path: &str) -> bool {
    !path.starts_with('/')
        && path.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.?=%#".contains(c))
}

#[cfg(test)]
mod tests {
    use super::to_html;

    #[test]
    fn markdown_is_shown_but_nothing_in_it_runs_or_leads_away() {
        let markdown = "**A** <sub>[b](http://demo/pr/1) [c](javascript:d) ![e](f)</sub> <img src=x>\n\n<!-- marker -->";
        assert_eq!(
            to_html(markdown, "http://demo/"),
            "<p><strong>A</strong> <sub><a href=\"/pr/1\">b</a> <a>c</a> e</sub> &lt;img src=x&gt;</p>\n"
        );
    }
}
