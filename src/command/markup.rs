//! Tells a comment's prose from its code, HTML comments and other markup.
//!
//! Two readings must agree. Markdown's says what is rendered as text. A plainer one catches what
//! Markdown leaves to the browser, and what an author plainly meant to enclose but Markdown does
//! not: a fence in `<details>`, unindented lines in a list's fence, a `<!--` never closed.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::Regex;

use super::lines_with_offsets;

/// Elements whose contents are code, quoted or not shown.
const ENCLOSING_ELEMENTS: [&str; 10] =
    ["pre", "code", "samp", "kbd", "tt", "blockquote", "script", "style", "textarea", "template"];

/// Those that, left open, hide nothing on GitHub. People name them in sentences.
const HARMLESS_IF_OPEN: [&str; 4] = ["script", "style", "textarea", "template"];

static OPENER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"<!--|<[!?]|</?[A-Za-z][A-Za-z0-9-]*|`{3,}|~{3,}").expect("a valid pattern")
});

/// Byte ranges, in order and apart.
#[derive(Default)]
struct Spans(Vec<Range<usize>>);

impl Spans {
    fn add(&mut self, span: Range<usize>) {
        self.0.push(span);
    }

    fn ending_after(&self, offset: usize) -> &[Range<usize>] {
        &self.0[self.0.partition_point(|span| span.end <= offset)..]
    }

    fn contains(&self, offset: usize) -> bool {
        self.ending_after(offset).first().is_some_and(|span| span.start <= offset)
    }
}

#[derive(Default)]
pub(super) struct Markup<'a> {
    text: &'a str,
    words: Spans,
    html: Spans,
    code: Spans,
    comments: Spans,
    enclosed: Spans,
}

impl<'a> Markup<'a> {
    /// `text` must end its lines with LF.
    pub fn of(text: &'a str) -> Self {
        let mut markup = Self { text, ..Self::default() };
        markup.read_markdown();
        markup.read_enclosures();
        markup
    }

    pub fn is_prose(&self, offset: usize) -> bool {
        (self.words.contains(offset) || self.html.contains(offset)) && !self.is_set_apart(offset)
    }

    pub fn is_set_apart(&self, offset: usize) -> bool {
        [&self.code, &self.comments, &self.enclosed].iter().any(|spans| spans.contains(offset))
    }

    pub fn without_comments(&self, span: Range<usize>) -> String {
        let mut shown = String::new();
        let mut next = span.start;
        for comment in self.comments.ending_after(next).iter().take_while(|c| c.start < span.end) {
            shown.push_str(&self.text[next..comment.start.max(next)]);
            next = comment.end.min(span.end);
        }
        shown + &self.text[next..span.end]
    }

    fn read_markdown(&mut self) {
        let mut open_images = 0_usize;
        for (event, span) in Parser::new(self.text).into_offset_iter() {
            match event {
                Event::Start(Tag::Image { .. }) => open_images += 1,
                Event::End(TagEnd::Image) => open_images = open_images.saturating_sub(1),
                // The opening fence is left out, for the plainer reading to find.
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                    let fence = self.text[span.clone()].find(['`', '~']).unwrap_or(0);
                    self.code.add(span.start + fence + 1..span.end);
                }
                Event::Start(Tag::CodeBlock(_)) | Event::Code(_) => self.code.add(span),
                Event::Text(_) if open_images == 0 => self.words.add(span),
                Event::Html(_) | Event::InlineHtml(_) if open_images == 0 => self.html.add(span),
                _ => {}
            }
        }
    }

    fn read_enclosures(&mut self) {
        let text = self.text;
        let mut elements = OpenElements::default();
        let folded = text.to_ascii_lowercase();
        let mut only_named = HARMLESS_IF_OPEN.to_vec();
        only_named.retain(|name| !folded.contains(&format!("</{name}")));
        let mut enclosed_from = None;
        let mut next = 0;
        while let Some(opener) = OPENER.find_at(text, next) {
            let (start, token) = (opener.start(), opener.as_str());
            next = opener.end();
            if self.code.contains(start) {
                continue;
            }
            if token == "<!--" {
                // From the dashes on, because `<!-->` is a whole comment.
                next = text[start + 2..].find("-->").map_or(text.len(), |at| start + 2 + at + 3);
                self.comments.add(start..next);
                continue;
            }
            if token.starts_with('<') && self.html.contains(start) {
                next = tag_end(text, next);
                if !only_named.iter().any(|name| token[1..].eq_ignore_ascii_case(name)) {
                    elements.note(token);
                }
            } else if !token.starts_with('<') && opens_fence(text, opener.range()) {
                next = fence_end(text, opener.range());
            } else {
                continue;
            }
            let from = *enclosed_from.get_or_insert(start);
            if elements.all_closed() {
                self.enclosed.add(from..next);
                enclosed_from = None;
            }
        }
        if let Some(from) = enclosed_from {
            self.enclosed.add(from..text.len());
        }
    }
}

/// How many of each of [`ENCLOSING_ELEMENTS`] are open.
#[derive(Default)]
struct OpenElements([usize; ENCLOSING_ELEMENTS.len()]);

impl OpenElements {
    fn note(&mut self, tag_start: &str) {
        let name = tag_start.trim_start_matches(['<', '/']);
        for (element, open) in ENCLOSING_ELEMENTS.iter().zip(&mut self.0) {
            if element.eq_ignore_ascii_case(name) {
                *open =
                    if tag_start.starts_with("</") { open.saturating_sub(1) } else { *open + 1 };
            }
        }
    }

    fn all_closed(&self) -> bool {
        self.0.iter().all(|&open| open == 0)
    }
}

/// Just past the first `>` that is not in an attribute's quoted value.
fn tag_end(text: &str, from: usize) -> usize {
    let mut quote = None;
    let mut previous = b'<';
    for (offset, byte) in (from..).zip(text[from..].bytes()) {
        match (quote, byte) {
            (None, b'>') => return offset + 1,
            (None, b'"' | b'\'') if previous == b'=' => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
        if !byte.is_ascii_whitespace() {
            previous = byte;
        }
    }
    text.len()
}

/// A fence follows a line's start, a list marker or a tag. One in a `>` quote ends with the quote,
/// which Markdown already knows.
fn opens_fence(text: &str, marker: Range<usize>) -> bool {
    let before = text[..marker.start]
        .trim_end_matches(|c: char| c.is_ascii_digit() || " \t-*+.)".contains(c));
    let follows_tag = before
        .strip_suffix('>')
        .is_some_and(|tag| tag.ends_with(|c: char| c.is_ascii_alphabetic() || c == '"'));
    let is_inline_code = || {
        text[marker.start..].starts_with('`')
            && text[marker.end..].matches(['`', '\n']).next() == Some("`")
    };
    (before.is_empty() || before.ends_with('\n') || follows_tag) && !is_inline_code()
}

/// Just past the closing fence, which a tag may follow.
fn fence_end(text: &str, marker: Range<usize>) -> usize {
    let fence = &text[marker.clone()];
    let closing = lines_with_offsets(&text[marker.end..]).skip(1).find_map(|(start, line)| {
        let after = line.trim_start().strip_prefix(fence)?.trim_start_matches(&fence[..1]);
        (after.trim().is_empty() || after.starts_with("</"))
            .then(|| marker.end + start + line.len() - after.len())
    });
    closing.unwrap_or(text.len())
}
