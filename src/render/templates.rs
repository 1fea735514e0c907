//! Loads the compiled-in templates and an operator's overrides.

use std::collections::BTreeMap;

use anyhow::{Context as _, anyhow, bail};
use include_dir::{Dir, include_dir};
use serde_json::Value as Json;
use tera::{Context, Kwargs, State, Tera, Value};

use super::escape;
use crate::domain::Sha;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

pub struct Override {
    /// The path below the templates directory, with `/` between its parts.
    pub name: String,
    pub text: String,
}

pub struct Templates {
    built_in: Engines,
    overridden: Option<Engines>,
    pub public_url: Option<String>,
}

/// Tera has one way of escaping per instance.
struct Engines {
    markdown: Tera,
    html: Tera,
}

fn built_in(dir: &'static Dir, found: &mut BTreeMap<String, String>) {
    for file in dir.files() {
        let name = file.path().to_string_lossy().replace('\\', "/");
        found.insert(name, String::from_utf8_lossy(file.contents()).into_owned());
    }
    dir.dirs().for_each(|dir| built_in(dir, found));
}

impl Engines {
    fn new(sources: &BTreeMap<String, String>) -> tera::TeraResult<Self> {
        let (mut markdown, mut html) = (Tera::new(), Tera::new());
        markdown.autoescape_on([".md"]);
        markdown.set_escape_fn(escape::text);
        type Escape = fn(&str) -> String;
        let filters: [(_, Escape); 5] = [
            ("cell", escape::cell),
            ("code", escape::code),
            ("fenced", escape::fenced),
            ("link_text", escape::link_text),
            ("url", escape::url),
        ];
        markdown.register_filter("codes", |texts: &[Value], _: Kwargs, _: &State| {
            let spans: Vec<_> = texts.iter().map(|text| escape::code(&text.to_string())).collect();
            Value::safe_string(&spans.join(", "))
        });
        markdown.register_filter("short", |commit: &str, _: Kwargs, _: &State| {
            Sha(commit.to_owned()).short().to_owned()
        });
        for (name, filter) in filters {
            markdown.register_filter(name, move |text: &str, _: Kwargs, _: &State| {
                Value::safe_string(&filter(text))
            });
        }
        html.register_filter("url", |text: &str, _: Kwargs, _: &State| escape::url(text));
        super::pages::register_filters(&mut html);
        let (comments, pages): (Vec<_>, Vec<_>) =
            sources.iter().partition(|(name, _)| name.ends_with(".md"));
        markdown.add_raw_templates(comments)?;
        html.add_raw_templates(pages)?;
        Ok(Self { markdown, html })
    }

    fn render(&self, name: &str, variables: &Json) -> tera::TeraResult<String> {
        let tera = if name.ends_with(".md") { &self.markdown } else { &self.html };
        tera.render(name, &Context::from_serialize(variables)?)
    }
}

impl Templates {
    /// An override is checked here, so that its mistakes show at start and not on a pull request.
    pub fn new(overrides: Vec<Override>, public_url: Option<String>) -> anyhow::Result<Self> {
        let mut sources = BTreeMap::new();
        built_in(&BUILT_IN, &mut sources);
        let mut templates =
            Self { built_in: Engines::new(&sources)?, overridden: None, public_url };
        if overrides.is_empty() {
            return Ok(templates);
        }
        for Override { name, text } in &overrides {
            let nearest = sources
                .keys()
                .min_by_key(|known| strsim::osa_distance(known, name))
                .cloned()
                .unwrap_or_default();
            let source = sources.get_mut(name).with_context(|| {
                format!("{name}: there is no such template to override; the nearest is {nearest}")
            })?;
            *source = text.replace("\r\n", "\n");
        }
        let engines = Engines::new(&sources).map_err(|error| anyhow!("{error}"))?;
        for Override { name, text } in
            overrides.iter().filter(|file| file.name.starts_with("messages/"))
        {
            let offered = templates.built_in.markdown.get_template_variables(name)?;
            if let Some(unknown) =
                engines.markdown.get_template_variables(name)?.difference(&offered).min()
            {
                let line = text
                    .lines()
                    .position(|line| line.contains(unknown) && line.contains('{'))
                    .unwrap_or(0)
                    + 1;
                let mut offered: Vec<_> = offered.iter().copied().collect();
                offered.sort_unstable();
                bail!(
                    "{name}: line {line}: there is no variable `{unknown}`; this template has: {}",
                    offered.join(", ")
                );
            }
        }
        for (name, variables) in
            templates.comment_samples().into_iter().chain(super::pages::samples())
        {
            engines.render(name, &variables).map_err(|error| anyhow!("{error}"))?;
        }
        templates.overridden = Some(engines);
        Ok(templates)
    }

    /// An override that fails on real data gives way to the built-in text, so nothing goes unsaid.
    pub(super) fn render(&self, name: &str, variables: &Json) -> anyhow::Result<String> {
        match self.overridden.as_ref().map(|engines| engines.render(name, variables)) {
            Some(Ok(text)) => return Ok(text),
            Some(Err(error)) => {
                tracing::error!(template = name, %error, "using the built-in template instead")
            }
            None => {}
        }
        self.built_in.render(name, variables).map_err(|error| anyhow!("{error}"))
    }
}
