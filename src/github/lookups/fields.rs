//! The questions that fit in one GraphQL field, and so can share a request with any others.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::domain::{
    Answer, Collaborator, Login, NodeId, Number, OtherThread, Profile, Question, Repository,
    Status, UserId,
};
use crate::github::Result;
use crate::github::graphql::{Data, ELSEWHERE, Query};
use crate::github::wire::{Connection, Named};

/// GitHub does not promise an order, so both ends of the history are read.
const HISTORY: &str = "{ ... on Comment {
    one: userContentEdits(first: 1) { totalCount nodes { editedAt deletedAt diff } }
    other: userContentEdits(last: 1) { nodes { editedAt deletedAt diff } } } }";

#[derive(Deserialize)]
struct Collaborators {
    edges: Vec<Option<Edge>>,
}

#[derive(Deserialize)]
struct Edge {
    permission: String,
    node: User,
}

#[derive(Deserialize)]
pub struct User {
    pub login: Login,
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
        let one = self.one.filter(|edits| edits.total_count >= 2 && edits.gaps == 0)?;
        let oldest = self
            .other
            .filter(|edits| edits.gaps == 0)?
            .nodes
            .into_iter()
            .chain(one.nodes)
            .min_by_key(|version| version.edited_at)?;
        oldest.diff.filter(|_| oldest.deleted_at.is_none())
    }
}

