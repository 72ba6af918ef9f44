//! What a CI service says about the change that it is checking.

use std::path::Path;

use serde_json::Value;

use crate::environment::text as variable;
use crate::error::{Context, Result};
use crate::source::read_named_file;

#[derive(Default)]
pub(super) struct Event {
    pub default_branch: Option<String>,
    pub target: Option<Target>,
    pub proposal: Option<Proposal>,
}

/// The commit that a pull request or a merge queue proposes.
pub(super) struct Proposal {
    /// Absent if the event does not say.
    pub commit: Option<String>,
    /// The ref from which it can be fetched, such as `refs/pull/7/head`.
    pub source: Option<String>,
    /// The service checks out the default branch unless the workflow says otherwise.
    pub starts_on_base: bool,
}

/// The ref that a push moved, or that a pull request asks to move.
pub(super) struct Target {
    /// In full.
    pub name: String,
    pub old_value: Option<String>,
    pub is_request: bool,
}

pub(super) fn event() -> Result<Event> {
    match (variable("GITHUB_EVENT_NAME"), variable("GITHUB_EVENT_PATH")) {
        (Some(name), Some(path)) => {
            let payload = serde_json::from_slice(&read_named_file(Path::new(&path))?)
                .context(format_args!("cannot read the event in {path}"))?;
            Ok(github(&name, &payload))
        }
        (Some(name), None) => Ok(github(&name, &Value::Null)),
        _ => Ok(gitlab()),
    }
}

fn target(name: String, old_value: Option<String>, is_request: bool) -> Target {
    let name = if name.starts_with("refs/") && !is_request {
        name
    } else {
        format!("refs/heads/{name}")
    };
    Target {
        name,
        old_value: old_value.filter(|hex| hex.bytes().any(|digit| digit != b'0')),
        is_request,
    }
}

/// A `workflow_run`, `check_suite` or `check_run` follows another run. Its job starts on the default
/// branch, whatever commit that run was about.
fn after_another_run(run: &Value, payload: &Value) -> Event {
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let (repository, request) = (&payload["repository"], &run["pull_requests"][0]);
    // A fork's branch may have the default branch's name too.
    let is_of_a_request = run["event"]
        .as_str()
        .is_some_and(|event| event.starts_with("pull_request"));
    let was_on_the_default = run["head_branch"].is_string()
        && run["head_branch"] == repository["default_branch"]
        && !is_of_a_request
        && run
            .get("head_repository")
            .is_none_or(|head| head["id"] == repository["id"]);
    if was_on_the_default {
        return Event {
            default_branch: text(&repository["default_branch"]),
            ..Event::default()
        };
    }
    Event {
        default_branch: text(&repository["default_branch"]),
        target: text(&request["base"]["ref"]).map(|name| target(name, None, true)),
        proposal: Some(Proposal {
            commit: text(&run["head_sha"]),
            source: request["number"]
                .as_u64()
                .map(|number| format!("refs/pull/{number}/head")),
            starts_on_base: true,
        }),
    }
}

fn github(name: &str, payload: &Value) -> Event {
    match name {
        "workflow_run" | "check_suite" => return after_another_run(&payload[name], payload),
        "check_run" => return after_another_run(&payload[name]["check_suite"], payload),
        _ => {}
    }
    let text = |pointer: &str| {
        payload
            .pointer(pointer)
            .and_then(Value::as_str)
            .map(str::to_owned)
    };
    let target = match name {
        "push" => text("/ref")
            .or_else(|| variable("GITHUB_REF"))
            .map(|name| target(name, text("/before"), false)),
        // Its `base_sha` is the entry ahead in the queue, which nobody has checked and may never
        // land.
        "merge_group" => text("/merge_group/base_ref").map(|name| {
            target(
                name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned(),
                None,
                true,
            )
        }),
        _ => text("/pull_request/base/ref")
            .or_else(|| variable("GITHUB_BASE_REF"))
            .map(|name| target(name, text("/pull_request/base/sha"), true)),
    };
    let commit = text("/pull_request/head/sha").or_else(|| text("/merge_group/head_sha"));
    let numbers = ["/pull_request/number", "/number", "/issue/number"];
    let number = numbers
        .iter()
        .find_map(|pointer| payload.pointer(pointer)?.as_u64());
    let source = number.map(|number| format!("refs/pull/{number}/head"));
    let starts_on_base = match name {
        "pull_request_target" => true,
        "issue_comment" => payload["issue"]["pull_request"].is_object(),
        _ => false,
    };
    let proposal = (commit.is_some() || starts_on_base).then_some(Proposal {
        commit,
        source,
        starts_on_base,
    });
    Event {
        default_branch: text("/repository/default_branch"),
        target,
        proposal,
    }
}

fn gitlab() -> Event {
    // The diff base is the merge base, not the target's tip, so it is no stand-in for that.
    // In a merge train, the target's commit may be the entry ahead.
    let is_queued =
        variable("CI_MERGE_REQUEST_EVENT_TYPE").is_some_and(|kind| kind == "merge_train");
    let old_value = variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA").filter(|_| !is_queued);
    let request =
        variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME").map(|name| target(name, old_value, true));
    let push = || {
        variable("CI_COMMIT_BRANCH").map(|name| {
            target(
                format!("refs/heads/{name}"),
                variable("CI_COMMIT_BEFORE_SHA"),
                false,
            )
        })
    };
    Event {
        default_branch: variable("CI_DEFAULT_BRANCH"),
        target: request.or_else(push),
        proposal: None,
    }
}

/// The full name of the ref that this push event deleted.
pub(crate) fn deleted_ref() -> Option<String> {
    let path = variable("GITHUB_EVENT_PATH")
        .filter(|_| variable("GITHUB_EVENT_NAME").as_deref() == Some("push"))?;
    let payload: Value = serde_json::from_slice(&read_named_file(Path::new(&path)).ok()?).ok()?;
    payload["ref"]
        .as_str()
        .filter(|_| payload["deleted"] == true)
        .map(str::to_owned)
}
