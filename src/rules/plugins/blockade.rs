//! Keeps protected paths from changing.

use crate::config::RepoConfig;
use crate::domain::{Label, Message};
use crate::rules::plugin::{Plugin, Reads};
use crate::rules::turn::Turn;

pub struct Blockade;

const PATHS_SHOWN: usize = 20;

impl Plugin for Blockade {
    fn plugin(&self) -> &'static str {
        "blockade"
    }

    fn about(&self) -> &'static str {
        "Keeps `do-not-merge/blocked-paths` on while a path that `blockades` protects is changed or renamed."
    }

    fn reads(&self, config: &RepoConfig) -> Reads {
        Reads::FILES.when(!config.blockades.is_empty())
    }

    fn settle(&self, turn: &mut Turn) {
        let Some(pull) = turn.open_pull() else { return };
        let paths = turn.changed_paths();
        let guarding = turn.input.config.blockades.iter().filter(|it| it.guards(&pull.base_branch));
        let groups: Vec<_> = guarding
            .filter_map(|blockade| {
                let blocked: Vec<_> = paths.iter().filter(|path| blockade.blocks(path)).collect();
                let shown = &blocked[..blocked.len().min(PATHS_SHOWN)];
                (!blocked.is_empty()).then(|| {
                    serde_json::json!({"explanation": blockade.explanation, "paths": shown, "more": blocked.len() - shown.len()})
                })
            })
            .collect();
        let problem = (!groups.is_empty()).then(|| {
            ("a protected path changes", Message::new("blocked_paths").with("groups", groups))
        });
        turn.flag_with_notice(Label::new("do-not-merge/blocked-paths"), problem);
    }
}
