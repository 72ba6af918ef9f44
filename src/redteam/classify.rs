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

type Words = &'static [&'static str];

/// For each kind: words of a path or hint, extensions, and how its lines start. The first match
/// wins.
const SIGNS: [(Kind, Words, Words, Words); 5] = [
    (
        Kind::Infrastructure,
        &[
            "infrastructure",
            "infra",
            "terraform",
            "dockerfile",
            "compose",
            "k8s",
            "kubernetes",
            "helm",
            "workflows",
            "deployment",
            "ansible",
        ],
        &["tf", "hcl", "bicep"],
        &[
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
    ),
    (
        Kind::Proposal,
        &[
            "proposal",
            "proposals",
            "rfc",
            "rfcs",
            "prd",
            "plan",
            "roadmap",
            "pitch",
        ],
        &[],
        &[
            "#proposal",
            "#motivation",
            "#goals",
            "#budget",
            "#timeline",
            "#alternatives",
            "#problem",
            "#success",
            "#milestones",
        ],
    ),
    (
        Kind::Design,
        &[
            "design",
            "architecture",
            "adr",
            "spec",
            "specification",
            "prompt",
        ],
        &[],
        &[
            "#design",
            "#architecture",
            "#components",
            "#data",
            "#interfaces",
            "#api",
            "#decision",
            "#overview",
            "```mermaid",
        ],
    ),
    (
        Kind::Configuration,
        &[
            "configuration",
            "config",
            "settings",
            "policy",
            "roster",
            "agents",
        ],
        &[
            "yaml",
            "yml",
            "json",
            "jsonc",
            "toml",
            "ini",
            "env",
            "conf",
            "cfg",
            "properties",
        ],
        &[
            "\"", "[", "version:", "model:", "tools:", "| role", "enabled",
        ],
    ),
    (
        Kind::Code,
        &[
            "code",
            "source",
            "script",
            "implementation",
            "function",
            "library",
        ],
        &[
            "rs", "py", "js", "jsx", "ts", "tsx", "go", "java", "kt", "c", "h", "cc", "cpp", "cs",
            "rb", "php", "swift", "sh", "sql",
        ],
        &[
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
    ),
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

fn by_words(text: &str) -> Option<Kind> {
    let text = text.to_lowercase();
    SIGNS
        .iter()
        .find(|(_, words, ..)| {
            text.split(|c: char| !c.is_alphanumeric())
                .any(|word| words.contains(&word))
        })
        .map(|(kind, ..)| *kind)
}

fn by_path(path: &str) -> Option<Kind> {
    let extension = path.rsplit('.').next().unwrap_or_default().to_lowercase();
    match SIGNS
        .iter()
        .find(|(_, _, extensions, _)| extensions.contains(&extension.as_str()))
        .map(|(kind, ..)| *kind)
    {
        // YAML describes deployments too, and only its place tells.
        Some(Kind::Configuration) => by_words(path)
            .filter(|kind| *kind == Kind::Infrastructure)
            .or(Some(Kind::Configuration)),
        by_extension => by_extension
            .or_else(|| by_words(path.rsplit('/').next()?))
            .or_else(|| by_words(path)),
    }
}

fn by_line(line: &str) -> Option<Kind> {
    let line = line.trim().to_lowercase();
    let line = if line.starts_with("##") || line.starts_with("# ") {
        format!("#{}", line.trim_start_matches(['#', ' ']))
    } else {
        line
    };
    SIGNS
        .iter()
        .find(|(.., starts)| starts.iter().any(|start| line.starts_with(start)))
        .map(|(kind, ..)| *kind)
}

/// Of equally common kinds, the first.
fn commonest(kinds: &[Kind]) -> Option<Kind> {
    let counts =
        SIGNS.map(|(kind, ..)| (kind, kinds.iter().filter(|other| **other == kind).count()));
    let top = counts.iter().map(|(_, count)| *count).max()?;
    kinds
        .iter()
        .copied()
        .find(|kind| counts.contains(&(*kind, top)))
}

pub(crate) fn classify(
    artifact: &Artifact,
    hint: Option<&str>,
    given: Option<Kind>,
) -> Classification {
    let lines = artifact
        .lines
        .iter()
        .filter(|line| line.number.is_some())
        .filter_map(|line| by_line(line.text.get(usize::from(artifact.is_change)..)?));
    let by_paths = artifact.paths.iter().filter_map(|path| by_path(path));
    // In the order that settles a split.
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
