//! Requests reviews from the owners of the changed paths.

use std::collections::BTreeSet;

use crate::config::RepoConfig;
use crate::domain::{Login, Message, Source, Subject, digest};
use crate::owners::Ownership;
use crate::rules::cue::Said;
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::{Plugin, Reads};
use crate::rules::turn::{Turn, Wish};

pub struct Blunderbuss;

const COMMANDS: &[CommandSpec] =
    &[command("auto-cc", "requests reviews from OWNERS, up to the configured number", ANYONE)];
/// Of review requests on one pull request.
const GITHUB_LIMIT: usize = 15;
/// Each costs a search.
const CANDIDATES_WEIGHED: usize = 8;

impl Plugin for Blunderbuss {
    fn plugin(&self) -> &'static str {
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

    fn hear(&self, turn: &mut Turn, said: &Said) {
        if said.comment.source == Source::BODY {
            turn.journal.reviewers_chosen |= crate::command::scan(said.body)
                .iter()
                .any(|line| ["cc", "uncc"].contains(&line.name.as_str()));
        }
        for command in &said.commands {
            match turn.open_pull() {
                Some(_) => turn.wish(Wish::Reviewers, &command.cue),
                None => turn.ignore(&command.cue, "only an open pull request takes reviewers"),
            }
        }
    }

    fn settle(&self, turn: &mut Turn) {
        let asked = turn.wished(&Wish::Reviewers);
        if asked.is_none() && !is_due(turn) {
            return;
        }
        let cue = asked.unwrap_or_else(|| turn.own_cue("reviewers"));
        let chosen = choose(turn);
        turn.journal.reviewers_chosen = true;
        if chosen.is_empty() {
            return turn.refuse(&cue, Message::new("no_reviewers_to_add"));
        }
        let names: Vec<_> = chosen.iter().map(Login::as_str).collect();
        turn.accept(&cue, format!("asking {}, from OWNERS", names.join(", ")));
        chosen.into_iter().for_each(|login| turn.switch(&cue, Subject::Reviewer(login), true));
    }
}

fn is_due(turn: &Turn) -> bool {
    let options = &turn.input.config.blunderbuss;
    let Some(pull) = turn.open_pull() else { return false };
    if turn.journal.reviewers_chosen
        || pull.draft && options.ignore_drafts
        || options.ignore_authors.contains(&turn.author().login)
    {
        return false;
    }
    let Some(awaited) = &options.wait_for_status else { return turn.opened || turn.readied };
    let status = turn.checks.as_ref().and_then(|checks| checks.status(&awaited.context));
    status.is_some_and(|it| {
        it.state.as_str() == awaited.state && awaited.description.is_match(&it.description)
    }) && turn.input.snapshot.opening.at >= turn.input.live_from
        && turn.on.iter().all(|subject| subject.reviewer().is_none())
}

type Role = fn(&Ownership) -> &BTreeSet<Login>;

/// Those to add. Whoever has been asked already counts towards the number.
fn choose(turn: &Turn) -> Vec<Login> {
    let (options, ownership) = (&turn.input.config.blunderbuss, turn.ownership());
    let asked: Vec<Login> = turn.on.iter().filter_map(Subject::reviewer).cloned().collect();
    let mut chosen = asked.clone();
    let mut roles: Vec<(Role, Role)> =
        vec![(|path| &path.nearest_reviewers, |path| &path.reviewers)];
    if !options.exclude_approvers {
        roles.push((|path| &path.nearest_approvers, |path| &path.approvers));
    }
    for (round, (nearest, all)) in roles.into_iter().enumerate() {
        if round > 0 && chosen.len() >= options.request_count {
            break;
        }
        let groups: BTreeSet<_> = ownership.iter().map(nearest).collect();
        for group in groups {
            let is_full =
                chosen.len() >= options.max_request_count.unwrap_or(GITHUB_LIMIT).min(GITHUB_LIMIT);
            if !is_full && !chosen.iter().any(|login| group.contains(login)) {
                chosen.extend(least_loaded(turn, group.iter(), &chosen).into_iter().take(1));
            }
        }
        for role in [nearest, all] {
            let short = options.request_count.saturating_sub(chosen.len());
            if short > 0 {
                chosen.extend(
                    least_loaded(turn, ownership.iter().flat_map(role), &chosen)
                        .into_iter()
                        .take(short),
                );
            }
        }
    }
    chosen.truncate(options.max_request_count.unwrap_or(GITHUB_LIMIT));
    let required = ownership.iter().flat_map(|path| path.required_reviewers.iter());
    let wanted: BTreeSet<_> = chosen.iter().chain(required).collect();
    wanted
        .into_iter()
        .filter(|login| !asked.contains(login) && **login != turn.author().login)
        .cloned()
        .collect()
}

/// Ties fall differently on each pull request, and the same way each time on one.
fn least_loaded<'a>(
    turn: &Turn,
    people: impl Iterator<Item = &'a Login>,
    taken: &[Login],
) -> Vec<Login> {
    let (facts, key) = (turn.input.facts, turn.input.snapshot.key);
    let people: BTreeSet<_> = people
        .filter(|it| it.is_account() && !taken.contains(it) && **it != turn.author().login)
        .collect();
    let mut people: Vec<Login> = people.into_iter().cloned().collect();
    people.sort_by_cached_key(|login| {
        digest([format!("{} {} {}", key.repo, key.number, login.as_str().to_ascii_lowercase())])
    });
    if turn.input.config.blunderbuss.use_status_availability {
        people.retain(|login| !facts.profile(login).busy);
    }
    people.truncate(CANDIDATES_WEIGHED);
    if people.len() > 1 {
        people.sort_by_cached_key(|login| {
            facts.search(format!("org:{} is:pr is:open review-requested:{login}", turn.org())).0
        });
    }
    people
}
