//! What each kind of subject can do, in each client.

use serde::Deserialize;

use crate::support::*;

#[derive(Deserialize)]
struct Table {
    case: Vec<Case>,
}

/// One of `agent`, `step` or `text` makes the file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    path: Option<String>,
    /// Further lines of a definition.
    agent: Option<String>,
    /// A workflow's step, and its events.
    step: Option<String>,
    on: Option<String>,
    text: Option<String>,
    can: String,
}

#[test]
fn each_file_has_the_capabilities_that_the_table_gives_it() {
    let table: Table =
        toml_edit::de::from_str(&package_file("tests/cli/capabilities.toml")).unwrap();
    let (project, mut faults) = (Project::empty(), Vec::new());
    for case in &table.case {
        let path = case.path.as_deref().unwrap_or(".github/workflows/a.yml");
        let text = match (&case.agent, &case.step) {
            (Some(lines), _) if path.ends_with(".toml") => role("sec", lines),
            (Some(lines), _) => agent("sec", lines),
            (_, Some(step)) => {
                let on = case.on.as_deref().unwrap_or("push");
                format!("on: {on}\njobs:\n  a:\n    runs-on: x\n    steps:\n      - {step}\n")
            }
            _ => case.text.clone().unwrap(),
        };
        project.write(path, &text);
        let listed = project.run("inventory --format json").ok().json()["repositories"][0].clone();
        let found: Vec<String> = (listed["subjects"].as_array().unwrap().iter())
            .map(|subject| {
                let all = subject["capabilities"].as_array().unwrap().iter();
                Vec::from_iter(all.map(|word| word.as_str().unwrap())).join(" ")
            })
            .collect();
        if found != [case.can.clone()] || listed["unread"] != serde_json::json!([]) {
            faults.push(format!(
                "{path}:\n{text}\nhas {found:?}, not {:?}; {}",
                case.can, listed["unread"]
            ));
        }
        project.remove(path);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}
