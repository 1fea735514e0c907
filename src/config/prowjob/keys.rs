//! The keys of a job, and of its defaults, that only a ProwJob has a use for.
//!
//! They are read as Kubernetes' own types, so `cpu: 0.5`, `value: 1` and `defaultMode: 0400` come
//! out as Prow would send them. As in Prow, a key that a pod does not have is left out.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{Affinity, PodSpec, ResourceRequirements, Toleration};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ProwKeys {
    pub agent: String,
    pub cluster: String,
    pub namespace: String,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    pub spec: Option<Pod>,
    pub decorate: Option<bool>,
    pub decoration_config: Option<Box<Decoration>>,
    pub prowjob_defaults: Option<Tenancy>,
    pub extra_refs: Vec<Refs>,
    pub path_alias: Option<String>,
    pub clone_uri: Option<String>,
    pub clone_depth: Option<u32>,
    pub skip_submodules: Option<bool>,
    pub skip_fetch_head: Option<bool>,
    pub max_concurrency: Option<u32>,
    pub error_on_eviction: Option<bool>,
    pub job_queue_name: Option<String>,
    pub hidden: Option<bool>,
    pub reporter_config: Value,
    pub rerun_auth_config: Value,
    pub jenkins_spec: Value,
    pub pipeline_run_spec: Value,
    pub tekton_pipeline_run_spec: Value,
}

/// As JSON, which takes a tenth of the memory. A config may have thousands.
#[derive(Debug)]
pub struct Pod(Box<str>);

impl<'de> Deserialize<'de> for Pod {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spec = json!(PodSpec::deserialize(deserializer)?);
        serde_json::to_string(&spec).map(|text| Self(text.into())).map_err(D::Error::custom)
    }
}

impl Pod {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.0).unwrap_or_default()
    }
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Refs {
    org: String,
    repo: String,
    repo_link: Option<String>,
    base_ref: Option<String>,
    base_sha: Option<String>,
    base_link: Option<String>,
    pulls: Option<Value>,
    path_alias: Option<String>,
    workdir: Option<bool>,
    auxiliary: Option<bool>,
    clone_uri: Option<String>,
    clone_depth: Option<u32>,
    skip_submodules: Option<bool>,
    skip_fetch_head: Option<bool>,
    blobless_fetch: Option<bool>,
    sparse_checkout_files: Option<Vec<String>>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Tenancy {
    tenant_id: Option<String>,
    resultstore_config: Option<BTreeMap<String, String>>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Decoration {
    pub timeout: Option<String>,
    grace_period: Option<String>,
    pod_pending_timeout: Option<String>,
    pod_running_timeout: Option<String>,
    pod_unscheduled_timeout: Option<String>,
    utility_images: Option<BTreeMap<String, String>>,
    resources: Option<BTreeMap<String, ResourceRequirements>>,
    gcs_configuration: Option<Storage>,
    gcs_credentials_secret: Option<String>,
    s3_credentials_secret: Option<String>,
    default_service_account_name: Option<String>,
    ssh_key_secrets: Option<Vec<String>>,
    ssh_host_fingerprints: Option<Vec<String>>,
    cookiefile_secret: Option<String>,
    oauth_token_secret: Option<BTreeMap<String, String>>,
    github_api_endpoints: Option<Vec<String>>,
    github_app_id: Option<String>,
    github_app_private_key_secret: Option<BTreeMap<String, String>>,
    skip_cloning: Option<bool>,
    blobless_fetch: Option<bool>,
    sparse_checkout_files: Option<Vec<String>>,
    censor_secrets: Option<bool>,
    censoring_options: Option<Value>,
    upload_ignores_interrupts: Option<bool>,
    set_limit_equals_memory_request: Option<bool>,
    default_memory_request: Option<String>,
    scheduling_options: Option<Scheduling>,
    run_as_user: Option<i64>,
    run_as_group: Option<i64>,
    fs_group: Option<i64>,
}

#[derive(Debug, Deserialize, Serialize)]
struct Storage {
    bucket: Option<String>,
    path_prefix: Option<String>,
    path_strategy: Option<String>,
    default_org: Option<String>,
    default_repo: Option<String>,
    job_url_prefix: Option<String>,
    local_output_dir: Option<String>,
    compress_file_types: Option<Vec<String>>,
    #[serde(rename = "mediaTypes")]
    media_types: Option<BTreeMap<String, String>>,
}

#[derive(Debug, Deserialize, Serialize)]
struct Scheduling {
    affinity: Option<Affinity>,
    tolerations: Option<Vec<Toleration>>,
}
