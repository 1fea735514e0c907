//! A pool with members that do as they are told, and CI whose results the test gives.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use crate::config::{Batch, Config, ContextPolicy, Presubmit};
use crate::domain::{
    Checks, CommitStatus, MergeMethod, Number, PoolEntry, PoolStanding, RepoName, Sha, StatusState,
};
use crate::pool::journal::Happening;
use crate::pool::{Input, Member, Merged, Next, Pool, Rules, Step, Tip, decide};
use crate::yaml;

pub const MINUTE: SignedDuration = SignedDuration::from_mins(1);

pub struct Run {
    pub commit: Sha,
    pub pulls: Vec<i64>,
    pub started_at: Timestamp,
}

pub struct Bed {
    pub pool: Pool,
    pub config: Batch,
    pub contexts: ContextPolicy,
    pub members: Vec<Member>,
    pub tip: Tip,
    pub now: Timestamp,
    pub wake_at: Option<Timestamp>,
    pub hindrance: Option<String>,
    /// Pairs of pull requests that conflict.
    pub conflicts: Vec<[i64; 2]>,
    /// What a push to a test branch would start.
    pub workflows: Vec<String>,
    /// Members merge only while this is above zero.
    pub merges_left: usize,
    pub merged: Vec<(i64, Timestamp)>,
    pub refs: BTreeSet<String>,
    pub runs: Vec<Run>,
    pub checks: BTreeMap<Sha, Checks>,
    presubmits: Vec<Presubmit>,
}

fn with(tree: &Sha, head: &Sha) -> Sha {
    Sha(format!("{tree}+{head}"))
}

impl Bed {
    pub fn new(batch: &str) -> Self {
        let jobs = "presubmits: {acme/widgets: [{name: unit, always_run: true, timeout: 3h}]}";
        let config = Config { prow: yaml::parse(jobs).unwrap(), ..Config::default() };
        Self {
            pool: Pool::default(),
            config: yaml::parse(batch).unwrap(),
            contexts: ContextPolicy::default(),
            members: Vec::new(),
            tip: Tip { commit: Sha("first".into()), tree: Sha("base".into()) },
            now: Timestamp::UNIX_EPOCH,
            wake_at: None,
            hindrance: None,
            conflicts: Vec::new(),
            workflows: Vec::new(),
            merges_left: usize::MAX,
            merged: Vec::new(),
            refs: BTreeSet::new(),
            runs: Vec::new(),
            checks: BTreeMap::new(),
            presubmits: config.for_repo(&RepoName::new("acme/widgets")).presubmits,
        }
    }

    /// It has passed `unit` on some older base.
    pub fn add(&mut self, number: i64) -> &mut Member {
        self.members.push(Member {
            number: Number(number),
            head: Sha(number.to_string()),
            method: MergeMethod::Squash,
            tier: 0,
            entry: PoolEntry { jobs: BTreeSet::from(["unit".to_owned()]), ..PoolEntry::default() },
        });
        self.member(number)
    }

    pub fn arrive(&mut self, numbers: impl IntoIterator<Item = i64>) {
        numbers.into_iter().for_each(|number| _ = self.add(number));
        self.wait(MINUTE);
    }

    pub fn member(&mut self, number: i64) -> &mut Member {
        self.members.iter_mut().find(|member| member.number.0 == number).unwrap()
    }

    pub fn leave(&mut self, number: i64) {
        self.members.retain(|member| member.number.0 != number);
    }

    pub fn push_to_base(&mut self, change: &str) {
        let change = Sha(change.to_owned());
        self.tip =
            Tip { commit: with(&self.tip.commit, &change), tree: with(&self.tip.tree, &change) };
    }

    pub fn standing(&self, number: i64) -> PoolStanding {
        self.pool.word_for(Number(number)).standing
    }

    /// The members of each candidate that awaits its result, shortest first.
    pub fn running(&self) -> Vec<Vec<i64>> {
        let mut running: Vec<_> = self.running_commits().into_iter().map(|it| it.0).collect();
        running.sort_by_key(Vec::len);
        running
    }

    fn running_commits(&self) -> Vec<(Vec<i64>, Sha)> {
        let running = self.pool.candidates.iter().filter(|it| it.is_running());
        let pulls = |length| self.pool.line[..length].iter().map(|link| link.number.0).collect();
        running.map(|it| (pulls(it.length), it.run.clone().unwrap().commit)).collect()
    }

    pub fn commit_of(&self, pulls: &[i64]) -> Sha {
        let found = self.running_commits().into_iter().find(|(held, _)| held == pulls);
        found.unwrap_or_else(|| panic!("{pulls:?} is not among {:?}", self.running())).1
    }

