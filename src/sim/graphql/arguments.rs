//! A field's arguments, with variables filled in.

use graphql_parser::query::Value as Literal;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub type Variables = Map<String, Value>;

pub struct Arguments(Map<String, Value>);

impl Arguments {
    pub fn new(
        written: &[(String, Literal<'static, String>)],
        variables: &Variables,
    ) -> Result<Self, String> {
        let pairs = written.iter().map(|(name, it)| Ok((name.clone(), evaluate(it, variables)?)));
        pairs.collect::<Result<_, String>>().map(Self)
    }

    pub fn optional<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, String> {
        let given = self.0.get(name).filter(|value| !value.is_null());
        let parsed = given.map(T::deserialize).transpose();
        parsed.map_err(|error| format!("Argument '{name}' has an invalid value: {error}"))
    }

    pub fn required<T: DeserializeOwned>(&self, name: &str) -> Result<T, String> {
        self.optional(name)?.ok_or_else(|| format!("Argument '{name}' is required"))
    }

    /// GraphQL takes a lone value for a list of one.
    pub fn list(&self, name: &str) -> Result<Option<Vec<String>>, String> {
        match self.0.get(name) {
            Some(Value::String(only)) => Ok(Some(vec![only.clone()])),
            _ => self.optional(name),
        }
    }

    /// Tests a value against a list of enum values, which admits anything if absent.
    pub fn filter(&self, name: &str) -> Result<impl Fn(&str) -> bool + use<>, String> {
        let wanted = self.list(name)?;
        Ok(move |value: &str| {
            wanted.as_ref().is_none_or(|all| all.iter().any(|it| it.eq_ignore_ascii_case(value)))
        })
    }
}

pub fn evaluate(
    literal: &Literal<'static, String>,
    variables: &Variables,
) -> Result<Value, String> {
    Ok(match literal {
        Literal::Variable(name) => {
            let value = variables.get(name).cloned();
            value.ok_or_else(|| format!("Variable ${name} is used but not declared"))?
        }
        Literal::Int(number) => number.as_i64().into(),
        Literal::Float(number) => (*number).into(),
        Literal::String(text) | Literal::Enum(text) => text.as_str().into(),
        Literal::Boolean(flag) => (*flag).into(),
        Literal::Null => Value::Null,
        Literal::List(items) => {
            items.iter().map(|item| evaluate(item, variables)).collect::<Result<_, _>>()?
        }
        Literal::Object(fields) => {
            let pairs = fields.iter().map(|(name, it)| Ok((name, evaluate(it, variables)?)));
            pairs.collect::<Result<_, String>>()?
        }
    })
}
