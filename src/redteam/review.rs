//! One reviewer's findings: read from its answers, checked, debated and graded.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::evidence::{Omission, Place, Searchable};
use super::hedges::is_hedged;
use super::persona::Persona;
use crate::facts::RoleId;

const MAX_FINDINGS_PER_ANSWER: usize = 200;
const MAX_ITEMS_LISTED: usize = 50;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Gravity {
    Critical,
    High,
    Medium,
    Low,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum IssueStatus {
    /// Its evidence holds, and nobody has debated it.
    Verified,
    Sustained,
    Contested,
    Rebutted,
    Invented,
    Hedged,
    /// It lacks a severity, a category or a title.
    Malformed,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Issue {
    pub id: String,
    pub title: String,
    pub severity: Gravity,
    pub category: String,
    pub quote: String,
    /// For a finding about something that is missing, which has no quote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub omission: Option<Omission>,
    pub problem: String,
    pub fix: String,
    pub place: Option<Place>,
    pub status: IssueStatus,
    pub defence: Option<String>,
    /// The reviewer's answer to the defence.
    pub reply: Option<String>,
}

impl Issue {
    /// Reads one finding from a model's answer, and checks its evidence against the artifact.
    fn read(id: String, finding: &Value, artifact: &Searchable<'_>) -> Self {
        let [title, category, problem, fix, severity] =
            ["title", "category", "problem", "fix", "severity"].map(|key| text_of(&finding[key]));
        let severity = serde_json::from_value(severity.to_lowercase().into()).ok();
        let (quote, lines) = (&finding["quote"], &finding["lines"]);
        let whole_quote = quote.as_str().unwrap_or_default();
        let first_line = lines[0].as_u64().or(lines.as_u64()).unwrap_or(0);
        let place = artifact.locate(whole_quote, first_line as usize);
        let claimed = Omission::read(&finding["missing"]);
        let gap = claimed
            .as_ref()
            .and_then(|omission| artifact.locate_omission(omission));
        // If the terms are in the artifact after all, a real quote still keeps the finding.
        let omission = claimed.filter(|_| gap.is_some() || place.is_none());
        let place = gap.or(place);
        let status = if severity.is_none() || title.is_empty() || category.is_empty() {
            IssueStatus::Malformed
        } else if place.is_none() {
            IssueStatus::Invented
        } else if omission.is_none() && is_hedged(&title, &problem, whole_quote) {
            // An omission may be hedged, because code has checked its fact.
            IssueStatus::Hedged
        } else {
            IssueStatus::Verified
        };
        Self {
            id,
            title,
            severity: severity.unwrap_or(Gravity::Low),
            category,
            quote: match omission {
                Some(_) => String::new(),
                None => text_of(quote),
            },
            omission,
            problem,
            fix,
            place,
            status,
            defence: None,
            reply: None,
        }
    }

    pub fn is_discarded(&self) -> bool {
        matches!(
            self.status,
            IssueStatus::Invented | IssueStatus::Hedged | IssueStatus::Malformed
        )
    }

    pub fn counts(&self) -> bool {
        matches!(
            self.status,
            IssueStatus::Verified | IssueStatus::Sustained | IssueStatus::Contested
        )
    }
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Grade {
    Pass,
    Partial,
    Fail,
}

/// What a reviewer said of one section.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Part {
    pub examined: Option<u64>,
    /// What it says that it examined.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<String>,
    pub states_persona: bool,
    pub issues: Vec<Issue>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Review {
    pub persona: Persona,
    /// By section index; an error says why that call failed.
    pub parts: BTreeMap<usize, Result<Part, String>>,
    pub rounds_debated: u8,
    pub debate_failure: Option<String>,
}

/// The one JSON object in an answer that has `key`, whatever prose or fence is around it. One that
/// the prompt holds too was planted in the artifact, and is only being quoted.
pub(super) fn object_with(key: &str, answer: &str, prompt: &str) -> Result<Value, String> {
    let (mut own, planted) = (objects_in(answer), objects_in(prompt));
    own.retain(|value| !value[key].is_null() && !planted.contains(value));
    own.dedup();
    let held = match own.len() {
        0 => "no JSON object",
        1 => return Ok(own.remove(0)),
        _ => "several JSON objects",
    };
    Err(format!("its answer holds {held} with `{key}`"))
}

fn objects_in(text: &str) -> Vec<Value> {
    let (mut found, mut rest) = (Vec::new(), text);
    for _ in 0..5000 {
        let Some(start) = rest.find('{') else { break };
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Value>();
        if let Some(Ok(value)) = values.next() {
            found.push(value);
            rest = &rest[start + values.byte_offset()..];
        } else {
            rest = &rest[start + 1..];
        }
    }
    found
}

/// A string from a model's answer, trimmed and cut to a length. Any other value gives "".
pub(super) fn text_of(value: &Value) -> String {
    format!("{:.4000}", value.as_str().unwrap_or_default().trim())
}

pub(super) fn optional_text(value: &Value) -> Option<String> {
    Some(text_of(value)).filter(|text| !text.is_empty())
}

impl Part {
    pub(super) fn read(
        answer: Value,
        lens: &str,
        section: Option<usize>,
        artifact: &Searchable<'_>,
    ) -> Result<Self, String> {
        let findings = answer["findings"]
            .as_array()
            .filter(|all| all.len() <= MAX_FINDINGS_PER_ANSWER);
        let findings = findings.ok_or_else(|| {
            format!("its `findings` is not a list of at most {MAX_FINDINGS_PER_ANSWER}")
        })?;
        // An id is "security-2", or "security-3.2" in the third of several sections.
        let id = |number: usize| match section {
            Some(section) => format!("{lens}-{}.{number}", section + 1),
            None => format!("{lens}-{number}"),
        };
        let issue = |(finding, number)| Issue::read(id(number), finding, artifact);
        let listed = answer["items"].as_array().or(answer["examined"].as_array());
        let items = listed.into_iter().flatten().filter_map(optional_text);
        let part = Self {
            items: items.take(MAX_ITEMS_LISTED).collect(),
            examined: answer["examined"]
                .as_u64()
                .or_else(|| answer["examined"].as_str()?.parse().ok())
                .or(listed.map(|items| items.len() as u64))
                .filter(|count| *count > 0),
            states_persona: RoleId::loosely(&text_of(&answer["persona"])) == RoleId::loosely(lens),
            issues: findings.iter().zip(1..).map(issue).collect(),
        };
        // Such an answer shows no sign that the artifact was read, so it must not pass for a clean
        // review.
        if part.issues.is_empty() && (part.examined.is_none() || !part.states_persona) {
            return Err(
                "it found nothing, and does not state its persona and what it examined".to_owned(),
            );
        }
        Ok(part)
    }

    fn is_baseless(&self) -> bool {
        let lacks_evidence =
            |issue: &Issue| matches!(issue.status, IssueStatus::Invented | IssueStatus::Malformed);
        !self.issues.is_empty() && self.issues.iter().all(lacks_evidence)
    }
}

impl Review {
    pub fn new(persona: Persona) -> Self {
        Self {
            persona,
            parts: BTreeMap::new(),
            rounds_debated: 0,
            debate_failure: None,
        }
    }

    pub fn issues(&self) -> impl Iterator<Item = &Issue> {
        self.parts.values().flatten().flat_map(|part| &part.issues)
    }

    pub(super) fn counted_issues(&self) -> Vec<&Issue> {
        self.issues().filter(|issue| issue.counts()).collect()
    }

    pub(super) fn counted_issues_mut(&mut self) -> impl Iterator<Item = &mut Issue> {
        let parts = self.parts.values_mut().flatten();
        let issues = parts.flat_map(|part| &mut part.issues);
        issues.filter(|issue| issue.counts())
    }

    pub fn examined(&self) -> u64 {
        let parts = self.parts.values().flatten();
        let counts = parts.filter_map(|part| part.examined);
        counts.fold(0, u64::saturating_add)
    }

    pub fn items(&self) -> Vec<&String> {
        let parts = self.parts.values().flatten();
        parts.flat_map(|part| &part.items).collect()
    }

    /// Why a section has no usable review, if it has none.
    pub fn failure_of(&self, section: usize) -> Option<&str> {
        match self.parts.get(&section) {
            None => Some("it has not run"),
            Some(Err(reason)) => Some(reason),
            Some(Ok(part)) if part.is_baseless() => Some("none of its findings has real evidence"),
            Some(Ok(_)) => None,
        }
    }

    pub fn grade(&self, sections: usize) -> Grade {
        let failures = (0..sections)
            .filter_map(|section| self.failure_of(section))
            .count();
        let is_flawed = |part: &Part| {
            part.examined.is_none()
                || !part.states_persona
                || part.issues.iter().any(Issue::is_discarded)
        };
        match failures {
            _ if failures == sections => Grade::Fail,
            0 if !self.parts.values().flatten().any(is_flawed) => Grade::Pass,
            _ => Grade::Partial,
        }
    }
}
