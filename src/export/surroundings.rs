//! Who has access, and the repository's labels, milestones, teams and required checks.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::contents::Contents;
use super::source::{GitHub, Sources};
use super::story::{Access, SOMEBODY, Story, What, mentions};
use crate::command;
use crate::config::RepoConfig;
use crate::domain::{Answer, Label, Login, Question};
use crate::github::Error;
use crate::owners::Source;
use crate::sim::Action;

/// The commands whose arguments are people.
pub const NAMING_COMMANDS: [&str; 4] = ["assign", "unassign", "cc", "uncc"];

#[derive(Default)]
pub struct Surroundings {
    pub access: Access,
    pub teams: BTreeMap<String, BTreeSet<Login>>,
    pub labels: BTreeSet<Label>,
    pub milestones: BTreeSet<String>,
    pub required_checks: BTreeSet<String>,
}

#[derive(Default)]
struct Cast {
    actors: BTreeSet<Login>,
    /// In a command, or by being assigned.
    named: BTreeSet<Login>,
    owners: BTreeSet<Login>,
    /// They did, or underwent, what GitHub allows only with access.
    privileged: BTreeSet<Login>,
}

impl Cast {
    fn of(story: &Story, contents: &Contents, config: &RepoConfig) -> Self {
        let mut cast = Self { actors: [story.author.clone()].into(), ..Self::default() };
        let mut texts = vec![&story.body];
        for deed in story.deeds.iter().filter(|deed| !matches!(deed.what, What::Result { .. })) {
            cast.actors.insert(deed.by.clone());
            match &deed.what {
                What::Comment { body, .. } => texts.push(body),
                What::Review { body, comments, .. } => texts.extend(comments.iter().chain([body])),
                What::Step(Action::Assign(it)) => drop(cast.named.insert(it.login.clone())),
                // An issue form or a template labels in the author's name.
                What::Step(Action::Label(_) | Action::Unlabel(_)) if deed.by == story.author => {}
                What::Step(Action::Label(_) | Action::Unlabel(_) | Action::Merge(_)) => {
                    cast.privileged.insert(deed.by.clone());
                }
                _ => {}
            }
        }
        let assignees = story.ending.iter().flat_map(|ending| &ending.assignees);
        let silent = cast.named.iter().chain(assignees).filter(|it| !cast.actors.contains(it));
        cast.privileged.extend(silent.cloned());
        for line in texts.into_iter().flat_map(|text| command::scan(text)) {
            if NAMING_COMMANDS.contains(&line.name.as_str()) {
                cast.named.extend(line.names().map(Login::new));
            }
        }
        let changed = contents.revisions.iter().flat_map(|push| push.files.iter().flatten());
        let changed = changed.filter_map(|file| Some((&file.path, file.text.as_ref()?)));
        let mut aliases = BTreeSet::new();
        for (path, text) in contents.files.iter().chain(changed) {
            let found = Source::parse(config.layout.kind(path), text.as_bytes()).mentions();
            cast.owners.extend(found.people);
            aliases.extend(found.aliases);
        }
        cast.named.extend(cast.owners.iter().filter(|it| it.team().is_some()).cloned());
        cast.owners.retain(|login| login.is_account() && !aliases.contains(login));
        cast
    }
}

pub async fn gather(
    story: &mut Story,
    contents: &Contents,
    sources: &Sources,
    config: &RepoConfig,
) -> Result<Surroundings> {
    let cast = Cast::of(story, contents, config);
    let mut found = Surroundings { labels: story.labels.clone(), ..Surroundings::default() };
    found.labels.extend(sources.labels.iter().cloned());
    if let Some(ending) = &story.ending {
        found.labels.extend(ending.labels.iter().cloned());
        found.milestones.extend(ending.milestone.clone());
    }
    for deed in &story.deeds {
        match &deed.what {
            What::Step(Action::Milestone(it)) => found.milestones.extend(it.title.clone()),
            What::Step(Action::Label(it) | Action::Unlabel(it)) => {
                found.labels.insert(it.name.clone());
            }
            _ => {}
        }
    }
    let teams = teams(story, &cast, config);
    let mut is_known = false;
    match &sources.github {
        Some(github) => is_known = found.ask(github, story, &cast, &teams).await?,
        None => {
            story.notes.add(
                "The repository has only the labels and milestones that were seen in use. To add a \
                 label, give --label NAME.",
            );
            if !teams.is_empty() {
                let teams = mentions(&teams);
                story.notes.add(format!("List the members of {teams} under `repo.teams`."));
            }
        }
    }
    found.access.extend(sources.access.clone());
    if is_known {
        story.notes.add("Access, teams and labels are today's, which may not be what they were.");
    } else {
        found.guess(story, &cast);
    }
    // A stand-in's deeds were allowed, or they would not be on record.
    found.access.collaborators.extend(cast.actors.get(&Login::new(SOMEBODY)).cloned());
    let Access { members, collaborators, admins } = &mut found.access;
    collaborators.retain(|login| !members.contains(login) && !admins.contains(login));
    Ok(found)
}

