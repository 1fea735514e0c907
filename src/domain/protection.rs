//! What GitHub itself demands of a pull request before it merges, apart from checks.

use std::collections::BTreeSet;

use globset::GlobBuilder;

use super::{Login, MergeMethod};

/// Of classic branch protection, or of all the rulesets that cover a branch.
#[derive(Clone, Debug, Default)]
pub struct Protection {
    /// How many people with write access must approve. If present, none may request changes.
    pub approvals: Option<usize>,
    pub required_teams: Vec<RequiredTeam>,
    pub needs_conversations_resolved: bool,
    pub forbidden_methods: Vec<MergeMethod>,
    /// The kinds of rule that only GitHub can judge, such as `code_scanning`.
    pub other_rules: BTreeSet<String>,
}

#[derive(Clone, Debug)]
pub struct RequiredTeam {
    /// `org/slug`.
    pub team: Login,
    /// As in a `.gitignore` file.
    pub file_patterns: Vec<String>,
    pub approvals: usize,
}

impl RequiredTeam {
    pub fn reviews_any_of(&self, paths: &BTreeSet<&str>) -> bool {
        let matchers = Vec::from_iter(self.file_patterns.iter().flat_map(|pattern| {
            let (glob, is_wanted) =
                pattern.strip_prefix('!').map_or((&**pattern, true), |it| (it, false));
            let glob = glob.trim_end_matches('/');
            let anywhere = if glob.contains('/') { "" } else { "**/" };
            let glob = format!("{anywhere}{}", glob.trim_start_matches('/'));
            [format!("{glob}/**"), glob].into_iter().filter_map(move |glob| {
                let glob = GlobBuilder::new(&glob).literal_separator(true).build().ok()?;
                Some((glob.compile_matcher(), is_wanted))
            })
        }));
        paths.iter().any(|path| {
            matchers
                .iter()
                .rfind(|(glob, _)| glob.is_match(path))
                .is_some_and(|(_, is_wanted)| *is_wanted)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_pattern_that_matches_a_path_decides() {
        let file_patterns = ["*.sql", "/infra/", "!infra/docs/*"].map(String::from).into();
        let rule = RequiredTeam { team: Login::new("acme/data"), file_patterns, approvals: 1 };
        let paths = ["a.sql", "db/a.sql", "infra/a/b.tf", "infra/docs/a.md", "app/infra/a", "a.go"];
        let reviewed = paths.map(|path| rule.reviews_any_of(&[path].into()));
        assert_eq!(reviewed, [true, true, true, false, false, false]);
    }
}
