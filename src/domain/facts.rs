//! Lookups that rules may need beyond the snapshot.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Actor, Label, Login, NodeId, UserId};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Question {
    Collaborator(Login),
    OrgMember {
        org: Login,
        login: Login,
    },
    /// The members of `org/slug`.
    Team(Login),
    /// The labels that the repository has.
    Labels,
    Exists(NodeId),
    /// An edited text's oldest version.
    FirstText(NodeId),
}

#[derive(Clone, Copy, Debug)]
pub struct Collaborator {
    pub id: UserId,
    pub admin: bool,
}

#[derive(Clone, Debug)]
pub enum Answer {
    Collaborator(Option<Collaborator>),
    Yes(bool),
    Logins(Arc<BTreeSet<Login>>),
    Labels(Arc<BTreeSet<Label>>),
    Text(Option<String>),
}

/// The answers at hand. Asking for one that is missing gives a placeholder and is recorded; a
/// decision made with a placeholder is thrown away and made again once the answer is in.
#[derive(Debug, Default)]
pub struct Facts {
    answers: BTreeMap<Question, Answer>,
    asked: RefCell<BTreeSet<Question>>,
}

impl Facts {
    pub fn learn(&mut self, answers: impl IntoIterator<Item = (Question, Answer)>) {
        self.answers.extend(answers);
    }

    pub fn asked(&self) -> BTreeSet<Question> {
        self.asked.borrow().clone()
    }

    pub fn unanswered(&self) -> Vec<Question> {
        let asked = self.asked.borrow();
        asked.iter().filter(|question| !self.answers.contains_key(question)).cloned().collect()
    }

    fn ask(&self, question: Question) -> Option<&Answer> {
        let answer = self.answers.get(&question);
        self.asked.borrow_mut().insert(question);
        answer
    }

    pub fn collaborator(&self, login: &Login) -> Option<Collaborator> {
        if !login.is_account() {
            return None;
        }
        match self.ask(Question::Collaborator(login.clone())) {
            Some(Answer::Collaborator(found)) => *found,
            _ => None,
        }
    }

    /// The actor's own access, not that of whoever holds their login now.
    pub fn access(&self, actor: &Actor) -> Option<Collaborator> {
        let found = actor.is_person().then(|| self.collaborator(&actor.login))??;
        (found.id == actor.id).then_some(found)
    }

    pub fn is_member(&self, org: &str, actor: &Actor) -> bool {
        let question = || Question::OrgMember { org: Login::new(org), login: actor.login.clone() };
        actor.is_person() && matches!(self.ask(question()), Some(Answer::Yes(true)))
    }

    pub fn team(&self, team: &Login) -> Arc<BTreeSet<Login>> {
        match team.is_well_formed().then(|| self.ask(Question::Team(team.clone()))).flatten() {
            Some(Answer::Logins(members)) => Arc::clone(members),
            _ => Arc::default(),
        }
    }

    pub fn is_in_team(&self, org: &str, slug: &str, actor: &Actor) -> bool {
        actor.is_person() && self.team(&format!("{org}/{slug}").into()).contains(&actor.login)
    }

    /// The label in the repository's own spelling, if the repository has it.
    pub fn repo_label(&self, label: &Label) -> Option<Label> {
        match self.ask(Question::Labels) {
            Some(Answer::Labels(labels)) => labels.get(label).cloned(),
            _ => None,
        }
    }

    pub fn exists(&self, node: &NodeId) -> bool {
        !matches!(self.ask(Question::Exists(node.clone())), Some(Answer::Yes(false)))
    }

    pub fn first_text(&self, node: &NodeId) -> Option<&str> {
        match self.ask(Question::FirstText(node.clone())) {
            Some(Answer::Text(text)) => text.as_deref(),
            _ => None,
        }
    }
}
