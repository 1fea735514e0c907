//! What a query costs, from its text and variables alone.

use graphql_parser::query::Selection;
use serde_json::json;

use super::arguments::Arguments;
use super::execute::{DEEPEST, Execution, Selections};
use crate::sim::Quirks;
use crate::sim::http::Reply;

#[derive(Default)]
pub struct Cost {
    /// The fetches that its connections would need if every page were full.
    fetches: u64,
    nodes: u64,
    /// Its connections and files, as written.
    lookups: u64,
}

impl Cost {
    pub fn points(&self) -> u64 {
        (self.fetches.saturating_add(50) / 100).max(1)
    }

    /// GitHub publishes no measure of what is too heavy.
    pub fn check_load(&self, quirks: &Quirks) -> Result<(), Reply> {
        if quirks.heaviest_query.is_none_or(|most| self.lookups + self.nodes / 100 <= most) {
            return Ok(());
        }
        let message = "Resource limits for this query exceeded.";
        let error = json!({"type": "RESOURCE_LIMITS_EXCEEDED", "message": message});
        Err(match quirks.heavy_queries_time_out {
            true => Reply::error(504, "We couldn't respond to your request in time."),
            false => Reply::json(200, json!({"data": null, "errors": [error]})),
        })
    }

    /// Every fragment counts, whichever type the object turns out to have.
    pub fn add(
        &mut self,
        execution: &Execution<'_>,
        set: &Selections,
        (parents, depth): (u64, usize),
    ) -> Result<(), String> {
        for selection in set.items.iter().filter(|_| depth < DEEPEST) {
            let (inner, each) = match selection {
                Selection::Field(field) if execution.includes(&field.directives)? => {
                    let arguments = Arguments::new(&field.arguments, &execution.variables)?;
                    let page = arguments.optional::<u64>("first")?.or(arguments.optional("last")?);
                    if let Some(page) = page {
                        self.fetches = self.fetches.saturating_add(parents);
                        self.nodes = self.nodes.saturating_add(parents.saturating_mul(page));
                    }
                    self.lookups += u64::from(page.is_some() || field.name == "file");
                    let ids = arguments.list("ids")?.map(|ids| ids.len() as u64);
                    (&field.selection_set, page.or(ids).unwrap_or(1))
                }
                Selection::InlineFragment(it) if execution.includes(&it.directives)? => {
                    (&it.selection_set, 1)
                }
                Selection::FragmentSpread(it) if execution.includes(&it.directives)? => {
                    (&execution.fragment(&it.fragment_name)?.selection_set, 1)
                }
                _ => continue,
            };
            self.add(execution, inner, (parents.saturating_mul(each), depth + 1))?;
        }
        Ok(())
    }
}
