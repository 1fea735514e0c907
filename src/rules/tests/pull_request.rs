//! One history told step by step, for what the model does not know: reasons, replies and doubt.

use jiff::SignedDuration;

use super::bot::{Bot, Installation};
use super::github::GitHub;
use super::step::{Setting, Step};
use crate::domain::{
    Ending, Evidence, GrantKind, Journal, Label, ReceivedEvidence, Revision, Snapshot,
};
use crate::rules::ledger::Standing;
use crate::rules::timeline::{News, Timeline};
use crate::rules::view::Thread;

pub struct PullRequest {
    pub github: GitHub,
    pub bot: Bot<'static>,
    /// The webhooks that have not been delivered.
    pub undelivered: Vec<Evidence>,
}

/// `option` is a plugin and its keys, such as `lgtm: store_tree_hash: true`.
pub fn installation(option: &str) -> Installation {
    let yaml =
        option.split_once(": ").map(|(it, keys)| format!("{it}: [{{repos: [acme], {keys}}}]"));
    Installation::with_options(Setting::Defaults, &yaml.unwrap_or_default())
}

impl PullRequest {
    pub fn opened(option: &str) -> Self {
        let mut pull = Self::unheard_of(option);
        pull.deliver();
        pull
    }

    pub fn unheard_of(option: &str) -> Self {
        let (github, undelivered) = GitHub::open();
        let bot = Bot::start(Box::leak(Box::new(installation(option))), github.now);
        Self { github, bot, undelivered }
    }

    pub fn reload(&mut self, installation: Installation) -> &mut Self {
        self.bot.installation = Box::leak(Box::new(installation));
        self
    }

    pub fn hears(&mut self, steps: &[Step]) -> &mut Self {
        for step in steps {
            let webhook = self.github.take(*step).unwrap();
            self.bot.look(&mut self.github, webhook);
        }
        self
    }

    pub fn misses(&mut self, steps: &[Step]) -> &mut Self {
        for step in steps {
            self.undelivered.extend(self.github.take(*step).unwrap());
        }
        self
    }

    pub fn misses_comment(&mut self, by: &str, body: &str) -> &mut Self {
        self.wait(60);
        self.undelivered.extend(self.github.write(by, body, None).unwrap());
        self
    }

    pub fn wait(&mut self, seconds: i64) -> &mut Self {
        self.github.now += SignedDuration::from_secs(seconds);
        self
    }

    pub fn deliver(&mut self) -> &mut Self {
        self.bot.look(&mut self.github, std::mem::take(&mut self.undelivered));
        self
    }

    pub fn sweep(&mut self) -> &mut Self {
        self.wait(60);
        self.bot.look(&mut self.github, Vec::new());
        self
    }

    /// All that has happened so far is history.
    pub fn lose_database(&mut self) -> &mut Self {
        self.wait(60).undelivered.clear();
        self.bot = Bot::start(self.bot.installation, self.github.now);
        self
    }

    pub fn shows(&self, label: Label) -> bool {
        self.github.labels.contains(&label)
    }

    /// The templates of the last look's replies.
    pub fn replies(&self) -> Vec<&str> {
        self.bot.replies.iter().map(|message| message.template.as_str()).collect()
    }

    pub fn revision(&self) -> &Revision {
        self.bot.journal.revisions.last().unwrap()
    }

    pub fn endings(&self, kind: GrantKind) -> Vec<Ending> {
        self.bot.ask(&self.github, &self.snapshot(), &[], |input| {
            let standing = Standing::of(&Thread::new(input), input.journal, kind, None);
            standing.ended.into_iter().map(|(_, ending)| ending).collect()
        })
    }

    pub fn snapshot(&self) -> Snapshot {
        self.bot.snapshot(&self.github)
    }

    /// What the next decision would start from, with the undelivered webhooks just received.
    pub fn read(&self, snapshot: &Snapshot) -> (Timeline, News, Journal) {
        let received =
            |it: &Evidence| ReceivedEvidence { evidence: it.clone(), received_at: self.github.now };
        let evidence: Vec<_> = self.undelivered.iter().map(received).collect();
        self.bot.ask(&self.github, snapshot, &evidence, |input| {
            let mut journal = input.journal.clone();
            let (timeline, news) = Timeline::read(input, &mut journal);
            (timeline, news, journal)
        })
    }

    pub fn news(&self) -> News {
        self.read(&self.snapshot()).1
    }
}
