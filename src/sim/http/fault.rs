//! Failures that a test can inject.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::limits::{primary_refusal, secondary_refusal};
use super::{Reply, Request};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RequestInfo {
    pub method: String,
    /// Without the query or an Enterprise Server prefix. GraphQL is always `/graphql`.
    pub path: String,
    /// Set if the request carries a live installation token.
    pub installation: Option<u64>,
    /// False for GraphQL queries and token exchanges.
    pub is_write: bool,
    pub body_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// 502, without effect.
    ErrorBefore,
    /// Takes effect, then answers 502.
    ErrorAfter,
    /// Takes effect, then the connection breaks.
    DropAfter,
    /// No effect and no answer.
    Hang,
    /// 200 with `errors` and partial data. On REST, the same as `ErrorBefore`.
    GraphQlError,
    /// 403, or for GraphQL 200 with a `RATE_LIMITED` error.
    PrimaryLimit {
        reset_in: Duration,
    },
    SecondaryLimit {
        retry_after: Option<Duration>,
    },
    /// This status, without effect.
    Status(u16),
    /// This status and message, without effect.
    Refusal(u16, &'static str),
    /// A read shows the oldest state within the lag that `Sim::set_lag` gave.
    Stale,
}

impl Fault {
    /// The reply, if the request is to have no effect.
    pub(super) fn refusal(self, request: &Request, now: Timestamp) -> Option<Reply> {
        match self {
            Self::ErrorBefore => Some(bad_gateway()),
            Self::GraphQlError if !request.is_graphql => Some(bad_gateway()),
            Self::PrimaryLimit { reset_in } => {
                let reset = now.as_second().saturating_add_unsigned(reset_in.as_secs());
                Some(primary_refusal(request, reset))
            }
            Self::SecondaryLimit { retry_after } => {
                Some(secondary_refusal(retry_after.map(|wait| wait.as_secs())))
            }
            Self::Status(status) => Some(Reply::error(status, "Injected failure")),
            Self::Refusal(status, message) => Some(Reply::error(status, message)),
            Self::ErrorAfter | Self::DropAfter | Self::Hang | Self::GraphQlError | Self::Stale => {
                None
            }
        }
    }

    /// What becomes of the true reply.
    pub(super) fn spoil(self, mut reply: Reply) -> Reply {
        match (self, &mut reply.body) {
            (Self::ErrorAfter, _) => return bad_gateway(),
            (Self::GraphQlError, Some(body)) if reply.status == 200 => {
                if let Some(data) = body.get_mut("data")
                    && !lose_a_list(data)
                {
                    let roots = data.as_object_mut().into_iter().flat_map(|it| it.values_mut());
                    roots.for_each(|root| *root = Value::Null);
                }
                let message = "Something went wrong while executing your query.";
                body["errors"] = json!([{"type": "INTERNAL", "message": message}]);
            }
            _ => {}
        }
        reply
    }
}

/// Empties one list: the damage that best passes for a whole answer.
fn lose_a_list(value: &mut Value) -> bool {
    match value {
        Value::Array(items) => !std::mem::take(items).is_empty(),
        Value::Object(fields) => fields.values_mut().any(lose_a_list),
        _ => false,
    }
}

fn bad_gateway() -> Reply {
    Reply::json(502, json!({"message": "Server Error"}))
}
