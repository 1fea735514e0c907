//! Telling a misspelt name from an unknown one.

/// Shorter names lie too close together to allow two edits.
const LONG_NAME_CHARS: usize = 7;

/// The known name that `word` was probably meant to be. Letter case and separators cost nothing.
pub fn near_miss<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let bare = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
    let word = bare(word);
    let distances = known.into_iter().map(|name| (strsim::osa_distance(&word, &bare(name)), name));
    let close =
        |&(edits, name): &(usize, &str)| edits <= if name.len() < LONG_NAME_CHARS { 1 } else { 2 };
    distances.filter(close).min().map(|(_, name)| name)
}
