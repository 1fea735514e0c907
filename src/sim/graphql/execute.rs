//! Walks an operation over the resolvers.

use std::collections::{BTreeMap, HashMap};

use graphql_parser::query::{self as ast, Definition, OperationDefinition, Selection, Type};
use serde_json::{Map, Value, json};

use super::arguments::{Arguments, Variables, evaluate};
use super::cost::Cost;
use super::mutation;
use super::output::{Object, Output, leaf};
use super::root::Root;
use crate::sim::world::{Caller, World};

pub type Document = ast::Document<'static, String>;
pub type Selections = ast::SelectionSet<'static, String>;
type Field = ast::Field<'static, String>;
type Fragment = ast::FragmentDefinition<'static, String>;
type Declaration = ast::VariableDefinition<'static, String>;

/// Response key to the fields that merge under it.
type Fields<'q> = BTreeMap<&'q str, Vec<&'q Field>>;

/// Stops fragments that contain themselves.
pub const DEEPEST: usize = 40;

struct Operation<'q> {
    name: Option<&'q str>,
    is_mutation: bool,
    declarations: &'q [Declaration],
    selections: &'q Selections,
}

/// `Err` is the message of an answer without data.
pub fn run(
    document: &Document,
    name: Option<&str>,
    given: Variables,
    world: &mut World,
    caller: &Caller,
) -> Result<Value, String> {
    let (mut execution, operation) = prepare(document, name, given)?;
    execution.null_in.clone_from(&world.site.quirks.null_in);
    let mut answer = json!({});
    answer["data"] = match operation.is_mutation {
        true => execution.mutate(world, caller, operation.selections)?,
        false => execution.object(&Root { world, caller }, &[operation.selections])?,
    };
    if !execution.errors.is_empty() {
        answer["errors"] = execution.errors.into();
    }
    Ok(answer)
}

pub fn cost(document: &Document, name: Option<&str>, given: Variables) -> Result<Cost, String> {
    let (execution, operation) = prepare(document, name, given)?;
    let mut cost = Cost::default();
    cost.add(&execution, operation.selections, (1, 0))?;
    Ok(cost)
}

pub fn count_mutations(
    document: &Document,
    name: Option<&str>,
    given: Variables,
) -> Result<usize, String> {
    let (execution, operation) = prepare(document, name, given)?;
    if !operation.is_mutation {
        return Ok(0);
    }
    let fields = execution.select("Mutation", &[operation.selections])?;
    Ok(fields.iter().filter(|it| it.field.name != "__typename").count())
}

fn prepare<'q>(
    document: &'q Document,
    name: Option<&str>,
    given: Variables,
) -> Result<(Execution<'q>, Operation<'q>), String> {
    let mut fragments = HashMap::new();
    let mut operations = Vec::new();
    for definition in &document.definitions {
        match definition {
            Definition::Fragment(it) => _ = fragments.insert(it.name.as_str(), it),
            Definition::Operation(it) => operations.push(Operation::of(it)?),
        }
    }
    operations.retain(|operation| name.is_none() || operation.name == name);
    let Ok([operation]) = <[_; 1]>::try_from(operations) else {
        return Err("The request must select exactly one operation".to_owned());
    };
    let variables = declare(operation.declarations, given)?;
    Ok((
        Execution {
            fragments,
            variables,
            null_in: Vec::new(),
            path: Vec::new(),
            errors: Vec::new(),
        },
        operation,
    ))
}

impl<'q> Operation<'q> {
    fn of(definition: &'q OperationDefinition<'static, String>) -> Result<Self, String> {
        let (name, declarations, selections): (_, &[_], _) = match definition {
            OperationDefinition::SelectionSet(it) => (None, &[], it),
            OperationDefinition::Query(it) => {
                (it.name.as_deref(), &it.variable_definitions, &it.selection_set)
            }
            OperationDefinition::Mutation(it) => {
                (it.name.as_deref(), &it.variable_definitions, &it.selection_set)
            }
            OperationDefinition::Subscription(_) => {
                return Err("GitHub has no subscriptions".to_owned());
            }
        };
        let is_mutation = matches!(definition, OperationDefinition::Mutation(_));
        Ok(Self { name, is_mutation, declarations, selections })
    }
}

