//! What trials are written with: branches, pull requests, and reads that wait for a write to show.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ops::Deref;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use http::Method;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::Sandbox;
use super::leftovers::Leftover;
use crate::domain::{Answer, Label, NodeId, Number, Pull, Question, Sha, Snapshot};
use crate::github::{self, Error, Fence, Installation, READ_TIMEOUT, SnapshotRequest, Writer};
use crate::rules::{self, Reads};

/// The sandbox holds no lease, so its writes need no deadline.
const NO_DEADLINE: Duration = Duration::from_secs(24 * 60 * 60);
const LOOKS: u32 = 30;
/// An answer that makes no sense may come from a read that lags, but then not for long.
const UNCLEAR_LOOKS: u32 = 5;
pub const TITLE: &str = "A trial by `bowsprit doctor --sandbox`";
pub const BODY: &str = "This is closed or merged within minutes, and needs no attention.";

pub struct Scratch<'a> {
    sandbox: &'a Sandbox,
    fence: Fence,
    shared: OnceCell<TrialPull>,
    pub leftovers: RefCell<Vec<Leftover>>,
    /// The longest that a read has gone on missing a write.
    pub longest_lag: Cell<Option<Duration>>,
}

impl Deref for Scratch<'_> {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        self.sandbox
    }
}

#[derive(Clone)]
pub struct Branch {
    pub name: String,
    pub tip: Sha,
}

/// As it was opened.
pub struct TrialPull {
    pub number: Number,
    pub node: NodeId,
    pub base: Branch,
    pub head: Branch,
}

/// The value at a JSON pointer.
pub fn field<T: DeserializeOwned>(answer: &Value, pointer: &str) -> Result<T> {
    let found = answer.pointer(pointer).and_then(|value| T::deserialize(value).ok());
    found.with_context(|| format!("GitHub's answer lacks {pointer}"))
}

impl<'a> Scratch<'a> {
    pub fn new(sandbox: &'a Sandbox) -> Self {
        let fence = Fence::new(READ_TIMEOUT, Instant::now() + NO_DEADLINE);
        let (shared, leftovers, longest_lag) = Default::default();
        Self { sandbox, fence, shared, leftovers, longest_lag }
    }

