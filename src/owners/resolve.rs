//! What each changed path needs, and where the notifier lists it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::by_line::ByLine;
use super::format::Aliases;
use super::layout::{directories, parent};
use super::roster::Roster;
use super::source::Content;
use super::walk::{File, Role, Shared, Step, identity};
use super::{Broken, DecidedBy, Layout, Ownership, Requirement, Source, SourceKind, Total};
use crate::domain::Login;

#[derive(Debug)]
pub struct Owners {
    layout: Layout,
    aliases: Option<Arc<Source>>,
    by_directory: HashMap<String, File>,
    markdown: HashMap<String, File>,
    codeowners: Option<File>,
    /// The files cost too much together, and this one the most.
    refusal: Option<Broken>,
}

impl Owners {
    /// `sources` are those of [`Layout::sources`] that exist and are no symlink.
    pub fn new(layout: Layout, sources: impl IntoIterator<Item = (String, Arc<Source>)>) -> Self {
        let (aliases, by_directory, markdown) = Default::default();
        let sources = Vec::from_iter(sources);
        let refusal = refusal(&layout, &sources);
        let in_force = layout.codeowners_in_force(|file| sources.iter().any(|it| it.0 == file));
        let mut owners =
            Self { layout, aliases, by_directory, markdown, codeowners: None, refusal };
        // None is used: without a few, their paths would fall to the owners above.
        if owners.refusal.is_some() {
            return owners;
        }
        for (path, source) in sources {
            match owners.layout.kind(&path) {
                _ if !owners.layout.could_name_owners(&path) => {}
                SourceKind::Aliases => owners.aliases = Some(source),
                SourceKind::Owners => {
                    owners.by_directory.insert(parent(&path).to_owned(), File { path, source });
                }
                SourceKind::CodeOwners if in_force == Some(path.as_str()) => {
                    owners.codeowners = Some(File { path, source });
                }
                SourceKind::CodeOwners => {}
                SourceKind::Markdown => {
                    owners.markdown.insert(path.clone(), File { path, source });
                }
            }
        }
        owners
    }

