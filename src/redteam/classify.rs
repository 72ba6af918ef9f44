//! What kind of artifact it is, by a hint, or else by its content and its path.

use serde::{Deserialize, Serialize};

use super::artifact::Artifact;
use crate::text::word_for;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Code,
    Design,
    Proposal,
    Infrastructure,
    Configuration,
}

/// What suggests one kind. `words` and `extensions` are separated by spaces.
struct Signs {
    kind: Kind,
    /// Whole words of a path or a hint.
    words: &'static str,
    extensions: &'static str,
    /// The first words of Markdown headings, at any level.
    headings: &'static str,
    /// How other lines start, in lower case.
    line_starts: &'static [&'static str],
}

/// The first kind that matches wins.
const SIGNS: [Signs; 5] = [
    Signs {
        kind: Kind::Infrastructure,
        words: "infrastructure infra terraform dockerfile compose k8s kubernetes helm workflows \
                deployment ansible",
        extensions: "tf hcl bicep",
        headings: "",
        line_starts: &[
            "resource \"",
            "provider \"",
            "module \"",
            "apiversion:",
            "kind:",
            "runs-on:",
            "services:",
            "image:",
            "run ",
            "copy ",
        ],
    },
    Signs {
        kind: Kind::Proposal,
        words: "proposal proposals rfc rfcs prd plan roadmap pitch",
        extensions: "",
        headings: "proposal motivation goals budget timeline alternatives problem success \
                   milestones",
        line_starts: &[],
    },
    Signs {
        kind: Kind::Design,
        words: "design architecture adr spec specification prompt",
        extensions: "",
        headings: "design architecture components data interfaces api decision overview",
        line_starts: &["```mermaid"],
    },
    Signs {
        kind: Kind::Configuration,
        words: "configuration config settings policy roster agents",
        extensions: "yaml yml json jsonc toml ini env conf cfg properties",
        headings: "",
        line_starts: &[
            "\"", "[", "version:", "model:", "tools:", "| role", "enabled",
        ],
    },
    Signs {
        kind: Kind::Code,
        words: "code source script implementation function library",
        extensions: "rs py js jsx ts tsx go java kt c h cc cpp cs rb php swift sh sql",
        headings: "",
        line_starts: &[
            "fn ",
            "pub ",
            "use ",
            "def ",
            "class ",
            "import ",
            "function ",
            "func ",
            "const ",
            "let ",
            "return ",
            "#include",
            "#!/",
            "}",
        ],
    },
];

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Classification {
    #[serde(rename = "type")]
    pub kind: Kind,
    pub confidence: String,
    /// What each signal said.
    pub signals: Vec<String>,
}

impl Kind {
    pub fn lenses(self) -> &'static [&'static str] {
        match self {
            Self::Code => &["security", "design", "completeness"],
            Self::Design => &["assumptions", "completeness", "design"],
            Self::Proposal => &["assumptions", "feasibility", "cost"],
            Self::Infrastructure => &["security", "operational", "cost"],
            Self::Configuration => &["security", "compliance"],
        }
    }
}

fn first_kind(matches: impl Fn(&Signs) -> bool) -> Option<Kind> {
    Some(SIGNS.iter().find(|signs| matches(signs))?.kind)
}

fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

fn by_words(text: &str) -> Option<Kind> {
    let text = text.to_lowercase();
    let words = Vec::from_iter(text.split(|c: char| !c.is_alphanumeric()));
    first_kind(|signs| words.iter().any(|word| is_among(word, signs.words)))
}

fn by_path(path: &str) -> Option<Kind> {
    let extension = path.rsplit('.').next().unwrap_or_default().to_lowercase();
    match first_kind(|signs| is_among(&extension, signs.extensions)) {
        // YAML describes deployments too, and only a path such as `k8s/app.yaml` tells.
        Some(Kind::Configuration) if by_words(path) == Some(Kind::Infrastructure) => by_words(path),
        Some(kind) => Some(kind),
        None => by_words(path.rsplit('/').next()?).or_else(|| by_words(path)),
    }
}

fn by_line(line: &str) -> Option<Kind> {
    let line = line.trim().to_lowercase();
    let line = if line.starts_with("##") || line.starts_with("# ") {
        format!("#{}", line.trim_start_matches(['#', ' ']))
    } else {
        line
    };
    let title = line.strip_prefix('#').unwrap_or_default();
    first_kind(|signs| {
        let mut headings = signs.headings.split_whitespace();
        let mut starts = signs.line_starts.iter();
        headings.any(|word| title.starts_with(word)) || starts.any(|start| line.starts_with(start))
    })
}

/// Of equally common kinds, the first.
fn commonest(kinds: &[Kind]) -> Option<Kind> {
    let count = |kind: Kind| kinds.iter().filter(|other| **other == kind).count();
    let counts = SIGNS.map(|signs| (signs.kind, count(signs.kind)));
    let top = counts.iter().map(|(_, count)| *count).max()?;
    let is_commonest = |kind: &Kind| counts.contains(&(*kind, top));
    kinds.iter().copied().find(is_commonest)
}

pub(crate) fn classify(
    artifact: &Artifact,
    hint: Option<&str>,
    given: Option<Kind>,
) -> Classification {
    let lines = artifact.lines.iter().filter(|line| line.number.is_some());
    let lines = lines.filter_map(|line| by_line(artifact.content_of(line)));
    let by_paths = artifact.paths.iter().filter_map(|path| by_path(path));
    // Where the signals disagree, the first one decides.
    let signals = [
        ("hint", hint.and_then(by_words)),
        ("content", commonest(&lines.collect::<Vec<_>>())),
        ("path", commonest(&by_paths.collect::<Vec<_>>())),
    ];
    let votes: Vec<Kind> = signals.iter().filter_map(|(_, kind)| *kind).collect();
    let kind = given.or(votes.first().copied()).unwrap_or(Kind::Design);
    let confidence = match votes.iter().filter(|vote| **vote == kind).count() {
        _ if given.is_some() => "given",
        2.. => "high",
        _ if votes.len() > 1 => "medium",
        _ => "low",
    };
    let signals = signals
        .iter()
        .filter_map(|(name, kind)| Some(format!("{name}: {}", word_for((*kind)?))))
        .collect();
    Classification {
        kind,
        confidence: confidence.to_owned(),
        signals,
    }
}