    /// The bot's own writes, to this thread.
    pub fn on(&self, number: Number) -> Writer<'_> {
        Writer { installation: &self.github, repo: &self.repo.name, number, fence: &self.fence }
    }

    /// `path` is below the repository, as it is for [`Self::get`].
    pub async fn post(&self, path: &str, body: Value) -> Result<Value> {
        Ok(self.on(Number(0)).write(Method::POST, path, Some(body)).await?)
    }

    pub async fn get(&self, path: &str) -> github::Result<Value> {
        self.github.read(&format!("/repos/{}{path}", self.repo.name)).await
    }

    /// The pull request of the trials that need none of their own. Each leaves it open.
    pub async fn shared(&self) -> Result<&TrialPull> {
        let open = async || {
            let default: String = field(&self.get("").await?, "/default_branch")?;
            let tip = field(&self.get(&format!("/git/ref/heads/{default}")).await?, "/object/sha")?;
            self.open(&self.branch_at(&tip).await?, "shared.txt").await
        };
        self.shared.get_or_try_init(open).await
    }

    /// The name of a branch that is deleted at the end, should it exist by then.
    pub fn branch_name(&self) -> String {
        let mut leftovers = self.leftovers.borrow_mut();
        let name = format!("{}-{}", self.prefix, leftovers.len());
        leftovers.push(Leftover::Branch(name.clone()));
        name
    }

    /// Likewise for a ref that is no branch.
    pub fn hidden_ref(&self) -> String {
        let name = format!("refs/bowsprit/{}", self.prefix);
        self.leftovers.borrow_mut().push(Leftover::Ref(name.clone()));
        name
    }

    /// Likewise for a label.
    pub fn label(&self, ending: &str) -> Label {
        let label = Label::new(&format!("{}{ending}", self.prefix));
        self.leftovers.borrow_mut().push(Leftover::Label(label.clone()));
        label
    }

    /// Files go into a directory of this run's, so that they clash with none of the repository's.
    pub fn path(&self, file: &str) -> String {
        if file.starts_with(".github/") { file.into() } else { format!("{}/{file}", self.prefix) }
    }

    /// A new branch, equal to the default one.
    pub async fn base(&self) -> Result<Branch> {
        self.branch_at(&self.shared().await?.base.tip).await
    }

    async fn branch_at(&self, tip: &Sha) -> Result<Branch> {
        let name = self.branch_name();
        self.post("git/refs", json!({"ref": format!("refs/heads/{name}"), "sha": tip})).await?;
        Ok(Branch { name, tip: tip.clone() })
    }

    async fn commit(&self, parent: &Sha, file: &str, text: &str) -> Result<Sha> {
        let read = async || Ok(Some(self.get(&format!("/git/commits/{parent}")).await?));
        let old: Sha = field(&self.eventually("a commit", read).await?, "/tree/sha")?;
        let entry =
            json!({"path": self.path(file), "mode": "100644", "type": "blob", "content": text});
        let tree = self.post("git/trees", json!({"base_tree": old, "tree": [entry]})).await?;
        let commit = json!({"message": TITLE, "tree": tree["sha"], "parents": [parent]});
        field(&self.post("git/commits", commit).await?, "/sha")
    }

    /// Returns the branch with its new tip.
    pub async fn push(&self, branch: &Branch, file: &str, text: &str) -> Result<Branch> {
        let tip = self.commit(&branch.tip, file, text).await?;
        let (path, body) = (format!("git/refs/heads/{}", branch.name), json!({"sha": tip}));
        self.on(Number(0)).write(Method::PATCH, &path, Some(body)).await?;
        Ok(Branch { name: branch.name.clone(), tip })
    }

    /// A pull request that adds `file`, with its name as its text.
    pub async fn open(&self, base: &Branch, file: &str) -> Result<TrialPull> {
        self.open_with(base, file, file).await
    }

    pub async fn open_with(&self, base: &Branch, file: &str, text: &str) -> Result<TrialPull> {
        let head = self.branch_at(&self.commit(&base.tip, file, text).await?).await?;
        let pull = json!({"title": TITLE, "body": BODY, "base": base.name, "head": head.name});
        let opened = self.post("pulls", pull).await?;
        let number = self.to_close(field(&opened, "/number")?);
        Ok(TrialPull { number, node: field(&opened, "/node_id")?, base: base.clone(), head })
    }

    pub fn to_close(&self, number: Number) -> Number {
        self.leftovers.borrow_mut().push(Leftover::Thread(number));
        number
    }

    pub async fn ask(&self, question: Question) -> Result<Answer> {
        let mut answers = self.github.answer(&self.repo, vec![question]).await?;
        Ok(answers.pop().context("GitHub left a question unanswered")?.1)
    }

    /// As the service reads it, but through `github`.
    pub async fn read_as(&self, github: &Installation, number: Number) -> Result<Option<Snapshot>> {
        let request = SnapshotRequest {
            repo: &self.repo,
            number,
            since: None,
            seen_reviews: BTreeSet::new(),
            reread: Vec::new(),
            checks: self.needs(|config| rules::reads(config).has(Reads::CHECKS)),
            merging: true,
            long_lived_branches: &[],
            questions: Vec::new(),
        };
        Ok(github.snapshot(&request).await?.map(|(snapshot, _)| snapshot))
    }

    pub async fn raw_pull(&self, number: Number) -> Result<Value> {
        let read = async || Ok(Some(self.github.raw_pull(&self.repo, number).await?));
        self.eventually("the pull request", read).await
    }

    pub async fn read(&self, number: Number) -> Result<Snapshot> {
        self.shows(number, "the thread", |_| true).await
    }

    /// The first read of the thread in which `what` is there.
    pub async fn shows(
        &self,
        number: Number,
        what: &str,
        is_there: impl Fn(&Snapshot) -> bool,
    ) -> Result<Snapshot> {
        let read = async || Ok(self.read_as(&self.github, number).await?.filter(&is_there));
        self.eventually(what, read).await
    }

    pub async fn pull_shows(
        &self,
        number: Number,
        what: &str,
        is_there: impl Fn(&Pull) -> bool,
    ) -> Result<Pull> {
        let read = self.shows(number, what, |read| read.pull.as_ref().is_some_and(&is_there));
        read.await?.pull.context("it is no pull request")
    }

    /// Reads until `what`, which has been written, is found.
    pub async fn eventually<T>(
        &self,
        what: &str,
        look: impl AsyncFn() -> Result<Option<T>>,
    ) -> Result<T> {
        let Some((found, waited)) = self.poll(look).await? else {
            bail!("after {} seconds, GitHub still does not show {what}", self.patience.as_secs());
        };
        self.longest_lag.set(self.longest_lag.get().max(waited));
        Ok(found)
    }

    /// What `look` finds, and how long that took if it was not there at once. Nothing if patience
    /// runs out.
    pub async fn poll<T>(
        &self,
        look: impl AsyncFn() -> Result<Option<T>>,
    ) -> Result<Option<(T, Option<Duration>)>> {
        let started = Instant::now();
        for earlier_looks in 0..=LOOKS {
            match look().await {
                Ok(Some(found)) => {
                    return Ok(Some((found, (earlier_looks > 0).then(|| started.elapsed()))));
                }
                Ok(None) => {}
                Err(error) => match error.downcast_ref() {
                    Some(Error::Refused { status: 404, .. }) => {}
                    Some(Error::Unclear { .. }) if earlier_looks < UNCLEAR_LOOKS => {}
                    _ => return Err(error),
                },
            }
            tokio::time::sleep(self.patience / LOOKS).await;
        }
        Ok(None)
    }
}
