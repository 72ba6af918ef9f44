//! Exit codes, rule ids and JSON fields agree, apart from the corrected results.

use serde_json::Value;

use super::*;

/// Shell scripts, each with the rules that `verify` then reports.
const AGREED: [(&str, &str); 22] = [
    ("true", ""),
    ("echo More. >> AGENTS.md", "hash-stale packet-sha-stale"),
    (
        "sed -i s/opus-4.7/haiku-4.5/ AGENTS.md",
        "hash-stale model-above-roster* model-downgrade packet-sha-stale",
    ),
    ("sed -i s/max/low/ SPEC.md", "spec-unsigned"),
    (
        "echo '<!-- | Engineer | haiku | -->' >> SPEC.md",
        "table-ambiguous",
    ),
    ("rm AGENTS.md", "table-unreadable"),
    ("rm .agents_verification_sha", "hash-missing"),
    ("rm -r .agentguard", "policy-unsigned trust-broken"),
    (
        "echo 'unknown_agents: deny' >> .agentguard/policy.yaml",
        "policy-unsigned",
    ),
    (
        "echo >> .agentguard/rosters/0002.json",
        "signature-invalid trust-broken",
    ),
    ("echo More. >> prompts/review.txt", "pin-changed"),
    (
        "echo 'agent: engineer' > queue/a.yaml",
        "packet-sha-missing",
    ),
    (
        "sed -i s/opus-4.7/sonnet-4.6/ queue/incoming/*",
        "model-downgrade",
    ),
    (
        "echo 'model: haiku' >> queue/incoming/DELEGATE-audit.yaml",
        "packet-ambiguous",
    ),
    ("sed -i s/opus-4-7/opus-4-8/ .claude/agents/engineer.md", ""),
    (
        "sed -i s/Grep/Bash/ .claude/agents/engineer.md",
        "privilege-widened",
    ),
    (
        "sed -i s/opus/haiku/ .claude/settings.json .cursor/agents/*",
        "model-downgrade override-unsigned",
    ),
    (
        "sed -i s/disabled/live/ .codex/agents/* && sed -i s/deny/ask/ opencode.json",
        "privilege-widened",
    ),
    (
        "sed -i s/all/off/ bots/* && sed -i s/plan/yolo/ .qwen/agents/*",
        "privilege-widened",
    ),
    (
        "sed -i /^model/d .github/agents/* && rm .gemini/agents/*",
        "model-unpinned role-missing",
    ),
    ("ln -s /etc/hosts queue/a.yaml", "path-unsafe"),
    (
        "printf '*.md text eol=crlf\\n*.png filter=lfs\\n' > .gitattributes",
        "",
    ),
];

/// Where the release was wrong: a script, the rules that it reports, and those of today.
const CORRECTED: [(&str, &str, &str); 16] = [
    (
        "echo 'short-description = 1' >> .codex/agents/fixer.toml",
        "",
        "definition-unreadable",
    ),
    (
        "echo '[agents.fixer]' > .codex/config.toml",
        "",
        "model-unpinned not-covered* privilege-widened",
    ),
    (
        "echo \"model_reasoning_effort = 'High'\" >> .codex/agents/fixer.toml",
        "",
        "definition-unreadable",
    ),
    ("echo 'AGENTS.md ident' > .gitattributes", "", "path-unsafe"),
    (
        "sed -i 's,opus-4.7,&<sup>haiku</sup>,' SPEC.md",
        "",
        "table-ambiguous",
    ),
    (
        "sed -i 's/security-engineer/~~&~~/' SPEC.md",
        "",
        "table-ambiguous",
    ),
    (
        "sed -i 's/max | —/max | 4.7 (low)/' SPEC.md",
        "",
        "effort-downgrade",
    ),
    (
        "sed -i \"s/max | —/max | $(yes 4.7, | head -70 | xargs) haiku/\" SPEC.md",
        "",
        "limit-exceeded",
    ),
    (
        "echo '!!merge any: {model: haiku}' >> queue/incoming/DELEGATE-audit.yaml",
        "",
        "packet-ambiguous",
    ),
    (
        "echo 'effort_actual: low' >> queue/done/HANDBACK-old.yaml",
        "",
        "effort-downgrade",
    ),
    (
        "mkdir site && printf -- '---\\nid: a\\ntitle: A\\n---\\n' > site/agents.md",
        "definition-unreadable",
        "",
    ),
    (
        "sed -i \"s/Grep/$(yes Read | head -20000 | xargs)/\" .claude/agents/*",
        "",
        "limit-exceeded role-missing",
    ),
    (
        "sed -i s/opus/fable/ .claude/settings.json",
        "override-unsigned",
        "",
    ),
    (
        "sed -i 's/^effort/skills: [x]\\n&/' .claude/agents/*",
        "",
        "not-covered*",
    ),
    (
        "sed -i 's/Grep/&\\nlicense: \\&a b/' .claude/agents/*",
        "",
        "not-covered*",
    ),
    ("mkdir spec.md && touch spec.md/a", "", "path-unsafe"),
];

