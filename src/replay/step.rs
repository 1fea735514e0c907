//! One step of a fixture: what happens, to which thread, and what must hold afterwards.

use std::fmt;

use jiff::{SignedDuration, Span, SpanRelativeTo};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, IgnoredAny, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::expect::Expect;
use crate::sim::Action;
use crate::yaml::near_miss;

/// The keys of a step that are no [`Action`].
const OWN_KEYS: &[&str] = &["expect", "lose_database", "sweep", "thread", "wait", "webhooks"];
const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(365 * 24);

#[derive(Debug)]
pub struct Step {
    pub event: Event,
    /// By default the thread that the step opens, or else number 1.
    pub thread: Option<u64>,
    pub webhooks: Option<Mishap>,
    pub expect: Option<Expect>,
    pub line: Option<usize>,
}

#[derive(Debug)]
pub enum Event {
    OnGitHub(Action),
    Sweep,
    Wait(SignedDuration),
    LoseDatabase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mishap {
    Lost,
    /// Sent after the next step's.
    Late,
    /// Sent after those of the step that comes this many steps later.
    After(usize),
    Twice,
}

impl Step {
    pub fn opens(&self) -> bool {
        matches!(self.event, Event::OnGitHub(Action::Open(_) | Action::OpenIssue(_)))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Wait(SignedDuration);

impl TryFrom<String> for Wait {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let days = SpanRelativeTo::days_are_24_hours();
        let time = text.parse::<Span>().and_then(|span| span.to_duration(days)).ok();
        let allowed = SignedDuration::from_secs(1)..=LONGEST_WAIT;
        time.filter(|time| allowed.contains(time)).map(Self).ok_or_else(|| {
            format!("`wait` takes a time from 1s to 365d, such as `45m` or `2h`, not {text:?}")
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoFields {}

/// By hand, because a flattened enum would lose the lines of errors, and read `007` as a number.
impl<'de> Deserialize<'de> for Step {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(StepVisitor)
    }
}

struct StepVisitor;

impl<'de> Visitor<'de> for StepVisitor {
    type Value = Step;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a step, such as `comment: {user: ada, body: /lgtm}`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Step, A::Error> {
        let (mut event, mut thread, mut webhooks, mut expect) = (None, None, None, None);
        while let Some(key) = map.next_key::<String>()? {
            let meant = near_miss(&key, OWN_KEYS.iter().copied());
            if meant.is_some_and(|meant| meant != key) {
                return Err(de::Error::unknown_field(&key, OWN_KEYS));
            }
            match key.as_str() {
                "thread" => thread = map.next_value()?,
                "webhooks" => webhooks = map.next_value()?,
                "expect" => expect = map.next_value()?,
                // What Prow's requests were, in threads recorded from it.
                "prow" => drop(map.next_value::<IgnoredAny>()?),
                _ if event.is_some() => {
                    return Err(de::Error::custom(format!(
                        "`{key}` is not `expect`, `thread` or `webhooks`, and a step takes one action"
                    )));
                }
                _ => event = Some(read_event(key, &mut map)?),
            }
        }
        let event = event.ok_or_else(|| de::Error::custom("this step has no action"))?;
        Ok(Step { event, thread, webhooks, expect, line: None })
    }
}

fn read_event<'de, A: MapAccess<'de>>(key: String, map: &mut A) -> Result<Event, A::Error> {
    match key.as_str() {
        "sweep" => map.next_value().map(|IgnoredAny| Event::Sweep),
        "wait" => map.next_value().map(|Wait(time)| Event::Wait(time)),
        "lose_database" => map.next_value().map(|NoFields {}| Event::LoseDatabase),
        _ => {
            let entry = OneEntry { key: Some(key), map };
            Action::deserialize(MapAccessDeserializer::new(entry)).map(Event::OnGitHub)
        }
    }
}

/// The entry whose key has just been read, as a map of its own.
struct OneEntry<'a, A> {
    key: Option<String>,
    map: &'a mut A,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for OneEntry<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        self.key.take().map(|key| seed.deserialize(key.into_deserializer())).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.map.next_value_seed(seed)
    }
}
