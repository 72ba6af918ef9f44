//! The code that an allow rule lets an agent run unasked, as `Bash(./scripts/status.sh)` does.

use std::cell::LazyCell;

use super::launch::{Launch, Origin};
use crate::facts::grants::{Action, Budget, Limit, Matcher, Pattern, covers};
use crate::facts::{Key, Kind, Runs, Subject, Value, unasked_by_modes};
use crate::text::Located;

/// What each command runs that the subject lets through. `home` is the folder of its plugin or project.
pub(crate) fn runs_of_rules(subject: &Subject, home: &str) -> Vec<Located<(Key, Runs)>> {
    let origin = Origin {
        project: subject.scope.project().unwrap_or_default(),
        home,
        folder: subject.path.rsplit_once('/').unwrap_or_default().0,
    };
    allowed_runs(subject, |command| {
        let mut launch = Launch::new(origin);
        launch.script(command);
        // A skill's prose names its scripts from the skill's own folder.
        if subject.kind == Kind::Skill {
            launch.folder = Some(origin.folder.to_owned());
            launch.script(command);
        }
        launch.runs
    })
}

/// Whether one of its rules, such as `Bash(pytest:*)`, lets any code of the project run unasked.
pub(crate) fn allows_any_code(subject: &Subject) -> bool {
    let all = runs_of_rules(subject, "");
    all.iter()
        .any(|runs| matches!(runs.1, Runs::ProjectCode(_)))
}

/// Each with the key of the fact that allows it. To `runs_of`, `*` is any command.
fn allowed_runs(
    subject: &Subject,
    runs_of: impl Fn(&str) -> Vec<Runs>,
) -> Vec<Located<(Key, Runs)>> {
    let (Some(client), mut all) = (subject.client, Vec::new()) else {
        return Vec::new();
    };
    let mut patterns = Vec::new();
    let lists = subject.get(&Key::RULES).and_then(Value::lists);
    for (entry, at) in lists.into_iter().flat_map(|lists| lists.iter()) {
        if entry.list == Action::Allow {
            let own = (client.read_rule)(&entry.rule, entry.list).into_iter();
            patterns.extend(own.map(|pattern| (pattern, Key::RULES, at)));
        }
    }
    for (pattern, key) in unasked_by_modes(client, &[&subject.facts]) {
        patterns.push((pattern, key.clone(), subject.facts[key].at));
    }
    patterns.retain(|(pattern, ..)| pattern.is_honoured && covers(&pattern.tool, "bash"));
    let limits = LazyCell::new(|| Matcher::new(lists, client.read_rule));
    let has_limits =
        lists.is_some_and(|lists| lists.iter().any(|(entry, _)| entry.list != Action::Allow));
    let mut budget = Budget::default();
    for (pattern, key, at) in patterns {
        let call = Pattern::new("bash", pattern.limit);
        let runs = match &call.limit {
            Limit::None => runs_of("*"),
            Limit::Command(command) => runs_of(command),
            _ => continue,
        };
        // Most rules run no code of the project, and need not be matched against every denial.
        if runs.is_empty()
            || (has_limits && budget.take(limits.weight()) && limits.holds_back(&call, Action::Ask))
        {
            continue;
        }
        all.extend(
            runs.into_iter()
                .map(|runs| Located::new((key.clone(), runs), at)),
        );
    }
    // Where the last rule wins, a command needs its rule only if the others are held back.
    let ordered = subject
        .get(&Key::PERMISSIONS)
        .and_then(Value::rules)
        .unwrap_or_default();
    let of_the_shell = Vec::from_iter(ordered.iter().filter(|rule| covers(&rule.tool, "bash")));
    let last_for_all = of_the_shell.iter().rposition(|rule| rule.pattern == "*");
    for rule in of_the_shell
        .into_iter()
        .skip(last_for_all.unwrap_or(usize::MAX))
    {
        if rule.action == Action::Allow {
            let runs = runs_of(&rule.pattern).into_iter();
            all.extend(runs.map(|runs| Located::new((Key::PERMISSIONS, runs), rule.at)));
        }
    }
    all
}
