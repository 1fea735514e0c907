//! What people do on a pull request, and what must come of it. The expectation is worked out here
//! from the commands' meaning, with none of the bot's code.
//!
//! Every script has one right ending however late the bot hears of each step.

use std::collections::VecDeque;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::tally::{Expected, OWNERS, Switch};

const REVIEWERS: [&str; 2] = ["rita", "rob"];

pub struct Step {
    /// As in a fixture.
    pub action: Value,
    /// GitHub's times are whole seconds, and this step must be seen to follow the one before.
    pub in_a_later_second: bool,
}

pub struct Script {
    pub steps: VecDeque<Step>,
    pub expected: Expected,
    rng: Rng,
    just_pushed: bool,
}

impl Script {
    pub fn new(seed: u64, length: usize) -> Self {
        let (steps, expected) = Default::default();
        let mut script = Self { steps, expected, rng: Rng::with_seed(seed), just_pushed: true };
        script.add(json!({"open": {"author": "author", "files": ["docs/a.md", "pkg/a.go"]}}));
        while script.steps.len() < length {
            match script.rng.u8(..20) {
                0..4 => script.approve(),
                4..7 => script.lgtm(),
                7..9 => script.hold(),
                9..11 => script.kind(),
                11..13 => script.assign(),
                13..15 => script.ask_the_impossible(),
                // A push would make an earlier /retest moot, if the bot had not got to it yet.
                15..17 if script.expected.reruns.is_empty() => script.push(),
                17 if script.steps.len() + 2 <= length => script.fail_and_retest(),
                _ => script.say("rita", "Looks plausible."),
            }
        }
        script
    }

    fn add(&mut self, action: Value) {
        self.steps.push_back(Step { action, in_a_later_second: false });
    }

    fn delay_last_step(&mut self) {
        self.steps.back_mut().expect("it opens first").in_a_later_second = true;
        self.just_pushed = false;
    }

    fn say(&mut self, user: &str, body: &str) {
        let action = match self.rng.u8(..5) {
            0 => json!({"review": {"user": user, "state": "commented", "body": body}}),
            _ => json!({"comment": {"user": user, "body": body}}),
        };
        self.add(action);
    }

    fn pick(&mut self, names: [&'static str; 2]) -> &'static str {
        names[self.rng.usize(..2)]
    }

    fn approve(&mut self) {
        let owner = self.pick(OWNERS);
        if self.rng.u8(..4) == 0 {
            self.say(owner, "/approve cancel");
            self.expected.approvers.remove(owner);
        } else {
            self.say(owner, "/approve");
            self.expected.approvers.insert(owner);
        }
        let covered = self.expected.approvers.len() == OWNERS.len();
        self.expected.set(Switch::label("approved"), covered);
    }

    fn lgtm(&mut self) {
        let (reviewer, gives) = (self.pick(REVIEWERS), self.rng.u8(..4) > 0);
        self.say(reviewer, if gives { "/lgtm" } else { "/lgtm cancel" });
        if self.just_pushed {
            self.delay_last_step();
        }
        self.expected.lgtms += usize::from(gives);
        self.expected.set(Switch::label("lgtm"), gives);
        self.expected.set(Switch::assignee(reviewer), true);
    }

    fn push(&mut self) {
        let force = self.rng.bool();
        self.add(json!({"push": {"force": force}}));
        self.just_pushed = true;
        self.expected.pushes += 1;
        self.expected.set(Switch::label("lgtm"), false);
    }

    fn toggle(&mut self, switch: Switch, on: &str, off: &str) {
        let was_on = self.expected.is_on(&switch);
        self.say("rob", if was_on { off } else { on });
        self.expected.set(switch, !was_on);
    }

    fn hold(&mut self) {
        self.toggle(Switch::label("do-not-merge/hold"), "/hold", "/hold cancel");
    }

    fn kind(&mut self) {
        let kind = self.pick(["bug", "feature"]);
        let label = Switch::label(&format!("kind/{kind}"));
        self.toggle(label, &format!("/kind {kind}"), &format!("/remove-kind {kind}"));
    }

    fn assign(&mut self) {
        let login = self.pick(["rita", "paul"]);
        let (on, off) = (format!("/assign @{login}"), format!("/unassign @{login}"));
        self.toggle(Switch::assignee(login), &on, &off);
    }

    /// The bot refuses the one and GitHub the other. Either reply quotes the word.
    fn ask_the_impossible(&mut self) {
        let word = format!("absent{:06}", self.steps.len());
        let command = self.pick(["/kind ", "/assign @"]);
        self.say("rita", &format!("{command}{word}"));
        self.expected.replies.push(word);
    }

    fn fail_and_retest(&mut self) {
        let name = format!("job-{}", self.steps.len());
        self.add(json!({"workflow": {"name": name, "state": "failure"}}));
        // Or an earlier /retest might be taken to mean this failure too.
        self.delay_last_step();
        self.say("author", "/retest");
        self.expected.reruns.push(name);
    }
}
