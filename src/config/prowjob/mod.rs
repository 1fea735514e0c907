//! From a job and the code to test, to the object that Prow's controller runs.

mod defaults;
mod keys;
mod presets;

use std::collections::BTreeMap;

use serde_json::{Value, json};

pub(super) use self::defaults::{Entry, ProwDefaults};
pub(super) use self::keys::{Decoration, ProwKeys, Tenancy};
pub(super) use self::presets::Preset;
use super::{Presubmit, Runner};
use crate::domain::{Login, Number, RepoName, Sha};

/// For a cluster and a namespace alike.
const DEFAULT_NAME: &str = "default";
const POD_AGENT: &str = "kubernetes";
const MAX_LABEL_CHARS: usize = 63;

/// What one start of a job is about.
#[derive(Clone, Copy)]
pub struct Tested<'a> {
    pub repo: &'a RepoName,
    pub repo_url: &'a str,
    /// The base branch, or the branch or tag that was pushed.
    pub base_ref: &'a str,
    pub base: &'a Sha,
    pub occasion: Occasion<'a>,
}

#[derive(Clone, Copy)]
pub enum Occasion<'a> {
    Presubmit(&'a TestedPull),
    /// Its members, in the order in which they merge.
    Batch(&'a [TestedPull]),
    /// `before` is absent for a new branch or tag.
    Postsubmit {
        before: Option<&'a Sha>,
    },
}

pub struct TestedPull {
    pub number: Number,
    pub head: Sha,
    pub head_branch: Option<String>,
    pub author: Login,
    pub title: String,
}

impl<'a> Occasion<'a> {
    pub fn name(self) -> &'static str {
        match self {
            Self::Presubmit(_) => "presubmit",
            Self::Batch(_) => "batch",
            Self::Postsubmit { .. } => "postsubmit",
        }
    }

    pub fn pulls(self) -> &'a [TestedPull] {
        match self {
            Self::Presubmit(pull) => std::slice::from_ref(pull),
            Self::Batch(pulls) => pulls,
            Self::Postsubmit { .. } => &[],
        }
    }
}

impl ProwKeys {
    pub(super) fn cluster(&self) -> &str {
        or_default(&self.cluster, DEFAULT_NAME)
    }
}

impl Presubmit {
    /// It lacks only `status.startTime`. The error says why there can be none.
    pub fn prowjob(&self, name: &str, tested: &Tested) -> Result<Value, String> {
        let (keys, defaults) = (self.prow_keys.0.as_ref().map_err(String::clone)?, &self.defaults);
        self.check_cluster(keys.cluster())?;
        let (agent, decoration) = (or_default(&keys.agent, POD_AGENT), defaults.decoration(keys)?);
        let pod = self.pod(keys)?;
        if agent == POD_AGENT {
            check_pod(&pod, &decoration)?;
        }
        let extra_refs = keys.extra_refs.iter().map(|refs| decorated(json!(refs), &decoration));
        let extra_refs = Vec::from_iter(extra_refs);
        let pod_namespace = or_default(&defaults.pod_namespace, DEFAULT_NAME);
        let is_presubmit = matches!(tested.occasion, Occasion::Presubmit(_));
        let mut annotations = BTreeMap::from([
            ("prow.k8s.io/job".to_owned(), self.name.clone()),
            ("prow.k8s.io/context".to_owned(), self.context.clone()),
        ]);
        annotations.extend(keys.annotations.clone());
        let mut prowjob = json!({
            "apiVersion": "prow.k8s.io/v1",
            "kind": "ProwJob",
            "metadata": {
                "name": name,
                "namespace": or_default(&defaults.prowjob_namespace, DEFAULT_NAME),
                "labels": self.labels(name, keys, tested),
                "annotations": annotations,
            },
            "status": {"state": if defaults.has_scheduler { "scheduling" } else { "triggered" }},
        });
        prowjob["spec"] = json!({
            "type": tested.occasion.name(),
            "agent": agent,
            "cluster": keys.cluster(),
            "namespace": or_default(&keys.namespace, pod_namespace),
            "job": self.name,
            "context": self.context,
            // The bot reports, so crier must not.
            "report": false,
            "rerun_command": is_presubmit.then(|| self.rerun_command()),
            "refs": refs(keys, tested, &decoration),
            "extra_refs": (!extra_refs.is_empty()).then_some(extra_refs),
            "pod_spec": pod,
            "decoration_config": decoration,
            "prowjob_defaults": defaults.tenancy(keys)?,
            "max_concurrency": keys.max_concurrency,
            "error_on_eviction": keys.error_on_eviction,
            "job_queue_name": keys.job_queue_name,
            "hidden": keys.hidden,
            "reporter_config": reporter_config(keys),
            "rerun_auth_config": keys.rerun_auth_config,
            "jenkins_spec": keys.jenkins_spec,
            "pipeline_run_spec": keys.pipeline_run_spec,
            "tekton_pipeline_run_spec": keys.tekton_pipeline_run_spec,
        });
        drop_nulls(&mut prowjob);
        Ok(prowjob)
    }

    /// Why no start of it could become a ProwJob, if that is its runner.
    pub(super) fn prowjob_defect(&self) -> Option<String> {
        let (repo, base) = (&RepoName::new("org/repo"), &Sha(String::new()));
        let occasion = Occasion::Postsubmit { before: None };
        let tested = Tested { repo, repo_url: "", base_ref: "", base, occasion };
        matches!(self.runner, Runner::ProwJob { .. }).then(|| self.prowjob("", &tested).err())?
    }

