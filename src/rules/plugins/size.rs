//! One `size/` label, by the lines that a person has to review.

use globset::{GlobBuilder, GlobMatcher};

use crate::config::RepoConfig;
use crate::domain::{FileContent, Label, Pull};
use crate::rules::effects::Effects;
use crate::rules::plugin::{Plugin, Reads, Settle, Stage};
use crate::rules::view::Present;

pub struct Size;

impl Plugin for Size {
    fn name(&self) -> &'static str {
        "size"
    }

    fn about(&self) -> &'static str {
        "Keeps one `size/` label, by lines added and deleted. Files that `.gitattributes` or `.generated_files` call generated do not count."
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::FILES
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Changes, keep_label)]
    }
}

fn keep_label(now: &Present, effects: &mut Effects) {
    let Some(pull) = now.open_pull() else { return };
    let sizes = now.config.size;
    let lines = if pull.lines < sizes.s { pull.lines } else { lines_to_review(now, pull) };
    let steps =
        [(sizes.xxl, "XXL"), (sizes.xl, "XL"), (sizes.l, "L"), (sizes.m, "M"), (sizes.s, "S")];
    let size = steps.iter().find(|(least, _)| lines >= *least).map_or("XS", |(_, name)| name);
    let wanted = Label::new(&format!("size/{size}"));
    let others: Vec<_> =
        now.labels().filter(|it| it.has_prefix("size/") && **it != wanted).cloned().collect();
    others.into_iter().for_each(|label| effects.derive_label(label, false));
    effects.flag(wanted, Some(&format!("the count of changed lines is {lines}")));
}

fn lines_to_review(now: &Present, pull: &Pull) -> u64 {
    let (facts, files) =
        (now.facts, now.input.changes.map(|changes| &changes.files[..]).unwrap_or_default());
    // From the base, or a pull request could call itself generated.
    let read = |path: &str| match facts.file(&pull.base_tip, path) {
        Some(FileContent::Bytes(bytes)) => crate::yaml::decode(bytes).unwrap_or_default(),
        _ => String::new(),
    };
    let generated = Generated::new(&read(".gitattributes"), &read(".generated_files"), read);
    let is_counted = files.iter().all(|file| file.lines.is_some());
    let excluded = files.iter().filter(|file| generated.includes(&file.path));
    let excluded: u64 = excluded
        .map(|file| match is_counted {
            true => file.lines.unwrap_or(0),
            false => facts
                .lines(now.snapshot.key.number, &pull.head)
                .get(&file.path)
                .copied()
                .unwrap_or(0),
        })
        .sum();
    pull.lines.saturating_sub(excluded)
}

#[derive(Default)]
struct Generated {
    /// The last one that matches decides.
    attributes: Vec<(GlobMatcher, bool)>,
    paths: std::collections::BTreeSet<String>,
    path_prefixes: Vec<String>,
    names: Vec<String>,
    name_prefixes: Vec<String>,
}

impl Generated {
    /// A line that cannot be read is passed over, which can only make the size larger.
    fn new(attributes: &str, listing: &str, read: impl Fn(&str) -> String) -> Self {
        let mut found = Self {
            attributes: lines(attributes).filter_map(attribute).collect(),
            ..Self::default()
        };
        for line in lines(listing) {
            let [kind, value] = line.split_whitespace().collect::<Vec<_>>()[..] else { continue };
            match kind {
                "path" => drop(found.paths.insert(value.to_owned())),
                "path-prefix" | "prefix" => found.path_prefixes.push(value.to_owned()),
                "file-name" => found.names.push(value.to_owned()),
                "file-prefix" => found.name_prefixes.push(value.to_owned()),
                "paths-from-repo" => found.paths.extend(lines(&read(value)).map(String::from)),
                _ => {}
            }
        }
        found
    }

    fn includes(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        self.attributes.iter().rfind(|(glob, _)| glob.is_match(path)).is_some_and(|(_, set)| *set)
            || self.paths.contains(path)
            || self.path_prefixes.iter().any(|prefix| path.starts_with(prefix))
            || self.names.iter().any(|listed| listed == name)
            || self.name_prefixes.iter().any(|prefix| name.starts_with(prefix))
    }
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn attribute(line: &str) -> Option<(GlobMatcher, bool)> {
    let mut words = line.split_whitespace();
    let pattern = words.next()?;
    let set = words.rev().find_map(|word| match word {
        "linguist-generated" | "linguist-generated=true" => Some(true),
        "-linguist-generated" | "!linguist-generated" | "linguist-generated=false" => Some(false),
        _ => None,
    })?;
    let glob = match pattern.contains('/') {
        true => pattern.trim_start_matches('/').to_owned(),
        false => format!("**/{pattern}"),
    };
    Some((GlobBuilder::new(&glob).literal_separator(true).build().ok()?.compile_matcher(), set))
}