const COMMANDS: [&str; 15] = [
    "verify",
    "verify --staged",
    "verify --rev HEAD --base origin/main --each-commit",
    "verify-queue",
    "hook pre-commit",
    "gate --role security-engineer --model claude-opus-4-7 --effort high",
    "gate queue/incoming/DELEGATE-audit.yaml",
    "hash",
    "status",
    "diff origin/main",
    "log",
    "log --history",
    "rehash --dry-run",
    "sign --dry-run --key ../alice",
    "check-agents",
];

/// Fields that are sentences for people, which any release may reword.
const PROSE: [&str; 4] = ["message", "help", "notes", "detail"];

/// `today` has every field of `release` with the same value, and may have more.
#[track_caller]
pub(super) fn assert_extends(today: &Value, release: &Value, place: &str) {
    match (today, release) {
        (Value::Object(today), Value::Object(release)) => {
            for (name, value) in release {
                let kept = today
                    .get(name)
                    .unwrap_or_else(|| panic!("{place}.{name} is gone"));
                if !PROSE.contains(&name.as_str()) {
                    assert_extends(kept, value, &format!("{place}.{name}"));
                }
            }
        }
        (Value::Array(today), Value::Array(release)) if today.len() == release.len() => {
            today
                .iter()
                .zip(release)
                .for_each(|(today, release)| assert_extends(today, release, place));
        }
        _ => assert_eq!(today, release, "{place}"),
    }
}

#[test]
fn both_give_the_same_exit_codes_rules_and_fields() {
    let release = adopted_by_the_release(&[]);
    let today = release.with_binary(BINARY);
    for (edit, rules) in AGREED {
        release.sh(edit).ok();
        release.commit_unchecked();
        assert_eq!(release.verify(), rules, "{edit}");
        for command in COMMANDS {
            let [now, then] =
                [&today, &release].map(|project| project.run(&format!("{command} --format json")));
            assert_eq!(
                now.code,
                then.code,
                "{command} after {edit}: {}",
                now.text()
            );
            assert_extends(
                &now.json(),
                &then.json(),
                &format!("{command} after {edit}: report"),
            );
        }
        release.git("reset -q --hard origin/main").ok();
    }
}

#[test]
fn each_corrected_result_differs_as_listed() {
    let release = adopted_by_the_release(&[]);
    for (edit, then, now) in CORRECTED {
        release.sh(edit).ok();
        assert_eq!(
            [release.verify(), release.with_binary(BINARY).verify()],
            [then, now],
            "{edit}"
        );
        release.reset();
    }
}

/// This shows that the search, which finds nothing today, can find each kind of route.
#[test]
fn the_keyless_search_finds_the_routes_that_the_release_left_open() {
    use keyless::Route::{Attributes, Markup, OddTree, SymbolicRef};
    for (route, step) in [
        (Markup, "Markup"),
        (Attributes, "Attributes"),
        (OddTree, "OddEntry"),
        (SymbolicRef, "PushToAlias"),
    ] {
        let found = keyless::search(&released_binary(), &[route]).unwrap_err();
        assert!(found.contains(&format!("after {step}")), "{found}");
    }
}

#[test]
fn every_command_flag_and_rule_of_the_release_is_still_there() {
    let today = Project::folder();
    let release = today.with_binary(released_binary());
    // The completion script names every subcommand and flag, and `explain` every rule.
    let words = |project: &Project| -> std::collections::BTreeSet<String> {
        let script = project.run("completions bash").ok().stdout;
        let mut command = "";
        let mut words = std::collections::BTreeSet::new();
        for line in script.lines().map(str::trim) {
            if let Some(options) = line.strip_prefix("opts=\"") {
                words.extend(
                    options
                        .split([' ', '"'])
                        .map(|option| format!("{command} {option}")),
                );
            }
            command = line;
        }
        let rules = project.run("explain --format json").ok().json();
        words.extend(
            rules["rules"]
                .as_array()
                .unwrap()
                .iter()
                .map(|rule| format!("{} {}", rule["id"], rule["severity"])),
        );
        words
    };
    let (now, then) = (words(&today), words(&release));
    assert!(
        then.len() > 300 && then.contains(r#""model-downgrade" "error""#),
        "{then:?}"
    );
    assert_eq!(
        then.difference(&now).collect::<Vec<_>>(),
        Vec::<&String>::new()
    );
}
