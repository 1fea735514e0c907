//! Creating, installing, moving and sharing repositories.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem::replace;
use std::sync::Arc;

use serde_json::{Value, json};

use super::notify;
use crate::domain::{Login, RepoName};
use crate::sim::fixture::DEFAULT_BRANCH;
use crate::sim::world::{
    Commit, Edits, Git, Installation, Milestone, Mode, Project, Protection, Queue, Repo, Team,
    World,
};
use crate::sim::{Permission, RepoSpec, SimError, payload};

impl World {
    pub fn create_repo(&mut self, spec: &RepoSpec) -> Result<(), SimError> {
        self.check_name_is_free(&spec.name)?;
        let mut git = Git::default();
        let mut edits = Edits::new();
        for (files, mode) in [(&spec.files, Mode::File), (&spec.symlinks, Mode::Symlink)] {
            for (path, text) in files {
                edits.insert(path, Some(git.add_blob(mode, text.clone())));
            }
        }
        let tree = git.edit_tree(None, &edits)?;
        let org = self.site.org(spec.name.org());
        let founder = self.site.signature(&self.site.orgs[org].owner);
        let message = format!("Start {}", spec.name);
        let origin = git.add_commit(Commit::new(founder, tree, Vec::new(), message));
        let milestone = |(number, title): (u64, &String)| Milestone {
            id: self.site.next_short_id(),
            number,
            title: title.clone(),
        };
        let milestones = (1..).zip(&spec.milestones).map(milestone).collect();
        let mut repo = Repo {
            id: self.next_repo_id(),
            name: spec.name.clone(),
            org,
            private: spec.private,
            archived: false,
            created_at: self.site.now(),
            collaborators: BTreeMap::new(),
            role_names: spec.roles.clone(),
            labels: BTreeMap::new(),
            milestones,
            protection: Protection::of(spec),
            merge_methods: spec.merge_methods.clone(),
            queue: Queue::default(),
            lazy_mergeability: spec.lazy_mergeability,
            behind_allow_list: false,
            git,
            origin,
            branches: HashMap::from([(DEFAULT_BRANCH.to_owned(), origin)]),
            tags: BTreeMap::new(),
            pushes: Vec::new(),
            pushed_at: self.site.now(),
            own_refs: BTreeMap::new(),
            moved: Vec::new(),
            checks: Default::default(),
            comment_threads: HashMap::new(),
        };
        for name in &spec.labels {
            repo.label(&mut self.site, name)?;
        }
        for name in spec.branches.iter().chain(&spec.protected_branches) {
            repo.branch(name)?;
        }
        self.add_people(&mut repo, spec)?;
        let index = self.projects.len();
        self.names.insert(spec.name.clone(), index);
        self.projects.push(Project {
            repo,
            threads: Vec::new(),
            others: spec.others.clone(),
            siblings: Vec::new(),
        });
        self.add_siblings(index, spec)
    }

    fn add_siblings(&mut self, index: usize, spec: &RepoSpec) -> Result<(), SimError> {
        let prefix = format!("{}/", spec.name.org());
        for name in &spec.siblings {
            let name = name.strip_prefix(&prefix).unwrap_or(name);
            let name = RepoName::new(&format!("{prefix}{name}"));
            let sibling = self.projects.len();
            self.create_repo(&RepoSpec { private: spec.private, ..RepoSpec::new(name) })?;
            self.projects[index].siblings.push(sibling);
        }
        Ok(())
    }

    fn add_people(&mut self, repo: &mut Repo, spec: &RepoSpec) -> Result<(), SimError> {
        let site = &mut self.site;
        for login in &spec.members {
            let member = site.account(login);
            site.orgs[repo.org].members.insert(login.clone(), member);
        }
        let writers = spec.collaborators.iter().map(|login| (login, Permission::Write));
        let admins = spec.admins.iter().map(|login| (login, Permission::Admin));
        for (login, permission) in writers.chain(admins) {
            repo.collaborators.insert(site.account(login).login.clone(), permission);
        }
        for (login, role) in &spec.roles {
            let permission = Permission::named(role).or(spec.custom_roles.get(role).copied());
            let permission = permission.ok_or_else(|| SimError::NoRole(role.clone()))?;
            repo.collaborators.insert(site.account(login).login.clone(), permission);
        }
        for login in &spec.busy {
            site.account(login);
            site.busy.insert(login.clone());
        }
        for (login, name) in &spec.names {
            site.account(login);
            site.full_names.insert(login.clone(), name.clone());
        }
        for (slug, logins) in &spec.teams {
            let team = Team {
                id: site.next_short_id(),
                org: site.org_of(repo).account.login.clone(),
                slug: Login::new(slug),
                members: logins.iter().map(|login| site.account(login)).collect(),
            };
            site.orgs[repo.org].teams.insert(team.slug.clone(), Arc::new(team));
        }
        Ok(())
    }

    pub fn install(&mut self, name: &RepoName) -> Result<(), SimError> {
        let index = self.index_of(name)?;
        self.install_one(index);
        for sibling in self.projects[index].siblings.clone() {
            self.install_one(sibling);
        }
        Ok(())
    }

    fn install_one(&mut self, index: usize) {
        let repo = &self.projects[index].repo;
        let site = &mut self.site;
        let is_new = site.org_of(repo).installation.is_none();
        let (id, created_at) = (site.next_short_id(), site.now());
        let fresh = Installation {
            id,
            created_at,
            suspended_at: None,
            repos: BTreeSet::new(),
            access: site.app.access.clone(),
        };
        if site.orgs[repo.org].installation.get_or_insert(fresh).repos.insert(repo.id) {
            let (event, action) = match is_new {
                true => ("installation", "created"),
                false => ("installation_repositories", "added"),
            };
            site.send_webhook(event, &payload::installation_event(site.org_of(repo), action, repo));
        }
    }

