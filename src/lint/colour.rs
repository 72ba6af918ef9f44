//! The house colours, and which of them an agent's words call for.

/// Each colour, what it is for, and its keywords. Blue's are the least specific.
pub(crate) const COLOURS: [(&str, &str, &[&str]); 8] = [
    (
        "blue",
        "development",
        &["code", "review", "developer", "engineer", "refactor"],
    ),
    (
        "green",
        "testing",
        &["test", "validate", "check", "verify", "qa"],
    ),
    (
        "red",
        "security",
        &["security", "audit", "vulnerability", "pentest"],
    ),
    (
        "yellow",
        "documentation",
        &["document", "write", "markdown", "format", "guide"],
    ),
    (
        "purple",
        "research",
        &["research", "analyze", "investigate", "synthesize"],
    ),
    (
        "orange",
        "build and release",
        &["build", "deploy", "ci", "cd", "release"],
    ),
    (
        "cyan",
        "data",
        &["data", "database", "query", "etl", "pipeline"],
    ),
    (
        "magenta",
        "UI and UX",
        &["ui", "ux", "design", "interface", "accessibility"],
    ),
];
/// Other forms of a keyword, and its plain relatives.
const RELATIVES: &[(&str, &[&str])] = &[
    (
        "code",
        &[
            "programmer",
            "programming",
            "debug",
            "debugger",
            "debugging",
        ],
    ),
    ("test", &["e2e", "coverage", "regression", "pytest"]),
    ("pentest", &["penetration", "exploit", "exploits"]),
    (
        "vulnerability",
        &[
            "vuln",
            "vulns",
            "vulnerable",
            "cve",
            "cves",
            "threat",
            "threats",
            "owasp",
            "appsec",
            "infosec",
            "cybersecurity",
        ],
    ),
    (
        "guide",
        &["doc", "readme", "changelog", "tutorial", "tutorials"],
    ),
    ("research", &["explore", "explorer", "exploration"]),
    (
        "release",
        &["devops", "cicd", "docker", "kubernetes", "k8s", "terraform"],
    ),
    (
        "database",
        &[
            "db",
            "dba",
            "sql",
            "nosql",
            "postgres",
            "postgresql",
            "mysql",
            "sqlite",
            "mongodb",
            "dataset",
            "datasets",
        ],
    ),
    ("ui", &["gui", "css", "frontend"]),
    ("ux", &["usability"]),
    (
        "developer",
        &["develop", "develops", "developing", "development"],
    ),
    ("verify", &["verification"]),
    ("security", &["secure", "securing"]),
    ("document", &["documentation", "docs"]),
    ("write", &["written"]),
    ("format", &["formatter", "formatting", "formatted"]),
    (
        "analyze",
        &[
            "analyse",
            "analyses",
            "analyser",
            "analysing",
            "analysis",
            "analyst",
        ],
    ),
    ("synthesize", &["synthesise", "synthesis"]),
    ("deploy", &["deployment", "deployments"]),
    ("accessibility", &["accessible", "a11y"]),
];

pub(crate) fn house_colour(name: &str) -> Option<&'static str> {
    COLOURS
        .iter()
        .map(|(colour, ..)| *colour)
        .find(|colour| *colour == name)
}

fn is_form_of(keyword: &str, word: &str) -> bool {
    let (stem, endings): (&str, &[&str]) = match keyword.as_bytes() {
        _ if keyword.len() <= 3 || keyword == "data" => (keyword, &[]),
        [.., b'a', b't', b'e'] => (
            &keyword[..keyword.len() - 1],
            &["es", "ed", "ing", "or", "ors", "ion", "ions"],
        ),
        [.., b'e'] => (
            &keyword[..keyword.len() - 1],
            &["es", "ed", "ing", "er", "ers"],
        ),
        [.., b'f' | b'r' | b't', b'y'] => (
            &keyword[..keyword.len() - 1],
            &["ies", "ied", "ying", "ier", "iers"],
        ),
        _ => (keyword, &["s", "es", "ed", "ing", "er", "ers", "or", "ors"]),
    };
    word == keyword
        || word
            .strip_prefix(stem)
            .is_some_and(|ending| endings.contains(&ending))
        || RELATIVES
            .iter()
            .any(|(known, forms)| *known == keyword && forms.contains(&word))
}

/// The best fits for texts given weightiest first. A later text only breaks an earlier one's tie.
pub(super) fn fitting(texts: [&str; 3]) -> Vec<&'static str> {
    let mut best: Vec<&(&str, &str, &[&str])> = COLOURS.iter().collect();
    let mut has_matched = false;
    for text in texts.map(str::to_lowercase) {
        let words: Vec<&str> = text
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| word.len() > 1)
            .take(500)
            .collect();
        let score = |(colour, _, keywords): &(&str, &str, &[&str])| {
            let hits = words
                .iter()
                .filter(|word| keywords.iter().any(|keyword| is_form_of(keyword, word)))
                .count();
            (hits > 0 && *colour != "blue", hits)
        };
        if let Some(top) = best
            .iter()
            .map(|colour| score(colour))
            .max()
            .filter(|(_, hits)| *hits > 0)
        {
            best.retain(|colour| score(colour) == top);
            has_matched = true;
        }
    }
    best.into_iter()
        .filter(|_| has_matched)
        .map(|(colour, ..)| *colour)
        .collect()
}

#[test]
fn whole_words_decide_and_the_name_and_specific_words_weigh_most() {
    for (texts, expected) in [
        (["security-engineer", "", "Reviews code"], "red"),
        (
            ["code-reviewer", "", "Finds security vulnerabilities"],
            "blue",
        ),
        (
            [
                "specialist",
                "",
                "A formation of citizens in a latest checkout",
            ],
            "",
        ),
        (["helper", "testing", "Deploys builds"], "green"),
        (
            ["helper", "", "Reviews and refactors code for CI/CD"],
            "orange",
        ),
        (["penetration-specialist", "", ""], "red"),
        (["db-admin", "", ""], "cyan"),
        (["helper", "", "Tunes SQL"], "cyan"),
        (["test-writer", "", ""], "green yellow"),
        (["test-writer", "", "Verifies and deploys"], "green"),
        (
            ["query-investigator", "", "Data analysis of databases"],
            "cyan",
        ),
    ] {
        assert_eq!(fitting(texts).join(" "), expected, "{texts:?}");
    }
}
