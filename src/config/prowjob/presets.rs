//! Presets: variables and volumes that a job gets by having some labels.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::api::core::v1::{EnvVar, Volume, VolumeMount};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::config::values::Lenient;
use crate::yaml::{Located, read_twice};

/// A mistake in what it adds stops only the jobs that ask for it.
#[derive(Clone, Debug)]
pub struct Preset(Arc<(Selector, Lenient<Additions>)>);

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Selector {
    labels: BTreeMap<String, String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Additions {
    #[serde(rename = "labels")]
    _labels: serde::de::IgnoredAny,
    env: Vec<EnvVar>,
    volumes: Vec<Volume>,
    volume_mounts: Vec<VolumeMount>,
}

impl<'de> Deserialize<'de> for Preset {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Located { value, .. } = read_twice(deserializer)?;
        Ok(Self(Arc::new(value)))
    }
}

impl Preset {
    /// Does nothing unless the job has every label of the preset.
    pub fn apply(&self, labels: &BTreeMap<String, String>, pod: &mut Value) -> Result<(), String> {
        let (selector, additions) = &*self.0;
        if !selector.labels.iter().all(|(name, value)| labels.get(name) == Some(value)) {
            return Ok(());
        }
        let title = match selector.labels.keys().next() {
            Some(label) => format!("the preset {label}"),
            None => "the preset without labels".to_owned(),
        };
        let additions = additions.0.as_ref().map_err(|cause| format!("{title}: {cause}"))?;
        let repeated = |what: &str, name: String| format!("{title} repeats the {what} {name}");
        append(pod, "volumes", json!(additions.volumes)).map_err(|it| repeated("volume", it))?;
        for container in pod["containers"].as_array_mut().into_iter().flatten() {
            append(container, "env", json!(additions.env))
                .map_err(|it| repeated("variable", it))?;
            append(container, "volumeMounts", json!(additions.volume_mounts))
                .map_err(|it| repeated("volume mount", it))?;
        }
        Ok(())
    }
}

/// The error is a name that the list has already.
fn append(parent: &mut Value, list: &str, more: Value) -> Result<(), String> {
    for item in more.as_array().into_iter().flatten() {
        let Some(items) = parent[list].as_array_mut() else {
            parent[list] = json!([item]);
            continue;
        };
        if items.iter().any(|it| it["name"] == item["name"]) {
            return Err(item["name"].as_str().unwrap_or_default().to_owned());
        }
        items.push(item.clone());
    }
    Ok(())
}
