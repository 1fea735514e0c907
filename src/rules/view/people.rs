//! Who somebody is to a repository.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Thread;
use crate::config::LabelOverride;
use crate::domain::{Actor, FileContent, Label, Login, Sha};
use crate::owners::{Owners, Source};

impl Thread<'_> {
    /// Whether their code may run unasked. The `triggers` entry decides.
    pub fn trusts(&self, actor: &Actor) -> bool {
        let (options, facts) = (&self.config.trigger, self.facts);
        self.is_us(actor)
            || options.trusted_apps.iter().any(|slug| actor.is_app(slug))
            || !options.only_org_members && facts.access(actor).is_some()
            || actor.is_person() && self.is_in_trusted_org(&actor.login)
    }

    /// For a name in a file, which has no id to check.
    pub fn trusts_login(&self, login: &Login) -> bool {
        !self.config.trigger.only_org_members && self.facts.collaborator(login).is_some()
            || self.is_in_trusted_org(login)
    }

    fn is_in_trusted_org(&self, login: &Login) -> bool {
        let mut orgs = [self.org()].into_iter().chain(self.config.trigger.trusted_org.as_deref());
        orgs.any(|org| self.facts.has_member(org, login))
    }

    pub fn is_us(&self, actor: &Actor) -> bool {
        actor.is_app(self.input.app_slug)
    }

    pub fn is_previous_bot(&self, actor: &Actor) -> bool {
        self.input.previous_bots.contains(&actor.login)
    }

    pub fn is_member(&self, actor: &Actor) -> bool {
        self.facts.is_member(self.org(), actor)
    }

    pub fn is_admin(&self, actor: &Actor) -> bool {
        self.facts.access(actor).is_some_and(|access| access.admin)
    }

    pub fn can_write(&self, actor: &Actor) -> bool {
        self.facts.access(actor).is_some_and(|access| access.writes)
    }

    /// Whether `exclude_committers` keeps them from giving lgtm to the commits as they are now.
    pub fn is_excluded_committer(&self, actor: &Actor) -> bool {
        self.config.lgtm.exclude_committers
            && actor.is_person()
            && (actor == self.author || self.commit_by(actor).is_some())
    }

    pub fn commit_by(&self, actor: &Actor) -> Option<&Sha> {
        let mut commits = self.present_commits().iter();
        commits.find(|it| it.author == *actor || it.committer == *actor).map(|it| &it.sha)
    }

    /// Whether the `approved` label stands in for the approvers when they add it.
    pub fn may_approve_by_hand(&self, actor: &Actor) -> bool {
        let options = &self.config.approve;
        let bars_author = || {
            options.forbid_self_approval
                || self.present_ownership().iter().any(|path| path.code_owners().is_some())
        };
        !(actor == self.author && bars_author())
            && self.may_add_by_hand(actor, options.label_override)
    }

    /// Whether a label that they add by hand counts as a review.
    pub fn may_add_by_hand(&self, actor: &Actor, setting: LabelOverride) -> bool {
        match setting {
            LabelOverride::Anyone => true,
            LabelOverride::NotAuthor => actor != self.author,
            LabelOverride::Admins => self.is_admin(actor),
            LabelOverride::Nobody => false,
        }
    }

    /// Whether `restricted_labels` lets them switch the label by command.
    pub fn may_switch(&self, actor: &Actor, label: &Label) -> bool {
        let rules = self.config.restricted_labels.iter();
        let mut rules = rules.filter(|rule| rule.label == *label).peekable();
        rules.peek().is_none()
            || rules.any(|rule| {
                rule.allowed_users.contains(&actor.login)
                    || rule.allowed_teams.iter().any(|team| self.is_in_team(team, actor))
            })
    }

    pub fn is_in_team(&self, slug: &str, actor: &Actor) -> bool {
        self.facts.is_in_team(self.org(), slug, actor)
    }

    /// Whom a name in an OWNERS file stands for, less those who cannot act on the repository.
    pub fn people_behind(&self, name: &Login) -> Vec<Login> {
        let (facts, config) = (self.facts, self.config);
        let may_own =
            |login: &Login| config.skip_collaborators || facts.collaborator(login).is_some();
        match name.team() {
            None => may_own(name).then(|| name.clone()).into_iter().collect(),
            // A team that we cannot see keeps its place, or its paths would fall to owners above.
            Some(_) if facts.team(name).is_empty() => vec![name.clone()],
            Some(_) => facts.team(name).iter().filter(|login| may_own(login)).cloned().collect(),
        }
    }

    /// Whom a name in CODEOWNERS stands for. As on GitHub, they need write access.
    pub fn code_owners_behind(&self, name: &Login) -> Vec<Login> {
        let mut people = match name.team() {
            None => vec![name.clone()],
            Some((org, _)) if org.eq_ignore_ascii_case(self.org()) => {
                self.facts.team(name).iter().cloned().collect()
            }
            Some(_) => Vec::new(),
        };
        people.retain(|login| {
            self.config.skip_collaborators
                || self.facts.collaborator(login).is_some_and(|access| access.writes)
        });
        people
    }

    /// A file that names owners, as it is in `commit`.
    pub fn owners_source(&self, commit: &Sha, path: &str) -> Option<Source> {
        let kind = self.config.layout.kind(path);
        Some(match self.facts.file(commit, path)? {
            FileContent::Bytes(bytes) => Source::parse(kind, bytes),
            FileContent::TooLarge(size) => Source::too_large(kind, *size),
        })
    }

    /// Those who may approve the root OWNERS file itself, as of `commit`.
    pub fn root_approvers(&self, commit: &Sha) -> Arc<BTreeSet<Login>> {
        let layout = &self.config.layout;
        let sources = [&layout.owners_file, &layout.aliases_file]
            .map(|path| Some((path.clone(), Arc::new(self.owners_source(commit, path)?))));
        let owners = Owners::new(layout.clone(), sources.into_iter().flatten());
        let resolved =
            owners.resolve([layout.owners_file.as_str()], &|name: &Login| self.people_behind(name));
        resolved.into_iter().next().map(|root| root.approvers).unwrap_or_default()
    }
}