    fn check_cluster(&self, cluster: &str) -> Result<(), String> {
        let lists = |aliases: &[String]| aliases.iter().any(|it| it == cluster);
        match &self.runner {
            _ if lists(&self.defaults.disabled_clusters) => {
                Err(format!("the cluster {cluster} is among disabled_clusters"))
            }
            Runner::ProwJob { clusters } if !clusters.is_empty() && !lists(clusters) => {
                Err(format!("the cluster alias {cluster} is not among the runner's clusters"))
            }
            _ => Ok(()),
        }
    }

    fn pod(&self, keys: &ProwKeys) -> Result<Value, String> {
        let Some(mut pod) = keys.spec.as_ref().map(keys::Pod::json) else { return Ok(Value::Null) };
        self.defaults.presets.iter().try_for_each(|preset| preset.apply(&keys.labels, &mut pod))?;
        Ok(pod)
    }

    fn labels(&self, name: &str, keys: &ProwKeys, tested: &Tested) -> BTreeMap<String, String> {
        let cut = |text: &str| {
            let cut: String = text.chars().take(MAX_LABEL_CHARS).collect();
            cut.trim_end_matches(['.', '-', '_']).to_owned()
        };
        let mut labels = vec![
            ("created-by-prow", "true".to_owned()),
            ("event-GUID", name.to_owned()),
            ("prow.k8s.io/type", tested.occasion.name().to_owned()),
            ("prow.k8s.io/job", cut(&self.name)),
            ("prow.k8s.io/context", cut(&self.context)),
            ("prow.k8s.io/refs.org", tested.repo.org().to_owned()),
            ("prow.k8s.io/refs.repo", tested.repo.name().to_owned()),
            ("prow.k8s.io/refs.base_ref", tested.base_ref.to_owned()),
        ];
        let first = tested.occasion.pulls().first();
        labels.extend(first.map(|pull| ("prow.k8s.io/refs.pull", pull.number.to_string())));
        if let Occasion::Presubmit(_) = tested.occasion {
            labels.push(("prow.k8s.io/is-optional", self.optional.to_string()));
        }
        let ours = labels.into_iter().map(|(key, value)| (key.to_owned(), value));
        let valid = |(key, value): (String, String)| {
            let value = value.rsplit('/').next().unwrap_or_default();
            is_label_value(value).then(|| (key, value.to_owned()))
        };
        ours.chain(keys.labels.clone()).filter_map(valid).collect()
    }
}

fn or_default<'a>(text: &'a str, default: &'a str) -> &'a str {
    if text.is_empty() { default } else { text }
}

fn is_label_value(text: &str) -> bool {
    let is_mark = |c: char| ".-_".contains(c);
    text.len() <= MAX_LABEL_CHARS
        && text.chars().all(|c| c.is_ascii_alphanumeric() || is_mark(c))
        && text.trim_matches(is_mark) == text
}

/// What Prow refuses when it loads a job. Its controller takes these for granted.
fn check_pod(pod: &Value, decoration: &Value) -> Result<(), String> {
    let containers = pod["containers"].as_array().filter(|it| !it.is_empty());
    let containers = containers.ok_or("it has no `spec` with a container")?;
    if decoration.is_null() {
        return match containers.len() {
            1 => Ok(()),
            _ => Err("a job with several containers needs `decorate`".into()),
        };
    }
    if containers.iter().any(|it| it["command"][0].is_null() && it["args"][0].is_null()) {
        return Err("each container of a decorated job needs a `command`".into());
    }
    match ["utility_images", "gcs_configuration"].iter().find(|key| decoration[**key].is_null()) {
        Some(key) => Err(format!("it is decorated, but no decoration config gives it `{key}`")),
        None => Ok(()),
    }
}

fn refs(keys: &ProwKeys, tested: &Tested, decoration: &Value) -> Value {
    let Tested { repo, repo_url, base_ref, base, occasion } = *tested;
    let site = repo_url.rsplitn(3, '/').last().unwrap_or_default();
    let pull = |TestedPull { number, head, head_branch, author, title }: &TestedPull| {
        json!({
            "number": number,
            "author": author,
            "sha": head,
            "title": title,
            "head_ref": head_branch,
            "link": format!("{repo_url}/pull/{number}"),
            "commit_link": format!("{repo_url}/pull/{number}/commits/{head}"),
            "author_link": format!("{site}/{author}"),
        })
    };
    let pulls = Vec::from_iter(occasion.pulls().iter().map(pull));
    let base_link = match occasion {
        Occasion::Postsubmit { before: Some(old) } => format!("{repo_url}/compare/{old}...{base}"),
        _ => format!("{repo_url}/commit/{base}"),
    };
    let refs = json!({
        "org": repo.org(),
        "repo": repo.name(),
        "repo_link": repo_url,
        "base_ref": base_ref,
        "base_sha": base,
        "base_link": base_link,
        "pulls": (!pulls.is_empty()).then_some(pulls),
        "path_alias": keys.path_alias,
        "clone_uri": keys.clone_uri,
        "clone_depth": keys.clone_depth,
        "skip_submodules": keys.skip_submodules,
        "skip_fetch_head": keys.skip_fetch_head,
        "sparse_checkout_files": decoration["sparse_checkout_files"],
    });
    decorated(refs, decoration)
}

fn decorated(mut refs: Value, decoration: &Value) -> Value {
    if refs["blobless_fetch"].is_null() {
        refs["blobless_fetch"] = decoration["blobless_fetch"].clone();
    }
    refs
}

/// Crier goes by `report`, since an empty list of states does not survive its Go types.
fn reporter_config(keys: &ProwKeys) -> Value {
    let mut config = keys.reporter_config.clone();
    if let Some(slack) = config.get_mut("slack").and_then(Value::as_object_mut) {
        let is_silenced = slack.get("job_states_to_report") == Some(&json!([]));
        slack.entry("report").or_insert(json!(!is_silenced));
    }
    config
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
