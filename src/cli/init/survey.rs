//! What a checkout shows of how its team works.

use anyhow::Result;

use super::workflows::{FOLDER, Workflows};
use crate::cli::files::read_text;
use crate::cli::owners::checkout::{Checkout, Contents};
use crate::config::RepoFile;
use crate::domain::{Login, RepoName};
use crate::owners::{Layout, Owners, Requirement, SourceKind, lint};
use crate::terminal::count;

const COMMITS_READ: &str = "--max-count=50";
const ERRORS_SHOWN: usize = 5;

pub struct Survey {
    /// By the remote called `origin`.
    pub name: Option<RepoName>,
    pub ownership: Ownership,
    /// Some file under an OWNERS file has a single approver.
    pub has_lone_approver: bool,
    pub workflows: Workflows,
    pub habit: Habit,
    /// Whole sentences, about what may surprise the team.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ownership {
    None,
    CodeOwners,
    /// With or without CODEOWNERS.
    OwnersFiles,
}

/// How most of the latest commits landed.
#[derive(Clone, Copy)]
pub enum Habit {
    Merges,
    Squashes,
    Unclear,
}

impl Survey {
    pub fn of(checkout: &Checkout) -> Result<Self> {
        let layout = Layout::default();
        let contents = checkout.contents(&layout)?;
        let has = |kind| contents.sources.keys().any(|file| layout.kind(file) == kind);
        let mut survey = Self {
            name: checkout.git(&["remote", "get-url", "origin"]).ok().and_then(|it| repo_at(&it)),
            ownership: match (has(SourceKind::Owners), has(SourceKind::CodeOwners)) {
                (true, _) => Ownership::OwnersFiles,
                (false, true) => Ownership::CodeOwners,
                (false, false) => Ownership::None,
            },
            has_lone_approver: false,
            workflows: Workflows::default(),
            habit: habit(checkout),
            notes: Vec::new(),
        };
        survey.read_owners(&layout, &contents);
        survey.read_workflows(checkout, &contents);
        Ok(survey)
    }

    fn read_owners(&mut self, layout: &Layout, Contents { files, sources }: &Contents) {
        if self.ownership == Ownership::None {
            return self.notes.push(
                "No CODEOWNERS or OWNERS file says who may approve, so nothing could merge. Create \
                 .github/CODEOWNERS with a line such as `* @your-login @their-login`."
                    .to_owned(),
            );
        }
        let errors = lint(layout, sources, files).into_iter().filter(|it| it.kind.is_error());
        self.notes.extend(errors.take(ERRORS_SHOWN).map(|it| format!("Please mend {}.", it.at)));

        let people = |name: &Login| Vec::from_iter(name.is_well_formed().then(|| name.clone()));
        let paths = files.iter().map(String::as_str).chain([RepoFile::PATH]);
        let mut resolved = Owners::new(layout.clone(), sources.clone()).resolve(paths, &people);
        if resolved.pop().is_some_and(|config| config.requirement == Requirement::Collaborator) {
            self.notes.push(format!(
                "{} has no code owner, so anybody with write access could approve a change to \
                 these rules.",
                RepoFile::PATH
            ));
        }
        resolved.retain(|path| path.requirement == Requirement::Approver);
        let ownerless = resolved.iter().filter(|path| path.approvers.is_empty()).count();
        resolved.retain(|path| {
            path.approvers.len() == 1 && path.approvers.iter().all(|name| name.team().is_none())
        });
        let lone = resolved.iter().filter(|path| path.code_owners().is_some()).count();
        self.has_lone_approver = lone < resolved.len();
        for (files, problem) in [
            (ownerless, "no owner who could approve"),
            (lone, "a single code owner, whose own changes there nobody could approve"),
        ] {
            let files_have = count(files, "file has", "files have");
            let note = format!("{files_have} {problem}. See `bowsprit owners coverage`.");
            self.notes.extend((files > 0).then_some(note));
        }
    }

    fn read_workflows(&mut self, checkout: &Checkout, contents: &Contents) {
        for file in &contents.files {
            let Some((FOLDER, name)) = file.rsplit_once('/') else { continue };
            if !name.ends_with(".yml") && !name.ends_with(".yaml") {
                continue;
            }
            let read = read_text(&checkout.root.join(file)).and_then(|text| {
                Ok(self.workflows.read(name, &text).map_err(|problem| problem.in_file(file))?)
            });
            if let Err(error) = read {
                self.notes.push(format!("A workflow's checks are not listed: {error:#}."));
            }
        }
        self.workflows.settle_namesakes();
        if self.workflows.run_on_batches.is_empty() {
            self.notes.push(
                "No workflow tests pull requests. Nothing merges until some check has passed, so \
                 without any CI, set `allow_no_checks: true`."
                    .to_owned(),
            );
        }
    }
}

/// From `https://host/org/name.git` or `git@host:org/name`.
fn repo_at(url: &str) -> Option<RepoName> {
    let url = url.trim().trim_end_matches('/');
    let mut parts = url.strip_suffix(".git").unwrap_or(url).rsplit(['/', ':']);
    let (name, org) = (parts.next()?, parts.next()?);
    Some(RepoName::new(&format!("{org}/{name}")))
        .filter(|it| it.is_well_formed() && url.contains(':'))
}

/// GitHub ends the title of a squashed pull request with its number.
fn habit(checkout: &Checkout) -> Habit {
    let log = checkout.git(&["log", "--first-parent", COMMITS_READ, "--format=%P%x09%s"]);
    let log = log.unwrap_or_default();
    let commits = log.lines().filter_map(|line| line.split_once('\t'));
    let (merges, others): (Vec<_>, Vec<_>) =
        commits.partition(|(parents, _)| parents.contains(' '));
    let squashes = others.iter().filter(|(_, title)| title.ends_with(')') && title.contains(" (#"));
    match squashes.count() {
        squashes if merges.len() > squashes => Habit::Merges,
        0 => Habit::Unclear,
        _ => Habit::Squashes,
    }
}
