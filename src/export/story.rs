//! What people did on one thread, whichever record it was read from.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::domain::{CheckState, Checks, Label, Login, Sha, Status, StatusState, ThreadRef};
use crate::sim::{self, Action, MergeMethod, ReviewState, WorkflowState};

/// Stands for whoever did a thing, where the record does not say.
pub const SOMEBODY: &str = "somebody";

pub struct Story {
    pub thread: ThreadRef,
    /// As in "exported from ...".
    pub origin: &'static str,
    pub private: bool,
    pub default_branch: Option<String>,
    pub merge_methods: Vec<MergeMethod>,
    pub author: Login,
    /// As it was opened.
    pub title: String,
    pub body: String,
    pub pull: Option<Pull>,
    /// The commit whose OWNERS files count.
    pub base_commit: Option<Sha>,
    pub deeds: Vec<Deed>,
    pub ending: Option<Ending>,
    /// What the record hints at, for when nobody can be asked.
    pub access: Access,
    pub labels: BTreeSet<Label>,
    /// The changed paths and OWNERS files to use when the real ones cannot be had.
    pub stand_in_paths: Vec<String>,
    pub stand_in_files: BTreeMap<String, String>,
    /// What could not be recovered. Logins are written with `@`, so that they can be replaced.
    pub notes: Notes,
}

/// A pull request as it was opened.
pub struct Pull {
    pub base: String,
    pub head: Option<Sha>,
    /// Absent for a fork's.
    pub branch: Option<String>,
    pub draft: bool,
}

#[derive(Debug)]
pub struct Deed {
    pub at: Timestamp,
    pub by: Login,
    pub what: What,
}

/// An `id` ties a text to its edit, deletion or dismissal.
#[derive(Debug)]
pub enum What {
    Comment {
        id: String,
        body: String,
        inline: bool,
    },
    Review {
        id: String,
        state: ReviewState,
        body: String,
        comments: Vec<String>,
    },
    Rewrite {
        id: String,
        body: String,
    },
    Retract {
        id: String,
    },
    Push {
        head: Sha,
    },
    /// A status, check or workflow.
    Result {
        head: Sha,
        action: Action,
    },
    Step(Action),
}

pub struct Ending {
    pub state: Status,
    pub title: String,
    pub labels: Vec<Label>,
    pub assignees: Vec<Login>,
    pub milestone: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Access {
    pub members: BTreeSet<Login>,
    pub collaborators: BTreeSet<Login>,
    pub admins: BTreeSet<Login>,
}

#[derive(Default)]
pub struct Notes(pub Vec<String>);

impl Notes {
    pub fn add(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.0.contains(&note) {
            self.0.push(note);
        }
    }
}

pub fn mentions<'a>(logins: impl IntoIterator<Item = &'a Login>) -> String {
    logins.into_iter().map(|login| format!("@{login}")).collect::<Vec<_>>().join(", ")
}

impl Access {
    pub fn has(&self, login: &Login) -> bool {
        [&self.members, &self.collaborators, &self.admins].iter().any(|set| set.contains(login))
    }

    pub fn extend(&mut self, other: Self) {
        self.members.extend(other.members);
        self.collaborators.extend(other.collaborators);
        self.admins.extend(other.admins);
    }
}

impl Story {
    pub fn new(thread: ThreadRef, origin: &'static str, author: Login, title: String) -> Self {
        Self {
            thread,
            origin,
            private: false,
            default_branch: None,
            merge_methods: Vec::new(),
            author,
            title,
            body: String::new(),
            pull: None,
            base_commit: None,
            deeds: Vec::new(),
            ending: None,
            access: Access::default(),
            labels: BTreeSet::new(),
            stand_in_paths: Vec::new(),
            stand_in_files: BTreeMap::new(),
            notes: Notes::default(),
        }
    }

    pub fn add(&mut self, at: Timestamp, by: &Login, what: What) {
        self.deeds.push(Deed { at, by: by.clone(), what });
    }

    /// In order, the first being the one that it opened with.
    pub fn heads(&self) -> Vec<Sha> {
        let pushed = self.deeds.iter().filter_map(|deed| match &deed.what {
            What::Push { head } => Some(head),
            _ => None,
        });
        self.pull.iter().flat_map(|pull| &pull.head).chain(pushed).cloned().collect()
    }

