//! Names that GitHub compares without regard to case, but shows as written.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

macro_rules! caseless_name {
    ($(#[$doc:meta])* $name:ident, $tidy:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(from = "String")]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn new(text: &str) -> Self {
                let tidy: fn(&str) -> &str = $tidy;
                Self(tidy(text).into())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self::new(&text)
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.0.eq_ignore_ascii_case(&other.0)
            }
        }

        impl Eq for $name {}

        impl Ord for $name {
            fn cmp(&self, other: &Self) -> Ordering {
                if Arc::ptr_eq(&self.0, &other.0) { Ordering::Equal } else { compare_folded(&self.0, &other.0) }
            }
        }

        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl Hash for $name {
            fn hash<H: Hasher>(&self, state: &mut H) {
                for chunk in self.0.as_bytes().chunks(32) {
                    let mut folded = [0; 32];
                    folded[..chunk.len()].copy_from_slice(chunk);
                    folded.make_ascii_lowercase();
                    state.write(&folded[..chunk.len()]);
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

/// ASCII only: Unicode folding would let the Kelvin sign pass for a `k`.
#[inline]
fn compare_folded(a: &str, b: &str) -> Ordering {
    let pairs =
        a.bytes().zip(b.bytes()).map(|(a, b)| (a.to_ascii_lowercase(), b.to_ascii_lowercase()));
    pairs.into_iter().find(|(a, b)| a != b).map_or(a.len().cmp(&b.len()), |(a, b)| a.cmp(&b))
}

caseless_name!(
    /// An account, an OWNERS alias or an `org/team`, without its `@`.
    Login,
    |text| text.trim().trim_start_matches('@')
);

caseless_name!(Label, str::trim);

caseless_name!(
    /// `org/name`.
    RepoName,
    str::trim
);

impl Login {
    /// The organisation and slug, if this names a team.
    pub fn team(&self) -> Option<(&str, &str)> {
        self.0.split_once('/')
    }

    /// Whether this could be a person's login.
    pub fn is_account(&self) -> bool {
        self.is_well_formed() && self.team().is_none() && !self.0.ends_with("[bot]")
    }

    /// Whether GitHub could have an account or team of this name.
    pub fn is_well_formed(&self) -> bool {
        let is_word = |word: &str| {
            (1..=100).contains(&word.len())
                && word.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-' || b == b'_')
        };
        match self.team() {
            Some((org, slug)) => is_word(org) && is_word(slug),
            None => is_word(self.0.strip_suffix("[bot]").unwrap_or(&self.0)),
        }
    }
}

impl Label {
    pub fn approved() -> Self {
        Self::new("approved")
    }

    pub fn lgtm() -> Self {
        Self::new("lgtm")
    }

    pub fn hold() -> Self {
        Self::new("do-not-merge/hold")
    }

    pub fn ok_to_test() -> Self {
        Self::new("ok-to-test")
    }

    pub fn needs_ok_to_test() -> Self {
        Self::new("needs-ok-to-test")
    }

    pub fn cherry_pick_approved() -> Self {
        Self::new("cherry-pick-approved")
    }

    pub fn needs_rebase() -> Self {
        Self::new("needs-rebase")
    }

    pub fn has_prefix(&self, prefix: &str) -> bool {
        self.0.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    }

    /// By Prow's naming convention.
    pub fn blocks_merging(&self) -> bool {
        self.has_prefix("do-not-merge") || self.has_prefix("needs-")
    }
}

impl RepoName {
    pub fn is_well_formed(&self) -> bool {
        let is_word = |word: &str| {
            !matches!(word, "" | "." | "..")
                && word.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b))
        };
        is_word(self.org()) && is_word(self.name())
    }

    pub fn org(&self) -> &str {
        self.0.split_once('/').map_or(&self.0, |(org, _)| org)
    }

    pub fn name(&self) -> &str {
        self.0.split_once('/').map_or("", |(_, name)| name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logins_match_without_case_or_at_sign() {
        assert_eq!(Login::new(" @Eli-9"), Login::new("eli-9"));
        assert_eq!(Login::new("@Eli-9").as_str(), "Eli-9");
    }

    #[test]
    fn a_unicode_lookalike_is_somebody_else() {
        assert_ne!(Login::new("\u{212A}it"), Login::new("kit"));
    }

    #[test]
    fn only_account_and_team_names_are_well_formed() {
        for name in ["007", "a_b", "renovate[bot]", "acme/core"] {
            assert!(Login::new(name).is_well_formed(), "{name}");
        }
        for name in ["", "a b", "../x", "a/b/c", "a?x=1"] {
            assert!(!Login::new(name).is_well_formed(), "{name}");
        }
    }
}
