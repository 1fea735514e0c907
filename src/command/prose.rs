//! Tells words that change nothing from words that qualify a command.

const THANKS: [&str; 9] = [
    "thank you very much",
    "thank you so much",
    "thanks a lot",
    "many thanks",
    "thank you",
    "thanks",
    "thx",
    "ty",
    "cheers",
];
const PLEASE: [&str; 3] = ["please", "pls", "plz"];
/// Emoji that say no, or ask.
const DOUBTFUL_EMOJI: [&str; 19] = [
    "👎",
    "❌",
    "🚫",
    "⛔",
    "🛑",
    "✋",
    "🙅",
    "❓",
    "❔",
    "🤔",
    ":-1:",
    ":thumbsdown:",
    ":x:",
    ":no_entry",
    ":stop_sign:",
    ":hand:",
    ":no_good",
    ":question:",
    ":thinking:",
];
const CONDITIONS: [&str; 24] = [
    "as soon as",
    "so long as",
    "depending",
    "depends",
    "never",
    "not now",
    "tomorrow",
    "if",
    "iff",
    "once",
    "when",
    "whenever",
    "unless",
    "until",
    "till",
    "after",
    "provided",
    "providing",
    "assuming",
    "pending",
    "modulo",
    "as long as",
    "subject to",
    "not yet",
];
/// These deny, narrow, put off, or ask somebody else.
const RESERVATIONS: [&str; 34] = [
    "not",
    "should",
    "just",
    "apart from",
    "aside from",
    "other than",
    "besides",
    "nope",
    "cannot",
    "dont",
    "cant",
    "wont",
    "nack",
    "veto",
    "denied",
    "but",
    "except",
    "excluding",
    "only",
    "without",
    "before",
    "later",
    "yet",
    "maybe",
    "hold",
    "need",
    "needs",
    "needed",
    "required",
    "missing",
    "can you",
    "could you",
    "would you",
    "will you",
];
const RESERVATION_STEMS: [&str; 12] = [
    "cancel",
    "reject",
    "revok",
    "retract",
    "withdraw",
    "wait",
    "condition",
    "contingent",
    "deny",
    "declin",
    "disapprov",
    "unapprov",
];
/// After `no`, these agree.
const MISGIVINGS: [&str; 9] =
    ["problem", "objection", "concern", "worr", "issue", "comment", "blocker", "further", "more"];
/// A word that joins a sentence is no command's argument.
const LINKS: [&str; 7] = ["for", "to", "and", "or", "then", "with", "please"];

/// Full-width letters, marks and blanks become their ASCII twins.
pub fn narrow(c: char) -> char {
    match c {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(c as u32 - 0xfee0).unwrap_or(c),
        '\u{3000}' => ' ',
        '。' => '.',
        '、' => ',',
        _ => c,
    }
}

/// What pasting leaves behind, and no reader sees.
pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{fe00}'..='\u{fe0f}')
        || matches!(c, '\u{3164}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// In lower case, with a blank before and after each word, so that phrases can be looked for.
fn spaced(text: &str) -> String {
    let words = text.split_whitespace().filter(|word| !word.starts_with('@') && !is_emoji(word));
    let words = words.flat_map(|word| word.split(|c: char| !c.is_alphanumeric()));
    words
        .filter(|word| !word.is_empty())
        .fold(" ".to_owned(), |all, word| all + &word.to_lowercase() + " ")
}

fn mentions_any(spaced: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| spaced.contains(&format!(" {phrase} ")))
}

/// GitHub's way to write one, such as `:tada:`.
fn is_emoji(word: &str) -> bool {
    let word = word.trim_matches(['!', '.', ',']);
    word.len() > 2 && word.starts_with(':') && word.ends_with(':')
}

fn has_doubt(text: &str) -> bool {
    let mut words = text.split_whitespace().filter(|word| !word.contains("://"));
    words.any(|word| word.contains(['?', '¿'])) || DOUBTFUL_EMOJI.iter().any(|it| text.contains(it))
}

fn is_only(text: &str, phrases: &[&[&str]]) -> bool {
    let left = phrases
        .concat()
        .iter()
        .fold(spaced(text), |left, phrase| left.replace(&format!(" {phrase} "), " "));
    left.trim().is_empty() && !has_doubt(text)
}

/// Nothing but thanks, mentions, emoji and punctuation. An empty text is, too.
pub fn is_thanks(text: &str) -> bool {
    is_only(text, &[&THANKS])
}

/// Thanks, or a please.
pub fn is_courtesy(text: &str) -> bool {
    is_only(text, &[&THANKS, &PLEASE])
}

/// A list of names, less the courtesy at its end.
pub fn without_courtesy(names: &str) -> &str {
    /// Enough for the longest phrase, with a please and some emoji.
    const WORDS_TRIED: usize = 8;
    let starts = names.rmatch_indices(char::is_whitespace).map(|(at, _)| at).chain([0]);
    // A mention is a name, and so may an emoji be, or a run of marks such as `**`.
    let is_tail = |start: &usize| {
        let tail = &names[*start..];
        let is_marks = |word: &str| word.bytes().all(|b| b.is_ascii_punctuation() && b != b'!');
        !tail.contains('@')
            && spaced(tail) != " "
            && !tail.split_whitespace().any(is_marks)
            && is_courtesy(tail)
    };
    let start = starts.take(WORDS_TRIED).filter(is_tail).min();
    start.map_or(names, |start| names[..start].trim_end_matches([',', ' ']))
}

/// Or puts the thing off.
pub fn asks_or_sets_condition(text: &str) -> bool {
    has_doubt(text) || mentions_any(&spaced(text), &CONDITIONS)
}

/// Whether the words deny, ask, or set a condition.
pub fn has_reservation(text: &str) -> bool {
    let words = spaced(text);
    let starts = |text: &str, stems: &[&str]| stems.iter().any(|stem| text.starts_with(stem));
    let says_no =
        words.match_indices(" no ").any(|(at, no)| !starts(&words[at + no.len()..], &MISGIVINGS));
    asks_or_sets_condition(text)
        || says_no
        || text.split_whitespace().any(|word| word.trim_end_matches(['.', '!']) == "-1")
        || ["n't", "n’t"].iter().any(|not| text.to_lowercase().contains(not))
        || mentions_any(&words, &RESERVATIONS)
        || mentions_any(&words, &PLEASE)
        || words.split(' ').any(|word| starts(word, &RESERVATION_STEMS))
}

/// Whether the words could be a command's arguments and no sentence: mentions, or one name.
pub fn are_arguments(text: &str) -> bool {
    match text.split_whitespace().collect::<Vec<_>>()[..] {
        [word] => !mentions_any(&spaced(word), &LINKS) && !has_reservation(word),
        ref words => words.iter().all(|word| word.starts_with('@')),
    }
}
