//! `bowsprit replay`: thread fixtures, through the real engine against the simulated GitHub.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::ProgressBar;

use super::export::{Facts, policy};
use super::files::{self, TemplateFiles};
use crate::config::Config;
use crate::domain::Number;
use crate::export::events::{self, Payloads};
use crate::export::{self, Policy};
use crate::render::Templates;
use crate::replay::{self, Diff, Fixture};
use crate::terminal::{self, printable};
use crate::{rules, sim};

const EXAMPLES: &str = "\
Examples:
  bowsprit replay fixtures/review.yaml
  bowsprit replay --json policy/*.yaml
  bowsprit replay --plugin-config new.yaml --diff threads/*.yaml
  bowsprit replay --events deliveries/ --repo ~/src/widgets

Exits with 1 if an `expect` block does not hold or --diff finds a difference, and with 2 if the
input is unusable.";

/// Play thread fixtures or saved webhooks against a simulated GitHub
#[derive(Debug, clap::Args)]
#[command(
    after_help = EXAMPLES,
    group = clap::ArgGroup::new("new").multiple(true),
    mut_group("Facts", |group| group.conflicts_with("files").requires("events"))
)]
pub struct Args {
    /// Print one JSON line per step instead of the timeline; with --diff, one per thread
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    templates: TemplateFiles,

    /// YAML or JSON, with any number of threads in each
    #[arg(required_unless_present = "events", value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Use this plugins.yaml, not the fixture's own
    #[arg(long, value_name = "FILE", group = "new")]
    plugin_config: Option<PathBuf>,

    /// Use this config.yaml, not the fixture's own config and jobs
    #[arg(long, value_name = "FILE", group = "new")]
    config: Option<PathBuf>,

    /// A job file, or a directory of them, to go with --config
    #[arg(long, value_name = "PATH", requires = "config")]
    job_config: Option<PathBuf>,

    /// Play under both configs, and show only what the new one does differently
    #[arg(long, requires = "new")]
    diff: bool,

    #[command(flatten)]
    saved: Saved,

    #[command(flatten)]
    facts: Facts,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Saved webhooks")]
#[group(conflicts_with = "files")]
struct Saved {
    /// Webhook payloads: a JSON or JSON Lines file, or a directory of them
    #[arg(long, value_name = "DIR_OR_JSONL")]
    events: Option<PathBuf>,

    /// Play only this pull request or issue
    #[arg(long, value_name = "N")]
    thread: Option<i64>,

    /// Print the payloads as a fixture, instead of playing them
    #[arg(long, conflicts_with_all = ["diff", "json"])]
    print_fixture: bool,

    /// For --diff: the plugins.yaml to compare with [default: Bowsprit's defaults]
    #[arg(long, value_name = "FILE", requires = "diff")]
    old_plugin_config: Option<PathBuf>,

    /// For --diff: the config.yaml to compare with
    #[arg(long, value_name = "FILE", requires = "diff")]
    old_config: Option<PathBuf>,

    /// For --diff: the jobs to compare with
    #[arg(long, value_name = "PATH", requires = "diff")]
    old_job_config: Option<PathBuf>,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let templates = Arc::new(args.templates.load(None)?);
    let new = policy([&args.plugin_config, &args.config, &args.job_config].map(Option::as_deref))?;
    let mut fixtures = Vec::new();
    for path in &args.files {
        fixtures.extend(fixtures_in(path)?);
    }
    if let Some(path) = &args.saved.events {
        let Saved { old_plugin_config, old_config, old_job_config, .. } = &args.saved;
        let old = policy([old_plugin_config, old_config, old_job_config].map(Option::as_deref))?;
        let text = args.fixture_of_events(path, if args.diff { &old } else { &new }).await?;
        if args.saved.print_fixture {
            return terminal::print(&text).map(|()| ExitCode::SUCCESS);
        }
        fixtures = Fixture::parse_all("the fixture that --print-fixture shows", &text)?;
    }
    let key = sim::AppKey::generate().context("cannot make a key for the simulated App")?;
    let bar = progress("Playing", fixtures.len());
    let mut player =
        Player { args: &args, new: &new.config, key, templates, bar, warned: BTreeSet::new() };
    let passed = match args.diff {
        true => player.compare(&fixtures).await?,
        false => player.check(&fixtures).await?,
    };
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn fixtures_in(path: &Path) -> Result<Vec<Fixture>> {
    let file = path.to_string_lossy();
    ensure!(
        !path.is_dir(),
        "{file} is a directory; name the fixtures in it, or give saved webhooks as --events {file}"
    );
    let text = files::read_text(path)?;
    Fixture::parse_all(&file, &text).map_err(|broken| match Payloads::default().add(&file, &text) {
        Ok(()) if text.contains("\"repository\"") => {
            anyhow!("{file} holds saved webhooks, not a fixture; give it as --events {file}")
        }
        _ => broken.into(),
    })
}

/// One thread is over too soon to need it.
fn progress(what: &'static str, threads: usize) -> ProgressBar {
    if threads > 1 { terminal::progress(what, threads) } else { ProgressBar::hidden() }
}

impl Args {
    async fn fixture_of_events(&self, path: &Path, policy: &Policy) -> Result<String> {
        let (sources, mut payloads) = (self.facts.sources()?, Payloads::default());
        let is_payload = |file: &PathBuf| {
            let extension = file.extension().unwrap_or_default().to_ascii_lowercase();
            file == path || ["json", "jsonl", "ndjson", "txt"].iter().any(|it| extension == *it)
        };
        for file in files::files_below(path)?.into_iter().filter(is_payload) {
            payloads.add(&file.to_string_lossy(), &files::read_text(&file)?)?;
        }
        let mut stories = events::stories(&payloads, &sources.bots);
        let wanted = self.saved.thread.map(Number);
        stories.retain(|story| wanted.is_none_or(|number| story.thread.number == number));
        let what = wanted.map_or("a pull request or an issue".to_owned(), |it| format!("#{it}"));
        let hint =
            if path.is_dir() { " (it reads .json, .jsonl, .ndjson and .txt files)" } else { "" };
        ensure!(!stories.is_empty(), "no payload in {} is about {what}{hint}", path.display());
        if payloads.passed_over > 0 {
            let count = payloads.passed_over;
            terminal::remark!("note: payloads about no thread or check, passed over: {count}");
        }
        if self.diff && policy.is_empty() {
            terminal::remark!(
                "note: the old config is Bowsprit's defaults. To compare with the bot's own, give \
                 --old-plugin-config, --old-config and --old-job-config."
            );
        }
        let (bar, mut texts) = (progress("Reading", stories.len()), Vec::new());
        for story in stories {
            let thread = story.thread.clone();
            bar.set_message(printable(&thread));
            let exported = export::write(story, &sources, policy, false).await?;
            let is_said = |note: &&String| {
                !(self.saved.print_fixture || (self.diff && *note == export::NO_CONFIG))
            };
            for note in exported.notes.iter().filter(is_said) {
                bar.suspend(|| terminal::remark!("note: {thread}: {}", printable(note)));
            }
            texts.push(exported.text);
            bar.inc(1);
        }
        Ok(texts.join("---\n"))
    }
}

struct Player<'a> {
    args: &'a Args,
    new: &'a Config,
    key: sim::AppKey,
    templates: Arc<Templates>,
    bar: ProgressBar,
    /// Threads mostly share a config, and so its warnings.
    warned: BTreeSet<String>,
}

impl Player<'_> {
    /// The fixture's own, with the parts that flags replace.
    fn config(&mut self, fixture: &Fixture) -> Config {
        let mut config = fixture.config();
        if self.args.plugin_config.is_some() {
            config.plugins = self.new.plugins.clone();
        }
        if self.args.config.is_some() {
            config.prow = self.new.prow.clone();
        }
        let (mut warnings, repo) = (files::unsupported(&config), &fixture.repo.name);
        if self.args.plugin_config.is_some() && !rules::is_served(&config.for_repo(repo)) {
            warnings.push(format!("the config enables nothing in {repo}"));
        }
        warnings.extend(fixture.warnings.iter().map(ToString::to_string));
        for warning in warnings {
            if self.warned.insert(warning.clone()) {
                self.complain(&format!("warning: {}: {warning}", fixture.title()));
            }
        }
        config
    }

    fn print(&self, text: &str) -> Result<()> {
        self.bar.suspend(|| terminal::print(text))
    }

    fn complain(&self, line: &str) {
        self.bar.suspend(|| terminal::remark!("{}", printable(line)));
    }

    /// Whether every `expect` block holds.
    async fn check(&mut self, fixtures: &[Fixture]) -> Result<bool> {
        let args = self.args;
        let is_as_written =
            args.saved.events.is_none() && args.plugin_config.is_none() && args.config.is_none();
        let (mut checked, mut failed) = (0, 0);
        for fixture in fixtures {
            self.bar.set_message(printable(fixture.title()));
            let config = self.config(fixture);
            let (key, templates) = (self.key.clone(), Arc::clone(&self.templates));
            let steps = match is_as_written {
                true => replay::play(fixture, key, templates).await?,
                false => replay::play_under(fixture, config, key, templates).await?,
            };
            self.print(&match args.json {
                true => replay::json_lines(&steps)?,
                false => replay::timeline(fixture, &steps, &self.templates)?,
            })?;
            for (step, played) in fixture.steps.iter().zip(&steps) {
                checked += usize::from(step.expect.is_some());
                failed += usize::from(!played.unmet.is_empty());
                let skipped = played.impossible.iter().filter(|_| args.json);
                for problem in skipped.chain(&played.unmet) {
                    self.complain(&fixture.blame(step, problem).to_string());
                }
            }
            self.bar.inc(1);
        }
        self.bar.finish_and_clear();
        if !args.json && checked > 0 {
            terminal::print(&format!("{} of {checked} expectations hold\n", checked - failed))?;
        }
        Ok(failed == 0)
    }

    /// Whether the new config changes nothing.
    async fn compare(&mut self, fixtures: &[Fixture]) -> Result<bool> {
        let mut changed = 0;
        for fixture in fixtures {
            self.bar.set_message(printable(fixture.title()));
            let config = self.config(fixture);
            let play = |config| {
                replay::play_under(fixture, config, self.key.clone(), Arc::clone(&self.templates))
            };
            let (old, new) = (play(fixture.config()).await?, play(config).await?);
            let diff = Diff::of(fixture, [&old, &new], &self.templates)?;
            changed += usize::from(!diff.is_empty());
            if self.args.json {
                self.print(&(serde_json::to_string(&diff)? + "\n"))?;
            } else if !diff.is_empty() {
                self.print(&diff.report()?)?;
            }
            self.bar.inc(1);
        }
        self.bar.finish_and_clear();
        if !self.args.json {
            let all = fixtures.len();
            terminal::print(&format!("{changed} of {all} threads would go differently\n"))?;
        }
        Ok(changed == 0)
    }
}
