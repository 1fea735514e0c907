//! Turns a mention of a SIG's team into labels.

use crate::config::RepoConfig;
use crate::domain::{Label, Login, Message};
use crate::rules::cue::{Cue, Said};
use crate::rules::plugin::Plugin;
use crate::rules::turn::Turn;

pub struct SigMention;

const MAX_MENTIONS: usize = 20;
const KINDS: [(&str, &str); 4] = [
    ("bugs", "kind/bug"),
    ("feature-requests", "kind/feature"),
    ("api-reviews", "kind/api-change"),
    ("proposals", "kind/design"),
];

impl Plugin for SigMention {
    fn plugin(&self) -> &'static str {
        "sigmention"
    }

    fn about(&self) -> &'static str {
        "Adds `sig/` and `kind/` labels for a mention of a SIG's team. It repeats a non-member's mention, which GitHub would not deliver."
    }

    fn overhears(&self, body: &str, config: &RepoConfig) -> bool {
        config.sigmention.regexp.is_match(body)
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        let cue = Cue::of_comment(said.comment, said.live, "mention of a team");
        let mut teams = Vec::new();
        for mention in
            turn.input.config.sigmention.regexp.captures_iter(said.body).take(MAX_MENTIONS)
        {
            let part = |index| mention.get(index).map_or("", |part| part.as_str());
            let Some(sig) = turn.input.facts.repo_label(&Label::new(&format!("sig/{}", part(1))))
            else {
                continue;
            };
            let kind = KINDS.iter().find(|(suffix, _)| *suffix == part(2));
            let kind = kind.and_then(|(_, kind)| turn.input.facts.repo_label(&Label::new(kind)));
            for label in [sig].into_iter().chain(kind) {
                if !turn.has_label(&label) {
                    turn.accept(&cue, format!("adding {label}"));
                    turn.switch_label(&cue, label, true);
                }
            }
            let team = Login::new(part(0));
            if team.is_well_formed() && team.team().is_some() && !teams.contains(&team) {
                teams.push(team);
            }
        }
        let author = &said.comment.author;
        // Repeating another bot could start an exchange without end.
        if !teams.is_empty() && author.is_person() && !turn.is_member(author) {
            turn.tell(&cue, Message::new("sig_mention").with("teams", teams));
        }
    }
}