fn declare(declarations: &[Declaration], mut given: Variables) -> Result<Variables, String> {
    let mut variables = Variables::new();
    for Declaration { name, var_type, default_value, .. } in declarations {
        let value = match (given.remove(name), default_value) {
            (Some(value), _) => value,
            (None, Some(default)) => evaluate(default, &variables)?,
            (None, None) => Value::Null,
        };
        if value.is_null() && matches!(var_type, Type::NonNullType(_)) {
            return Err(format!("Variable ${name} of type {var_type} was provided invalid value"));
        }
        variables.insert(name.clone(), value);
    }
    Ok(variables)
}

enum Step<'q> {
    Key(&'q str),
    Index(usize),
}

/// A field to answer, with the selections of every mention of it.
struct Selected<'q> {
    key: &'q str,
    field: &'q Field,
    sets: Vec<&'q Selections>,
}

pub struct Execution<'q> {
    fragments: HashMap<&'q str, &'q Fragment>,
    pub variables: Variables,
    null_in: Vec<&'static str>,
    path: Vec<Step<'q>>,
    errors: Vec<Value>,
}

impl<'q> Execution<'q> {
    fn object(
        &mut self,
        object: &dyn Object<'_>,
        sets: &[&'q Selections],
    ) -> Result<Value, String> {
        if self.path.len() > DEEPEST {
            return Err("The query is nested too deeply".to_owned());
        }
        let mut result = Map::new();
        for Selected { key, field, sets } in self.select(object.type_name(), sets)? {
            let output = match field.name.as_str() {
                "__typename" => leaf(object.type_name()),
                name => object.field(name, &Arguments::new(&field.arguments, &self.variables)?)?,
            };
            let mut value = self.complete(Step::Key(key), output, &sets)?;
            if self.null_in.contains(&field.name.as_str()) {
                let list = if value.get("nodes").is_some() { "nodes" } else { "edges" };
                let entries = value.get_mut(list).and_then(Value::as_array_mut);
                entries.and_then(|entries| entries.last_mut()).map(Value::take);
            }
            result.insert(key.to_owned(), value);
        }
        Ok(result.into())
    }

    /// Mutations take effect one by one, in the order written.
    fn mutate(
        &mut self,
        world: &mut World,
        caller: &Caller,
        set: &'q Selections,
    ) -> Result<Value, String> {
        let mut selected = self.select("Mutation", &[set])?;
        selected.sort_by_key(|it| it.field.position);
        let mut result = Map::new();
        for Selected { key, field, sets } in selected {
            let arguments = Arguments::new(&field.arguments, &self.variables)?;
            let output = mutation::apply(world, caller, &field.name, &arguments)?;
            result.insert(key.to_owned(), self.complete(Step::Key(key), output, &sets)?);
        }
        Ok(result.into())
    }

    fn select(
        &self,
        type_name: &str,
        sets: &[&'q Selections],
    ) -> Result<Vec<Selected<'q>>, String> {
        let mut fields = Fields::new();
        let mut spread = Vec::new();
        for set in sets {
            self.collect(type_name, set, &mut spread, &mut fields)?;
        }
        let mut selected = Vec::new();
        for (key, merged) in fields {
            let Some(&field) = merged.first() else {
                continue;
            };
            if merged.iter().any(|it| it.name != field.name || it.arguments != field.arguments) {
                return Err(format!("Field '{key}' has a field conflict"));
            }
            let sets = merged.iter().map(|field| &field.selection_set).collect();
            selected.push(Selected { key, field, sets });
        }
        Ok(selected)
    }

    fn complete(
        &mut self,
        step: Step<'q>,
        output: Output<'_>,
        sets: &[&'q Selections],
    ) -> Result<Value, String> {
        self.path.push(step);
        let has_selections = sets.iter().any(|set| !set.items.is_empty());
        let value = match output {
            Output::Leaf(value) if value.is_null() || !has_selections => value,
            Output::Leaf(_) => return Err(format!("Scalar at {} has selections", self.path())),
            Output::Object(object) if has_selections => self.object(&*object, sets)?,
            Output::Object(_) => return Err(format!("Field {} must have selections", self.path())),
            Output::List(items) => {
                let items = items.into_iter().enumerate();
                let values = items.map(|(at, item)| self.complete(Step::Index(at), item, sets));
                values.collect::<Result<_, _>>()?
            }
            Output::Missing(message) => self.fail("NOT_FOUND", &message),
            Output::Forbidden(message) => self.fail("FORBIDDEN", message),
            Output::Refused(message) => self.fail("UNPROCESSABLE", &message),
        };
        self.path.pop();
        Ok(value)
    }

    fn fail(&mut self, kind: &str, message: &str) -> Value {
        self.errors.push(json!({"type": kind, "path": self.path(), "message": message}));
        Value::Null
    }

    fn collect(
        &self,
        type_name: &str,
        set: &'q Selections,
        spread: &mut Vec<&'q str>,
        fields: &mut Fields<'q>,
    ) -> Result<(), String> {
        for selection in &set.items {
            let (condition, inner) = match selection {
                Selection::Field(field) if self.includes(&field.directives)? => {
                    let key = field.alias.as_ref().unwrap_or(&field.name);
                    fields.entry(key).or_default().push(field);
                    continue;
                }
                Selection::InlineFragment(it) if self.includes(&it.directives)? => {
                    (it.type_condition.as_ref(), &it.selection_set)
                }
                Selection::FragmentSpread(it) if self.includes(&it.directives)? => {
                    let name = it.fragment_name.as_str();
                    if spread.contains(&name) {
                        continue;
                    }
                    spread.push(name);
                    let fragment = self.fragment(name)?;
                    (Some(&fragment.type_condition), &fragment.selection_set)
                }
                _ => continue,
            };
            if condition.is_none_or(|ast::TypeCondition::On(on)| satisfies(type_name, on)) {
                self.collect(type_name, inner, spread, fields)?;
            }
        }
        Ok(())
    }

    pub fn fragment(&self, name: &str) -> Result<&'q Fragment, String> {
        let undefined = || format!("Fragment {name} was used, but not defined");
        self.fragments.get(name).copied().ok_or_else(undefined)
    }

    pub fn includes(&self, directives: &[ast::Directive<'static, String>]) -> Result<bool, String> {
        for directive in directives {
            let holds = Arguments::new(&directive.arguments, &self.variables)?.required("if")?;
            match (directive.name.as_str(), holds) {
                ("include", false) | ("skip", true) => return Ok(false),
                ("include" | "skip", _) => {}
                (other, _) => return Err(format!("Directive @{other} is not defined")),
            }
        }
        Ok(true)
    }

    fn path(&self) -> Value {
        let step = |step: &Step<'_>| match step {
            Step::Key(key) => json!(key),
            Step::Index(index) => json!(index),
        };
        self.path.iter().map(step).collect()
    }
}

/// Whether a fragment on `condition` applies to an object of this type.
fn satisfies(type_name: &str, condition: &str) -> bool {
    let is_thread = matches!(type_name, "Issue" | "PullRequest");
    let is_writing =
        matches!(type_name, "IssueComment" | "PullRequestReview" | "PullRequestReviewComment");
    let is_account = matches!(type_name, "User" | "Bot" | "Organization");
    match condition {
        "Node" => {
            let has_no_id = matches!(type_name, "Query" | "PageInfo" | "TreeEntry");
            !(has_no_id || type_name.ends_with("Connection") || type_name.ends_with("Edge"))
        }
        "Actor" | "Assignee" => is_account,
        "RequestedReviewer" => is_account || type_name == "Team",
        "Comment" | "Reactable" | "Updatable" | "UpdatableComment" | "RepositoryNode" => {
            is_thread || is_writing
        }
        "Labelable" | "Assignable" | "Closable" | "Lockable" | "IssueOrPullRequest"
        | "SearchResultItem" => is_thread,
        "UniformResourceLocatable" => {
            is_thread || is_account || matches!(type_name, "Repository" | "Commit" | "WorkflowRun")
        }
        "GitObject" => matches!(type_name, "Commit" | "Tree" | "Blob"),
        "IssueTimelineItems" | "PullRequestTimelineItems" => {
            is_writing || type_name.ends_with("Event")
        }
        _ => type_name == condition,
    }
}
