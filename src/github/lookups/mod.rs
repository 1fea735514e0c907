//! Answers the rules' questions, as many to a request as GraphQL allows.

mod branch;
mod fields;

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::try_join_all;
use jiff::Timestamp;
use serde::Deserialize;

use self::fields::User;
pub use self::fields::{ask, fits, read};
use super::error::none_if;
use super::graphql::Query;
use super::heavy::Batches;
use super::wire::{Connection, Named};
use super::{Installation, Result};
use crate::domain::{Answer, Login, Number, Question, Repository, Sha, Snapshot};

/// About 80 are reported to be too many.
pub const QUESTIONS_PER_QUERY: usize = 50;
const REQUESTS_AT_ONCE: usize = 4;
const UPDATED_AT: &str = "maybeThread: issueOrPullRequest(number: $?) { ... on Issue { updatedAt } ... on PullRequest { updatedAt } }";
const HIDDEN_ISSUE: &str = "An issue that GitHub does not show";
const MAX_FILE_BYTES: u64 = crate::owners::MAX_FILE_BYTES as u64;

#[derive(Deserialize)]
struct Titled {
    number: Number,
    title: String,
}

#[derive(Deserialize)]
struct Counted {
    path: String,
    additions: u64,
    deletions: u64,
}

type Answers = Vec<(Question, Answer)>;

/// One that asks nothing yet.
pub fn query(repo: &Repository) -> Query {
    Query::new("Lookups", &[include_str!("../queries/lookups.graphql")], repo)
}

impl Installation {
    pub async fn answer(&self, repo: &Repository, questions: Vec<Question>) -> Result<Answers> {
        self.look_up(repo, questions, None).await
    }

    /// Fails where GitHub's answer about a comment is older than the snapshot.
    pub async fn answer_for(
        &self,
        snapshot: &Snapshot,
        questions: Vec<Question>,
    ) -> Result<Answers> {
        self.look_up(&snapshot.repo, questions, Some(snapshot)).await
    }

    async fn look_up(
        &self,
        repo: &Repository,
        questions: Vec<Question>,
        floor: Option<&Snapshot>,
    ) -> Result<Answers> {
        let (mut batched, mut single) = (Vec::new(), Vec::new());
        let mut files: BTreeMap<Sha, Vec<String>> = BTreeMap::new();
        for question in questions {
            match question {
                Question::File { commit, path } => files.entry(commit).or_default().push(path),
                question if fits(&question) => batched.push(question),
                question => single.push(question),
            }
        }
        let mut answers = Vec::new();
        let mut batches = Batches::new(&batched, QUESTIONS_PER_QUERY);
        while let Some(batch) = batches.current() {
            let mut query = query(repo);
            ask(&mut query, batch);
            let is_about_a_comment =
                |it: &Question| matches!(it, Question::Exists(_) | Question::FirstText(_));
            let floor = floor.filter(|_| batch.iter().any(is_about_a_comment));
            floor.inspect(|it| query.select("repo", UPDATED_AT, "Int!", it.key.number));
            let Some(data) = batches.answered(self.query(query).await)? else { continue };
            if let Some(snapshot) = floor
                && data.field::<Timestamp>(&data.repo()["maybeThread"], "updatedAt")?
                    < snapshot.updated_at
            {
                return Err(data.unclear("the answer is older than the last"));
            }
            answers.extend(read(&data, repo, batch)?);
        }
        for (commit, paths) in files {
            let mut found = self.files(repo, &commit, &paths, MAX_FILE_BYTES).await?;
            answers.extend(paths.into_iter().map(|path| {
                let content = found.remove(&path).map(|(_, content)| Arc::new(content));
                (Question::File { commit: commit.clone(), path }, Answer::File(content))
            }));
        }
        for batch in single.chunks(REQUESTS_AT_ONCE) {
            let found =
                try_join_all(batch.iter().map(|question| self.answer_alone(repo, question)));
            answers.extend(batch.iter().cloned().zip(found.await?));
        }
        Ok(answers)
    }

    async fn answer_alone(&self, repo: &Repository, question: &Question) -> Result<Answer> {
        let query = |name, text| Query::new(name, &[text], repo);
        Ok(match question {
            Question::OrgMember { org, login } => self.is_member(org, login).await?,
            Question::Team(team) => self.team_members(team).await?,
            Question::Labels => {
                let query = || query("Labels", include_str!("../queries/labels.graphql"));
                let labels: Vec<Named> = self.every_page(query, "/labels").await?.nodes;
                Answer::Labels(Arc::new(labels.into_iter().map(|label| label.name).collect()))
            }
            Question::Milestones => {
                let query = || query("Milestones", include_str!("../queries/milestones.graphql"));
                Answer::Milestones(self.every_page(query, "/milestones").await?.nodes.into())
            }
            Question::IssuesLabelled(label) => {
                let query = || {
                    query("Labelled", include_str!("../queries/labelled.graphql"))
                        .with("label", label)
                };
                let issues: Connection<Titled> = self.every_page(query, "/issues").await?;
                // A title that names no branch blocks them all.
                let hidden = (issues.gaps > 0).then(|| (Number(0), HIDDEN_ISSUE.to_owned()));
                let listed = issues.nodes.into_iter().map(|issue| (issue.number, issue.title));
                Answer::Issues(listed.chain(hidden).collect())
            }
            Question::Lines { number, .. } => {
                let query = || {
                    query("Lines", include_str!("../queries/lines.graphql")).with("number", number)
                };
                let files: Vec<Counted> = self.every_page(query, "/pullRequest/files").await?.nodes;
                let lines =
                    files.into_iter().map(|file| (file.path, file.additions + file.deletions));
                Answer::Lines(Arc::new(lines.collect()))
            }
            Question::Commits { base, head } => {
                Answer::Commits(self.commits(repo, base, head).await?.into())
            }
            Question::Branch(name) => {
                Answer::Branch(self.branch_rules(repo, name).await?.map(Arc::new))
            }
            other => {
                return Err(super::Error::unclear("a lookup", format!("{other:?} needs a batch")));
            }
        })
    }

    async fn is_member(&self, org: &Login, login: &Login) -> Result<Answer> {
        if !org.is_account() || !login.is_account() {
            return Ok(Answer::Yes(false));
        }
        match self.get(&format!("/orgs/{org}/members/{login}")).await {
            // In an organisation where the App is not installed, only public members show.
            Err(error) if error.is_refusal(&[302, 403]) => {
                let public = self.get(&format!("/orgs/{org}/public_members/{login}")).await;
                Ok(Answer::Yes(none_if(public, &[403, 404])?.is_some()))
            }
            other => Ok(Answer::Yes(none_if(other, &[404])?.is_some())),
        }
    }

    async fn team_members(&self, team: &Login) -> Result<Answer> {
        let (org, slug) = team.team().unwrap_or_default();
        let path = format!("/orgs/{org}/teams/{}/members", slug.to_ascii_lowercase());
        let pages = none_if(self.pages::<Vec<User>>(&path).await, &[403, 404])?;
        if pages.is_none() {
            tracing::warn!(%team, "this team does not exist, or the App may not read it; it counts as empty");
        }
        Ok(Answer::Logins(Arc::new(
            pages.into_iter().flatten().flatten().map(|user| user.login).collect(),
        )))
    }
}
