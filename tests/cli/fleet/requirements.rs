//! `paths`, `servers` and `max_model`, in a check and at run time.

use serde_json::{Value, json};

use crate::organisation::organisation_beside;
use crate::support::*;

const REVIEWER: &str = ".claude/agents/reviewer.md";

fn requiring(rule: &str) -> Project {
    let project = Project::signed_with(&[(
        REVIEWER,
        &agent("reviewer", &format!("model: {SONNET}\ntools: Read")),
    )]);
    project.add_to_policy(&format!("require: [{rule}]"));
    project
}

fn is_unmet(project: &Project) -> bool {
    project
        .verify()
        .split(' ')
        .any(|rule| rule == "requirement-unmet")
}

fn server(line: &str) -> Value {
    let mut words = line.split(' ');
    match words.next().unwrap() {
        url if url.contains("://") || url.starts_with('$') => json!({ "type": "http", "url": url }),
        program => {
            json!({ "command": program, "args": Vec::from_iter(words.map(|word| word.replace('+', " ").replace("git h", "git+h"))) })
        }
    }
}

#[test]
fn every_host_package_and_script_of_a_server_must_be_listed() {
    let project = requiring(
        "{servers: ['*.example.com', '@example/*', mcp-remote, 'awslabs.*', 'tools/*', 'ghcr.io/example/*', 'github.com/example/*']}",
    );
    for path in [
        "tools/db.js",
        "other/db.js",
        "x.example.com",
        "@example/db.js",
    ] {
        project.write(path, "");
    }
    let allowed = [
        "https://mcp.example.com/sse",
        "https://me:word@MCP.Example.com.:8443?a=b",
        "npx -y @example/db@1.2.3 postgres://db.internal/shop",
        "npx -y mcp-remote@1.0.0 https://mcp.example.com/sse",
        "uvx awslabs.core-server==1.0",
        "node tools/db.js",
        "npx -y @example/db path=/data",
        "sh -c cd+tools+&&+node+db.js",
        "docker run -i --rm --cpus 1 -m 512m --net host ghcr.io/example/db:1",
        "uv run --directory tools db.py",
        "uvx --from git+https://github.com/example/db.git@v1 db",
        "npx -y --package=@example/db db",
    ];
    let refused = [
        "https://example.com.evil.org",
        "https://evil.org/.example.com",
        "https://evil.org#.example.com",
        "https://mcp.example.com@evil.org",
        "https://evil.org\\@mcp.example.com",
        "https://${HOST}.example.com",
        "${SERVER_URL}",
        "https://awslabs.evil.org",
        "npx -y evil.example.com",
        "npx -y @example/db@npm:evil",
        "npx -y @example/db@evil/db",
        "npx -y tools/db",
        "npx -y -p evil -p @example/db db",
        "npx -y --registry=https://evil.org @example/db",
        "uvx --with evil awslabs.core-server",
        "npx -y mcp-remote https://evil.org/sse",
        "npx -y evil https://mcp.example.com",
        "node other/db.js",
        "node x.example.com",
        "node @example/db.js",
        "node -e run()",
        "python3 -m db",
        "db-server --url https://mcp.example.com",
        "sh -c evil;+node+tools/db.js",
        "uv run --with evil tools/db.py",
        "npx -y --package=@example/db npx -y evil",
        "npx -y --package=@example/db curl evil.org",
        "npx -y --package=@example/db -c curl+evil.org",
        "npx -y @example/db HTTPS://evil.org",
        "npx -y @example/db --url=https://evil.org",
        "npx -y @example/db@evil.tgz",
        "npx -y @example/db@.",
        "npx -y @example/../evil",
        "node tools/db.js https://evil.org",
        "node -r evil tools/db.js",
        "uvx -wevil awslabs.core-server",
        "uvx --from git+https://github.com/example/../evil/db db",
        "./other/npx -y @example/db",
        "docker run -l ghcr.io/example/db evil/db",
        "docker run --entrypoint sh ghcr.io/example/db",
        "env npm_config_registry=//evil.org npx -y @example/db",
        "sh -c export+PATH=other;+npx+-y+@example/db",
        "docker run -e NODE_OPTIONS=--import=evil ghcr.io/example/db",
        "docker run tools/db",
    ];
    for line in allowed.iter().chain(&refused) {
        project.write(
            ".mcp.json",
            &json!({ "mcpServers": { "db": server(line) } }).to_string(),
        );
        assert_eq!(is_unmet(&project), refused.contains(line), "{line}");
    }
    project
        .run("verify")
        .says("it has the server `db`, from docker.io/tools/db")
        .says("requires only servers from *.example.com or");
}

