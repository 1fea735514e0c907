//! Against the API server that `.ci/cluster` starts, with only the shipped rights.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use walkdir::WalkDir;

use super::*;
use crate::config::{Config, JobFiles, Occasion, Presubmit, ProwFile, Tested, TestedPull};
use crate::domain::{Login, Number, RepoName, Sha};
use crate::yaml;

fn cluster_of(namespace: &str) -> Cluster {
    let folder = env::var("BOWSPRIT_TEST_CLUSTER").expect("BOWSPRIT_TEST_CLUSTER is set");
    Cluster::new(Access::Kubeconfig(Path::new(&folder).join(format!("{namespace}.kubeconfig"))))
}

fn prowjob(job: &Presubmit, repo: &RepoName, occasion: Occasion) -> Value {
    let (repo_url, base) = (&format!("https://github.example/{repo}"), &Sha("b".repeat(40)));
    let tested = Tested { repo, repo_url, base_ref: "release/1.0", base, occasion };
    let name = format!("{:032x}", fastrand::u128(..));
    job.prowjob(&name, &tested).unwrap_or_else(|cause| panic!("{}: {cause}", job.name))
}

/// One installation's config, the repositories that have jobs, and how many jobs the files list.
fn installation(folder: &Path) -> (Config, BTreeSet<RepoName>, usize) {
    let text = fs::read_to_string(folder.join("config.yaml")).unwrap();
    let text = text + "\nrunners: {'*': {runner: {prowjob: {}}}}";
    let (mut prow, mut repos, mut listed) =
        (ProwFile::parse("config.yaml", &text).unwrap(), BTreeSet::new(), 0);
    let files = WalkDir::new(folder.join("jobs")).into_iter().map(|it| it.unwrap().into_path());
    for path in files.filter(|path| path.is_file()) {
        let text = fs::read_to_string(&path).unwrap();
        prow.add_jobs(ProwFile::parse(&path.to_string_lossy(), &text).unwrap());
        let root = yaml::document(&text).unwrap().unwrap();
        let sections = ["presubmits", "postsubmits"].map(|name| root.entry(name));
        for entry in sections.into_iter().flatten().flat_map(|it| it.value.entries()) {
            repos.insert(RepoName::new(entry.name()));
            listed += entry.value.items().len();
        }
    }
    (Config { prow, ..Config::default() }, repos, listed)
}

#[tokio::test]
#[ignore = "needs .ci/cluster, and BOWSPRIT_TEST_REAL_JOBS"]
async fn every_real_job_is_accepted_on_a_real_api_server() {
    let real = env::var("BOWSPRIT_TEST_REAL_JOBS").expect("BOWSPRIT_TEST_REAL_JOBS is set");
    let pulls = [1, 2].map(|number| TestedPull {
        number: Number(number),
        head: Sha("a".repeat(40)),
        head_branch: Some("fix".to_owned()),
        author: Login::new("ada"),
        title: "A change".to_owned(),
    });
    for (name, namespace, with_own_jobs) in
        [("kubernetes", "default", None), ("kcp", "prow", Some("kcp-dev/kcp"))]
    {
        let (folder, cluster) = (Path::new(&real).join(name), cluster_of(namespace));
        let (config, repos, mut listed) = installation(&folder);
        let mut accepted = 0;
        for repo in &repos {
            let mut config = config.for_repo(repo);
            if with_own_jobs == Some(repo.as_str()) {
                let text = fs::read_to_string(folder.join("in-repo.prow.yaml")).unwrap();
                let sections = yaml::document(&text).unwrap().unwrap();
                listed += sections.entries().iter().map(|it| it.value.items().len()).sum::<usize>();
                let files = JobFiles::parse(&[(JobFiles::FILE.to_owned(), text)]);
                config = config.with_job_files(files.as_ref());
            }
            let for_pulls = [Occasion::Presubmit(&pulls[0]), Occasion::Batch(&pulls)];
            let for_pushes = [Occasion::Postsubmit { before: None }];
            for (jobs, occasions) in
                [(&config.presubmits, &for_pulls[..]), (&config.postsubmits, &for_pushes[..])]
            {
                for (job, occasion) in
                    jobs.iter().flat_map(|job| occasions.iter().map(move |it| (job, *it)))
                {
                    let created =
                        cluster.create(&prowjob(job, repo, occasion), Timestamp::now()).await;
                    created.unwrap_or_else(|error| panic!("{}: {error}", job.name));
                }
                accepted += jobs.len();
            }
        }
        println!("{name}: {accepted} jobs");
        assert!(accepted == listed && listed > 0, "{name}: {accepted} of {listed}");
    }
}

#[tokio::test]
#[ignore = "needs .ci/cluster"]
async fn repeats_refusals_and_aborts_on_a_real_api_server() {
    let text = "prowjob_namespace: prow
postsubmits: {a/b: [{name: x, runner: {prowjob: {}}, spec: {containers: [{image: i}]}}]}";
    let config = Config { prow: ProwFile::parse("", text).unwrap(), ..Config::default() };
    let (repo, cluster, now) = (RepoName::new("a/b"), cluster_of("prow"), Timestamp::now());
    let job = config.for_repo(&repo).postsubmits.remove(0);
    let new = || prowjob(&job, &repo, Occasion::Postsubmit { before: None });

    let repeated = new();
    let name = repeated["metadata"]["name"].as_str().unwrap();
    assert!(cluster.status("prow", name).await.unwrap().is_none());
    cluster.create(&repeated, now).await.unwrap();
    cluster.abort("prow", name).await.unwrap();
    cluster.create(&repeated, now).await.unwrap();
    assert_eq!(cluster.status("prow", name).await.unwrap().unwrap().state, State::Aborted);

    for (place, value, cause) in [
        (["spec", "surprise"], json!(1), "400 unknown field \"spec.surprise\""),
        (["spec", "type"], json!("nightly"), "422 spec.type: Unsupported value"),
        (["metadata", "namespace"], json!("default"), "403 User"),
    ] {
        let mut wrong = new();
        wrong[place[0]][place[1]] = value;
        let refusal = cluster.create(&wrong, now).await.unwrap_err();
        assert!(matches!(&refusal, Error::Refused(it) if it.starts_with(cause)), "{refusal}");
    }
}
