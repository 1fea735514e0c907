use super::*;

const PROW: &str = "in_repo_config:
  enabled: {'*': true, acme/off: false}
  allowed_clusters: {acme: [big]}
runners: {acme: {runner: {http: 'https://ci.test'}}}
presubmits: {acme/a: [{name: operators}]}
tide: {queries: [{orgs: [acme]}], context_options: {required-if-present-contexts: [scan]}}";

fn jobs(files: &[(&str, &str)]) -> Result<Vec<Presubmit>, Broken> {
    let files = files.iter().map(|(path, text)| (path.to_string(), text.to_string()));
    let files = JobFiles::parse(&Vec::from_iter(files));
    let config = by_prow(PROW, "acme/a").with_job_files(files.as_ref());
    match config.repo_jobs {
        RepoJobs::Broken(broken) => Err(broken),
        _ => Ok(config.presubmits),
    }
}

#[test]
fn the_directory_takes_the_place_of_the_file_less_what_is_ignored() {
    let names = |files| spaced(jobs(files).unwrap().iter().map(|job| &job.name));
    let file = (".prow.yaml", "presubmits: [{name: file, cluster: big}]");
    let only_the_file = [file];
    assert_eq!(names(&only_the_file), "operators file");
    let both = [
        file,
        (".prow/a.yaml", "presubmits: [{name: a}]"),
        (".prow/deep/.prowignore", "!kept.yml"),
        (".prow/deep/kept.yml", "presubmits: [{name: kept}]"),
        (".prow/deep/left.yml", "["),
        (".prow/values/chart.yaml", "["),
        (".prowignore", "*.yml\n.prow/values/"),
    ];
    assert_eq!(names(&both), "operators a kept");
}

#[test]
fn the_narrowest_scope_decides_and_no_such_job_goes_to_the_operators_url() {
    assert!(!by_prow(PROW, "acme/off").has_unread_jobs());
    let jobs = jobs(&[(".prow.yaml", "presubmits: [{name: own}]")]).unwrap();
    assert_eq!((jobs[1].is_in_repo, &jobs[1].runner), (true, &Runner::default()));
}

#[test]
fn a_file_stays_within_what_the_operator_allows() {
    let many = format!("a: &a [{}]\nb: [{}]", "x,".repeat(300), "*a,".repeat(300));
    let costly = format!("presubmits: [{{name: a, branches: [{}]}}]", r"'\pL{200}',".repeat(50));
    assert_refused(
        |text| jobs(&[(".prow.yaml", text)]),
        &[
            ("presubmits:\n- {name: a, cluster: trusted}", 2, "does not allow `trusted`"),
            ("postsubmits:\n- {name: a, cluster: trusted}", 2, "does not allow `trusted`"),
            ("presubmits:\n- {name: a, runner: {prowjob: {}}}", 2, "only the operator"),
            ("presubmits:\n- {name: a, context: Operators}", 2, "the operator's config has a job"),
            ("presubmits:\n- name: a\n- name: a", 3, "already has the name"),
            ("postsubmits:\n- name: a\n- name: a", 3, "already has the name"),
            ("presubmits:\n- {name: a, context: Tide}", 2, "is not a job's to set"),
            ("postsubmits:\n- {name: bowsprit/config}", 2, "is not a job's to set"),
            ("presubmits:\n- {name: scan, optional: true}", 2, "contradicts"),
            ("presubmit:\n- name: a", 1, "did you mean `presubmits`?"),
            ("presubmits:\n- {name: a, spec: []}", 2, "expected a mapping"),
            (&many, 1, "more than 50000 values"),
            (&costly, 1, "more than 8 MiB"),
        ],
    );
}
