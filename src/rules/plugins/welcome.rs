//! Greets people on their first pull request.

use serde_json::json;

use crate::domain::Message;
use crate::rules::effects::Effects;
use crate::rules::plugin::{Plugin, Settle, Stage};
use crate::rules::view::Present;

pub struct Welcome;

impl Plugin for Welcome {
    fn name(&self) -> &'static str {
        "welcome"
    }

    fn about(&self) -> &'static str {
        "Greets somebody who is not trusted on their first pull request in the repository."
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Changes, greet)]
    }
}

fn greet(now: &Present, effects: &mut Effects) {
    let (author, snapshot, options) = (now.author, now.snapshot, &now.config.welcome);
    if !now.news.opened
        || !author.is_person()
        || !options.always_post && (now.trusts(author) || !is_first(now))
    {
        return;
    }
    let repo = &snapshot.repo.name;
    let configured = options.message_template.as_ref().and_then(|template| {
            let name = now.facts.profile(&author.login).name.unwrap_or_else(|| author.login.to_string());
            // The name is the one part that its owner can write freely.
            let name: String = name.chars().filter(|c| c.is_alphanumeric() || " '-".contains(*c)).collect();
            let data = json!({"Org": repo.org(), "Repo": repo.name(), "AuthorLogin": author.login, "AuthorName": name});
            template.render(&data, &str::to_owned).ok()
        });
    let greeting = match configured {
        Some(text) => Message::new("configured").with("text", text),
        None => Message::new("welcome").with("login", &author.login).with("repo", repo),
    };
    effects.post_standing("welcome", greeting);
}

/// The search index may or may not have this one yet.
fn is_first(now: &Present) -> bool {
    let snapshot = now.snapshot;
    let query = format!("repo:{} is:pr author:{}", snapshot.repo.name, now.author.login);
    let (count, one) = now.facts.search(query);
    count == 0 || count == 1 && one == Some(snapshot.key.number)
}
