//! Prow's cluster: creating, reading and aborting ProwJobs. It never retries.

#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use http::{Method, StatusCode};
use jiff::Timestamp;
use kube_client::client::Body;
use kube_client::config::{KubeConfigOptions, Kubeconfig};
use kube_client::{Client, Config};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

const TIMEOUT: Duration = Duration::from_secs(10);

/// How the cluster is reached. Nothing else is tried, so a person's own kubeconfig is never used.
#[derive(Clone, Debug)]
pub enum Access {
    /// That of the pod that this process runs in.
    ServiceAccount,
    Kubeconfig(PathBuf),
    /// The simulator's address.
    Simulated(String),
}

/// Each says why, in words that may be shown on a pull request.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Any other call would fail too.
    #[error("the cluster cannot be reached: {0}")]
    Unreachable(String),
    /// Another try may do better.
    #[error("the cluster answered {0}")]
    Busy(String),
    #[error("the cluster refused it: {0}")]
    Refused(String),
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct JobStatus {
    pub state: State,
    pub description: String,
    /// Of its log, once it has a pod.
    pub url: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Pending,
    Success,
    Failure,
    Error,
    Aborted,
    /// Also `scheduling`.
    #[default]
    #[serde(other)]
    Triggered,
}

pub struct Cluster {
    access: Access,
    client: OnceCell<Client>,
}

impl Cluster {
    pub fn new(access: Access) -> Self {
        Self { access, client: OnceCell::new() }
    }

    /// Reads the credentials, and sends nothing.
    pub async fn connect(&self) -> anyhow::Result<&Client> {
        let connect = async {
            let mut config = match &self.access {
                Access::ServiceAccount => Config::incluster().map_err(|error| {
                    anyhow::anyhow!("no --kubeconfig, and no service account ({error})")
                })?,
                Access::Kubeconfig(path) => {
                    let (file, current) =
                        (Kubeconfig::read_from(path)?, KubeConfigOptions::default());
                    Config::from_custom_kubeconfig(file, &current).await?
                }
                Access::Simulated(url) => {
                    let mut config = Config::new(url.parse()?);
                    // It is plain HTTP, and must work on a machine without CA certificates.
                    config.root_cert = Some(Vec::new());
                    config
                }
            };
            config.default_retry = false;
            Client::try_from(config).context("cannot use the cluster's credentials")
        };
        self.client.get_or_try_init(|| connect).await
    }

    /// One of that name that exists already is taken for this one.
    pub async fn create(&self, prowjob: &Value, now: Timestamp) -> Result<()> {
        let mut prowjob = prowjob.clone();
        prowjob["status"]["startTime"] = json!(format!("{now:.0}"));
        let namespace = prowjob["metadata"]["namespace"].as_str().unwrap_or_default();
        // Or a field that this cluster's Prow lacks would be dropped, and the job run without it.
        let path = format!("{}?fieldValidation=Strict", collection(namespace));
        self.call(Method::POST, &path, Some(&prowjob), StatusCode::CONFLICT).await.map(drop)
    }

    /// Nothing if there is no such ProwJob.
    pub async fn status(&self, namespace: &str, name: &str) -> Result<Option<JobStatus>> {
        Ok(self.read(namespace, name).await?.map(|(status, _)| status))
    }

    /// Plank then deletes its pod. One that has ended keeps its result.
    pub async fn abort(&self, namespace: &str, name: &str) -> Result<()> {
        let Some((JobStatus { state: State::Triggered | State::Pending, .. }, version)) =
            self.read(namespace, name).await?
        else {
            return Ok(());
        };
        let patch = json!({
            "metadata": {"resourceVersion": version},
            "status": {"state": "aborted", "description": "Aborted by Bowsprit, as it is no longer needed."},
        });
        let path = format!("{}/{name}", collection(namespace));
        self.call(Method::PATCH, &path, Some(&patch), StatusCode::NOT_FOUND).await.map(drop)
    }

    /// With the object's version.
    async fn read(&self, namespace: &str, name: &str) -> Result<Option<(JobStatus, Value)>> {
        let path = format!("{}/{name}", collection(namespace));
        let Some(prowjob) = self.call(Method::GET, &path, None, StatusCode::NOT_FOUND).await?
        else {
            return Ok(None);
        };
        let status = Option::<JobStatus>::deserialize(&prowjob["status"])
            .map_err(|error| Error::Busy(format!("with an unreadable status: {error}")))?;
        Ok(Some((status.unwrap_or_default(), prowjob["metadata"]["resourceVersion"].clone())))
    }

    /// Nothing if the answer is `expected`, which is no failure.
    async fn call(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
        expected: StatusCode,
    ) -> Result<Option<Value>> {
        let kind = match method {
            Method::PATCH => "application/merge-patch+json",
            _ => "application/json",
        };
        let request =
            http::Request::builder().method(method).uri(path).header("content-type", kind);
        let body = Body::from(body.map(Value::to_string).unwrap_or_default().into_bytes());
        let request = request.body(body).map_err(|error| Error::Refused(error.to_string()))?;
        let exchange = async {
            let response = self.connect().await?.send(request).await?;
            anyhow::Ok((response.status(), response.into_body().collect_bytes().await?))
        };
        let (status, body) = tokio::time::timeout(TIMEOUT, exchange)
            .await
            .map_err(|_| Error::Unreachable(format!("no answer in {TIMEOUT:?}")))?
            .map_err(|error| Error::Unreachable(error.root_cause().to_string()))?;
        let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
        // A proxy in front of the cluster has 404s of its own.
        let is_its_own = answer["kind"].is_string();
        match status.as_u16() {
            200..300 if is_its_own => Ok(Some(answer)),
            _ if status == expected && is_its_own => Ok(None),
            400 | 403 | 404 | 413 | 422 => Err(Error::Refused(cause(status, &answer))),
            _ => Err(Error::Busy(cause(status, &answer))),
        }
    }
}

fn collection(namespace: &str) -> String {
    format!("/apis/prow.k8s.io/v1/namespaces/{namespace}/prowjobs")
}

/// Without the preamble that names the object, as a status has little room.
fn cause(status: StatusCode, answer: &Value) -> String {
    let Some(message) = answer["message"].as_str() else { return status.to_string() };
    let preambles = ["strict decoding error: ", " is invalid: ", " is forbidden: "];
    let cause = preambles.iter().find_map(|it| message.split_once(it)).map_or(message, |it| it.1);
    format!("{} {cause}", status.as_u16())
}
