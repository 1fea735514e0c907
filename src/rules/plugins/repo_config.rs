//! Checks a change to the repository's own config file, before it can take effect.

use crate::config::{RepoConfig, RepoFile};
use crate::domain::{Broken, FileContent, Message, StatusOrder, StatusState};
use crate::rules::effects::Effects;
use crate::rules::plugin::{Plugin, Reads, Settle, Stage};
use crate::rules::view::Present;
use crate::yaml;

pub struct RepoConfigCheck;

pub const CONTEXT: &str = "bowsprit/config";

impl Plugin for RepoConfigCheck {
    fn name(&self) -> &'static str {
        RepoFile::PLUGIN
    }

    fn about(&self) -> &'static str {
        "Keeps the `bowsprit/config` status on a pull request that changes `.github/bowsprit.yaml`. On wherever the operator allows that file."
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::FILES | Reads::CHECKS
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Changes, check_file)]
    }
}

fn check_file(now: &Present, effects: &mut Effects) {
    let pull = now.open_pull().filter(|_| now.changed_paths().contains(RepoFile::PATH));
    let Some(pull) = pull else { return effects.remove_standing(CONTEXT) };
    let problem = match now.facts.file(&pull.head, RepoFile::PATH) {
        None => None,
        Some(FileContent::Bytes(bytes)) => yaml::decode(bytes)
            .map_err(|problem| problem.in_file(RepoFile::PATH))
            .and_then(|text| RepoFile::parse(RepoFile::PATH, &text))
            .err(),
        Some(FileContent::TooLarge(_)) => Some(Broken {
            file: RepoFile::PATH.to_owned(),
            line: None,
            cause: "it is too large".to_owned(),
        }),
    };
    let (state, text) = match &problem {
        None => (StatusState::Success, "The config can be used.".to_owned()),
        Some(problem) => (StatusState::Failure, problem.to_string()),
    };
    effects.derive_status(StatusOrder::new(&pull.head, CONTEXT, state, &text));
    match problem {
        Some(problem) => effects
            .post_standing(CONTEXT, Message::new("repo_config_broken").with("problem", problem)),
        None => effects.remove_standing(CONTEXT),
    }
}
