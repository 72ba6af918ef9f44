//! The house colours, and which of them an agent's words call for.

/// Each colour, what it is for, and its keywords with spaces between. Blue's are the least
/// specific.
pub(crate) const COLOURS: [(&str, &str, &str); 8] = [
    (
        "blue",
        "development",
        "code review developer engineer refactor",
    ),
    ("green", "testing", "test validate check verify qa"),
    ("red", "security", "security audit vulnerability pentest"),
    (
        "yellow",
        "documentation",
        "document write markdown format guide",
    ),
    (
        "purple",
        "research",
        "research analyze investigate synthesize",
    ),
    ("orange", "build and release", "build deploy ci cd release"),
    ("cyan", "data", "data database query etl pipeline"),
    (
        "magenta",
        "UI and UX",
        "ui ux design interface accessibility",
    ),
];
/// For a keyword, the words that count for it though no ending of [`is_form_of`] gives them.
const RELATIVES: &[(&str, &str)] = &[
    ("code", "programmer programming debug debugger debugging"),
    ("test", "e2e coverage regression pytest"),
    ("pentest", "penetration exploit exploits"),
    (
        "vulnerability",
        "vuln vulns vulnerable cve cves threat threats owasp appsec infosec cybersecurity",
    ),
    ("guide", "doc readme changelog tutorial tutorials"),
    ("research", "explore explorer exploration"),
    ("release", "devops cicd docker kubernetes k8s terraform"),
    (
        "database",
        "db dba sql nosql postgres postgresql mysql sqlite mongodb dataset datasets",
    ),
    ("ui", "gui css frontend"),
    ("ux", "usability"),
    ("developer", "develop develops developing development"),
    ("verify", "verification"),
    ("security", "secure securing"),
    ("document", "documentation docs"),
    ("write", "written"),
    ("format", "formatter formatting formatted"),
    (
        "analyze",
        "analyse analyses analyser analysing analysis analyst",
    ),
    ("synthesize", "synthesise synthesis"),
    ("deploy", "deployment deployments"),
    ("accessibility", "accessible a11y"),
];

pub(crate) fn house_colour(name: &str) -> Option<&'static str> {
    let mut names = COLOURS.iter().map(|(colour, ..)| *colour);
    names.find(|colour| *colour == name)
}

/// Whether `word` is the keyword, or the keyword with an ending, as "validation" is of "validate".
fn is_form_of(keyword: &str, word: &str) -> bool {
    let shortened = &keyword[..keyword.len() - 1];
    let (stem, endings): (&str, &[&str]) = match keyword.as_bytes() {
        _ if keyword.len() <= 3 || keyword == "data" => (keyword, &[]),
        [.., b'a', b't', b'e'] => (shortened, &["es", "ed", "ing", "or", "ors", "ion", "ions"]),
        [.., b'e'] => (shortened, &["es", "ed", "ing", "er", "ers"]),
        [.., b'f' | b'r' | b't', b'y'] => (shortened, &["ies", "ied", "ying", "ier", "iers"]),
        _ => (keyword, &["s", "es", "ed", "ing", "er", "ers", "or", "ors"]),
    };
    let ending = word.strip_prefix(stem);
    word == keyword || ending.is_some_and(|ending| endings.contains(&ending))
}

/// How many of `words` are a form or a relative of one of `keywords`.
fn hits(keywords: &str, words: &[&str]) -> usize {
    let keywords = Vec::from_iter(keywords.split(' '));
    let related = RELATIVES.iter().filter(|(own, _)| keywords.contains(own));
    let relatives = Vec::from_iter(related.flat_map(|(_, relatives)| relatives.split(' ')));
    let is_hit = |word: &&&str| {
        relatives.contains(word) || keywords.iter().any(|keyword| is_form_of(keyword, word))
    };
    words.iter().filter(is_hit).count()
}

/// The colours that fit an agent's name, category and description best. A later text only breaks an
/// earlier one's tie, and any other colour's keyword beats blue's.
pub(super) fn fitting(texts: [&str; 3]) -> Vec<&'static str> {
    let mut best = COLOURS.to_vec();
    let mut has_matched = false;
    for text in texts.map(str::to_lowercase) {
        let words: Vec<&str> = text
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| word.len() > 1)
            .take(500)
            .collect();
        let score = |(colour, _, keywords): &(&str, &str, &str)| {
            let hits = hits(keywords, &words);
            (hits > 0 && *colour != "blue", hits)
        };
        if let Some(top @ (_, 1..)) = best.iter().map(score).max() {
            best.retain(|colour| score(colour) == top);
            has_matched = true;
        }
    }
    if !has_matched {
        return Vec::new();
    }
    best.into_iter().map(|(colour, ..)| colour).collect()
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
