//! The dashboard's pages and assets, and the filters that they use.

use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use tera::{Kwargs, State, Tera, TeraResult};

use super::Templates;

const NOT_IN_PARAMETER: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
/// As many as the stylesheet has.
const HUES: u32 = 8;

impl Templates {
    /// `name` is below `templates/pages/`.
    pub fn page(&self, name: &str, variables: &Value) -> anyhow::Result<String> {
        self.render(&format!("pages/{name}"), variables)
    }
}

pub fn register_filters(html: &mut Tera) {
    html.register_filter("parameter", |text: &str, _: Kwargs, _: &State| {
        utf8_percent_encode(text, NOT_IN_PARAMETER).to_string()
    });
    html.register_filter("hue", |text: &str, _: Kwargs, _: &State| {
        let bytes = text.bytes().map(|byte| u32::from(byte.to_ascii_lowercase()));
        bytes.fold(0, |hash, byte| (hash * 31 + byte) % 65_521) % HUES
    });
    html.register_filter("span", |seconds: i64, _: Kwargs, _: &State| span(seconds));
    html.register_filter("apart", |at: &str, with: Kwargs, _: &State| -> TeraResult<String> {
        let between = moment(at)?.duration_since(moment(with.must_get("from")?)?);
        Ok(span(between.as_secs().abs()))
    });
    html.register_filter("until", |at: &str, with: Kwargs, _: &State| -> TeraResult<String> {
        Ok(at_most(moment(at)?.duration_since(moment(with.must_get("from")?)?).as_secs()))
    });
    html.register_filter("about", |seconds: i64, _: Kwargs, _: &State| about(seconds));
    html.register_filter("at_most", |seconds: i64, _: Kwargs, _: &State| at_most(seconds));
    html.register_filter("day", |at: &str, _: Kwargs, _: &State| -> TeraResult<String> {
        Ok(moment(at)?.strftime("%-d %b").to_string())
    });
}

fn moment(text: &str) -> TeraResult<Timestamp> {
    text.parse().map_err(tera::Error::message)
}

/// For an age, which counts whole units as people do.
fn span(seconds: i64) -> String {
    match seconds / 60 {
        ..1 => "<1m".to_owned(),
        minutes @ 1..60 => format!("{minutes}m"),
        minutes @ 60..2880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}

/// For a measurement.
fn about(seconds: i64) -> String {
    rounded(seconds, |unit| unit / 2)
}

/// For a bound, which must stay true.
fn at_most(seconds: i64) -> String {
    rounded(seconds, |unit| unit - 1)
}

/// `lift` gives what is added to a duration before it is cut to whole units.
fn rounded(seconds: i64, lift: fn(i64) -> i64) -> String {
    let (unit, name) = match seconds / 60 {
        ..1 => return "<1m".to_owned(),
        1..120 => (60, 'm'),
        120..5760 => (3600, 'h'),
        _ => (86_400, 'd'),
    };
    format!("{}{name}", (seconds + lift(unit)) / unit)
}

/// Enough to try the layout and the assets, which every page depends on.
pub fn samples() -> Vec<(&'static str, Value)> {
    let page = |viewer: Option<&str>| {
        let site = json!({
            "root": "", "here": "/", "now": "2026-01-05T09:00:00Z", "assets": "0", "viewer": viewer,
            "can_sign_in": true, "is_admin": viewer.is_some(), "is_demo": false, "is_shadow": true,
            "live": {"url": "/api/v1/version", "version": "0"},
        });
        (
            "pages/error.html",
            json!({"site": site, "status": 404, "error": "Not found.", "retry": viewer.map(|_| "/")}),
        )
    };
    let assets =
        ["pages/style.css", "pages/app.js", "pages/icon.svg"].map(|name| (name, json!({})));
    [page(None), page(Some("ada"))].into_iter().chain(assets).collect()
}
