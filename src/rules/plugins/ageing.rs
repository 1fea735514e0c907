//! Takes an idle thread one step on: to stale, to rotten, and then to closed.

use crate::config::{Age, AgeingOptions};
use crate::domain::{Edit, Evidence, Message, ThreadOutline};
use crate::rules::effects::Effects;
use crate::rules::plugin::{Plugin, Settle, Stage};
use crate::rules::view::Present;

pub struct Ageing;

impl Plugin for Ageing {
    fn name(&self) -> &'static str {
        AgeingOptions::PLUGIN
    }

    fn about(&self) -> &'static str {
        "Labels an idle issue or pull request `lifecycle/stale`, then `lifecycle/rotten`, and then closes it. On wherever the `ageing` section has an entry."
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Changes, take_step)]
    }
}

fn take_step(now: &Present, effects: &mut Effects) {
    let Some(options) = now.config.ageing.as_ref().filter(|it| !it.dry_run) else { return };
    let snapshot = now.snapshot;
    // The engine sets the pace. Whatever GitHub does not show may be a comment or an exemption.
    let has_turn = now.input.evidence.iter().any(|it| matches!(it.evidence, Evidence::FoundIdle));
    if !has_turn || !snapshot.is_open() || now.lags() || !snapshot.gaps.is_empty() {
        return;
    }
    let outline = ThreadOutline {
        is_pull: now.is_pull,
        labels: now.labels().cloned().collect(),
        has_milestone: snapshot.milestone.is_some(),
        is_assigned: snapshot.subjects.iter().any(|subject| subject.assignee().is_some()),
    };
    let idle_for = snapshot.read_at.duration_since(snapshot.updated_at);
    let Some(age) = options.step(&outline, idle_for) else { return };
    let topic = format!("ageing-{}", snapshot.updated_at.as_second());
    let (cause, days) = (now.cause_for_author("ageing", &topic), idle_for.as_hours() / 24);
    effects.accept(&cause, format!("{}, as nothing has happened for {days} days", age.name()));
    let next = match age {
        Age::Stale => Some(Age::Rotten),
        Age::Rotten => options.close.then_some(Age::Closed),
        Age::Closed => None,
    };
    if age == Age::Closed {
        effects.edit(&cause, Edit::Close { not_planned: !now.is_pull });
    } else {
        for stage in [Age::Stale, Age::Rotten] {
            effects.switch_label(&cause, stage.label(), stage == age);
        }
    }
    let message = Message::new("aged")
        .with("age", age.name())
        .with("days", days)
        .with("next", next.map(Age::name))
        .with("days_left", next.map(|next| options.days_until(next)))
        .with("is_pull", now.is_pull)
        .with("has_commands", now.config.plugins.contains("lifecycle"));
    effects.tell(&cause, message);
}
