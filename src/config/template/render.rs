//! Runs a template's tree over data.

use std::borrow::Cow;

use serde_json::Value;

use super::functions::{self, Datum};
use super::on_line;
use super::parse::{Keyword, Operand, Origin, Pipeline, Stage, Statement};

/// Four bytes for each character that a GitHub comment may have.
const MAX_OUTPUT_BYTES: usize = 256 << 10;
/// Work is counted in bytes of the strings handled, and a fixed amount for each step.
const MAX_WORK: usize = 8 << 20;
const STEP_WORK: usize = 64;

pub fn render(
    statements: &[Statement],
    data: &Value,
    escape: &dyn Fn(&str) -> String,
) -> Result<String, String> {
    let root = Cow::Borrowed(data);
    let variables = vec![("$", root.clone())];
    let mut run = Run { escape, variables, output: String::new(), work: 0, line: 1 };
    run.statements(statements, &root).map_err(|cause| on_line(run.line, &cause))?;
    Ok(run.output)
}

struct Run<'a> {
    escape: &'a dyn Fn(&str) -> String,
    variables: Vec<(&'a str, Datum<'a>)>,
    output: String,
    work: usize,
    line: usize,
}

impl<'a> Run<'a> {
    fn statements(&mut self, statements: &'a [Statement], dot: &Datum<'a>) -> Result<(), String> {
        let outer_variables = self.variables.len();
        for statement in statements {
            self.spend(0)?;
            match statement {
                Statement::Text(text) => self.write(text)?,
                Statement::Action(pipeline) => {
                    let value = self.pipeline(pipeline, dot)?;
                    match pipeline.declares.first() {
                        Some(name) => self.variables.push((name, value)),
                        None => self.write(&(self.escape)(&functions::text(&value)?))?,
                    }
                }
                Statement::Block { keyword, head, body, otherwise } => {
                    self.block(*keyword, head, body, otherwise, dot)?;
                }
            }
        }
        self.variables.truncate(outer_variables);
        Ok(())
    }

    fn block(
        &mut self,
        keyword: Keyword,
        head: &'a Pipeline,
        body: &'a [Statement],
        otherwise: &'a [Statement],
        dot: &Datum<'a>,
    ) -> Result<(), String> {
        let outer_variables = self.variables.len();
        let value = self.pipeline(head, dot)?;
        self.variables.extend(head.declares.iter().map(|name| (name.as_str(), value.clone())));
        match (keyword, &value) {
            _ if !functions::is_true(&value) => self.statements(otherwise, dot)?,
            (Keyword::If, _) => self.statements(body, dot)?,
            (Keyword::With, _) => self.statements(body, &value)?,
            (Keyword::Range, Cow::Borrowed(Value::Array(items))) => {
                self.range(head, body, items.iter().enumerate())?;
            }
            (Keyword::Range, Cow::Borrowed(Value::Object(map))) => {
                self.range(head, body, map.iter().map(|(key, item)| (key.as_str(), item)))?;
            }
            (Keyword::Range, _) => return Err("`range` takes a list or map".into()),
        }
        self.variables.truncate(outer_variables);
        Ok(())
    }

    fn range(
        &mut self,
        head: &'a Pipeline,
        body: &'a [Statement],
        items: impl Iterator<Item = (impl Into<Value>, &'a Value)>,
    ) -> Result<(), String> {
        let outer_variables = self.variables.len();
        for (key, item) in items {
            self.spend(0)?;
            // The last variable is the item, whether or not one before it takes the key.
            let names = head.declares.iter().rev().map(String::as_str);
            self.variables.extend(names.zip([Cow::Borrowed(item), Cow::Owned(key.into())]));
            self.statements(body, &Cow::Borrowed(item))?;
            self.variables.truncate(outer_variables);
        }
        Ok(())
    }

    fn pipeline(&mut self, pipeline: &'a Pipeline, dot: &Datum<'a>) -> Result<Datum<'a>, String> {
        self.line = pipeline.line;
        self.stages(&pipeline.stages, dot)
    }

    fn stages(&mut self, stages: &'a [Stage], dot: &Datum<'a>) -> Result<Datum<'a>, String> {
        let mut piped: Option<Datum> = None;
        for stage in stages {
            let value = match stage {
                Stage::Operand(operand) => self.operand(operand, dot)?,
                Stage::Call(function, operands) => {
                    let mut arguments = Vec::new();
                    for operand in operands {
                        arguments.push(self.operand(operand, dot)?);
                        if arguments.last().is_some_and(|last| function.is_settled_by(last)) {
                            piped = None;
                            break;
                        }
                    }
                    arguments.extend(piped);
                    function.call(&arguments)?
                }
            };
            self.spend(value.as_str().map_or(0, str::len))?;
            piped = Some(value);
        }
        Ok(piped.unwrap_or_default())
    }

    fn operand(&mut self, operand: &'a Operand, dot: &Datum<'a>) -> Result<Datum<'a>, String> {
        let origin = match &operand.origin {
            Origin::Dot => dot.clone(),
            Origin::Literal(value) => Cow::Borrowed(value),
            Origin::Group(stages) => self.stages(stages, dot)?,
            Origin::Variable(name) => {
                self.spend(self.variables.len())?;
                let declared = self.variables.iter().rfind(|(declared, _)| declared == name);
                declared.map(|(_, value)| value.clone()).unwrap_or_default()
            }
        };
        let value =
            operand.fields.iter().try_fold(origin, |of, name| functions::field(&of, name))?;
        self.spend(value.as_str().map_or(0, str::len))?;
        Ok(value)
    }

    fn spend(&mut self, bytes: usize) -> Result<(), String> {
        self.work += STEP_WORK + bytes;
        if self.work > MAX_WORK { Err("rendering takes too much work".into()) } else { Ok(()) }
    }

    fn write(&mut self, text: &str) -> Result<(), String> {
        if self.output.len() + text.len() > MAX_OUTPUT_BYTES {
            return Err(format!("the output is longer than {MAX_OUTPUT_BYTES} bytes"));
        }
        self.output.push_str(text);
        Ok(())
    }
}
