//! Keeps protected paths from changing.

use crate::config::RepoConfig;
use crate::domain::{Label, Message};
use crate::rules::effects::Effects;
use crate::rules::plugin::{Plugin, Reads, Settle, Stage};
use crate::rules::view::Present;

pub struct Blockade;

const PATHS_SHOWN: usize = 20;

impl Plugin for Blockade {
    fn name(&self) -> &'static str {
        "blockade"
    }

    fn about(&self) -> &'static str {
        "Keeps `do-not-merge/blocked-paths` on while a path that `blockades` protects is changed or renamed."
    }

    fn reads(&self, config: &RepoConfig) -> Reads {
        Reads::FILES.when(!config.blockades.is_empty())
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Changes, flag_blocked_paths)]
    }
}

fn flag_blocked_paths(now: &Present, effects: &mut Effects) {
    let Some(pull) = now.open_pull() else { return };
    let paths = now.changed_paths();
    let guarding = now.config.blockades.iter().filter(|it| it.guards(&pull.base_branch));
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
    effects.flag_with_comment(Label::new("do-not-merge/blocked-paths"), problem);
}
