//! Accounts and teams.

use super::arguments::Arguments;
use super::output::{Object, Output, Resolved, database_id, leaf, null, object, record};
use crate::domain::Login;
use crate::sim::payload::{WEB, escaped, opaque_id};
use crate::sim::world::{Account, AccountKind, Reviewer, Signature, Site};

struct Actor<'w>(&'w Account);

/// A user fetched by login, which has its profile too.
struct User<'w> {
    site: &'w Site,
    account: &'w Account,
}

pub fn user<'w>(site: &'w Site, login: &Login) -> Output<'w> {
    match site.known_account(login).filter(|it| it.kind == AccountKind::User && !it.is_ghost()) {
        Some(account) => object(User { site, account }),
        None => {
            Output::Missing(format!("Could not resolve to a User with the login of '{login}'."))
        }
    }
}

/// The App passes for a user here, suffix and all.
pub fn viewer<'w>(site: &'w Site, person: Option<&'w Account>) -> Output<'w> {
    match person {
        Some(account) => object(User { site, account }),
        None => record(
            "User",
            [("login", leaf(&site.bot.login)), ("databaseId", database_id(site.bot.id))],
        ),
    }
}

/// A commit's author, who has a `user` only if a person.
pub fn git_actor(signature: &Signature) -> Output<'_> {
    let Signature { name, email, at, account } = signature;
    let user = account.as_ref().filter(|it| it.kind == AccountKind::User).map_or_else(null, actor);
    let fields = [("name", leaf(name)), ("email", leaf(email)), ("date", leaf(at)), ("user", user)];
    record("GitActor", fields)
}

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
        let login = self.0.bare_login();
        Ok(match name {
            "id" => leaf(opaque_id(self.0.id)),
            "databaseId" => database_id(self.0.id),
            "login" => leaf(login),
            "url" => leaf(format!("{WEB}/{}", escaped(login))),
            _ => return self.no_field(name),
        })
    }
}

impl<'w> Object<'w> for User<'w> {
    fn type_name(&self) -> &'static str {
        "User"
    }

    fn field(&self, name: &str, arguments: &Arguments) -> Resolved<'w> {
        let login = &self.account.login;
        Ok(match name {
            "name" => leaf(self.site.full_names.get(login)),
            "status" if self.site.busy.contains(login) => {
                record("UserStatus", [("indicatesLimitedAvailability", leaf(true))])
            }
            "status" => null(),
            _ => return Actor(self.account).field(name, arguments),
        })
    }
}
