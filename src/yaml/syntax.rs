//! Says why a text is not YAML or not JSON, and what to do about it.

use serde_saphyr::granit_parser::{ErrorKind, ScanError};

use super::compose::MAX_DEPTH;
use super::{NO_BREAK_HINT, NO_BREAK_SPACE, Problem, last_line};

pub(super) const NO_SUCH_ANCHOR: &str = "`*` refers to no earlier anchor; quote it if it is text";

pub(super) fn too_deep() -> String {
    format!("nested more than {MAX_DEPTH} levels deep")
}

pub(super) fn problem(error: &ScanError, text: &str, lines_before: usize) -> Problem {
    let mut line = error.marker().line().min(last_line(text.trim_end()));
    let mut cause = match *error.kind() {
        ErrorKind::RecursionLimitExceeded => too_deep(),
        ErrorKind::UnknownAnchor => NO_SUCH_ANCHOR.into(),
        ErrorKind::UnexpectedCharacter { character: '`' } => {
            "remove the Markdown backticks, or quote them".into()
        }
        ErrorKind::UnexpectedCharacter { character: '@' } => {
            "quote a name that starts with @".into()
        }
        ErrorKind::UnexpectedCharacter { character: c } if c.is_control() => {
            format!("control character U+{:04X} is not allowed; save as UTF-8 text", u32::from(c))
        }
        ErrorKind::TabInPlainScalar
        | ErrorKind::TabInBlockIndentation
        | ErrorKind::TabInIndentation
        | ErrorKind::TabAtBlockScalarStart => {
            // The parser may blame the value before the tab.
            let is_tabbed = |it: &str| it.trim_start_matches(' ').starts_with('\t');
            line += text.lines().skip(line - 1).position(is_tabbed).unwrap_or(0);
            "indent with spaces, not tabs".into()
        }
        _ => error.info(),
    };
    // After a no-break space that stands for syntax, the parser may stumble many lines later.
    if let Some(index) = text.lines().take(line).position(has_no_break_space_as_syntax) {
        cause = format!("{cause}; on line {}, {NO_BREAK_HINT}", lines_before + index + 1);
    }
    Problem::at(lines_before + line, cause)
}

fn has_no_break_space_as_syntax(line: &str) -> bool {
    line.split_once(NO_BREAK_SPACE).is_some_and(|(before, _)| {
        let key = before.trim_start_matches([' ', '-']);
        key.is_empty() || (key.ends_with(':') && !key.contains([' ', '#']))
    })
}

/// For what a program wrote, where YAML would take Python's `None` for text.
pub(super) fn check_json(text: &str) -> Result<(), Problem> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<serde_json::Value>();
    let Some(error) = values.find_map(Result::err) else { return Ok(()) };
    // A record that is cut short is only noticed where the next one starts.
    let start = last_line(&text[..values.byte_offset()]);
    if error.is_eof() || (error.line() == start + 1 && error.column() <= 1) {
        return Err(Problem::at(
            start,
            "not valid JSON: the value that starts here is never closed",
        ));
    }
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    Err(Problem::at(error.line(), format!("not valid JSON at column {}: {cause}", error.column())))
}