    pub fn report(&mut self, commit: &Sha, passes: bool) {
        let status = CommitStatus {
            context: "unit".to_owned(),
            state: if passes { StatusState::Success } else { StatusState::Failure },
            description: String::new(),
            url: Some(format!("https://ci.example.com/{commit}")),
            at: self.now,
        };
        self.checks.entry(commit.clone()).or_default().statuses = vec![status];
    }

    pub fn pass(&mut self, pulls: &[i64]) {
        self.report(&self.commit_of(pulls), true);
        self.settle();
    }

    pub fn fail(&mut self, pulls: &[i64]) {
        self.report(&self.commit_of(pulls), false);
        self.settle();
    }

    /// All that is running ends together, an hour on.
    pub fn play_a_round(&mut self, passes: impl Fn(&[i64]) -> bool) {
        self.now += MINUTE * 60;
        for (pulls, commit) in self.running_commits() {
            self.report(&commit, passes(&[self.landed(), pulls].concat()));
        }
        self.settle();
    }

    pub fn landed(&self) -> Vec<i64> {
        self.merged.iter().map(|(number, _)| *number).collect()
    }

    pub fn stops(&self) -> Vec<(Vec<i64>, &str)> {
        let stops = self.pool.history.iter().filter_map(|event| match &event.what {
            Happening::Stopped(stop) => Some(stop),
            _ => None,
        });
        stops.map(|it| (it.landed.iter().map(|it| it.0).collect(), it.reason.as_str())).collect()
    }

    pub fn wait(&mut self, time: SignedDuration) {
        let end = self.now + time;
        self.settle();
        while let Some(at) = self.wake_at.filter(|at| *at <= end) {
            self.now = at;
            self.settle();
        }
        self.now = end;
    }

    /// Until neither the pool nor a member has anything to do.
    pub fn settle(&mut self) {
        for _ in 0..10_000 {
            let input = Input {
                branch: "main",
                config: &self.config,
                presubmits: &Vec::from_iter(&self.presubmits),
                contexts: &self.contexts,
                members: &self.members,
                closed: &[],
                merged: self.pool.turn_holder().filter(|it| self.landed().contains(&it.0)),
                is_merge_pending: false,
                tip: Some(&self.tip),
                checks: &self.checks,
                read_at: self.now,
                now: self.now,
            };
            match decide(&mut self.pool, &input) {
                Next::Take(step) => self.take(step),
                Next::Rest(_) if self.let_members_act() => {}
                Next::Rest(until) => return self.wake_at = until,
            }
        }
        panic!("the pool never rests: {:#?}", self.pool);
    }

    fn let_members_act(&mut self) -> bool {
        let mut has_acted = false;
        for Member { number, head, .. } in self.members.clone() {
            let merges = match self.standing(number.0) {
                PoolStanding::Passed(batch) => {
                    has_acted |=
                        self.member(number.0).entry.reread_for.replace(batch) != Some(batch);
                    false
                }
                PoolStanding::Landing { onto, .. } => onto == self.tip.commit,
                standing => matches!(standing, PoolStanding::Alone(_)),
            };
            if merges && self.merges_left > 0 {
                self.merge(number.0, &head.0);
                (self.merges_left, has_acted) = (self.merges_left - 1, true);
            }
        }
        has_acted
    }

    pub fn merge(&mut self, number: i64, change: &str) {
        self.push_to_base(change);
        self.leave(number);
        self.merged.push((number, self.now));
    }

    fn take(&mut self, step: Step) {
        match step {
            Step::ReadRules => self.pool.learn_rules(Rules {
                hindrance: self.hindrance.clone(),
                required_checks: BTreeSet::new(),
                read_at: self.now,
            }),
            Step::Merge { onto, head, .. } => {
                self.refs.insert("refs/heads/bowsprit/scratch/main".to_owned());
                let tree = with(&onto.tree, &head);
                let holds = |number: &i64| tree.0.split('+').any(|it| it == number.to_string());
                let conflicts = self.conflicts.iter().any(|pair| pair.iter().all(holds));
                self.pool.merged(if conflicts { Merged::Conflict } else { Merged::Tree(tree) });
            }
            Step::Commit { batch, pulls, .. } => {
                let (commit, pulls) = (Sha(format!("batch{batch}")), pulls.iter().map(|it| it.0));
                self.checks.insert(commit.clone(), Checks::default());
                self.pool.committed(batch, commit.clone(), self.workflows.clone(), self.now);
                self.runs.push(Run { commit, pulls: pulls.collect(), started_at: self.now });
            }
            Step::Publish { batch, reference, .. } => {
                self.refs.insert(reference);
                self.pool.published(batch, self.now);
            }
            Step::StartJob { batch, job, .. } => self.pool.started(batch, job),
            Step::Clear { reference, .. } => {
                self.refs.remove(&reference);
                self.pool.cleared(&reference);
            }
        }
    }
}
