//! Answers the rules' questions, as many to a request as GraphQL allows.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::error::none_if;
use super::graphql::{Data, Query};
use super::wire::{Connection, Named};
use super::{Installation, Result};
use crate::domain::{Answer, Collaborator, Login, Question, Repository, UserId};

const QUESTIONS_PER_QUERY: usize = 100;

/// GitHub does not promise an order, so both ends of the history are read.
const HISTORY: &str = "{ ... on Comment {
    one: userContentEdits(first: 1) { totalCount nodes { editedAt deletedAt diff } }
    other: userContentEdits(last: 1) { nodes { editedAt deletedAt diff } } } }";

#[derive(Deserialize)]
struct Collaborators {
    edges: Vec<Edge>,
}

#[derive(Deserialize)]
struct Edge {
    permission: String,
    node: User,
}

#[derive(Deserialize)]
struct User {
    login: Login,
    #[serde(alias = "databaseId")]
    id: UserId,
}

#[derive(Deserialize)]
struct History {
    one: Option<Connection<Version>>,
    other: Option<Connection<Version>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    edited_at: Timestamp,
    deleted_at: Option<Timestamp>,
    diff: Option<String>,
}

impl History {
    fn first_text(self) -> Option<String> {
        let one = self.one.filter(|edits| edits.total_count >= 2)?;
        let oldest = self
            .other?
            .nodes
            .into_iter()
            .chain(one.nodes)
            .min_by_key(|version| version.edited_at)?;
        oldest.diff.filter(|_| oldest.deleted_at.is_none())
    }
}

/// The slot, field and variable that ask a question, if GraphQL can.
fn field(question: &Question) -> Option<(&'static str, String, &'static str, &str)> {
    Some(match question {
        Question::Collaborator(login) => {
            let field = "collaborators(login: $?, first: 1) { edges { permission node { login databaseId } } }";
            ("repo", field.to_owned(), "String!", login.as_str())
        }
        Question::Exists(node) => ("root", "node(id: $?) { id }".to_owned(), "ID!", &node.0),
        Question::FirstText(node) => ("root", format!("node(id: $?) {HISTORY}"), "ID!", &node.0),
        Question::OrgMember { .. } | Question::Team(_) | Question::Labels => return None,
    })
}

pub fn ask(query: &mut Query, questions: &[Question]) {
    for (index, question) in questions.iter().enumerate() {
        if let Some((slot, field, kind, value)) = field(question) {
            query.select(slot, &format!("maybeAnswer{index}: {field}"), kind, value);
        }
    }
}

pub fn read(data: &Data, questions: &[Question]) -> Result<Vec<(Question, Answer)>> {
    let mut answers = Vec::new();
    for (index, question) in questions.iter().enumerate() {
        let alias = format!("maybeAnswer{index}");
        let answer = match question {
            Question::Collaborator(login) => {
                let found: Option<Collaborators> = data.field(data.repo(), &alias)?;
                let edge = found
                    .into_iter()
                    .flat_map(|found| found.edges)
                    .find(|edge| edge.node.login == *login);
                Answer::Collaborator(edge.map(|edge| Collaborator {
                    id: edge.node.id,
                    admin: edge.permission == "ADMIN",
                }))
            }
            Question::Exists(_) => {
                Answer::Yes(data.field::<Option<IgnoredAny>>(&data.root, &alias)?.is_some())
            }
            Question::FirstText(_) => Answer::Text(
                data.field::<Option<History>>(&data.root, &alias)?.and_then(History::first_text),
            ),
            Question::OrgMember { .. } | Question::Team(_) | Question::Labels => continue,
        };
        answers.push((question.clone(), answer));
    }
    Ok(answers)
}

impl Installation {
    pub async fn answer(
        &self,
        repo: &Repository,
        questions: Vec<Question>,
    ) -> Result<Vec<(Question, Answer)>> {
        let (mut answers, mut batched) = (Vec::new(), Vec::new());
        for question in questions {
            let answer = match &question {
                Question::OrgMember { org, login } => self.is_member(org, login).await?,
                Question::Team(team) => self.team_members(team).await?,
                Question::Labels => self.labels(repo).await?,
                Question::Collaborator(_) | Question::Exists(_) | Question::FirstText(_) => {
                    batched.push(question);
                    continue;
                }
            };
            answers.push((question, answer));
        }
        for batch in batched.chunks(QUESTIONS_PER_QUERY) {
            let mut query = Query::new("Lookups", &[include_str!("queries/lookups.graphql")], repo);
            ask(&mut query, batch);
            answers.extend(read(&self.query(query).await?, batch)?);
        }
        Ok(answers)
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

    async fn labels(&self, repo: &Repository) -> Result<Answer> {
        let (mut labels, mut after) = (BTreeSet::new(), None);
        loop {
            let query = Query::new("Labels", &[include_str!("queries/labels.graphql")], repo);
            let data = self.query(query.with("after", after)).await?;
            let page: Connection<Named> = data.field(data.repo(), "labels")?;
            after = page.page_info.next();
            labels.extend(page.nodes.into_iter().map(|label| label.name));
            if after.is_none() {
                return Ok(Answer::Labels(Arc::new(labels)));
            }
        }
    }
}
