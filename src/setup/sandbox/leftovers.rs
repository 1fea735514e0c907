//! Taking away what the trials made.

use std::fmt;

use http::Method;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::CHECK;
use super::scratch::Scratch;
use crate::domain::{Label, Number};
use crate::github::{self, Error};
use crate::setup::doctor::Finding;

const ATTEMPTS: u32 = 3;

/// In the order of removal. It need not exist: a name is noted before the write that uses it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Leftover {
    Thread(Number),
    Branch(String),
    Ref(String),
    Label(Label),
}

impl fmt::Display for Leftover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Thread(number) => write!(f, "#{number}"),
            Self::Branch(name) => write!(f, "the branch {name}"),
            Self::Ref(name) => write!(f, "the ref {name}"),
            Self::Label(name) => write!(f, "the label {name}"),
        }
    }
}

impl Scratch<'_> {
    pub async fn clean_up(&self) -> Finding {
        let (mut left, mut cause) = (self.leftovers.take(), None);
        left.sort();
        for attempt in 0..ATTEMPTS {
            if attempt > 0 {
                // Two of these outlast the minute that a secondary rate limit takes.
                tokio::time::sleep(self.patience).await;
            }
            for leftover in std::mem::take(&mut left) {
                if let Err(error) = self.remove(&leftover).await {
                    left.push(leftover);
                    cause = Some(error);
                }
            }
            if left.is_empty() {
                return Finding::ok(CHECK, format!("{} is cleaned up", self.repo.name));
            }
        }
        let names = Vec::from_iter(left.iter().map(ToString::to_string)).join(", ");
        let cause = cause.map(|error| error.to_string()).unwrap_or_default();
        Finding::problem(
            CHECK,
            format!("cannot clean up {}: {cause}", self.repo.name),
            format!("Close or delete these by hand, where they exist: {names}."),
        )
    }

    async fn remove(&self, leftover: &Leftover) -> github::Result<()> {
        let github = self.on(Number(0));
        let removed = match leftover {
            Leftover::Thread(number) => {
                let closed = Some(json!({"state": "closed"}));
                github.write(Method::PATCH, &format!("issues/{number}"), closed).await.map(drop)
            }
            Leftover::Branch(name) => github.delete_branch(name).await,
            Leftover::Ref(name) => github.delete_ref(name).await,
            Leftover::Label(name) => {
                let path =
                    format!("labels/{}", utf8_percent_encode(name.as_str(), NON_ALPHANUMERIC));
                github.write(Method::DELETE, &path, None).await.map(drop)
            }
        };
        // A rule against deleting a branch gives 422 as well.
        let is_gone = |message: &str| match leftover {
            Leftover::Thread(_) => true,
            _ => message.contains("does not exist"),
        };
        match removed {
            Err(Error::Refused { status: 404, .. }) => Ok(()),
            Err(Error::Refused { status: 422, message, .. }) if is_gone(&message) => Ok(()),
            other => other,
        }
    }
}
