use super::*;

#[test]
fn a_labels_file_that_cannot_be_followed_is_refused() {
    let file =
        |labels: &str| format!("default:\n  labels:\n  - {{name: a, color: ffffff}}\n{labels}");
    assert_refused(
        |labels| LabelsFile::parse("labels.yaml", &file(labels)),
        &[
            ("  - {name: b, color: red}", 4, "six hexadecimal digits"),
            ("  - {color: ffffff}", 4, "needs a `name`"),
            ("  - {name: b, color: ffffff, previosly: []}", 4, "did you mean `previously`?"),
            ("  - {name: b, color: ffffff, previously: [{name: A}]}", 4, "on line 3 already has"),
            ("orgs:\n  acme: {labels: [{name: a, color: ffffff}]}", 5, "on line 3 already has"),
            ("  - {name: b, deleteAfter: soon}", 4, "deleteAfter"),
        ],
    );
}