    pub fn uninstall(&mut self, name: &RepoName) -> Result<(), SimError> {
        let repo = &self.projects[self.index_of(name)?].repo;
        let site = &mut self.site;
        let org = &mut site.orgs[repo.org];
        let Some(installation) = org.installation.as_mut() else {
            return Ok(());
        };
        if !installation.repos.remove(&repo.id) {
            return Ok(());
        }
        if installation.repos.is_empty() {
            site.credentials.revoke(installation.id);
            let body = payload::installation_event(org, "deleted", repo);
            org.installation = None;
            site.send_webhook("installation", &body);
        } else {
            let body = payload::installation_event(org, "removed", repo);
            site.send_webhook("installation_repositories", &body);
        }
        Ok(())
    }

    pub fn set_suspended(&mut self, name: &RepoName, suspended: bool) -> Result<(), SimError> {
        let (org, now) = (self.projects[self.index_of(name)?].repo.org, self.site.now());
        if let Some(installation) = &mut self.site.orgs[org].installation {
            installation.suspended_at = suspended.then_some(now);
            self.site.credentials.revoke(installation.id);
        }
        Ok(())
    }

    pub fn rename_repo(&mut self, old: &RepoName, name: &str) -> Result<RepoName, SimError> {
        let index = self.index_of(old)?;
        let org = self.projects[index].repo.name.org();
        let name = name.strip_prefix(&format!("{org}/")).unwrap_or(name);
        let new = RepoName::new(&format!("{org}/{name}"));
        self.check_name_is_free(&new)?;
        let old = self.set_name(index, &new);
        let changes = json!({"repository": {"name": {"from": old.name()}}});
        self.announce(index, "repository", json!({"action": "renamed", "changes": changes}));
        Ok(new)
    }

    pub fn transfer_repo(&mut self, old: &RepoName, org: &str) -> Result<RepoName, SimError> {
        let index = self.index_of(old)?;
        let repo = &self.projects[index].repo;
        let new = RepoName::new(&format!("{org}/{}", repo.name.name()));
        self.check_name_is_free(&new)?;
        let was_installed = self.site.installation_of(repo).is_some();
        let from = json!({"organization": payload::organization(self.site.org_of(repo))});
        self.uninstall(old)?;
        self.set_name(index, &new);
        self.projects[index].repo.org = self.site.org(org);
        if was_installed {
            self.install_one(index);
        }
        let details = json!({"action": "transferred", "changes": {"owner": {"from": from}}});
        self.announce(index, "repository", details);
        Ok(new)
    }

    pub fn set_archived(&mut self, name: &RepoName, archived: bool) -> Result<(), SimError> {
        let index = self.index_of(name)?;
        if replace(&mut self.projects[index].repo.archived, archived) != archived {
            let action = if archived { "archived" } else { "unarchived" };
            self.announce(index, "repository", json!({"action": action}));
        }
        Ok(())
    }

    pub fn put_behind_allow_list(&mut self, name: &RepoName) -> Result<(), SimError> {
        let index = self.index_of(name)?;
        self.projects[index].repo.behind_allow_list = true;
        Ok(())
    }

    pub fn set_private(&mut self, name: &RepoName, private: bool) -> Result<(), SimError> {
        let index = self.index_of(name)?;
        if replace(&mut self.projects[index].repo.private, private) != private {
            let action = if private { "privatized" } else { "publicized" };
            self.announce(index, "repository", json!({"action": action}));
        }
        Ok(())
    }

    pub fn add_collaborator(&mut self, name: &RepoName, login: &Login) -> Result<(), SimError> {
        let index = self.index_of(name)?;
        let user = self.site.account(login);
        let collaborators = &mut self.projects[index].repo.collaborators;
        if !collaborators.contains_key(login) {
            collaborators.insert(user.login.clone(), Permission::Write);
            let details = json!({"action": "added", "member": payload::user(&user)});
            self.announce(index, "member", details);
        }
        Ok(())
    }

    pub fn remove_collaborator(&mut self, name: &RepoName, login: &Login) -> Result<(), SimError> {
        let index = self.index_of(name)?;
        let repo = &mut self.projects[index].repo;
        repo.role_names.remove(login);
        let was_member = self.site.orgs[repo.org].members.remove(login).is_some();
        if repo.collaborators.remove(login).is_some() || was_member {
            let member = payload::user(&self.site.account(login));
            self.announce(index, "member", json!({"action": "removed", "member": member}));
        }
        Ok(())
    }

    /// A former name may be taken again, which ends its redirect.
    fn check_name_is_free(&self, name: &RepoName) -> Result<(), SimError> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        let is_word = |word: &str| !word.is_empty() && word.bytes().all(is_allowed);
        if !is_word(name.org()) || !is_word(name.name()) {
            Err(SimError::BadRepoName(name.to_string()))
        } else if self.index_of(name).is_ok_and(|index| self.projects[index].repo.name == *name) {
            Err(SimError::RepoExists(name.clone()))
        } else {
            Ok(())
        }
    }

    /// Returns the old name.
    fn set_name(&mut self, index: usize, name: &RepoName) -> RepoName {
        self.names.insert(name.clone(), index);
        replace(&mut self.projects[index].repo.name, name.clone())
    }

    fn announce(&mut self, index: usize, event: &'static str, details: Value) {
        let repo = &self.projects[index].repo;
        let owner = self.site.org_of(repo).owner.clone();
        notify(&mut self.site, repo, event, &owner, |_| details);
    }
}
