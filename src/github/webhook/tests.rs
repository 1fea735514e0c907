use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

fn comment_payload(user: Value) -> Value {
    json!({
        "action": "created",
        "installation": {"id": 1},
        "repository": {"id": 2, "node_id": "R_2", "full_name": "acme/widgets", "private": false},
        "issue": {"number": 3, "user": null},
        "comment": {"id": 4, "node_id": "IC_4", "body": "/hold", "user": user, "created_at": "2026-01-05T09:00:00Z"},
        "a_field_from_the_future": [1, 2],
    })
}

fn said(event: &str, body: &[u8]) -> Comment {
    match decode(event, body) {
        Ok(Occurrence::InRepository {
            what: RepoOccurrence::Said { comment, whole: true, .. },
            ..
        }) => comment,
        other => panic!("not a comment: {other:?}"),
    }
}

#[test]
fn the_signature_of_githubs_documented_example_holds() {
    let secret = Secret::new(b"It's a Secret to Everybody");
    let signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
    assert!(secret.signed(b"Hello, World!", signature));
    assert!(!secret.signed(b"Hello, World?", signature));
    assert!(!secret.signed(b"Hello, World!", "sha256="));
    assert!(!secret.signed(b"Hello, World!", &signature[..40 + 7]));
}

#[test]
fn a_null_user_is_nobody() {
    let comment = said("issue_comment", comment_payload(Value::Null).to_string().as_bytes());
    assert_eq!((comment.author, comment.body.as_str()), (Actor::nobody(), "/hold"));
}

#[test]
fn a_form_carries_the_same_payload() {
    let json = comment_payload(json!({"id": 9, "login": "ada", "type": "User"})).to_string();
    let form =
        form_urlencoded::Serializer::new(String::new()).append_pair("payload", &json).finish();
    assert_eq!(said("issue_comment", form.as_bytes()).author.login.as_str(), "ada");
}

#[test]
fn an_unknown_event_need_only_be_json() {
    assert!(matches!(decode("galaxy", br#"{"issue": 5}"#), Ok(Occurrence::Irrelevant)));
    assert!(decode("galaxy", b"{").is_err());
    assert!(decode("galaxy", b"[]").is_err());
}

#[test]
fn a_repository_name_cannot_reach_into_a_url() {
    let mut payload = comment_payload(Value::Null);
    payload["repository"]["full_name"] = json!("acme/../../user");
    assert!(
        decode("issue_comment", payload.to_string().as_bytes()).unwrap_err().contains("full_name")
    );
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        ".{0,20}".prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        let key = "id|sha|login|user|base|number";
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::btree_map(key, inner, 0..3).prop_map(|map| json!(map)),
        ]
    })
}

proptest! {
    #[test]
    fn no_bytes_panic_the_decoder(event in "issue_comment|push|installation|x", body in any::<Vec<u8>>()) {
        if let Err(cause) = decode(&event, &body) {
            prop_assert!(!cause.is_empty());
        }
    }

    #[test]
    fn no_damaged_payload_panics_the_decoder(
        event in "issue_comment|issues|pull_request|pull_request_review|status|member|repository",
        action in "created|opened|synchronize|deleted|edited",
        place in "/(installation|repository|issue|comment)(/(id|node_id|full_name|number|body|user|created_at))?",
        damage in any_json(),
    ) {
        let mut payload = comment_payload(json!({"id": 9, "login": "ada", "type": "User"}));
        payload["action"] = json!(action);
        if let Some(field) = payload.pointer_mut(&place) {
            *field = damage;
        }
        if let Ok(Occurrence::InRepository { repo, .. }) = decode(&event, payload.to_string().as_bytes()) {
            prop_assert!(repo.name.is_well_formed());
        }
    }
}
