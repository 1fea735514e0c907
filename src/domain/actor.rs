use serde::{Deserialize, Serialize};

use super::{Login, UserId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ActorKind {
    User,
    Bot,
    /// A deleted account, or a kind that cannot hold rights.
    Nobody,
}

/// Who did something. Logins change hands, so identity is the kind and the id.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Actor {
    pub kind: ActorKind,
    pub id: UserId,
    /// A bot's always ends in `[bot]`, so it never matches a person in OWNERS.
    pub login: Login,
}

impl Actor {
    /// From the type name, id and login as either of GitHub's APIs spells them.
    pub fn new(type_name: &str, id: Option<UserId>, login: &str) -> Self {
        let (kind, id, login) = match (type_name, id) {
            ("User", Some(id)) if login != "ghost" => (ActorKind::User, id, Login::new(login)),
            ("Bot", Some(id)) => {
                let login = format!("{}[bot]", login.trim_end_matches("[bot]"));
                (ActorKind::Bot, id, login.into())
            }
            _ => return Self::nobody(),
        };
        Self { kind, id, login }
    }

    pub fn nobody() -> Self {
        Self { kind: ActorKind::Nobody, id: UserId(0), login: Login::new("ghost") }
    }

    pub fn is_person(&self) -> bool {
        self.kind == ActorKind::User
    }

    /// Whether this is the GitHub App with that slug.
    pub fn is_app(&self, slug: &str) -> bool {
        let own_slug = self.login.as_str().strip_suffix("[bot]");
        self.kind == ActorKind::Bot && own_slug.is_some_and(|own| own.eq_ignore_ascii_case(slug))
    }
}

impl PartialEq for Actor {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, self.id) == (other.kind, other.id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bot_is_not_the_user_of_the_same_name() {
        let bot = Actor::new("Bot", Some(UserId(7)), "ada");
        let user = Actor::new("User", Some(UserId(7)), "ada");
        assert_ne!(bot, user);
        assert_ne!(bot.login, user.login);
        assert!(bot.is_app("ada") && !user.is_app("ada"));
    }

    #[test]
    fn a_renamed_user_is_the_same_actor() {
        let id = Some(UserId(7));
        assert_eq!(Actor::new("User", id, "ada"), Actor::new("User", id, "lovelace"));
    }
}
