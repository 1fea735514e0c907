//! Holds what the simulated GitHub shows against a step's `expect` block.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::json;

use crate::domain::{Login, RepoName};
use crate::sim::{CommentView, Sim, SimError, ThreadView};

const NOTIFIER: &str = "[APPROVALNOTIFIER]";
const MERGE_GROUP_BRANCHES: &str = "gh-readonly-queue/";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
    labels: Option<BTreeSet<String>>,
    assignees: Option<BTreeSet<Login>>,
    reviewers: Option<BTreeSet<Login>>,
    jobs: Option<Vec<String>>,
    state: Option<String>,
    title: Option<String>,
    #[serde(deserialize_with = "even_if_null")]
    milestone: Option<Option<String>>,
    has: Vec<String>,
    lacks: Vec<String>,
    statuses: BTreeMap<String, Option<String>>,
    checks: BTreeMap<String, Option<String>>,
    approved: Option<bool>,
    approved_by: Option<BTreeSet<Login>>,
    owners: Option<BTreeMap<String, bool>>,
    reply: Option<bool>,
    quiet: Option<bool>,
    says: Vec<String>,
    omits: Vec<String>,
    reactions: Option<Vec<String>>,
    descriptions: BTreeMap<String, String>,
    branches: Option<BTreeSet<String>>,
    merge_queue: Option<Vec<u64>>,
    /// Branch to the messages of its latest commits, newest first.
    commits: BTreeMap<String, Vec<String>>,
}

/// The simulated GitHub after a step.
pub struct Seen<'a> {
    pub sim: &'a Sim,
    pub repo: &'a RepoName,
    pub view: &'a ThreadView,
    pub jobs: &'a [String],
    /// The bot's comments before the step.
    pub earlier: &'a [CommentView],
}

fn even_if_null<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

/// What a tool that parses the notifier learns from it.
pub struct Notifier {
    pub approved: bool,
    pub approved_by: BTreeSet<Login>,
    pub owners: BTreeMap<String, bool>,
}

pub fn is_notifier(comment: &CommentView) -> bool {
    comment.body.starts_with(NOTIFIER)
}

impl Notifier {
    /// Nothing unless the thread has exactly one.
    pub fn on(view: &ThreadView) -> Option<Self> {
        static LINK: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\[(.+?)\]\(").expect("a fixed pattern"));
        let notifiers: Vec<_> =
            view.comments.iter().filter(|comment| is_notifier(comment)).collect();
        let [CommentView { body, .. }] = notifiers[..] else { return None };
        let linked = |line| LINK.captures_iter(line).map(|link| link[1].replace('\\', ""));
        let listed = |line| {
            let struck = str::starts_with(line, "- ~~[");
            Some((linked(line).next().filter(|_| struck || line.starts_with("- **["))?, struck))
        };
        Some(Self {
            approved: body.lines().next()?.ends_with("**APPROVED**"),
            approved_by: linked(
                body.lines().find(|line| line.contains("approved by:")).unwrap_or(""),
            )
            .map(Login::from)
            .collect(),
            owners: body.lines().filter_map(listed).collect(),
        })
    }
}

#[derive(Default)]
struct Differences(Vec<String>);

impl Differences {
    fn equal<T: PartialEq + Serialize>(&mut self, key: &str, wanted: Option<&T>, found: &T) {
        if let Some(wanted) = wanted.filter(|wanted| *wanted != found) {
            self.0.push(format!("{key}: expected {}, found {}", json!(wanted), json!(found)));
        }
    }

    fn each(&mut self, wanted: &[String], holds: impl Fn(&String) -> bool, otherwise: &str) {
        self.0.extend(
            wanted
                .iter()
                .filter(|item| !holds(item))
                .map(|item| format!("{} {otherwise}", json!(item))),
        );
    }
}

/// One line stands for the title alone. A block of YAML ends in a line break that git drops.
fn as_much_as(wanted: &str, message: &str) -> String {
    let is_title = !wanted.contains('\n');
    let shown = if is_title { message.lines().next().unwrap_or_default() } else { message };
    if shown.trim_end() == wanted.trim_end() { wanted } else { shown }.to_owned()
}

impl Expect {
    pub fn unmet(&self, seen: &Seen) -> Result<Vec<String>, SimError> {
        Ok([self.unmet_on_thread(seen), self.unmet_in_repository(seen)?].concat())
    }