#[derive(Deserialize)]
struct Person {
    name: Option<String>,
    status: Option<Availability>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Availability {
    indicates_limited_availability: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Found {
    issue_count: u64,
    nodes: Vec<Option<Numbered>>,
}

#[derive(Deserialize)]
struct Numbered {
    number: Option<Number>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OtherRepository {
    id: NodeId,
    is_private: bool,
    maybe_thread: Option<Thread>,
    maybe_asker: Option<Collaborators>,
}

#[derive(Deserialize)]
struct Thread {
    #[serde(rename = "__typename")]
    typename: String,
    #[serde(alias = "issueState")]
    state: Status,
    labels: Option<Connection<Named>>,
}

const THREAD: &str = "{ __typename ... on Issue { issueState: state }
    ... on PullRequest { state labels(first: 100) { nodes { name } } } }";

pub fn fits(question: &Question) -> bool {
    use Question::{
        BranchInUse, Collaborator, Exists, FirstText, Profile, Repository, Search, Thread,
    };
    matches!(
        question,
        Collaborator(_)
            | Exists(_)
            | FirstText(_)
            | Profile(_)
            | Search(_)
            | BranchInUse(_)
            | Thread(..)
            | Repository(_)
    )
}

/// Leaves out those that do not fit.
pub fn ask(query: &mut Query, questions: &[Question]) {
    for (index, question) in questions.iter().enumerate() {
        let mut text = |value: &str| query.variable("String!", value);
        let (slot, field) = match question {
            Question::Collaborator(login) => ("repo", access_of(&text(login.as_str()))),
            Question::Exists(node) => {
                ("root", format!("node(id: {}) {{ id }}", query.variable("ID!", node)))
            }
            Question::FirstText(node) => {
                ("root", format!("node(id: {}) {HISTORY}", query.variable("ID!", node)))
            }
            Question::Profile(login) => {
                let fields = "name status { indicatesLimitedAvailability }";
                ("root", format!("user(login: {}) {{ {fields} }}", text(login.as_str())))
            }
            Question::Search(words) => {
                let fields = "issueCount nodes { ... on PullRequest { number } }";
                (
                    "root",
                    format!("search(query: {}, type: ISSUE, first: 1) {{ {fields} }}", text(words)),
                )
            }
            Question::BranchInUse(name) => {
                let name = text(name);
                let pulls = |end| {
                    format!(
                        "pullRequests({end}RefName: {name}, states: [OPEN], first: 1) {{ totalCount }}"
                    )
                };
                ("repo", format!("{} maybeHeads{index}: {}", pulls("base"), pulls("head")))
            }
            Question::Thread(thread, asker) => {
                let (owner, name) = (text(thread.repo.org()), text(thread.repo.name()));
                let access = access_of(&text(asker.as_str()));
                let number = query.variable("Int!", thread.number);
                let fields = format!(
                    "id isPrivate maybeAsker: {access} maybeThread: issueOrPullRequest(number: {number}) {THREAD}"
                );
                ("root", format!("repository(owner: {owner}, name: {name}) {{ {fields} }}"))
            }
            Question::Repository(repo) => {
                let (owner, name) = (text(repo.org()), text(repo.name()));
                ("root", format!("repository(owner: {owner}, name: {name}) {{ id isPrivate }}"))
            }
            _ => continue,
        };
        query.insert(slot, &format!("{}: {field}", alias(question, index)));
    }
}

fn access_of(login_variable: &str) -> String {
    let edges = "edges { permission node { login databaseId } }";
    format!("collaborators(login: {login_variable}, first: 1) {{ {edges} }}")
}

fn alias(question: &Question, index: usize) -> String {
    match question {
        Question::Thread(..) | Question::Repository(_) => format!("{ELSEWHERE}{index}"),
        _ => format!("maybeAnswer{index}"),
    }
}

pub fn read(
    data: &Data,
    repo: &Repository,
    questions: &[Question],
) -> Result<Vec<(Question, Answer)>> {
    let mut answers = Vec::new();
    for (index, question) in questions.iter().enumerate() {
        let alias = alias(question, index);
        let answer = match question {
            Question::Collaborator(login) => {
                let found: Option<Collaborators> = data.field(data.repo(), &alias)?;
                let edges = found.map(|found| found.edges).unwrap_or_default();
                let theirs = edges.iter().flatten().find(|edge| edge.node.login == *login);
                // Taking them for a stranger would refuse their cancel for good.
                if theirs.is_none() && edges.iter().any(Option::is_none) {
                    return Err(data.unclear(format!("the access of {login} is not shown")));
                }
                Answer::Collaborator(theirs.map(|edge| {
                    let writes = matches!(&*edge.permission, "WRITE" | "MAINTAIN" | "ADMIN");
                    Collaborator { id: edge.node.id, writes, admin: edge.permission == "ADMIN" }
                }))
            }
            Question::Exists(_) => {
                Answer::Yes(data.field::<Option<IgnoredAny>>(&data.root, &alias)?.is_some())
            }
            Question::FirstText(_) => Answer::Text(
                data.field::<Option<History>>(&data.root, &alias)?.and_then(History::first_text),
            ),
            Question::Profile(_) => {
                let person: Option<Person> = data.field(&data.root, &alias)?;
                Answer::Profile(person.map_or_else(Profile::default, |person| Profile {
                    name: person.name,
                    busy: person.status.is_some_and(|status| status.indicates_limited_availability),
                }))
            }
            Question::Search(_) => {
                let found: Found = data.field(&data.root, &alias)?;
                Answer::Found(
                    found.issue_count,
                    found.nodes.into_iter().flatten().find_map(|it| it.number),
                )
            }
            Question::BranchInUse(_) => {
                let count = |alias: &str| data.field::<u64>(&data.repo()[alias], "totalCount");
                Answer::Yes(count(&alias)? + count(&format!("maybeHeads{index}"))? > 0)
            }
            Question::Thread(thread, asker) => {
                let found: Option<OtherRepository> = data.field(&data.root, &alias)?;
                // A private repository is spoken of only in private, and to somebody who can read it.
                let open = found.filter(|other| {
                    let mut readers =
                        other.maybe_asker.iter().flat_map(|found| &found.edges).flatten();
                    let may_know = repo.private && readers.any(|edge| edge.node.login == *asker);
                    !other.is_private || may_know || thread.repo == repo.name
                });
                Answer::Thread(open.and_then(|other| other.maybe_thread).map(|thread| {
                    OtherThread {
                        is_pull: thread.typename == "PullRequest",
                        status: thread.state,
                        labels: thread
                            .labels
                            .into_iter()
                            .flat_map(|it| it.nodes)
                            .map(|it| it.name)
                            .collect(),
                    }
                }))
            }
            Question::Repository(_) => Answer::Node(
                data.field::<Option<OtherRepository>>(&data.root, &alias)?.map(|other| other.id),
            ),
            _ => continue,
        };
        answers.push((question.clone(), answer));
    }
    Ok(answers)
}
