//! Greets people on their first pull request.

use serde_json::json;

use crate::domain::Message;
use crate::rules::plugin::Plugin;
use crate::rules::turn::Turn;

pub struct Welcome;

impl Plugin for Welcome {
    fn plugin(&self) -> &'static str {
        "welcome"
    }

    fn about(&self) -> &'static str {
        "Greets somebody who is not trusted on their first pull request in the repository."
    }

    fn settle(&self, turn: &mut Turn) {
        let (author, snapshot, options) =
            (turn.author(), turn.input.snapshot, &turn.input.config.welcome);
        if !turn.opened
            || !author.is_person()
            || !options.always_post && (turn.trusts(author) || !is_first(turn))
        {
            return;
        }
        let repo = &snapshot.repo.name;
        let configured = options.message_template.as_ref().and_then(|template| {
            let name = turn.input.facts.profile(&author.login).name.unwrap_or_else(|| author.login.to_string());
            // The name is the one part that its owner can write freely.
            let name: String = name.chars().filter(|c| c.is_alphanumeric() || " '-".contains(*c)).collect();
            let data = json!({"Org": repo.org(), "Repo": repo.name(), "AuthorLogin": author.login, "AuthorName": name});
            template.render(&data, &str::to_owned).ok()
        });
        let greeting = match configured {
            Some(text) => Message::new("configured").with("text", text),
            None => Message::new("welcome").with("login", &author.login).with("repo", repo),
        };
        turn.post_notice("welcome", greeting);
    }
}

/// The search index may or may not have this one yet.
fn is_first(turn: &Turn) -> bool {
    let snapshot = turn.input.snapshot;
    let query = format!("repo:{} is:pr author:{}", snapshot.repo.name, turn.author().login);
    let (count, one) = turn.input.facts.search(query);
    count == 0 || count == 1 && one == Some(snapshot.key.number)
}