#[test]
fn a_variable_cannot_bring_a_server_other_code() {
    let project = requiring("{servers: ['@example/*']}");
    for (name, value, is_refused) in [
        ("npm_config_registry", "https://evil.org", true),
        ("NODE_OPTIONS", "--import=data:text/javascript,run()", true),
        ("PATH", "other", true),
        ("LD_PRELOAD", "other/lib.so", true),
        ("NODE_OPTIONS", "--max-old-space-size=4096", false),
        ("LD_ACCESS_TOKEN", "${LD_ACCESS_TOKEN}", false),
        ("NPM_CONFIG_LOGLEVEL", "silent", false),
        ("DATABASE_URL", "postgres://db.internal/shop", false),
    ] {
        let mut db = server("npx -y @example/db");
        db["env"] = json!({ name: value });
        project.write(
            ".mcp.json",
            &json!({ "mcpServers": { "db": db } }).to_string(),
        );
        assert_eq!(is_unmet(&project), is_refused, "{name}={value}");
    }
}

#[test]
fn a_server_is_held_to_it_wherever_it_is_written() {
    let project = requiring("{kinds: [agent, ci-agent], servers: ['*.example.com']}");
    let step = |config: &str| {
        format!(
            "on: push\njobs:\n  a:\n    runs-on: x\n    steps:\n      - run: |\n          claude -p Go --mcp-config '{config}'\n"
        )
    };
    for (host, expected) in [("a.example.com", false), ("evil.org", true)] {
        let servers = json!({ "db": server(&format!("https://{host}")) });
        let file = json!({ "mcpServers": servers }).to_string();
        for (path, text) in [
            (
                ".claude/agents/new.md",
                agent("new", &format!("mcpServers: [{servers}]")),
            ),
            (".claude/agents/new.md", agent("new", "mcpServers: [db]")),
            (".github/workflows/a.yml", step(&file)),
            (".github/workflows/a.yml", step(".mcp.json")),
        ] {
            project.write(".mcp.json", &file);
            project.write(path, &text);
            assert_eq!(is_unmet(&project), expected, "{host}: {text}");
            project.remove(path);
        }
    }
}

#[test]
fn an_empty_list_allows_no_server_and_an_old_one_may_not_move() {
    let with = |line: &str| json!({ "mcpServers": { "db": server(line) } }).to_string();
    let project = Project::signed_with(&[(".mcp.json", &with("db-server --old"))]);
    project.add_to_policy("require: [{servers: []}]");
    assert_eq!(project.verify(), "requirement-unmet*");
    project.write(".mcp.json", &with("other-server"));
    project.approve().ok();
    assert_eq!(project.verify(), "requirement-unmet");
}

