//! What a resolver returns.

use std::rc::Rc;

use serde::Serialize;
use serde_json::Value;

use super::arguments::Arguments;

/// `Err` rejects the whole query.
pub type Resolved<'w> = Result<Output<'w>, String>;

#[derive(Clone)]
pub enum Output<'w> {
    Leaf(Value),
    Object(Rc<dyn Object<'w> + 'w>),
    List(Vec<Output<'w>>),
    /// Null, with a `NOT_FOUND` error that has this message.
    Missing(String),
    /// Null, with an `UNPROCESSABLE` error that has this message.
    Refused(String),
    /// Null, with a `FORBIDDEN` error that has this message.
    Forbidden(&'static str),
}

pub trait Object<'w> {
    fn type_name(&self) -> &'static str;

    fn field(&self, name: &str, arguments: &Arguments) -> Resolved<'w>;

    fn no_field(&self, name: &str) -> Resolved<'w> {
        Err(format!("Field '{name}' doesn't exist on type '{}'", self.type_name()))
    }
}

pub fn null<'w>() -> Output<'w> {
    Output::Leaf(Value::Null)
}

pub fn refused<'w>(message: &str) -> Output<'w> {
    Output::Refused(message.to_owned())
}

pub fn leaf<'w>(value: impl Serialize) -> Output<'w> {
    Output::Leaf(serde_json::to_value(value).unwrap_or_default())
}

pub fn object<'w>(object: impl Object<'w> + 'w) -> Output<'w> {
    Output::Object(Rc::new(object))
}

/// An enum value, from its REST spelling.
pub fn constant<'w>(name: &str) -> Output<'w> {
    leaf(name.to_ascii_uppercase())
}

/// `databaseId` is a 32-bit `Int`.
pub fn database_id<'w>(id: u64) -> Output<'w> {
    leaf(i32::try_from(id).ok())
}

/// `fullDatabaseId` is a `BigInt`, which travels as a string.
pub fn full_database_id<'w>(id: u64) -> Output<'w> {
    leaf(id.to_string())
}

/// An object whose fields are cheap and take no arguments.
pub fn record<'w>(
    type_name: &'static str,
    fields: impl Into<Vec<(&'static str, Output<'w>)>>,
) -> Output<'w> {
    object(Record { type_name, fields: fields.into() })
}

struct Record<'w> {
    type_name: &'static str,
    fields: Vec<(&'static str, Output<'w>)>,
}

impl<'w> Object<'w> for Record<'w> {
    fn type_name(&self) -> &'static str {
        self.type_name
    }

    fn field(&self, name: &str, _: &Arguments) -> Resolved<'w> {
        let found = self.fields.iter().find(|(field, _)| *field == name);
        found.map_or_else(|| self.no_field(name), |(_, output)| Ok(output.clone()))
    }
}
