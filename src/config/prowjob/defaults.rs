//! What config.yaml gives a repository's ProwJobs.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::keys::{Decoration, ProwKeys, Tenancy};
use super::presets::Preset;
use crate::config::values::{GoDuration, Lenient};
use crate::domain::RepoName;

/// What Deck shows when it is given no tenant.
const DEFAULT_TENANT: &str = "GlobalDefaultID";
/// Their keys are defaulted one by one. Any other mapping is taken whole.
const MERGED_BY_KEY: &str =
    "censoring_options gcs_configuration mediaTypes resources scheduling_options utility_images";
/// An empty text here takes the default away. Elsewhere it asks for the default.
const MAY_BE_EMPTIED: &str =
    "cookiefile_secret default_service_account_name gcs_credentials_secret s3_credentials_secret";

#[derive(Clone, Debug, Default)]
pub struct ProwDefaults {
    pub prowjob_namespace: String,
    pub pod_namespace: String,
    pub decorates_all: bool,
    pub has_scheduler: bool,
    pub disabled_clusters: Vec<String>,
    pub presets: Vec<Preset>,
    /// Each wins over those before it.
    pub decorations: Vec<Arc<Entry<Decoration>>>,
    pub tenancies: Vec<Arc<Entry<Tenancy>>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Entry<T> {
    pub repo: String,
    pub cluster: String,
    pub config: Lenient<T>,
}

impl<T> Entry<T> {
    pub fn holds(&self, repo: &RepoName) -> bool {
        ["", "*", repo.org(), repo.as_str()].iter().any(|it| it.eq_ignore_ascii_case(&self.repo))
    }
}

impl ProwDefaults {
    /// Null for a job that is not decorated.
    pub(super) fn decoration(&self, job: &ProwKeys) -> Result<Value, String> {
        if !job.decorate.unwrap_or(self.decorates_all) {
            return Ok(Value::Null);
        }
        layered(json!({}), &self.decorations, job.cluster(), json!(job.decoration_config))
            .map_err(|cause| format!("plank's default decoration: {cause}"))
    }

    pub(super) fn tenancy(&self, job: &ProwKeys) -> Result<Value, String> {
        let lowest = json!({"tenant_id": DEFAULT_TENANT});
        layered(lowest, &self.tenancies, job.cluster(), json!(job.prowjob_defaults))
            .map_err(|cause| format!("prowjob_default_entries: {cause}"))
    }

    /// How long the job's pod may run.
    pub fn timeout(&self, job: &ProwKeys) -> Option<Duration> {
        let entries = for_cluster(&self.decorations, job.cluster()).rev();
        let mut timeouts = entries.filter_map(|it| it.config.0.as_ref().ok()?.timeout.clone());
        Some(GoDuration::try_from(timeouts.next()?).ok()?.0)
    }
}

fn for_cluster<'a, T>(
    entries: &'a [Arc<Entry<T>>],
    cluster: &'a str,
) -> impl DoubleEndedIterator<Item = &'a Arc<Entry<T>>> {
    entries.iter().filter(move |it| ["", "*", cluster].contains(&it.cluster.as_str()))
}

fn layered<T: Serialize>(
    mut merged: Value,
    entries: &[Arc<Entry<T>>],
    cluster: &str,
    own: Value,
) -> Result<Value, String> {
    for entry in for_cluster(entries, cluster) {
        lay_over(&mut merged, &json!(entry.config.0.as_ref().map_err(String::clone)?));
    }
    lay_over(&mut merged, &own);
    Ok(merged)
}

fn lay_over(under: &mut Value, over: &Value) {
    for (key, value) in over.as_object().into_iter().flatten() {
        let is_among = |keys: &str| keys.split(' ').any(|it| it == key);
        match value {
            Value::Null => {}
            Value::String(text) if text.is_empty() && !is_among(MAY_BE_EMPTIED) => {}
            Value::Array(items) if items.is_empty() => {}
            Value::Object(_) if is_among(MERGED_BY_KEY) && under[key.as_str()].is_object() => {
                lay_over(&mut under[key], value)
            }
            Value::Object(_) if is_among(MERGED_BY_KEY) => {
                under[key] = json!({});
                lay_over(&mut under[key], value)
            }
            _ => under[key] = value.clone(),
        }
    }
}
