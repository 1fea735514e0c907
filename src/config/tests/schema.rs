//! Generates config/bowsprit.schema.json. Types that are read by hand are described here.

use std::borrow::Cow;
use std::{env, fs};

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use crate::config::enabled::PluginName;
use crate::config::runner::Timeout;
use crate::config::section::Partial;
use crate::config::split::{OneOr, Split};
use crate::config::tide::AnyLabel;
use crate::config::values::{GoDuration, Link};
use crate::config::{GoTemplate, Pattern, repo_file};
use crate::domain::MergeMethod;
use crate::domain::{Label, Login};
use crate::yaml::Located;

macro_rules! described {
    ($([$($parameter:ident),*] $type:ty => |$generator:pat_param| $schema:expr;)*) => {$(
        impl<$($parameter: JsonSchema),*> JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    )*};
}

described! {
    [] Label => |_| json_schema!({ "type": "string" });
    [] AnyLabel => |_| json_schema!({ "type": "string" });
    [] Login => |_| json_schema!({ "type": "string" });
    [] Link => |_| json_schema!({ "type": "string", "pattern": "^(https?://|$)" });
    [] Pattern => |_| text("A regular expression in Go's syntax. It is not anchored.");
    [] GoTemplate => |_| text("A Go template.");
    [] GoDuration => |_| text("Such as 30s, 45m or 1h30m.");
    [] Timeout => |generator| GoDuration::json_schema(generator);
    [] MergeMethod => |_| json_schema!({ "enum": [Self::Merge, Self::Squash, Self::Rebase] });
    [] PluginName => |_| json_schema!({ "enum": repo_file::plugin_names().collect::<Vec<_>>() });
    [T] Located<T> => |generator| T::json_schema(generator);
    [T] Partial<T> => |generator| T::json_schema(generator);
    [T, M] OneOr<T, M> => |generator| {
        json_schema!({ "anyOf": [T::json_schema(generator), M::json_schema(generator)] })
    };
    [A, B] Split<A, B> => |generator| {
        let mut properties = serde_json::Map::new();
        for part in [A::json_schema(generator), B::json_schema(generator)] {
            properties.extend(part.get("properties").and_then(Value::as_object).unwrap().clone());
        }
        json_schema!({ "type": "object", "properties": properties, "additionalProperties": false })
    };
}

fn text(description: &str) -> Schema {
    json_schema!({ "type": "string", "description": description })
}

#[test]
fn the_committed_schema_is_current() {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = repo_file::schema(settings.into_generator());
    schema.insert("title".into(), json!(repo_file::RepoFile::PATH));
    // An empty section is refused.
    for section in schema.get_mut("properties").unwrap().as_object_mut().unwrap().values_mut() {
        section["type"] = section["type"][0].take();
    }
    let current = format!("{:#}\n", schema.as_value());
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/config/bowsprit.schema.json");
    if env::var_os("UPDATE_SCHEMA").is_some() {
        fs::write(path, &current).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap_or_default().replace("\r\n", "\n") == current,
        "config/bowsprit.schema.json is stale. Regenerate it with: \
         UPDATE_SCHEMA=1 cargo test --lib config::tests::schema"
    );
}
