//! A filter's pattern. It is written in Go's syntax, which is respelled where Rust's differs.

use std::sync::OnceLock;

use regex::{Regex, RegexBuilder};
use regex_syntax::ast::Ast;
use regex_syntax::ast::parse::ParserBuilder;
use regex_syntax::hir::translate::Translator;

use super::cost::{self, MAX_FILE_COST};

const MAX_PATTERN_BYTES: usize = 4096;
/// For a pattern in a config.
const MAX_COMPILED_BYTES: usize = 256 << 10;
/// What matching may keep for each filter. Beyond it, matching is only slower.
const MAX_FILTER_CACHE_BYTES: usize = 32 << 10;

#[derive(Debug)]
pub(super) struct Filter {
    pub pattern: String,
    pub line: usize,
    /// Compiled at the first match, so a file that is only checked costs no compiling.
    regex: OnceLock<Regex>,
}

/// For every pattern that Prow would read from a config.
pub fn compile_regex(pattern: &str) -> Result<Regex, String> {
    Parsed::new(pattern)?.check()?;
    build(pattern, MAX_COMPILED_BYTES, MAX_COMPILED_BYTES).map_err(|_| {
        format!("the pattern `{pattern}` compiles to more than {MAX_COMPILED_BYTES} bytes")
    })
}

/// An estimate, in bytes, of what [`compile_regex`] would cost.
pub fn pattern_cost(pattern: &str) -> usize {
    Parsed::new(pattern).map_or(0, |parsed| cost::of_pattern(&parsed.ast))
}

fn build(pattern: &str, most_compiled: usize, most_cached: usize) -> Result<Regex, regex::Error> {
    RegexBuilder::new(&respell(pattern))
        .octal(true)
        .size_limit(most_compiled)
        .dfa_size_limit(most_cached)
        .build()
}

struct Parsed<'a> {
    written: &'a str,
    respelled: String,
    ast: Ast,
}

impl<'a> Parsed<'a> {
    fn new(written: &'a str) -> Result<Self, String> {
        if written.len() > MAX_PATTERN_BYTES {
            return Err(format!("a pattern is longer than {MAX_PATTERN_BYTES} bytes"));
        }
        let respelled = respell(written);
        let ast = ParserBuilder::new().octal(true).build().parse(&respelled);
        Ok(Self { written, ast: ast.map_err(|error| malformed(written, error.kind()))?, respelled })
    }

    /// After this, only its size can keep it from compiling. Unlike parsing, it can be slow.
    fn check(&self) -> Result<(), String> {
        let translated = Translator::new().translate(&self.respelled, &self.ast);
        translated.map(drop).map_err(|error| malformed(self.written, error.kind()))
    }
}

fn malformed(pattern: &str, reason: impl std::fmt::Display) -> String {
    format!("the pattern `{pattern}` is not a regular expression: {reason}")
}

impl Filter {
    /// `file_cost` is that of the file's filters so far, and gains this one's.
    pub fn new(pattern: &str, line: usize, file_cost: &mut usize) -> Result<Self, String> {
        let parsed = Parsed::new(pattern)?;
        *file_cost = file_cost.saturating_add(cost::of_pattern(&parsed.ast));
        if *file_cost > MAX_FILE_COST {
            return Err(format!(
                "with `{pattern}`, the filters would compile to more than {} MiB; use fewer, or \
                 avoid large counts such as `{{200}}` and Unicode classes such as `\\pL`",
                MAX_FILE_COST >> 20
            ));
        }
        parsed.check()?;
        Ok(Self { pattern: pattern.to_owned(), line, regex: OnceLock::new() })
    }

    pub fn matches(&self, relative_path: &str) -> bool {
        let compile = || {
            build(&self.pattern, usize::MAX, MAX_FILTER_CACHE_BYTES)
                .expect("checked when it was read")
        };
        // The usual catch-all needs no search.
        self.pattern == ".*" || self.regex.get_or_init(compile).is_match(relative_path)
    }
}

fn respell(mut rest: &str) -> String {
    let mut rust = String::new();
    while let Some(c) = take_char(&mut rest) {
        match c {
            '\\' if rest.starts_with('Q') => {
                let (literal, after) = rest[1..].split_once(r"\E").unwrap_or((&rest[1..], ""));
                rust += &regex::escape(literal);
                rest = after;
            }
            '\\' => rust += &escape(&mut rest),
            '[' => rust += &class(&mut rest),
            '{' if !starts_with_count(rest) => rust += r"\{",
            _ => rust.push(c),
        }
    }
    rust
}

/// In Go a brace is literal unless `{n}`, `{n,}` or `{n,m}` follows.
fn starts_with_count(rest: &str) -> bool {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    rest.split_once('}').is_some_and(|(count, _)| {
        let (least, most) = count.split_once(',').unwrap_or((count, ""));
        !least.is_empty() && is_digits(least) && is_digits(most)
    })
}

/// What follows a backslash. Go's classes and word boundary are ASCII only.
fn escape(rest: &mut &str) -> String {
    let Some(c) = take_char(rest) else {
        return r"\".into();
    };
    match c {
        'd' => "[0-9]".into(),
        'D' => "[^0-9]".into(),
        'w' => "[0-9A-Za-z_]".into(),
        'W' => "[^0-9A-Za-z_]".into(),
        's' => r"[\t\n\f\r ]".into(),
        'S' => r"[^\t\n\f\r ]".into(),
        'b' | 'B' => format!(r"(?-u:\{c})"),
        '<' | '>' => c.into(),
        // Not octal but a back-reference, which neither language has.
        '1'..='7' if !rest.starts_with(|next: char| next.is_digit(8)) => r"\k".into(),
        'p' | 'P' | 'x' if rest.starts_with('{') => {
            let braced = take_through(rest, "}").unwrap_or_default();
            match (c, braced.strip_prefix("{^")) {
                ('p', Some(name)) => format!(r"\P{{{name}"),
                ('P', Some(name)) => format!(r"\p{{{name}"),
                _ => format!(r"\{c}{braced}"),
            }
        }
        _ => format!(r"\{c}"),
    }
}

/// What follows a `[`. Go has no nested classes, and no `&&`, `--` or `~~`.
fn class(rest: &mut &str) -> String {
    let opening = if take_prefix(rest, "^") { "[^" } else { "[" };
    let mut members = String::new();
    while !rest.is_empty() {
        if !members.is_empty() && take_prefix(rest, "]") {
            return format!("{opening}{members}]");
        }
        let first = class_member(rest);
        members += &first;
        let is_set = first.starts_with('[') || first.starts_with(r"\p") || first.starts_with(r"\P");
        if !is_set && !rest.starts_with("-]") && take_prefix(rest, "-") {
            members = format!("{members}-{}", class_member(rest));
        }
    }
    format!("{opening}{members}")
}

fn class_member(rest: &mut &str) -> String {
    if rest.starts_with("[:")
        && let Some(named) = take_through(rest, ":]")
    {
        return named.to_owned();
    }
    match take_char(rest) {
        Some('\\') => escape(rest),
        Some(c) => regex::escape(&c.to_string()),
        None => String::new(),
    }
}

fn take_char(rest: &mut &str) -> Option<char> {
    let c = rest.chars().next()?;
    *rest = &rest[c.len_utf8()..];
    Some(c)
}

fn take_prefix(rest: &mut &str, prefix: &str) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

fn take_through<'a>(rest: &mut &'a str, end: &str) -> Option<&'a str> {
    let (taken, after) = rest.split_at(rest.find(end)? + end.len());
    *rest = after;
    Some(taken)
}
