//! The files under config/.

use super::*;

pub const PLUGINS: &str = include_str!("../../../config/kubernetes-style/plugins.yaml");
pub const PROW: &str = include_str!("../../../config/kubernetes-style/config.yaml");
pub const JOBS: &str = include_str!("../../../config/kubernetes-style/jobs/core.yaml");
pub const REPO_FILE: &str = include_str!("../../../config/bowsprit.yaml");
const STARTER: [&str; 2] =
    [include_str!("../../../config/plugins.yaml"), include_str!("../../../config/config.yaml")];

fn finding_names(config: &Config) -> String {
    spaced(config.findings(&|_| true).iter().map(|finding| &finding.name))
}

#[test]
fn the_starter_reviews_everywhere_and_merges_nowhere() {
    let config = load(STARTER[0], STARTER[1], &[]).unwrap();
    assert_eq!(finding_names(&config), "");
    let repo = config.for_repo(&RepoName::new("any/thing"));
    assert_eq!(repo.approve.label_override, LabelOverride::Admins);
    assert!(repo.plugins.contains("lgtm") && !repo.tide.unwrap().merge);
}

#[test]
fn the_kubernetes_style_example_loads() {
    let config = load(PLUGINS, PROW, &[JOBS]).unwrap();
    assert_eq!(finding_names(&config), "");
    let core = config.for_repo(&RepoName::new("acme/core"));
    assert_eq!(core.presubmits.iter().filter(|job| job.runs_on("main")).count(), 5);
    assert_eq!(core.tide.unwrap().queries.len(), 2);
}

#[test]
fn the_example_of_a_repository_file_loads() {
    let file = RepoFile::parse(RepoFile::PATH, REPO_FILE).unwrap();
    assert!(file.findings(&|_| true).is_empty());
}
