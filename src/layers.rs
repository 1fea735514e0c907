//! Holds the source tree to the layers that docs/architecture.md describes.

use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

/// Top first. A module may use only those in later rows.
const LAYERS: &[&[&str]] = &[
    &["cli"],
    &["demo", "export", "setup"],
    &["replay", "web"],
    &["engine"],
    &["render"],
    &["cluster", "github", "store", "sim"],
    &["clock", "metrics", "terminal"],
    &["pool", "rules"],
    &["config"],
    &["command", "owners"],
    &["yaml"],
    &["domain"],
];

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|row| row.contains(&module))
}

/// Each file's path, top-level module and code, without its tests.
fn sources() -> Vec<(String, String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let source = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
        let module = name.split(['/', '.']).next().unwrap().to_owned();
        let is_product = name.ends_with(".rs")
            && !name.contains("tests")
            && !["lib", "main", "layers"].contains(&module.as_str());
        let text = is_product.then(|| std::fs::read_to_string(&path).unwrap())?;
        let code = text.split("\n#[cfg(test)]\nmod tests {").next().unwrap().lines();
        Some((
            name,
            module,
            code.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n"),
        ))
    };
    files.filter_map(source).collect()
}

#[test]
fn each_layer_uses_only_those_below_it() {
    let paths = Regex::new(r"\bcrate::(\w+|\{[^;]*)").unwrap();
    let word = Regex::new(r"\w+").unwrap();
    let mut faults = Vec::new();
    for (name, module, code) in sources() {
        let own = layer(&module).unwrap_or_else(|| panic!("{module} has no layer"));
        for path in paths.captures_iter(&code) {
            let used = word.find_iter(&path[1]).map(|it| it.as_str()).filter(|it| *it != module);
            faults.extend(
                used.filter(|it| layer(it).is_some_and(|it| it <= own))
                    .map(|it| format!("{name} uses {it}")),
            );
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn from_the_rules_down_nothing_touches_the_world() {
    let impure = Regex::new(r"\b(async|await|tokio|sqlx|axum|octocrab|fastrand)\b[ :;.?]|std::(fs|net|env|process|thread)\b|\b(Timestamp|Instant|SystemTime|Zoned)::now\b").unwrap();
    let strings = Regex::new(r#""(?:[^"\\\n]|\\.)*""#).unwrap();
    let pure: Vec<_> =
        sources().into_iter().filter(|(_, module, _)| layer(module) >= layer("rules")).collect();
    assert!(pure.len() > 50);
    for (name, _, code) in pure {
        assert_eq!(
            impure.find(&strings.replace_all(&code, "")).map(|it| it.as_str()),
            None,
            "in {name}"
        );
    }
}