    /// Answers in the order asked. `people` gives the accounts that a name stands for once aliases
    /// are expanded, and is asked once per name. Names reach it as written, well formed or not.
    pub fn resolve<'a>(
        &self,
        paths: impl IntoIterator<Item = &'a str>,
        people: &dyn Fn(&Login) -> Vec<Login>,
    ) -> Vec<Ownership> {
        self.resolve_apart(paths, people, people)
    }

    /// Like [`Self::resolve`], with `code_owners` answering for the names in CODEOWNERS.
    pub fn resolve_apart<'a>(
        &self,
        paths: impl IntoIterator<Item = &'a str>,
        people: &dyn Fn(&Login) -> Vec<Login>,
        code_owners: &dyn Fn(&Login) -> Vec<Login>,
    ) -> Vec<Ownership> {
        let mut by_line = self.codeowners.as_ref().map(|file| ByLine::new(file, code_owners));
        // Without the aliases, no name is known to be a person.
        let people = if self.broken_aliases().is_some() { &|_: &Login| Vec::new() } else { people };
        let mut roster = Roster::new(self.aliases(), people);
        let mut files_above: HashMap<&str, Vec<&File>> = HashMap::new();
        let mut known = HashMap::new();
        let resolved = paths.into_iter().map(|path| {
            let above = files_above.entry(parent(path)).or_insert_with(|| self.files_above(path));
            let steps = self.steps(path, above);
            let decided_by = match &mut by_line {
                _ if !above.is_empty() || self.is_spoken_for(path, &steps) => DecidedBy::Owners,
                Some(by_line) => return by_line.ownership(path),
                None => DecidedBy::NoFile,
            };
            let shared =
                known.entry(identity(&steps)).or_insert_with(|| Shared::find(&steps, &mut roster));
            self.ownership(path, shared, decided_by)
        });
        let mut resolved: Vec<Ownership> = resolved.collect();
        self.fold(&mut resolved);
        resolved
    }

    /// For a path with no OWNERS file above it: by its own front matter, or by a refusal.
    fn is_spoken_for(&self, path: &str, steps: &[Step<'_>]) -> bool {
        self.refusal.is_some()
            || self.broken_aliases().is_some_and(|aliases| aliases.file == path)
            || self.markdown.get(path).is_some_and(|file| file.intact().is_none())
            || steps.iter().flat_map(|step| &step.rules).any(|rule| !rule.approvers.is_empty())
    }

    fn aliases(&self) -> Option<&Aliases> {
        match &self.aliases.as_ref()?.content {
            Ok(Content::Aliases(aliases)) => Some(aliases),
            _ => None,
        }
    }

    fn broken_aliases(&self) -> Option<Broken> {
        Some(self.aliases.as_ref()?.problem()?.in_file(&self.layout.aliases_file))
    }

    fn file_at(&self, path: &str) -> Option<&File> {
        match self.layout.kind(path) {
            SourceKind::Owners => self.by_directory.get(parent(path)),
            _ => self.markdown.get(path),
        }
    }

    fn files_above(&self, path: &str) -> Vec<&File> {
        directories(path).rev().filter_map(|directory| self.by_directory.get(directory)).collect()
    }

    /// A broken file is not on its own way up, so that the owners above it can approve its repair.
    fn steps<'a>(&'a self, path: &str, above: &[&'a File]) -> Vec<Step<'a>> {
        let files = self.markdown.get(path).into_iter().chain(above.iter().copied());
        files
            .filter(|file| file.intact().is_some() || file.path != path)
            .map(|file| Step { file, rules: file.rules_for(path).collect() })
            .collect()
    }

    fn ownership(&self, path: &str, shared: &Shared<'_>, decided_by: DecidedBy) -> Ownership {
        let Shared { approvers, reviewers, required_reviewers, labels } = shared;
        let requirement = self.requirement(path, approvers);
        let listed_under = match &requirement {
            Requirement::Approver | Requirement::Collaborator => Some(
                approvers.nearest_file.map_or(&self.layout.owners_file, |file| &file.path).clone(),
            ),
            Requirement::Nothing => None,
            Requirement::Admin(broken) | Requirement::Blocked(broken) => Some(broken.file.clone()),
        };
        Ownership {
            path: path.to_owned(),
            approvers: Arc::clone(&approvers.all),
            nearest_approvers: Arc::clone(&approvers.nearest),
            reviewers: Arc::clone(&reviewers.all),
            nearest_reviewers: Arc::clone(&reviewers.nearest),
            required_reviewers: Arc::clone(&required_reviewers.all),
            labels: Arc::clone(labels),
            approver_origins: Arc::clone(&approvers.origins),
            reviewer_origins: Arc::clone(&reviewers.origins),
            requirement,
            decided_by,
            listed_under,
        }
    }

    fn requirement(&self, path: &str, approvers: &Role<'_>) -> Requirement {
        if let Some(refusal) = &self.refusal {
            return Requirement::Blocked(refusal.clone());
        }
        let own_defect = self.file_at(path).and_then(File::broken);
        if let Some(aliases) = self.broken_aliases() {
            return match own_defect {
                Some(root) if path == self.layout.owners_file => Requirement::Admin(root),
                _ if path == aliases.file => Requirement::Admin(aliases),
                _ => Requirement::Blocked(aliases),
            };
        }
        if let Some(broken) = approvers.broken.and_then(File::broken) {
            return Requirement::Blocked(broken);
        }
        let is_spared = |file: &File| {
            file.intact().is_some_and(|owners| owners.auto_approve_unowned_subfolders)
                && file.relative(path).contains('/')
        };
        match own_defect {
            Some(broken) if approvers.all.is_empty() => Requirement::Admin(broken),
            None if approvers
                .nearest_file
                .or_else(|| self.by_directory.get(""))
                .is_some_and(is_spared) =>
            {
                Requirement::Nothing
            }
            _ => Requirement::Approver,
        }
    }

    /// Broken files stay out of it: each keeps a line of its own.
    fn fold(&self, resolved: &mut [Ownership]) {
        let mut listings: Vec<&mut String> = resolved
            .iter_mut()
            .filter(|ownership| ownership.requirement == Requirement::Approver)
            .filter(|ownership| ownership.code_owners().is_none())
            .filter_map(|ownership| ownership.listed_under.as_mut())
            .collect();
        let listed: HashSet<&str> = listings.iter().map(|file| file.as_str()).collect();
        let folded: HashMap<String, String> = listed
            .iter()
            .filter_map(|&file| {
                Some((file.to_owned(), self.topmost_listed(file, &listed)?.to_owned()))
            })
            .collect();
        for file in &mut listings {
            if let Some(ancestor) = folded.get(file.as_str()) {
                file.clone_from(ancestor);
            }
        }
    }

    fn topmost_listed<'a>(&'a self, file: &str, listed: &HashSet<&str>) -> Option<&'a str> {
        let mut topmost = None;
        for above in self.markdown.get(file).into_iter().chain(self.files_above(file)) {
            if listed.contains(above.path.as_str()) {
                topmost = Some(above.path.as_str());
            }
            if above.has_no_parent_owners() {
                return topmost;
            }
        }
        // The root's file is listed for unowned paths even if it does not exist.
        let root = self.layout.owners_file.as_str();
        if listed.contains(root) { Some(root) } else { topmost }
    }
}

fn refusal(layout: &Layout, sources: &[(String, Arc<Source>)]) -> Option<Broken> {
    let mut total = Total::default();
    // A broken file holds nothing, and has a better cause to show. CODEOWNERS has its own limit.
    let intact = || {
        sources.iter().filter(|(path, source)| {
            source.problem().is_none() && layout.kind(path) != SourceKind::CodeOwners
        })
    };
    let cause = intact().find_map(|(_, source)| total.add(source).err())?;
    let (file, _) = intact().max_by_key(|(path, source)| (source.cost(), path))?;
    Some(Broken { file: file.clone(), line: None, cause })
}
