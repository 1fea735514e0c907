mod errors;
mod examples;
mod findings;
mod in_repo;
mod labels_file;
mod presubmits;
mod prowjobs;
mod repo_file;
mod schema;
mod scopes;
mod templates;
mod tide;
mod variants;

use super::*;
use crate::domain::Broken;

/// An empty `plugins` or `prow` stands for a file that is not given.
fn load(plugins: &str, prow: &str, job_files: &[&str]) -> Result<Config, Broken> {
    let name = |file, text: &str| if text.is_empty() { "" } else { file };
    let plugins = PluginsFile::parse(name("plugins.yaml", plugins), plugins)?;
    let mut prow = ProwFile::parse(name("config.yaml", prow), prow)?;
    for (index, text) in job_files.iter().enumerate() {
        prow.add_jobs(ProwFile::parse(&format!("jobs{index}.yaml"), text)?);
    }
    prow.check_jobs()?;
    Ok(Config { plugins, prow })
}

fn by_plugins(text: &str, repo: &str) -> RepoConfig {
    load(text, "", &[]).unwrap().for_repo(&RepoName::new(repo))
}

fn by_prow(text: &str, repo: &str) -> RepoConfig {
    load("", text, &[]).unwrap().for_repo(&RepoName::new(repo))
}

fn spaced<T: ToString>(names: impl IntoIterator<Item = T>) -> String {
    names.into_iter().map(|name| name.to_string()).collect::<Vec<_>>().join(" ")
}

/// Each case is a text, the line of its error, and a part of the cause.
#[track_caller]
fn assert_refused<T>(read: impl Fn(&str) -> Result<T, Broken>, cases: &[(&str, usize, &str)]) {
    let is_wrong = |&(text, line, cause): &(&str, usize, &str)| match read(text) {
        Err(error) if error.line == Some(line) && error.cause.contains(cause) => None,
        Err(error) => Some(format!("{text:?}: {error}")),
        Ok(_) => Some(format!("{text:?} is accepted")),
    };
    let wrong: Vec<_> = cases.iter().filter_map(is_wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
