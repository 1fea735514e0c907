//! The stylesheet, script, icon and API description, made once at start.

use std::sync::Arc;

use aws_lc_rs::digest;
use axum::Router;
use axum::body::Bytes;
use axum::extract::{RawQuery, State};
use axum::response::IntoResponse;
use axum::routing::get;
use http::header;
use serde_json::{Value, json};

use super::Dashboard;
use crate::render::Templates;
use crate::yaml;

const FILES: [(&str, &str); 3] = [
    ("style.css", "text/css; charset=utf-8"),
    ("app.js", "text/javascript; charset=utf-8"),
    ("icon.svg", "image/svg+xml"),
];

pub struct Assets {
    /// In the order of [`FILES`].
    texts: Vec<Bytes>,
    /// Pages ask for `?v=` this, so that a browser may keep the files for good.
    pub version: String,
    openapi: Value,
}

impl Assets {
    pub fn new(templates: &Templates) -> anyhow::Result<Self> {
        let texts = FILES.iter().map(|(name, _)| templates.page(name, &json!({})).map(Bytes::from));
        let texts: Vec<Bytes> = texts.collect::<anyhow::Result<_>>()?;
        let mut version = hex::encode(digest::digest(&digest::SHA256, &texts.concat()));
        version.truncate(12);
        let openapi = yaml::parse(include_str!("openapi.yaml"));
        let mut openapi: Value = openapi.map_err(|error| error.in_file("openapi.yaml"))?;
        mark_required(&mut openapi["components"]["schemas"]);
        Ok(Self { texts, version, openapi })
    }
}

/// Every property is always there, unless its description begins with "Only in".
fn mark_required(schema: &mut Value) {
    if let Some(properties) = schema.get("properties").and_then(Value::as_object) {
        let is_optional =
            |it: &Value| it["description"].as_str().is_some_and(|it| it.starts_with("Only in "));
        let required = properties.iter().filter(|(_, property)| !is_optional(property));
        schema["required"] = required.map(|(name, _)| name.as_str()).collect();
    }
    match schema {
        Value::Array(items) => items.iter_mut().for_each(mark_required),
        Value::Object(fields) => fields.values_mut().for_each(mark_required),
        _ => {}
    }
}

pub fn routes() -> Router<Arc<Dashboard>> {
    let router = Router::new().route("/api/v1/openapi.json", get(openapi));
    FILES.into_iter().enumerate().fold(router, |router, (index, (name, kind))| {
        let serve = async move |State(dashboard): State<Arc<Dashboard>>,
                                RawQuery(query): RawQuery| {
            // During an upgrade, a page may ask an older replica for the newer file.
            let is_asked_for = query == Some(format!("v={}", dashboard.assets.version));
            let keep =
                if is_asked_for { "public, max-age=31536000, immutable" } else { "no-cache" };
            let text = dashboard.assets.texts[index].clone();
            ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, keep)], text)
        };
        router.route(&format!("/{name}"), get(serve))
    })
}

async fn openapi(State(dashboard): State<Arc<Dashboard>>) -> impl IntoResponse {
    let mut description = dashboard.assets.openapi.clone();
    description["servers"] = json!([{"url": format!("{}/api/v1", dashboard.root)}]);
    axum::Json(description)
}
