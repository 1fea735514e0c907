//! What one thread's steps came to under two configs.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde::Serialize;
use serde_json::json;

use super::fixture::Fixture;
use super::play::{FIRST_THREAD, Played};
use super::timeline::{self, BAD, BOLD, DIM, GOOD, line};
use crate::render::Templates;
use crate::terminal::printable;

/// The parts of a thread that are compared once the last step is over.
const FINAL: [&str; 7] =
    ["state", "labels", "assignees", "reviewers", "title", "milestone", "statuses"];

#[derive(Serialize)]
pub struct Diff {
    thread: String,
    steps: Vec<Changed>,
    end: Vec<Field>,
}

#[derive(Serialize)]
struct Changed {
    /// From 1.
    step: usize,
    action: String,
    #[serde(skip)]
    said: String,
    only_old: Vec<String>,
    only_new: Vec<String>,
}

#[derive(Serialize)]
struct Field {
    name: String,
    old: serde_json::Value,
    new: serde_json::Value,
}

impl Diff {
    pub fn of(
        fixture: &Fixture,
        [old, new]: [&[Played]; 2],
        templates: &Templates,
    ) -> Result<Self> {
        let mut steps = Vec::new();
        for (index, (step, (old, new))) in fixture.steps.iter().zip(old.iter().zip(new)).enumerate()
        {
            let (action, said) = timeline::headline(step, old);
            let (old, new) = (doings(old, templates)?, doings(new, templates)?);
            let (only_old, only_new) = (surplus(&old, &new), surplus(&new, &old));
            if !only_old.is_empty() || !only_new.is_empty() {
                steps.push(Changed {
                    step: index + 1,
                    action,
                    said: said.to_owned(),
                    only_old,
                    only_new,
                });
            }
        }
        let end = differences_at_the_end([old, new]);
        Ok(Self { thread: fixture.title().to_owned(), steps, end })
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.end.is_empty()
    }

    pub fn report(&self) -> Result<String> {
        let mut out = String::new();
        writeln!(out, "{BOLD}{}{BOLD:#}\n", printable(&self.thread))?;
        for Changed { step, action, said, only_old, only_new } in &self.steps {
            writeln!(out, "{DIM}{step:>5}{DIM:#}  {BOLD}{}{BOLD:#}", printable(action))?;
            said.lines().try_for_each(|text| line(&mut out, DIM, ">", text))?;
            only_old.iter().try_for_each(|text| line(&mut out, BAD, "-", text))?;
            only_new.iter().try_for_each(|text| line(&mut out, GOOD, "+", text))?;
            out.push('\n');
        }
        let verdict = if self.end.is_empty() { "It ends the same." } else { "At the end:" };
        writeln!(out, "{BOLD}{verdict}{BOLD:#}")?;
        for Field { name, old, new } in &self.end {
            line(&mut out, BAD, "-", format!("{name}: {old}"))?;
            line(&mut out, GOOD, "+", format!("{name}: {new}"))?;
        }
        Ok(out + "\n")
    }
}

fn differences_at_the_end(runs: [&[Played]; 2]) -> Vec<Field> {
    let endings = runs.map(|steps| steps.last().map(|last| &last.ending));
    let numbers: BTreeSet<_> = endings.into_iter().flatten().flat_map(|it| it.keys()).collect();
    let mut fields = Vec::new();
    for &number in numbers {
        let [old, new] = endings.map(|ending| json!(ending.and_then(|it| it.get(&number))));
        fields.extend(FINAL.into_iter().filter(|name| old[name] != new[name]).map(|name| Field {
            name: timeline::on_thread((number != FIRST_THREAD).then_some(number), name.to_owned()),
            old: old[name].clone(),
            new: new[name].clone(),
        }));
    }
    fields
}

/// The bot's judgements and writes, a line each.
fn doings(played: &Played, templates: &Templates) -> Result<Vec<String>> {
    // A simulated commit's id depends on how much happened before it.
    static COMMIT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(?:[0-9a-f]{7}|[0-9a-f]{40})\b").expect("a fixed pattern"));
    let mut lines =
        Vec::from_iter(played.impossible.iter().map(|why| format!("cannot happen: {why}")));
    for entry in &played.judged {
        let (_, mark, text) = timeline::judgement(entry, templates)?;
        lines.push(format!("{mark} {text}"));
    }
    for effect in &played.effects {
        let (what, body) = timeline::deed(effect);
        lines.push(format!("bowsprit {what}"));
        lines.extend(body.iter().map(|text| format!("  │ {text}")));
    }
    lines.extend(played.errors.iter().map(|error| format!("! {error}")));
    Ok(lines.iter().map(|text| COMMIT.replace_all(text, "COMMIT").into_owned()).collect())
}

/// Those of `these` that `those` has fewer of.
fn surplus(these: &[String], those: &[String]) -> Vec<String> {
    let mut unmatched: Vec<_> = those.iter().collect();
    let is_surplus = |text: &&String| {
        unmatched
            .iter()
            .position(|other| other == text)
            .map(|at| unmatched.swap_remove(at))
            .is_none()
    };
    these.iter().filter(is_surplus).cloned().collect()
}