/// Those that the config or a command names, as `org/slug`.
fn teams(story: &Story, cast: &Cast, config: &RepoConfig) -> BTreeSet<Login> {
    let org = story.thread.repo.org();
    let restricted = config.restricted_labels.iter().flat_map(|label| &label.allowed_teams);
    let slugs = restricted
        .chain(&config.overrides.allowed_teams)
        .chain(&config.lgtm.trusted_team_for_sticky_lgtm)
        .chain(config.milestone_team.as_ref().map(|team| &team.slug));
    let named = cast.named.iter().filter(|it| it.team().is_some_and(|(of, _)| of == org)).cloned();
    let all = slugs.map(|slug| Login::from(format!("{org}/{slug}"))).chain(named);
    all.filter(Login::is_well_formed).collect()
}

impl Surroundings {
    /// Returns whether the token may see who has access.
    async fn ask(
        &mut self,
        GitHub { client, repo }: &GitHub,
        story: &Story,
        cast: &Cast,
        teams: &BTreeSet<Login>,
    ) -> Result<bool> {
        let org = Login::new(repo.name.org());
        let involved = &cast.actors | &cast.named;
        let is_real =
            |login: &&Login| login.is_account() && ![SOMEBODY, "ghost"].contains(&login.as_str());
        let mut questions = vec![Question::Labels, Question::Milestones];
        questions.extend(story.pull.as_ref().map(|pull| Question::Branch(pull.base.clone())));
        questions.extend(teams.iter().cloned().map(Question::Team));
        let membership =
            |login: &Login| Question::OrgMember { org: org.clone(), login: login.clone() };
        questions.extend(involved.iter().filter(is_real).map(membership));
        let mut answers = client.answer(repo, questions).await?;

        let everybody = &involved | &cast.owners;
        let questions = everybody.iter().filter(is_real).cloned().map(Question::Collaborator);
        let may_see = match client.answer(repo, questions.collect()).await {
            Err(Error::Unclear { cause, .. }) if is_denial(&cause) => false,
            access => {
                answers.extend(access?);
                true
            }
        };
        answers.into_iter().for_each(|answer| self.learn(answer));
        Ok(may_see)
    }

    fn learn(&mut self, answer: (Question, Answer)) {
        match answer {
            (_, Answer::Labels(labels)) => self.labels.extend(labels.iter().cloned()),
            (_, Answer::Milestones(open)) => {
                self.milestones.extend(open.iter().map(|milestone| milestone.title.clone()));
            }
            (_, Answer::Branch(Some(rules))) => {
                self.required_checks = rules.required_checks.clone()
            }
            (Question::Team(team), Answer::Logins(members)) => {
                let slug = team.team().unwrap_or_default().1.to_owned();
                self.teams.insert(slug, (*members).clone());
            }
            (Question::OrgMember { login, .. }, Answer::Yes(true)) => {
                self.access.members.insert(login);
            }
            (Question::Collaborator(login), Answer::Collaborator(Some(found))) => {
                let Access { collaborators, admins, .. } = &mut self.access;
                if found.admin { admins } else { collaborators }.insert(login);
            }
            _ => {}
        }
    }

    fn guess(&mut self, story: &mut Story, cast: &Cast) {
        self.access.extend(story.access.clone());
        let likely = cast.owners.iter().chain(&cast.privileged).filter(|it| it.is_account());
        self.access.collaborators.extend(likely.cloned());
        let is_outsider = |login: &&Login| {
            login.is_account() && login.as_str() != SOMEBODY && !self.access.has(login)
        };
        let involved = &cast.actors | &cast.named;
        let outsiders = match mentions(involved.iter().filter(is_outsider)) {
            nobody if nobody.is_empty() => String::new(),
            some => format!(" Taken to have none: {some}."),
        };
        story.notes.add(format!(
            "Who has access is a guess, from OWNERS and from what people did.{outsiders} To add \
             somebody, give --member, --collaborator or --admin LOGIN."
        ));
    }
}

/// GitHub lists collaborators only to those who can push.
fn is_denial(cause: &str) -> bool {
    ["permission", "push access", "not accessible"].iter().any(|words| cause.contains(words))
}
