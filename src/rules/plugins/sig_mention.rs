//! Turns a mention of a SIG's team into labels.

use crate::command::prose_of;
use crate::config::RepoConfig;
use crate::domain::{Label, Login, Message};
use crate::rules::effects::Effects;
use crate::rules::plugin::Plugin;
use crate::rules::text::Text;
use crate::rules::view::Moment;

pub struct SigMention;

const MAX_MENTIONS: usize = 20;
const KINDS: [(&str, &str); 4] = [
    ("bugs", "kind/bug"),
    ("feature-requests", "kind/feature"),
    ("api-reviews", "kind/api-change"),
    ("proposals", "kind/design"),
];

impl Plugin for SigMention {
    fn name(&self) -> &'static str {
        "sigmention"
    }

    fn about(&self) -> &'static str {
        "Adds `sig/` and `kind/` labels for a mention of a SIG's team. It repeats a non-member's mention, which GitHub would not deliver."
    }

    fn overhears(&self, body: &str, config: &RepoConfig) -> bool {
        config.sigmention.regexp.is_match(body)
    }

    fn after_text(&self, moment: &Moment, text: &Text, effects: &mut Effects) {
        let cause = text.cause("mention of a team");
        let mut teams = Vec::new();
        let prose = prose_of(text.body);
        for mention in moment.config.sigmention.regexp.captures_iter(&prose).take(MAX_MENTIONS) {
            let part = |index| mention.get(index).map_or("", |part| part.as_str());
            let Some(sig) = moment.facts.repo_label(&Label::new(&format!("sig/{}", part(1))))
            else {
                continue;
            };
            let kind = KINDS.iter().find(|(suffix, _)| *suffix == part(2));
            let kind = kind.and_then(|(_, kind)| moment.facts.repo_label(&Label::new(kind)));
            for label in [sig].into_iter().chain(kind) {
                if !moment.has_label(&label) {
                    effects.accept(&cause, format!("adding {label}"));
                    effects.switch_label(&cause, label, true);
                }
            }
            let team = Login::new(part(0));
            if team.is_well_formed() && team.team().is_some() && !teams.contains(&team) {
                teams.push(team);
            }
        }
        let author = &text.comment.author;
        // Repeating another bot could start an exchange without end.
        if !teams.is_empty() && author.is_person() && !moment.is_member(author) {
            effects.tell(&cause, Message::new("sig_mention").with("teams", teams));
        }
    }
}
