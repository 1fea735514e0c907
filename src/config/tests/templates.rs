use proptest::prelude::*;
use serde_json::json;

use super::*;

fn render(text: &str) -> Result<String, String> {
    let data = json!({
        "Title": "Fix <it>", "Number": 7, "Empty": "", "List": ["a", "b"], "Map": {"k": 1, "l": 2},
        "Spec": {"Pulls": [{"Author": "ann"}]},
    });
    GoTemplate::try_from(text.to_owned())?.render(&data, &|text| text.replace('<', "&lt;"))
}

#[test]
fn the_subset_renders_as_go_does() {
    for (text, expected) in [
        ("<{{.Title}} (#{{ .Number }})", "<Fix &lt;it> (#7)"),
        ("a \n{{- .Number -}}\n b{{/* note */}}", "a7b"),
        ("{{if .Empty}}a{{else if eq .Number 1 7}}b{{else}}c{{end}}", "b"),
        ("{{with index .Spec.Pulls 0}}{{.Author}}{{$.Number}}{{end}}", "ann7"),
        ("{{(index .Spec.Pulls 0).Author}}", "ann"),
        ("{{range $i, $x := .List}}{{if $i}}, {{end}}{{$x}}{{end}}", "a, b"),
        ("{{range $k, $v := .Map}}{{$k}}={{.}};{{end}}", "k=1;l=2;"),
        ("{{$n := len .List}}{{and (gt $n 1) (not .Empty)}} {{or .Empty `none`}}", "true none"),
        ("{{or .Number .Missing}}", "7"),
        (r#"{{.Title | printf "%.3s"}} {{printf "%d%% %q" 5 "x"}}"#, r#"Fix 5% "x""#),
        (r#"{{print 1 2 "a" 3}} {{urlquery "a b/c"}}"#, "1 2a3 a+b%2Fc"),
    ] {
        assert_eq!(render(text).as_deref(), Ok(expected), "{text}");
    }
}

#[test]
fn what_is_outside_the_subset_is_named() {
    for (text, expected) in [
        ("\n{{.Titel}}", "line 2 of the template: unknown field `.Titel`; did you mean `.Title`?"),
        ("{{.Title", "never closed"),
        ("{{if .Title}}\n", "line 1 of the template: this block needs an `{{end}}`"),
        ("{{end}}", "no block to belong to"),
        (r#"{{template "x"}}"#, "`template` is not supported"),
        (r#"{{.Method "x"}}"#, "methods are not supported"),
        ("{{$x}}", "nor a declared variable"),
        ("{{.List}}", "cannot be printed"),
        ("{{index .List 2}}", "no such item"),
        (r#"{{printf "%x" 1}}"#, "`printf` supports"),
    ] {
        let error = render(text).unwrap_err();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

#[test]
fn depth_work_and_output_are_bounded() {
    let loops =
        |count, body: &str| "{{range $.List}}".repeat(count) + body + &"{{end}}".repeat(count);
    let doubling = "{{$a := .Title}}".to_owned() + &"{{$a := print $a $a}}".repeat(64);
    for (text, expected) in [
        (loops(10_000, ""), "nested more than"),
        ("{{".to_owned() + &"(".repeat(10_000) + "}}", "nested more than"),
        (loops(30, ""), "too much work"),
        (doubling, "too much work"),
        (loops(10, &"x".repeat(1000)), "the output is longer"),
    ] {
        let error = render(&text).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

proptest! {
    #[test]
    fn any_template_is_rendered_or_blamed_on_a_line(
        text in concat!(
            r#"(\{\{-? ?((if|else|end|range|with|index|printf|eq|and|len) |\.List |\.Map|\.|\$x?|"#,
            r#" := |[()|, ]|-?[0-9]{1,20} |"%(\.[0-9])?[sdqé]?" |[`"\\é]|/\*|\*/){0,6} ?-?\}\}|"#,
            r"\{\{end\}\}|\{\{|\n|\PC){0,8}",
        ),
    ) {
        if let Err(error) = render(&text) {
            let line = error.strip_prefix("line ").and_then(|rest| rest.split(' ').next());
            let line: usize = line.unwrap().parse().unwrap();
            prop_assert!((1..=1 + text.matches('\n').count()).contains(&line), "{error}");
        }
    }

    #[test]
    fn text_without_actions_is_left_alone(text in "[^{]*") {
        prop_assert_eq!(render(&text), Ok(text));
    }
}