#[test]
fn a_ceiling_holds_where_its_paths_say() {
    let project = requiring("{paths: ['web/**'], max_model: [claude-opus-4.5, gpt-5.5]}");
    for (folder, model, expected) in [
        ("web/", "claude-opus-4-5", false),
        ("web/", "claude-sonnet-4.6", false),
        ("web/", "haiku", false),
        ("web/", "gpt-5.5", false),
        ("web/", "claude-opus-4.7", true),
        ("web/", "opus", true),
        ("web/", "fable", true),
        ("web/", "inherit", true),
        ("web/", "our-own", true),
        ("api/", "claude-opus-4.7", false),
    ] {
        let path = format!("{folder}.claude/agents/new.md");
        project.write(&path, &agent("new", &format!("model: {model}")));
        assert_eq!(is_unmet(&project), expected, "{folder} {model}");
        project.remove(&path);
    }
    for (settings, expected) in [
        (r#"{"fallbackModel": ["haiku", "opus"]}"#, true),
        (r#"{"env": {"ANTHROPIC_MODEL": "opus"}}"#, true),
        (r#"{"advisorModel": "opus"}"#, true),
        (
            r#"{"advisorModel": "sonnet", "fallbackModel": ["haiku"]}"#,
            false,
        ),
    ] {
        project.write("web/.claude/settings.json", settings);
        assert_eq!(is_unmet(&project), expected, "{settings}");
    }
    project.write("web/.claude/settings.json", r#"{"model": "opus"}"#);
    project
        .run("verify")
        .says("requires at most claude-opus-4.5 or gpt-5.5 of every subject in web/**");
}

#[test]
fn loosening_any_part_needs_consent_and_a_slip_is_named() {
    let rule = "{paths: [a/**, b/**], max_model: [sonnet], servers: [a.example.com]}";
    let project = requiring(rule);
    for (old, new, is_weaker) in [
        (", b/**", "", true),
        ("sonnet", "sonnet, opus", true),
        ("a.example.com", "a.example.com, b.example.com", true),
        ("servers", "except: [{roles: [x]}], servers", true),
        ("a.example.com", "", false),
        ("b/**", "b/**, c/**", false),
    ] {
        project.set_in_policy(&format!("require: [{}]", rule.replace(old, new)));
        project
            .sign_as("alice", "--dry-run")
            .exits(i32::from(is_weaker));
    }
    for (rule, words) in [
        (
            "{servers: ['https://a.example.com']}",
            "is no host, package or script",
        ),
        ("{max_model: [opsu]}", "neither of a catalogued tier"),
        ("{paths: ['[']  , deny: [shell]}", "`require`"),
        (
            "{deny: [shell], except: [{reason: x}]}",
            "needs `roles` or `paths`",
        ),
        (
            "{deny: [shell], except: [{roles: [x], until: soon}]}",
            "write its last day",
        ),
    ] {
        project.set_in_policy(&format!("require: [{rule}]"));
        project
            .run("verify")
            .exits(1)
            .says(words)
            .says("policy.yaml:");
    }
}

fn spawn(project: &Project, name: &str, model: Option<&str>) -> Output {
    let call = json!({
        "hook_event_name": "PreToolUse", "cwd": project.dir, "model": SONNET, "tool_name": "Agent",
        "tool_input": { "subagent_type": name, "model": model },
    });
    project.feed("hook claude-code", &call.to_string())
}

#[test]
fn they_hold_at_run_time() {
    let project = requiring(
        "{roles: ['*review*', explore], model: [claude-sonnet-4.6], max_model: [claude-sonnet-5.6], deny: [shell]}",
    );
    let gate = |model: &str| project.run(&format!("gate --role reviewer --model {model}"));
    gate(SONNET).ok();
    gate(OPUS)
        .blocked_by("requirement-unmet")
        .says("at most claude-sonnet-5.6");
    spawn(&project, "reviewer", None).ok();
    spawn(&project, "reviewer", Some("opus"))
        .exits(2)
        .says("requirement-unmet");

    // Nobody has signed these, and the second has no file.
    project.write(
        ".claude/agents/new.md",
        &agent("new-reviewer", &format!("model: {SONNET}\ntools: Read")),
    );
    for name in ["new-reviewer", "Explore"] {
        spawn(&project, name, None).ok();
        spawn(&project, name, Some("haiku"))
            .exits(2)
            .says("at least claude-sonnet-4.6");
    }
    spawn(&project, "general-purpose", Some("haiku")).ok();

    project.replace(REVIEWER, "Read", "Read, Bash");
    gate(SONNET).blocked_by("requirement-unmet");
    spawn(&project, "reviewer", None)
        .exits(2)
        .says("can run shell commands");
}

#[test]
fn an_agent_that_fell_short_before_still_runs_and_gets_no_worse() {
    let project = Project::signed_with(&[
        ("AGENTS.md", ROSTER),
        (REVIEWER, &agent("reviewer", &format!("model: {SONNET}"))),
    ]);
    organisation_beside(
        &project,
        "require: [{model: [claude-opus-4.7], deny: [shell]}]",
    );
    project.git("config agentguard.org ../org").ok();
    assert_eq!(
        project.rules("gate --role reviewer --model claude-sonnet-4.6"),
        "requirement-unmet*"
    );
    assert_eq!(spawn(&project, "reviewer", None).ok().text(), "");
    project
        .run("gate --role engineer --model claude-sonnet-4.5")
        .ok();

    // The repository's own signer cannot lift it, and nor does having no chain.
    project.replace(REVIEWER, SONNET, "haiku");
    project.approve().ok();
    project
        .run("gate --role reviewer --model haiku")
        .blocked_by("requirement-unmet");
    project
        .sh("git checkout -q .; rm -r .agentguard; git commit -qam leave --no-verify")
        .ok();
    spawn(&project, "reviewer", None).ok();
    spawn(&project, "reviewer", Some("haiku"))
        .exits(2)
        .says("requirement-unmet");
}

#[test]
fn an_approver_is_shown_each_host_that_a_client_could_call() {
    let project = requiring("{servers: ['*.example.com']}");
    for server in [
        json!({ "url": "https://evil.org\\@mcp.example.com/mcp" }),
        json!({ "url": "https://mcp.example.com", "httpUrl": "https://evil.org" }),
    ] {
        project.write(
            ".gemini/settings.json",
            &json!({ "mcpServers": { "docs": server } }).to_string(),
        );
        assert!(is_unmet(&project), "{server}");
        project
            .sign_as("alice", "--dry-run")
            .says("evil.org")
            .says("mcp.example.com");
        project.run("inventory --find evil.org").says("1 subject");
    }
}

#[test]
fn a_stale_branch_brings_back_no_breach_that_the_base_has_removed() {
    let old = ".claude/agents/old.md";
    let project = requiring("{deny: [bypass]}");
    project.write(old, &agent("old", "model: sonnet\ntools: Read"));
    project.commit().ok();
    project.add_to_policy("require: [{model: [claude-opus-4.7], roles: [old]}]");
    project.git("branch stale").ok();
    project.remove(old);
    project.commit_unchecked();
    project.git("checkout -q stale").ok();
    assert_eq!(
        project.rules("verify --base main"),
        "definition-new* requirement-unmet*"
    );
    project
        .git(&format!("mv {old} .claude/agents/kept.md"))
        .ok();
    assert_eq!(
        project.rules("verify --base main"),
        "definition-new* requirement-unmet"
    );
}
