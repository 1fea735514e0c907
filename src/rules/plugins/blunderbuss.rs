//! Requests reviews from the owners of the changed paths.

use std::collections::BTreeSet;

use crate::config::RepoConfig;
use crate::domain::{Login, Message, Source, Subject, digest};
use crate::owners::Ownership;
use crate::rules::effects::{Effects, Record, Request};
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::{Plugin, Reads, Settle, Stage};
use crate::rules::text::{Command, Text};
use crate::rules::view::{Moment, Present};

pub struct Blunderbuss;

const COMMANDS: &[CommandSpec] = &[command(
    "auto-cc",
    "requests reviews from the owners of the changed paths, up to the configured number",
    ANYONE,
)];
/// Of review requests on one pull request.
const GITHUB_LIMIT: usize = 15;
/// Each costs a search.
const CANDIDATES_WEIGHED: usize = 8;

impl Plugin for Blunderbuss {
    fn name(&self) -> &'static str {
        "blunderbuss"
    }

    fn about(&self) -> &'static str {
        "Requests reviews of a new pull request from its paths' nearest reviewers, preferring those with the fewest open review requests."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn reads(&self, config: &RepoConfig) -> Reads {
        Reads::OWNERS | Reads::CHECKS.when(config.blunderbuss.wait_for_status.is_some())
    }

    fn on_command(&self, moment: &Moment, command: &Command, effects: &mut Effects) {
        match moment.is_pull && moment.is_open() {
            true => effects.request(&command.cause, Request::Reviewers),
            false => effects.ignore(&command.cause, "only an open pull request takes reviewers"),
        }
    }

    fn after_text(&self, _: &Moment, text: &Text, effects: &mut Effects) {
        let names_reviewers = || {
            crate::command::scan(text.body)
                .iter()
                .any(|it| ["cc", "uncc"].contains(&it.name.as_str()))
        };
        if text.comment.source == Source::BODY && names_reviewers() {
            effects.keep(Record::ReviewersChosen);
        }
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Reviewers, request_reviews)]
    }
}

fn request_reviews(now: &Present, effects: &mut Effects) {
    let asked = now.open_pull().and(now.requested(|it| matches!(it, Request::Reviewers))).cloned();
    if asked.is_none() && !is_due(now) {
        return;
    }
    // GitHub itself asks code owners.
    let paths = now.ownership().iter().filter(|it| asked.is_some() || it.code_owners().is_none());
    let chosen = choose(now, &Vec::from_iter(paths));
    let cause = asked.unwrap_or_else(|| now.own_cause("reviewers"));
    effects.keep(Record::ReviewersChosen);
    if chosen.is_empty() {
        return effects.refuse(&cause, Message::new("no_reviewers_to_add"));
    }
    let names: Vec<_> = chosen.iter().map(Login::as_str).collect();
    effects.accept(&cause, format!("asking {}, who own changed paths", names.join(", ")));
    chosen.into_iter().for_each(|login| effects.switch(&cause, Subject::Reviewer(login), true));
}

fn is_due(now: &Present) -> bool {
    let options = &now.config.blunderbuss;
    let Some(pull) = now.open_pull() else { return false };
    if now.journal.reviewers_chosen
        || pull.draft && options.ignore_drafts
        || options.ignore_authors.contains(&now.author.login)
    {
        return false;
    }
    let Some(awaited) = &options.wait_for_status else {
        return now.news.opened || now.news.readied;
    };
    let status = now.checks().and_then(|checks| checks.status(&awaited.context));
    status.is_some_and(|it| {
        it.state.as_str() == awaited.state && awaited.description.is_match(&it.description)
    }) && now.snapshot.opening.at >= now.input.live_from
        && now.expected.subjects.iter().all(|subject| subject.reviewer().is_none())
}

type Role = fn(&Ownership) -> &BTreeSet<Login>;

/// Those to add. An owner who has been asked already counts towards the number.
fn choose(now: &Present, ownership: &[&Ownership]) -> Vec<Login> {
    let options = &now.config.blunderbuss;
    let asked: Vec<Login> =
        now.expected.subjects.iter().filter_map(Subject::reviewer).cloned().collect();
    let owns = |login: &&Login| {
        let mut roles = ownership.iter().flat_map(|path| [&path.reviewers, &path.approvers]);
        roles.any(|people| people.contains(login))
    };
    let mut chosen: Vec<Login> = asked.iter().filter(owns).cloned().collect();
    let mut roles: Vec<(Role, Role)> =
        vec![(|path| &path.nearest_reviewers, |path| &path.reviewers)];
    if !options.exclude_approvers {
        roles.push((|path| &path.nearest_approvers, |path| &path.approvers));
    }
    for (round, (nearest, all)) in roles.into_iter().enumerate() {
        if round > 0 && chosen.len() >= options.request_count {
            break;
        }
        let groups: BTreeSet<_> = ownership.iter().copied().map(nearest).collect();
        for group in groups {
            let is_full =
                chosen.len() >= options.max_request_count.unwrap_or(GITHUB_LIMIT).min(GITHUB_LIMIT);
            if !is_full && !chosen.iter().any(|login| group.contains(login)) {
                chosen.extend(least_loaded(now, group.iter(), &chosen).into_iter().take(1));
            }
        }
        for role in [nearest, all] {
            let short = options.request_count.saturating_sub(chosen.len());
            if short > 0 {
                chosen.extend(
                    least_loaded(now, ownership.iter().copied().flat_map(role), &chosen)
                        .into_iter()
                        .take(short),
                );
            }
        }
    }
    chosen.truncate(options.max_request_count.unwrap_or(GITHUB_LIMIT));
    let required = ownership.iter().flat_map(|path| path.required_reviewers.iter());
    let mut taken: BTreeSet<_> = asked.iter().chain([&now.author.login]).collect();
    // GitHub refuses a whole request that passes its limit, so the required ones go first.
    let wanted = required.chain(&chosen).filter(|login| taken.insert(*login));
    let wanted: BTreeSet<_> = wanted.take(GITHUB_LIMIT.saturating_sub(asked.len())).collect();
    wanted.into_iter().cloned().collect()
}

/// Ties fall differently on each pull request, and the same way each time on one.
fn least_loaded<'a>(
    now: &Present,
    people: impl Iterator<Item = &'a Login>,
    taken: &[Login],
) -> Vec<Login> {
    let (facts, key) = (now.facts, now.snapshot.key);
    let people: BTreeSet<_> = people
        .filter(|it| it.is_account() && !taken.contains(it) && **it != now.author.login)
        .collect();
    let mut people: Vec<Login> = people.into_iter().cloned().collect();
    people.sort_by_cached_key(|login| {
        digest([format!("{} {} {}", key.repo, key.number, login.as_str().to_ascii_lowercase())])
    });
    if now.config.blunderbuss.use_status_availability {
        people.retain(|login| !facts.profile(login).busy);
    }
    people.truncate(CANDIDATES_WEIGHED);
    if people.len() > 1 {
        people.sort_by_cached_key(|login| {
            facts.search(format!("org:{} is:pr is:open review-requested:{login}", now.org())).0
        });
    }
    people
}
