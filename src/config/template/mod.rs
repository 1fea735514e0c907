//! The part of Go's text/template that Prow configs use.
//!
//! A template sees only the data it is given. It cannot call another template, and its nesting,
//! work and output are all bounded.

mod functions;
mod lex;
mod parse;
mod render;

use std::sync::Arc;

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct GoTemplate {
    text: Arc<str>,
    statements: Arc<[parse::Statement]>,
}

impl GoTemplate {
    /// `escape` is applied to what each `{{ }}` prints, and not to the text around it.
    /// A field that `data` lacks is an error.
    pub fn render(
        &self,
        data: &serde_json::Value,
        escape: &dyn Fn(&str) -> String,
    ) -> Result<String, String> {
        render::render(&self.statements, data, escape)
    }

    /// As written in the config.
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl TryFrom<String> for GoTemplate {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Ok(Self { statements: parse::parse(lex::pieces(&text)?)?.into(), text: text.into() })
    }
}

fn on_line(line: usize, cause: &str) -> String {
    format!("line {line} of the template: {cause}")
}
