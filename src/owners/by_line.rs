//! What a path needs where CODEOWNERS decides it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::codeowners::{CodeOwners, Line, Named};
use super::roster::People;
use super::source::Content;
use super::walk::File;
use super::{DecidedBy, Origin, Ownership, Requirement};
use crate::domain::{CodeOwnersLine, Login};

pub(super) struct ByLine<'a> {
    file: &'a File,
    people: &'a dyn Fn(&Login) -> Vec<Login>,
    /// The accounts behind a list of owners, and the owners that have none.
    resolved: HashMap<*const Named, (People, Vec<String>)>,
    /// Of some path that the line with this number decides.
    known: HashMap<Option<usize>, Ownership>,
}

impl<'a> ByLine<'a> {
    pub fn new(file: &'a File, people: &'a dyn Fn(&Login) -> Vec<Login>) -> Self {
        Self { file, people, resolved: HashMap::new(), known: HashMap::new() }
    }

    fn intact(&self) -> Option<&'a CodeOwners> {
        match &self.file.source.content {
            Ok(Content::CodeOwners(lines)) => Some(lines),
            _ => None,
        }
    }

    pub fn ownership(&mut self, path: &str) -> Ownership {
        let line = self.intact().and_then(|lines| lines.deciding_line(path));
        let number = line.map(|line| line.number);
        if !self.known.contains_key(&number) {
            let shared = self.shared(line);
            self.known.insert(number, shared);
        }
        let mut ownership = Ownership { path: path.to_owned(), ..self.known[&number].clone() };
        match self.file.broken() {
            Some(broken) if path == broken.file => {
                ownership.requirement = Requirement::Admin(broken)
            }
            Some(broken) => ownership.requirement = Requirement::Blocked(broken),
            None => {}
        }
        ownership
    }

    fn shared(&mut self, line: Option<&Line>) -> Ownership {
        let file = self.file.path.clone();
        let (approvers, unresolved) = line.map(|it| self.resolve(&it.owners)).unwrap_or_default();
        let pattern = line.map(|line| line.written.to_string());
        let origin = (!approvers.is_empty()).then(|| Origin {
            file: file.clone(),
            filter: pattern.clone(),
            logins: Arc::clone(&approvers),
        });
        // Owners who cannot be resolved still keep everybody else out.
        let is_unowned = approvers.is_empty() && unresolved.is_empty();
        let line = CodeOwnersLine {
            file: file.clone(),
            number: line.map(|line| line.number),
            pattern,
            owners: line.map(|line| line.owners.logins.clone()).unwrap_or_default(),
            unresolved,
        };
        Ownership {
            path: String::new(),
            nearest_approvers: Arc::clone(&approvers),
            approvers,
            reviewers: Arc::default(),
            nearest_reviewers: Arc::default(),
            required_reviewers: Arc::default(),
            labels: Arc::default(),
            approver_origins: origin.into_iter().collect(),
            reviewer_origins: Arc::default(),
            requirement: if is_unowned { Requirement::Collaborator } else { Requirement::Approver },
            decided_by: DecidedBy::CodeOwners(Arc::new(line)),
            listed_under: Some(file),
        }
    }

    fn resolve(&mut self, named: &Arc<Named>) -> (People, Vec<String>) {
        let found = self.resolved.entry(Arc::as_ptr(named)).or_insert_with(|| {
            let (mut accounts, mut unresolved) = (BTreeSet::new(), Vec::new());
            for name in &named.logins {
                let behind = (self.people)(name);
                unresolved.extend(behind.is_empty().then(|| format!("@{name}")));
                accounts.extend(behind);
            }
            unresolved.extend(named.others.iter().cloned());
            (Arc::new(accounts), unresolved)
        });
        found.clone()
    }
}