    /// `/override` and `/skip` write statuses too, and the replayed bot will write its own.
    pub fn add_checks(&mut self, head: &Sha, checks: &Checks) {
        let statuses = checks.statuses.iter().filter(|it| !is_waiver(&it.description));
        let statuses = statuses.map(|it| (it.at, status(&it.context, it.state)));
        let runs = checks.runs.iter().map(|it| (it.updated_at, workflow(&it.name, it.state)));
        // A simulated workflow brings the check of its own name.
        let others = (checks.check_runs.iter())
            .filter(|it| !it.ours && checks.runs.iter().all(|run| run.name != it.name))
            .map(|it| (it.at, check(&it.name, it.state)));
        for (at, action) in statuses.chain(others).chain(runs) {
            self.add(at, &Login::new(SOMEBODY), What::Result { head: head.clone(), action });
        }
    }

    /// Those named, or else whoever wrote what only this kind of bot writes.
    pub fn bots(&self, named: &[Login]) -> BTreeSet<Login> {
        let gives_itself_away = |deed: &&Deed| match &deed.what {
            What::Comment { body, .. } if named.is_empty() => {
                body.starts_with("[APPROVALNOTIFIER] This PR is ")
                    || (!deed.by.is_account() && body.contains("<!-- bowsprit"))
            }
            _ => false,
        };
        let found = self.deeds.iter().filter(gives_itself_away).map(|deed| deed.by.clone());
        found.chain(named.iter().cloned()).chain([Login::new("bowsprit[bot]")]).collect()
    }

    pub fn leave_out(&mut self, bots: &BTreeSet<Login>) {
        // Prow's account reports its jobs' results, which a replay still needs.
        let is_theirs =
            |deed: &mut Deed| bots.contains(&deed.by) && !matches!(deed.what, What::Result { .. });
        let seen: BTreeSet<_> = self.deeds.extract_if(.., is_theirs).map(|deed| deed.by).collect();
        if !seen.is_empty() {
            self.notes.add(format!(
                "Left out as the bot's own: what {} did. If that is not the bot, name it with --bot.",
                mentions(&seen)
            ));
        }
    }
}

pub fn is_waiver(description: &str) -> bool {
    description.starts_with("Overridden") || description.starts_with("Skipped")
}

/// Without its description, which names commits that the simulator does not have.
pub fn status(context: &str, state: StatusState) -> Action {
    let state = match state {
        StatusState::Success => sim::StatusState::Success,
        StatusState::Pending => sim::StatusState::Pending,
        StatusState::Failure => sim::StatusState::Failure,
        StatusState::Error => sim::StatusState::Error,
    };
    let context = context.to_owned();
    Action::Status(sim::Status {
        context,
        state,
        description: None,
        target_url: None,
        merge_group: false,
    })
}

pub fn check(name: &str, state: CheckState) -> Action {
    let state = match state {
        CheckState::Unreleased | CheckState::Pending => sim::CheckState::Queued,
        CheckState::Passed => sim::CheckState::Success,
        CheckState::Failed => sim::CheckState::Failure,
    };
    Action::Check(sim::Check { name: name.to_owned(), state, merge_group: false })
}

pub fn workflow(name: &str, state: CheckState) -> Action {
    let state = match state {
        CheckState::Unreleased => WorkflowState::ActionRequired,
        CheckState::Pending => WorkflowState::Queued,
        CheckState::Passed => WorkflowState::Success,
        CheckState::Failed => WorkflowState::Failure,
    };
    Action::Workflow(sim::Workflow {
        name: name.to_owned(),
        state,
        failed_job: None,
        merge_group: false,
    })
}

/// In either API's letter case.
pub fn review_state(state: &str) -> ReviewState {
    match state.to_ascii_lowercase().as_str() {
        "approved" => ReviewState::Approved,
        "changes_requested" => ReviewState::ChangesRequested,
        _ => ReviewState::Commented,
    }
}

impl What {
    pub fn label(user: &Login, name: &Label, on: bool) -> Self {
        let change = sim::LabelChange { user: user.clone(), name: name.clone() };
        Self::Step(if on { Action::Label(change) } else { Action::Unlabel(change) })
    }

    pub fn assign(user: &Login, login: &Login, on: bool) -> Self {
        let change = sim::Assignment { user: user.clone(), login: login.clone() };
        Self::Step(if on { Action::Assign(change) } else { Action::Unassign(change) })
    }

    pub fn milestone(user: &Login, title: Option<String>) -> Self {
        Self::Step(Action::Milestone(sim::MilestoneChange { user: user.clone(), title }))
    }

    pub fn state(user: &Login, action: fn(sim::StateChange) -> Action) -> Self {
        Self::Step(action(sim::StateChange { user: Some(user.clone()) }))
    }

    pub fn merge(user: &Login) -> Self {
        Self::Step(Action::Merge(sim::Merge { user: Some(user.clone()), method: None }))
    }

    pub fn edit(title: Option<String>, body: Option<String>, base: Option<String>) -> Self {
        Self::Step(Action::Edit(sim::Edit { title, body, base }))
    }
}
