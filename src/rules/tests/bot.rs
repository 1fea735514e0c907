//! What the engine does around [`decide`], with no HTTP and no database.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::github::{CHECK, GitHub, app, head_sha, person};
use super::step::{Granted, Outcome, Setting};
use crate::config::{Config, RepoConfig};
use crate::domain::*;
use crate::owners::{self, Owners};
use crate::rules::{Changes, Input, Reads, decide, reads, watched_nodes};

const PLUGINS: &str = "
plugins: {acme: [lgtm, approve, hold, trigger, override, cherry-pick-approved, cherry-pick-unapproved]}
external_plugins: {acme: [{name: cherrypicker}]}";
const DOCS_OWNERS: &str = "approvers: [docs]";

pub struct Installation {
    setting: Setting,
    pub config: RepoConfig,
    /// For the base's even tips, and its odd ones.
    owners: [Vec<(String, Arc<owners::Source>)>; 2],
}

#[derive(Clone)]
pub struct Bot<'a> {
    pub installation: &'a Installation,
    pub journal: Journal,
    pub previous_bots: Vec<Login>,
    /// Its replies in the last look.
    pub replies: Vec<Message>,
    live_from: Timestamp,
}

fn file_on_base(tip: usize, path: &str) -> Option<&'static str> {
    match path {
        "OWNERS" => Some(["approvers: [root]", "approvers: [root, docs]"][tip % 2]),
        "docs/OWNERS" => Some(DOCS_OWNERS),
        _ => None,
    }
}

impl Installation {
    pub fn with(setting: Setting) -> Self {
        let option = |plugin, keys| format!("{plugin}: [{{repos: [acme], {keys}}}]");
        let options = match setting {
            Setting::Defaults | Setting::CherryPickNeedsApproved => String::new(),
            Setting::StoreTreeHash => option("lgtm", "store_tree_hash: true"),
            Setting::StickyTeam => option("lgtm", "trusted_team_for_sticky_lgtm: sticky"),
            Setting::ReviewActsAsLgtm => option("lgtm", "review_acts_as_lgtm: true"),
            Setting::TwoReviewers => {
                option("lgtm", "review_acts_as_lgtm: true, minimum_reviewers: 2")
            }
            Setting::LabelNotByAuthor => option("lgtm", "label_override: not_author"),
            Setting::SkipCollaborators => "owners: {skip_collaborators: [acme]}".to_owned(),
            Setting::CoversSeenFiles => option("approve", "covers: seen_files"),
            Setting::CoversSeenContent => option("approve", "covers: seen_content"),
            Setting::LgtmActsAsApprove => option("approve", "lgtm_acts_as_approve: true"),
            Setting::OwnedHolds => option("hold", "owned: true"),
            Setting::OkToTestPerCommit => option("triggers", "ok_to_test_per_commit: true"),
        };
        Self::with_options(setting, &options)
    }

    pub fn with_options(setting: Setting, options: &str) -> Self {
        let cherry_picks = format!(
            "cherry_pick_approved: [{{org: acme, repo: widgets, approvers: [root], \
             allow_missing_lgtm_label: true, allow_missing_approved_label: {}}}]",
            setting != Setting::CherryPickNeedsApproved
        );
        let plugins = crate::yaml::parse(&[PLUGINS, &cherry_picks, options].join("\n")).unwrap();
        let config =
            Config { plugins, ..Config::default() }.for_repo(&RepoName::new("acme/widgets"));
        let source = |tip, path: &str| {
            let text = file_on_base(tip, path).unwrap().as_bytes();
            (path.to_owned(), Arc::new(owners::Source::parse(config.layout.kind(path), text)))
        };
        let owners = [0, 1].map(|tip| vec![source(tip, "OWNERS"), source(tip, "docs/OWNERS")]);
        Self { setting, config, owners }
    }

    fn changes(&self, github: &GitHub) -> Changes {
        let a = ("a.go".to_owned(), github.changes_a.to_string());
        let docs = github.changes_docs.then(|| ("docs/b.md".to_owned(), String::new()));
        let contents: BTreeMap<_, _> = [a].into_iter().chain(docs).collect();
        let file = |path: &String| ChangedFile {
            path: path.clone(),
            renamed_from: None,
            blob: None,
            lines: None,
        };
        Changes {
            files: Arc::new(contents.keys().map(file).collect()),
            merge_base: Sha("0".to_owned()),
            owners: Owners::new(
                self.config.layout.clone(),
                self.owners[github.base_tip % 2].clone(),
            ),
            contents: reads(&self.config).has(Reads::CONTENTS).then(|| Arc::new(contents)),
        }
    }

