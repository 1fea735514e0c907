mod codeowners;
mod cost;
mod cover;
mod reading;
mod resolving;

use super::*;

fn resolve(files: &[(&str, &str)], paths: &[&str]) -> Vec<Ownership> {
    let people = |name: &Login| match name.as_str() {
        "gone" => vec![],
        "acme/core" => vec![Login::new("member")],
        _ => vec![name.clone()],
    };
    owners(files).resolve(paths.iter().copied(), &people)
}

fn owners(files: &[(&str, &str)]) -> Owners {
    let layout = Layout { markdown_front_matter: true, ..Layout::default() };
    let sources = files.iter().map(|&(path, text)| {
        (path.to_owned(), Arc::new(Source::parse(layout.kind(path), text.as_bytes())))
    });
    Owners::new(layout.clone(), sources)
}

fn spaced<T: ToString>(names: impl IntoIterator<Item = T>) -> String {
    names.into_iter().map(|name| name.to_string()).collect::<Vec<_>>().join(" ")
}

/// Who must approve `path`, in a few words.
fn needs(files: &[(&str, &str)], path: &str) -> String {
    let ownership = resolve(files, &[path]).remove(0);
    let approvers = spaced(ownership.approvers.iter());
    match ownership.requirement {
        Requirement::Approver => approvers,
        Requirement::Collaborator => "any collaborator".into(),
        Requirement::Nothing => "nothing".into(),
        Requirement::Admin(broken) => format!("admin for {}{approvers}", broken.file),
        Requirement::Blocked(broken) => format!("blocked by {}{approvers}", broken.file),
    }
}
