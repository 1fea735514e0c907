//! Accounts and teams.

use super::arguments::Arguments;
use super::output::{Object, Output, Resolved, database_id, leaf, null, object, record};
use crate::sim::payload::{WEB, escaped, opaque_id};
use crate::sim::world::{Account, Reviewer};

struct Actor<'w>(&'w Account);

/// Null for a deleted account.
pub fn actor(account: &Account) -> Output<'_> {
    if account.is_ghost() { null() } else { object(Actor(account)) }
}

pub fn reviewer(reviewer: &Reviewer) -> Output<'_> {
    match reviewer {
        Reviewer::User(user) => actor(user),
        Reviewer::Team(team) => record(
            "Team",
            [
                ("id", leaf(opaque_id(team.id))),
                ("databaseId", database_id(team.id)),
                ("name", leaf(&team.slug)),
                ("slug", leaf(&team.slug)),
                ("combinedSlug", leaf(reviewer.name())),
            ],
        ),
    }
}

impl<'w> Object<'w> for Actor<'w> {
    fn type_name(&self) -> &'static str {
        self.0.kind.as_str()
    }

    fn field(&self, name: &str, _: &Arguments) -> Resolved<'w> {
        // Unlike REST, GraphQL leaves the suffix off.
        let login = self.0.login.as_str().trim_end_matches("[bot]");
        Ok(match name {
            "id" => leaf(opaque_id(self.0.id)),
            "databaseId" => database_id(self.0.id),
            "login" => leaf(login),
            "url" => leaf(format!("{WEB}/{}", escaped(login))),
            _ => return self.no_field(name),
        })
    }
}