    fn unmet_in_repository(&self, Seen { sim, repo, .. }: &Seen) -> Result<Vec<String>, SimError> {
        let mut branches: BTreeSet<_> = sim.branches(repo)?.into_keys().collect();
        branches.retain(|name| !name.starts_with(MERGE_GROUP_BRANCHES));
        let mut found = Differences::default();
        found.equal("branches", self.branches.as_ref(), &branches);
        found.equal("merge_queue", self.merge_queue.as_ref(), &sim.merge_queue(repo)?);
        for (branch, wanted) in &self.commits {
            let key = format!("commits on {branch}");
            match sim.log(repo, branch) {
                Ok(log) => {
                    let pairs = log.iter().zip(wanted);
                    let messages = pairs.map(|(commit, like)| as_much_as(like, &commit.message));
                    found.equal(&key, Some(wanted), &messages.collect());
                }
                Err(error) => found.0.push(format!("{key}: {error}")),
            }
        }
        Ok(found.0)
    }

    fn unmet_on_thread(&self, Seen { view, jobs, earlier, .. }: &Seen) -> Vec<String> {
        let fresh: Vec<_> = view.comments.iter().filter(|it| !earlier.contains(it)).collect();
        let logins =
            |names: &[String]| names.iter().map(|name| Login::new(name)).collect::<BTreeSet<_>>();
        let sorted = |names: &[String]| {
            let mut names = names.to_vec();
            names.sort();
            names
        };
        let replied = !fresh.iter().copied().all(is_notifier);
        let mut found = Differences::default();
        found.equal("labels", self.labels.as_ref(), &view.labels.iter().cloned().collect());
        found.equal("assignees", self.assignees.as_ref(), &logins(&view.assignees));
        found.equal("reviewers", self.reviewers.as_ref(), &logins(&view.reviewers));
        found.equal("jobs", self.jobs.as_deref().map(sorted).as_ref(), &sorted(jobs));
        found.equal("state", self.state.as_ref(), &view.state);
        found.equal("title", self.title.as_ref(), &view.title);
        found.equal("milestone", self.milestone.as_ref(), &view.milestone);
        found.equal("reply", self.reply.as_ref(), &replied);
        found.equal("quiet", self.quiet.as_ref(), &!replied);
        found.each(&self.has, |label| view.labels.contains(label), "is not among the labels");
        found.each(&self.lacks, |label| !view.labels.contains(label), "is among the labels");
        found.each(
            &self.says,
            |words| fresh.iter().any(|comment| comment.body.contains(words)),
            "is in no new or changed comment",
        );
        found.each(
            &self.omits,
            |words| fresh.iter().all(|comment| !comment.body.contains(words)),
            "is in a new or changed comment",
        );
        found.equal("reactions", self.reactions.as_ref(), &view.reactions);
        for (context, text) in &self.descriptions {
            let shown = view.status_descriptions.get(context);
            found.equal(&format!("description of {context}"), Some(&Some(text)), &shown);
        }
        for (context, state) in &self.statuses {
            found.equal(
                &format!("status {context}"),
                Some(state),
                &view.statuses.get(context).cloned(),
            );
        }
        for (name, state) in &self.checks {
            found.equal(&format!("check {name}"), Some(state), &view.checks.get(name).cloned());
        }
        match Notifier::on(view) {
            Some(notifier) => {
                found.equal("approved", self.approved.as_ref(), &notifier.approved);
                found.equal("approved_by", self.approved_by.as_ref(), &notifier.approved_by);
                found.equal("owners", self.owners.as_ref(), &notifier.owners);
            }
            None if self.approved.is_some()
                || self.approved_by.is_some()
                || self.owners.is_some() =>
            {
                found.0.push("the thread does not have exactly one readable notifier".to_owned());
            }
            None => {}
        }
        found.0
    }
}
