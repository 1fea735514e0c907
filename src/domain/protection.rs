//! What GitHub itself demands of a pull request before it merges, apart from checks.

use std::collections::BTreeSet;

use ignore::gitignore::GitignoreBuilder;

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
    /// With a pattern that cannot be read, the team may review anything.
    pub fn reviews_any_of(&self, paths: &BTreeSet<&str>) -> bool {
        let mut builder = GitignoreBuilder::new("");
        let added =
            self.file_patterns.iter().try_for_each(|line| builder.add_line(None, line).map(drop));
        let Ok(patterns) = added.and_then(|()| builder.build()) else { return true };
        paths.iter().any(|path| patterns.matched_path_or_any_parents(path, false).is_ignore())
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

    #[test]
    fn a_pattern_that_cannot_be_read_excuses_no_path() {
        let file_patterns = vec!["[z-a].sql".to_owned()];
        let rule = RequiredTeam { team: Login::new("acme/data"), file_patterns, approvals: 1 };
        assert!(rule.reviews_any_of(&["a.go"].into()));
    }
}
