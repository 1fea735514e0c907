//! Lookups that rules may need beyond the snapshot.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{
    Actor, Answer, BranchRules, Collaborator, Commit, FileContent, Label, Login, Milestone, NodeId,
    Number, OtherThread, Profile, Question, RepoName, Sha, ThreadRef,
};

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
        actor.is_person() && self.has_member(org, &actor.login)
    }

    pub fn has_member(&self, org: &str, login: &Login) -> bool {
        let question = || Question::OrgMember { org: Login::new(org), login: login.clone() };
        login.is_account() && matches!(self.ask(question()), Some(Answer::Yes(true)))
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

    /// What follows the prefix, in each of the repository's labels that has it.
    pub fn labels_under(&self, prefix: &str) -> Vec<&str> {
        let Some(Answer::Labels(labels)) = self.ask(Question::Labels) else { return Vec::new() };
        let family = labels.iter().filter(|label| label.has_prefix(prefix));
        family.map(|label| &label.as_str()[prefix.len()..]).collect()
    }

    pub fn profile(&self, login: &Login) -> Profile {
        match self.ask(Question::Profile(login.clone())) {
            Some(Answer::Profile(profile)) => profile.clone(),
            _ => Profile::default(),
        }
    }

    pub fn milestones(&self) -> &[Milestone] {
        match self.ask(Question::Milestones) {
            Some(Answer::Milestones(open)) => open,
            _ => &[],
        }
    }

    pub fn file(&self, commit: &Sha, path: &str) -> Option<&FileContent> {
        match self.ask(Question::File { commit: commit.clone(), path: path.to_owned() }) {
            Some(Answer::File(content)) => content.as_deref(),
            _ => None,
        }
    }

    pub fn commits(&self, base: &Sha, head: &Sha) -> &[Commit] {
        match self.ask(Question::Commits { base: base.clone(), head: head.clone() }) {
            Some(Answer::Commits(commits)) => commits,
            _ => &[],
        }
    }

    pub fn lines(&self, number: Number, head: &Sha) -> Arc<BTreeMap<String, u64>> {
        match self.ask(Question::Lines { number, head: head.clone() }) {
            Some(Answer::Lines(lines)) => Arc::clone(lines),
            _ => Arc::default(),
        }
    }

    /// How many threads match, and one of them.
    pub fn search(&self, query: String) -> (u64, Option<Number>) {
        match self.ask(Question::Search(query)) {
            Some(Answer::Found(count, first)) => (*count, *first),
            _ => (0, None),
        }
    }

    /// Nothing if there is no such branch.
    pub fn branch(&self, name: &str) -> Option<&BranchRules> {
        match self.ask(Question::Branch(name.to_owned())) {
            Some(Answer::Branch(rules)) => rules.as_deref(),
            _ => None,
        }
    }

    pub fn is_branch_in_use(&self, name: &str) -> bool {
        !matches!(self.ask(Question::BranchInUse(name.to_owned())), Some(Answer::Yes(false)))
    }

    pub fn issues_labelled(&self, label: &Label) -> &[(Number, String)] {
        match self.ask(Question::IssuesLabelled(label.clone())) {
            Some(Answer::Issues(issues)) => issues,
            _ => &[],
        }
    }

    /// Nothing if it does not exist, or if this repository's readers may not know of it.
    pub fn thread(&self, thread: &ThreadRef, asker: &Login) -> Option<&OtherThread> {
        match self.ask(Question::Thread(thread.clone(), asker.clone())) {
            Some(Answer::Thread(found)) => found.as_ref(),
            _ => None,
        }
    }

    pub fn repository(&self, name: &RepoName) -> Option<&NodeId> {
        match self.ask(Question::Repository(name.clone())) {
            Some(Answer::Node(node)) => node.as_ref(),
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
