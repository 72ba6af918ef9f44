//! simple-git-hooks writes git's hook files from its configuration on every `npm install`, and deletes
//! each hook that the configuration does not name. So the check has to be in that configuration.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstObject, CstRootNode};

use super::shim::{CLONE_HOOKS, Hook, LONGER_PATH, text_of};
use crate::document::json::Dialect;
use crate::error::Result;
use crate::source::{Globs, Repo, Source};
use crate::writer::Plan;

const NAME: &str = "simple-git-hooks";
/// Each hook that it writes exits at once if this variable is 1.
pub(super) const SWITCH: &str = "SKIP_SIMPLE_GIT_HOOKS";

pub(super) enum Configuration {
    /// A JSON file of its own, or its key in `package.json`.
    Json {
        path: PathBuf,
        file: CstRootNode,
        hooks: CstObject,
    },
    /// A program, which only a person can edit.
    Script(PathBuf),
}

impl Configuration {
    /// The one at the top of the working tree. Where the manager has written one of the `hooks`, it may
    /// also have been run in a package, such as `web/`.
    pub fn find(repo: &Repo, hooks: &Path) -> Result<Option<Self>> {
        let root = repo.root()?;
        let mut files = std::fs::read_dir(hooks).into_iter().flatten().flatten();
        let at_the_top = Self::in_folder(root);
        if at_the_top.is_some() || !files.any(|file| text_of(&file.path()).contains(SWITCH)) {
            return Ok(at_the_top);
        }
        let manifests = Source::working_tree(repo)?.find(&Globs::new(["**/package.json"])?)?;
        let mut manifests = manifests.report_to(&mut Vec::new());
        manifests.sort_by_key(|file| file.path.matches('/').count());
        let mut folders = manifests
            .iter()
            .filter_map(|file| file.location()?.parent());
        Ok(folders.find_map(Self::in_folder))
    }

    /// The first that the manager would find there.
    fn in_folder(root: &Path) -> Option<Self> {
        for ending in ["cjs", "js", "mjs", "json"] {
            for dot in [".", ""] {
                let path = root.join(format!("{dot}{NAME}.{ending}"));
                if path.exists() && ending == "json" {
                    return Self::in_json(path, None);
                } else if path.exists() {
                    return Some(Self::Script(path));
                }
            }
        }
        Self::in_json(root.join("package.json"), Some(NAME))
    }

    fn in_json(path: PathBuf, key: Option<&str>) -> Option<Self> {
        let file = CstRootNode::parse(&text_of(&path), &Dialect::Strict.options()).ok()?;
        let mut hooks = file.object_value()?;
        if let Some(key) = key {
            hooks = hooks.object_value(key)?;
        }
        Some(Self::Json { path, file, hooks })
    }

    /// Gives what the user must still do by hand.
    pub fn add_checks(&self, plan: &mut Plan) -> Option<String> {
        let (path, file, hooks) = match self {
            Self::Json { path, file, hooks } => (path, file, hooks),
            Self::Script(path) => return advice(path),
        };
        let (before, stated) = (file.to_string(), hooks.to_serde_value()?);
        for hook in CLONE_HOOKS {
            let is_preserved = match &stated["preserveUnused"] {
                serde_json::Value::Array(names) => names.contains(&hook.name.into()),
                switch => *switch == true,
            };
            match stated[hook.name].as_str() {
                Some(theirs) if theirs.contains(&hook.command()) => {}
                Some(theirs) => {
                    let (start, end) = around_their_command(hook);
                    // A comment at the end of their command would swallow the bracket.
                    let gap = if theirs.contains(['#', '\n']) {
                        "\n"
                    } else {
                        ""
                    };
                    let both = format!("{start}{theirs}{gap}{end}");
                    hooks.get(hook.name)?.set_value(both.into());
                }
                // The manager leaves our own file in place.
                None if is_preserved => {}
                None => drop(hooks.append(hook.name, check(hook).into())),
            }
        }
        plan.edit(path.clone(), before.into(), file.to_string().into());
        None
    }

    pub fn remove_checks(&self, plan: &mut Plan) {
        let Self::Json { path, file, hooks } = self else {
            return;
        };
        let (before, stated) = (file.to_string(), hooks.to_serde_value().unwrap_or_default());
        for hook in CLONE_HOOKS {
            let Some((entry, line)) = hooks.get(hook.name).zip(stated[hook.name].as_str()) else {
                continue;
            };
            let (start, end) = around_their_command(hook);
            let theirs = line
                .strip_prefix(&start)
                .and_then(|rest| rest.strip_suffix(&end));
            if let Some(theirs) = theirs {
                entry.set_value(theirs.strip_suffix('\n').unwrap_or(theirs).into());
            } else if line == check(hook) {
                entry.remove();
            }
        }
        plan.edit(path.clone(), before.into(), file.to_string().into());
    }
}

fn check(hook: Hook) -> String {
    let command = format!("{LONGER_PATH} {}", hook.command());
    match hook.name {
        "pre-push" => format!("{command} -- \"$@\""),
        _ if hook.can_refuse() => command,
        _ => format!("{command} \"$@\" || true"),
    }
}

/// What goes before and after the team's command. That runs in a shell of its own, so that its `cd`
/// or `exit` cannot keep the check from running.
fn around_their_command(hook: Hook) -> (String, String) {
    let check = check(hook);
    let (start, end) = match hook.name {
        // Each of the two gets its own copy of the refs.
        "pre-push" => (
            format!(
                "refs=$(cat; echo .); printf %s \"${{refs%.}}\" | {check} && printf %s \"${{refs%.}}\" | "
            ),
            String::new(),
        ),
        // Their command goes first, because it may change what is staged.
        _ if hook.can_refuse() => (String::new(), format!(" && {check}")),
        _ => (format!("{check}; "), String::new()),
    };
    (format!("{start}( "), format!(" ){end}"))
}

fn advice(script: &Path) -> Option<String> {
    let text = text_of(script);
    if CLONE_HOOKS
        .iter()
        .all(|hook| text.contains(&hook.command()))
    {
        return None;
    }
    let entries = CLONE_HOOKS.map(|hook| format!("  '{}': '{}',\n", hook.name, check(hook)));
    Some(format!(
        "{NAME} will replace the hooks at the next `npm install`. Add these to {},\nafter `&&` where a hook has a command already:\n\n{}",
        script.file_name()?.display(),
        entries.concat()
    ))
}
