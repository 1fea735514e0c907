//! Finds every mistake in a document, by leaving out each one and reading again.

use serde::de::DeserializeOwned;

use super::deserializer::{Step, read_or_locate};
use super::{Node, Problem, Value, document};

/// Each costs a reading of the document.
const MOST_READINGS: usize = 100;

/// The only document without its mistakes, those mistakes, and its tree.
pub(crate) fn parse_past_mistakes<T: DeserializeOwned + Default>(
    text: &str,
) -> (T, Vec<Problem>, Option<Node>) {
    let whole = match document(text) {
        Ok(Some(node)) => node,
        other => return (T::default(), Vec::from_iter(other.err()), None),
    };
    let (mut node, mut problems) = (whole.clone(), Vec::new());
    // What has lost a part may be refused for that alone.
    let mut damaged: Vec<Vec<Step>> = Vec::new();
    for _ in 0..MOST_READINGS {
        let (problem, place) = match read_or_locate(&node) {
            Ok(value) => return (value, problems, Some(whole)),
            Err(mistake) => mistake,
        };
        if damaged.extract_if(.., |it| it.starts_with(&place)).count() == 0 {
            problems.push(problem);
        }
        let Some((rest, (_, parent))) = without(&node, &place).zip(place.split_last()) else {
            break;
        };
        damaged.push(parent.to_vec());
        node = rest;
    }
    (T::default(), problems, Some(whole))
}

fn without(node: &Node, place: &[Step]) -> Option<Node> {
    let value = match place.split_first()? {
        (Step::Item(index), deeper) => {
            let mut items = node.items().to_vec();
            match without(items.get(*index)?, deeper) {
                Some(item) => items[*index] = item,
                None => drop(items.remove(*index)),
            }
            Value::List(items.into())
        }
        (Step::Key { name, line }, deeper) => {
            let mut entries = node.entries().to_vec();
            let index = entries.iter().rposition(|it| (it.name(), it.key.line) == (name, *line))?;
            match without(&entries[index].value, deeper) {
                Some(value) => entries[index].value = value,
                None => drop(entries.remove(index)),
            }
            Value::Map(entries.into())
        }
    };
    Some(Node { line: node.line, value })
}
