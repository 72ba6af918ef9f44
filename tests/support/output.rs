//! What a command printed, and assertions on it.

use serde_json::Value;

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.text());
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn says(self, part: &str) -> Self {
        assert!(
            self.text().contains(part),
            "no {part:?} in:\n{}",
            self.text()
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, part: &str) -> Self {
        assert!(!self.text().contains(part), "{part:?} in:\n{}", self.text());
        self
    }

    /// A command, perhaps git, that failed for this rule.
    #[track_caller]
    pub fn blocked_by(self, rule: &str) -> Self {
        assert_ne!(self.code, 0, "{}", self.text());
        self.says(&format!("error[{rule}]"))
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}", self.text()))
    }

    /// The rules of a JSON report, each once and sorted; a warning's ends in `*`.
    #[track_caller]
    pub fn rules(&self) -> String {
        let report = self.json();
        let findings = report["findings"].as_array().unwrap();
        let has_error = findings
            .iter()
            .any(|finding| finding["severity"] == "error");
        assert_eq!(
            (self.code, &report["ok"]),
            (i32::from(has_error), &Value::Bool(!has_error)),
            "{}",
            self.text()
        );
        let name = |finding: &Value| {
            assert_ne!(finding["help"], "", "{finding}");
            assert_eq!(
                finding["path"].is_string(),
                finding["line"].is_u64(),
                "{finding}"
            );
            format!(
                "{}{}",
                finding["rule"].as_str().unwrap(),
                if finding["severity"] == "error" {
                    ""
                } else {
                    "*"
                }
            )
        };
        findings
            .iter()
            .map(name)
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect::<Vec<_>>()
            .join(" ")
    }
}
