//! The functions that a template may call, and Go's ideas of truth and printing.

use std::borrow::Cow;
use std::cmp::Ordering;

use serde_json::Value;

use crate::yaml::near_miss;

/// Borrowed from the data, or a scalar that a function made.
pub type Datum<'a> = Cow<'a, Value>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    And,
    Or,
    Not,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Len,
    Index,
    Print,
    Printf,
    Urlquery,
}

const NAMES: [(&str, Function); 14] = [
    ("and", Function::And),
    ("or", Function::Or),
    ("not", Function::Not),
    ("eq", Function::Eq),
    ("ne", Function::Ne),
    ("lt", Function::Lt),
    ("le", Function::Le),
    ("gt", Function::Gt),
    ("ge", Function::Ge),
    ("len", Function::Len),
    ("index", Function::Index),
    ("print", Function::Print),
    ("printf", Function::Printf),
    ("urlquery", Function::Urlquery),
];

impl Function {
    pub fn named(name: &str) -> Result<Self, String> {
        let found = NAMES.iter().find(|(known, _)| *known == name);
        found.map(|(_, function)| *function).ok_or_else(|| {
            let known = NAMES.map(|(known, _)| known).join(", ");
            format!("`{name}` is not supported; the functions are {known}")
        })
    }

    /// Whether the arguments after this one go unevaluated.
    pub fn is_settled_by(self, argument: &Value) -> bool {
        self == if is_true(argument) { Self::Or } else { Self::And }
    }

    pub fn call<'a>(self, arguments: &[Datum<'a>]) -> Result<Datum<'a>, String> {
        Ok(Cow::Owned(match (self, arguments) {
            (Self::And | Self::Or, [.., last]) => return Ok(last.clone()),
            (Self::Index, [of, keys @ ..]) => {
                return keys.iter().try_fold(of.clone(), |of, key| index(&of, key));
            }
            (Self::Not, [value]) => (!is_true(value)).into(),
            (Self::Eq, [left, others @ ..]) if !others.is_empty() => {
                let orders: Result<Vec<_>, _> =
                    others.iter().map(|right| compare(left, right)).collect();
                orders?.contains(&Ordering::Equal).into()
            }
            (Self::Ne, [left, right]) => compare(left, right)?.is_ne().into(),
            (Self::Lt, [left, right]) => compare(left, right)?.is_lt().into(),
            (Self::Le, [left, right]) => compare(left, right)?.is_le().into(),
            (Self::Gt, [left, right]) => compare(left, right)?.is_gt().into(),
            (Self::Ge, [left, right]) => compare(left, right)?.is_ge().into(),
            (Self::Len, [value]) => {
                length(value).ok_or("`len` takes a string, list or map")?.into()
            }
            (Self::Print, values) => print(values)?.into(),
            (Self::Printf, [format, values @ ..]) => printf(&text(format)?, values)?.into(),
            (Self::Urlquery, values) => form_urlencoded::byte_serialize(print(values)?.as_bytes())
                .collect::<String>()
                .into(),
            _ => {
                let name = format!("{self:?}").to_lowercase();
                return Err(format!("`{name}` cannot take {} arguments", arguments.len()));
            }
        }))
    }
}

pub fn is_true(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_f64() != Some(0.0),
        _ => length(value) != Some(0),
    }
}

pub fn text(value: &Value) -> Result<Cow<'_, str>, String> {
    match value {
        Value::Null => Ok("".into()),
        Value::String(text) => Ok(text.into()),
        Value::Bool(_) | Value::Number(_) => Ok(value.to_string().into()),
        Value::Array(_) | Value::Object(_) => {
            Err("a list or map cannot be printed; use `range`".into())
        }
    }
}

pub fn field<'a>(of: &Datum<'a>, name: &str) -> Result<Datum<'a>, String> {
    let Cow::Borrowed(Value::Object(fields)) = of else {
        return Err(format!("`.{name}` is read from a value that has no fields"));
    };
    fields.get(name).map(Cow::Borrowed).ok_or_else(|| {
        let known: Vec<_> = fields.keys().map(String::as_str).collect();
        match near_miss(name, known.iter().copied()) {
            Some(meant) => format!("unknown field `.{name}`; did you mean `.{meant}`?"),
            None => format!("unknown field `.{name}`; the fields here are {}", known.join(", ")),
        }
    })
}

fn index<'a>(of: &Datum<'a>, key: &Value) -> Result<Datum<'a>, String> {
    let item = match (of, key) {
        (Cow::Borrowed(Value::Object(map)), Value::String(key)) => {
            map.get(key).or(Some(&Value::Null))
        }
        (Cow::Borrowed(Value::Array(items)), _) => {
            key.as_u64().and_then(|position| items.get(usize::try_from(position).ok()?))
        }
        _ => None,
    };
    item.map(Cow::Borrowed).ok_or_else(|| "`index` finds no such item".into())
}

fn length(value: &Value) -> Option<usize> {
    match value {
        Value::String(text) => Some(text.len()),
        Value::Array(items) => Some(items.len()),
        Value::Object(fields) => Some(fields.len()),
        _ => None,
    }
}

fn compare(left: &Value, right: &Value) -> Result<Ordering, String> {
    let order = match (left, right) {
        (Value::Bool(left), Value::Bool(right)) => Some(left.cmp(right)),
        (Value::Number(left), Value::Number(right)) => left.as_f64().partial_cmp(&right.as_f64()),
        // A missing map entry is Go's empty string.
        (Value::String(_) | Value::Null, Value::String(_) | Value::Null) => {
            Some(text(left)?.cmp(&text(right)?))
        }
        _ => None,
    };
    order.ok_or_else(|| "only two strings, numbers or booleans can be compared".into())
}

/// Go puts a space between two values when neither is a string.
fn print(values: &[Datum]) -> Result<String, String> {
    let mut printed = String::new();
    let mut after_string = true;
    for value in values {
        if !after_string && !value.is_string() {
            printed.push(' ');
        }
        printed.push_str(&text(value)?);
        after_string = value.is_string();
    }
    Ok(printed)
}

fn printf(mut format: &str, values: &[Datum]) -> Result<String, String> {
    let mut printed = String::new();
    let mut values = values.iter();
    while let Some((before, directive)) = format.split_once('%') {
        printed.push_str(before);
        let (precision, directive) = precision(directive);
        let mut chars = directive.chars();
        let mut next = || values.next().ok_or("`printf` has too few values");
        match (chars.next(), precision) {
            (Some('%'), None) => printed.push('%'),
            (Some('s' | 'v' | 'd' | 't'), None) => printed.push_str(&text(next()?)?),
            (Some('s'), Some(most)) => printed.extend(text(next()?)?.chars().take(most)),
            (Some('q'), None) => printed.push_str(&Value::from(text(next()?)?).to_string()),
            _ => return Err("`printf` supports %s, %.Ns, %d, %v, %t, %q and %%".into()),
        }
        format = chars.as_str();
    }
    if values.next().is_some() {
        Err("`printf` has too many values".into())
    } else {
        Ok(printed + format)
    }
}

fn precision(directive: &str) -> (Option<usize>, &str) {
    let parsed = directive.strip_prefix('.').and_then(|rest| {
        let (digits, verb) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        Some((Some(digits.parse().ok()?), verb))
    });
    parsed.unwrap_or((None, directive))
}