    fn answer(&self, github: &GitHub, question: &Question) -> Answer {
        let tip = |commit: &Sha| commit.0.parse::<usize>().unwrap();
        let is_member = |login: &Login| match login.as_str() {
            "author" => self.setting == Setting::CherryPickNeedsApproved,
            other => other != "stranger",
        };
        match question {
            Question::Collaborator(login) => {
                Answer::Collaborator(is_member(login).then(|| Collaborator {
                    id: person(login.as_str()).id,
                    writes: true,
                    admin: login.as_str() == "root",
                }))
            }
            Question::OrgMember { login, .. } => Answer::Yes(is_member(login)),
            Question::Team(_) => Answer::Logins(Arc::new([Login::new("author")].into())),
            Question::Exists(node) => {
                Answer::Yes(github.comments.iter().any(|it| it.node == *node))
            }
            Question::FirstText(node) => Answer::Text(github.first_texts.get(node).cloned()),
            Question::File { commit, path } => Answer::File(
                file_on_base(tip(commit), path).map(|it| Arc::new(FileContent::Bytes(it.into()))),
            ),
            Question::Commits { base, head } => {
                let commit = |tip: usize| Commit {
                    sha: Sha(tip.to_string()),
                    message: String::new(),
                    author: Actor::nobody(),
                    committer: Actor::nobody(),
                    is_merge: false,
                };
                Answer::Commits((tip(base) + 1..=tip(head)).map(commit).collect())
            }
            Question::Branch(_) => Answer::Branch(Some(Arc::new(BranchRules {
                tip: Sha(github.base_tip.to_string()),
                protected: true,
                sources: Default::default(),
                protection: Default::default(),
                required_checks: [CHECK.to_owned()].into(),
            }))),
            Question::Search(_) => Answer::Found(0, None),
            other => panic!("no history asks {other:?}"),
        }
    }
}

impl<'a> Bot<'a> {
    /// With an empty database.
    pub fn start(installation: &'a Installation, now: Timestamp) -> Self {
        let (journal, previous_bots, replies) = Default::default();
        Self { installation, journal, previous_bots, replies, live_from: now }
    }

    /// Decides, writes, and decides again for any timer that is due before the next step.
    pub fn look(&mut self, github: &mut GitHub, webhook: Vec<Evidence>) {
        let start = github.now;
        let received = |evidence| ReceivedEvidence { evidence, received_at: start };
        let mut evidence: Vec<_> = webhook.into_iter().map(received).collect();
        self.replies.clear();
        loop {
            let plan = self.decide(github, &self.snapshot(github), &std::mem::take(&mut evidence));
            let switched = plan.outbox.iter().filter_map(|action| match action {
                Action::Switch { subject: Subject::Label(label), on, .. } => Some((label, on)),
                _ => None,
            });
            for (label, on) in plan.derived_labels.iter().chain(switched) {
                github.switch(app("bowsprit"), label, *on);
            }
            for StatusOrder { context, state, description, .. } in &plan.derived_statuses {
                github.set_status(context, *state, description);
            }
            for action in plan.outbox {
                if let Action::Reply { remarks, .. } = action {
                    self.replies.extend(remarks.into_iter().map(|remark| remark.message));
                }
            }
            self.journal = plan.journal;
            match plan.wake_at.filter(|at| *at < start + SignedDuration::from_mins(1)) {
                Some(at) => github.now = at,
                None => return github.now = start,
            }
        }
    }

    /// As GitHub shows it, and as a merge would then bring out.
    pub fn outcome(&self, github: &GitHub) -> Outcome {
        let is_override = |it: &CommitStatus| it.description.starts_with("Overridden");
        let each = [
            (Granted::Lgtm, github.labels.contains(&Label::lgtm())),
            (Granted::Approved, github.labels.contains(&Label::approved())),
            (Granted::OkToTest, github.labels.contains(&Label::ok_to_test())),
            (Granted::Overridden, github.statuses.iter().any(is_override)),
            (Granted::CherryPickApproved, github.labels.contains(&Label::cherry_pick_approved())),
            (Granted::Backport, self.backports_after_a_merge(github)),
        ];
        let granted = each.into_iter().filter(|(_, stands)| *stands).map(|(it, _)| it).collect();
        Outcome { granted, is_held: github.labels.contains(&Label::hold()) }
    }

