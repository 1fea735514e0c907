//! What rules can ask beyond the snapshot, and what they are told.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use super::{
    Actor, AppId, Label, Login, Milestone, NodeId, Number, Protection, RepoName, Sha, Status,
    UserId,
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Question {
    Collaborator(Login),
    OrgMember {
        org: Login,
        login: Login,
    },
    /// The members of `org/slug`.
    Team(Login),
    Profile(Login),
    /// The labels that the repository has.
    Labels,
    /// The open ones.
    Milestones,
    Exists(NodeId),
    /// An edited text's oldest version.
    FirstText(NodeId),
    File {
        commit: Sha,
        path: String,
    },
    /// Those in `head` that `base` lacks, oldest first.
    Commits {
        base: Sha,
        head: Sha,
    },
    /// The changed lines of each file of a pull request, as of about this head.
    Lines {
        number: Number,
        head: Sha,
    },
    /// In GitHub's syntax.
    Search(String),
    Branch(String),
    /// Whether an open pull request has this branch as its base or head.
    BranchInUse(String),
    /// The open issues with this label.
    IssuesLabelled(Label),
    /// As far as this person may see it.
    Thread(ThreadRef, Login),
    Repository(RepoName),
}

#[derive(Clone, Debug)]
pub enum Answer {
    Collaborator(Option<Collaborator>),
    Yes(bool),
    Logins(Arc<BTreeSet<Login>>),
    Profile(Profile),
    Labels(Arc<BTreeSet<Label>>),
    Milestones(Arc<[Milestone]>),
    Text(Option<String>),
    File(Option<Arc<FileContent>>),
    Commits(Arc<[Commit]>),
    Lines(Arc<BTreeMap<String, u64>>),
    /// How many, and the first one.
    Found(u64, Option<Number>),
    Branch(Option<Arc<BranchRules>>),
    /// With their titles.
    Issues(Arc<[(Number, String)]>),
    Thread(Option<OtherThread>),
    Node(Option<NodeId>),
}

#[derive(Clone, Copy, Debug)]
pub struct Collaborator {
    pub id: UserId,
    pub writes: bool,
    pub admin: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub name: Option<String>,
    pub busy: bool,
}

#[derive(Debug)]
pub enum FileContent {
    Bytes(Vec<u8>),
    TooLarge(u64),
}

#[derive(Clone, Debug)]
pub struct Commit {
    pub sha: Sha,
    pub message: String,
    /// By an email address, which anybody can write.
    pub author: Actor,
    /// Likewise.
    pub committer: Actor,
    pub is_merge: bool,
}

/// From branch protection and rulesets together.
#[derive(Clone, Debug)]
pub struct BranchRules {
    pub tip: Sha,
    pub protected: bool,
    pub required_checks: BTreeSet<String>,
    /// Those of them that only one App can satisfy, unless that is the bot.
    pub sources: BTreeMap<String, AppId>,
    /// From rulesets alone. The snapshot has the classic kind.
    pub protection: Protection,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadRef {
    pub repo: RepoName,
    pub number: Number,
}

#[derive(Clone, Debug)]
pub struct OtherThread {
    pub is_pull: bool,
    pub status: Status,
    pub labels: Vec<Label>,
}

impl BranchRules {
    pub fn source_of(&self, check: &str) -> Option<AppId> {
        self.sources.iter().find(|(name, _)| name.eq_ignore_ascii_case(check)).map(|(_, app)| *app)
    }
}

impl Commit {
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}

impl ThreadRef {
    /// From `N`, `#N`, `org/repo#N` or the address of an issue or pull request.
    pub fn parse(text: &str, here: &RepoName) -> Option<Self> {
        let (repo, number) = match text.strip_prefix("https://") {
            Some(address) => match address.split(['/', '#', '?']).collect::<Vec<_>>()[..] {
                [_, org, name, "pull" | "issues", number, ..] => (format!("{org}/{name}"), number),
                _ => return None,
            },
            None => text.split_once('#').map_or((String::new(), text), |(r, n)| (r.to_owned(), n)),
        };
        let repo = if repo.is_empty() { here.clone() } else { RepoName::new(&repo) };
        let digits = number.bytes().all(|b| b.is_ascii_digit());
        let number = number.parse::<i32>().ok().filter(|number| digits && *number > 0)?;
        repo.is_well_formed().then(|| Self { repo, number: Number(number.into()) })
    }

    /// As somebody in `here` would write it.
    pub fn short(&self, here: &RepoName) -> String {
        if self.repo == *here { format!("#{}", self.number) } else { self.to_string() }
    }
}

impl fmt::Display for ThreadRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.repo, self.number)
    }
}