    fn backports_after_a_merge(&self, github: &GitHub) -> bool {
        if self.journal.ledger.grants.iter().all(|grant| grant.kind() != GrantKind::Backport) {
            return false;
        }
        let mut merged = Snapshot { status: Status::Merged, ..self.snapshot(github) };
        merged.pull.as_mut().unwrap().merged = Some((head_sha(0), github.now));
        self.decide(github, &merged, &[])
            .outbox
            .iter()
            .any(|it| matches!(it, Action::Backport { .. }))
    }

    fn decide(&self, github: &GitHub, snapshot: &Snapshot, evidence: &[ReceivedEvidence]) -> Plan {
        self.ask(github, snapshot, evidence, decide)
    }

    /// Calls a rule until it has no question left.
    pub fn ask<T>(
        &self,
        github: &GitHub,
        snapshot: &Snapshot,
        evidence: &[ReceivedEvidence],
        rule: impl Fn(Input) -> T,
    ) -> T {
        let installation = self.installation;
        let changes = snapshot.is_open().then(|| installation.changes(github));
        let mut facts = Facts::default();
        // Nearly every decision asks these, and would be made twice.
        let mut unanswered =
            Vec::from(["author", "root", "docs"].map(|it| Question::Collaborator(Login::new(it))));
        unanswered
            .push(Question::OrgMember { org: Login::new("acme"), login: Login::new("author") });
        loop {
            facts.learn(
                unanswered.into_iter().map(|it| (it.clone(), installation.answer(github, &it))),
            );
            let answer = rule(Input {
                snapshot,
                is_current: true,
                journal: &self.journal,
                evidence,
                outbox: &[],
                changes: changes.as_ref(),
                facts: &facts,
                config: &installation.config,
                app_slug: "bowsprit",
                previous_bots: &self.previous_bots,
                siblings: &[],
                turn_for: None,
                pool: &Default::default(),
                public_url: None,
                live_from: self.live_from,
                now: github.now,
            });
            unanswered = facts.unanswered();
            if unanswered.is_empty() {
                return answer;
            }
        }
    }

    pub fn snapshot(&self, github: &GitHub) -> Snapshot {
        let reread = |node: NodeId| {
            let state = match github.comments.iter().find(|comment| comment.node == node) {
                None => Reread::Gone,
                Some(review) if review.withdrawn => Reread::Dismissed,
                Some(_) => Reread::Standing(None),
            };
            (node, state)
        };
        let is_unread = |at| self.journal.read_from().is_none_or(|from| at >= from);
        let comments = github.comments.iter().filter(|it| it.verdict.is_some() || is_unread(it.at));
        let checks = Checks {
            statuses: github.statuses.clone(),
            check_runs: github.check_runs.clone(),
            ..Checks::default()
        };
        Snapshot {
            key: ThreadKey { repo: RepoId(1), number: Number(1) },
            repo: Repository {
                id: RepoId(1),
                node: NodeId(String::new()),
                installation: InstallationId(1),
                name: RepoName::new("acme/widgets"),
                private: false,
                archived: false,
            },
            repo_url: String::new(),
            read_at: github.now,
            updated_at: github.events.last().map_or(github.opening.at, |event| event.at),
            transferred_at: None,
            gaps: BTreeSet::new(),
            title: String::new(),
            milestone: None,
            default_branch: None,
            status: if github.is_open { Status::Open } else { Status::Closed },
            opening: github.opening.clone(),
            subjects: github.labels.iter().cloned().map(Subject::Label).collect::<BTreeSet<_>>(),
            pull: Some(Pull {
                head: head_sha(github.head),
                first_parent: Some(head_sha(github.first_parent)),
                head_branch: String::new(),
                from_fork: true,
                lines: 1,
                conflicts: Some(false),
                merged: None,
                merging: None,
                base_branch: github.base_branch.to_owned(),
                base_tip: Sha(github.base_tip.to_string()),
                layer: None,
                draft: false,
                checks: github.is_open.then_some(checks),
            }),
            comments: comments.cloned().collect(),
            events: github.events.iter().filter(|event| is_unread(event.at)).cloned().collect(),
            reread: watched_nodes(&self.journal).into_iter().map(reread).collect(),
        }
    }
}
