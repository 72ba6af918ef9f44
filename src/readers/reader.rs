//! A client's registration, and what passes between the search and its reader.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;

use super::header::Style;
use super::place::{Fit, Place, Purpose};
use super::shell::Word;
use super::wiring::Wiring;
use crate::digest::Digest;
use crate::error::Result;
use crate::facts::field::Field;
use crate::facts::{Client, Facts, Item, Key, Scope, Subject, Subjects};
use crate::report::Finding;
use crate::source::{File, Source, fold};
use crate::text::{Flaw, Text};

/// All that the guard and the linter know of one client.
pub(crate) struct Reader {
    pub client: Client,
    pub places: &'static [Place],
    /// The keys of its main file of settings.
    pub setting_fields: &'static [Field],
    /// An error means that the client skips the file.
    pub read: fn(&Input<'_>) -> Result<Reading, Flaw>,
    /// How it finds the header of a definition. Absent where definitions are TOML.
    pub header: Option<Style>,
    /// Turns a definition's path inside its place into its default name. `None` passes the file
    /// over.
    pub name_of_file: fn(&str) -> Option<&str>,
    /// The client is known from its documents alone, and has a row in a table. Any other claim to
    /// one of its files wins, such as the policy's `definitions`.
    pub is_a_row: bool,
    /// Folders that hold copies of the project, and none of its own agents.
    pub skipped_folders: &'static [&'static str],
    /// It reads the `.env` in a project's folder or above it. These variables then reach it; a `*`
    /// at the end stands for any rest.
    pub shared_variables: &'static [&'static str],
    /// Hands on, or drops, the files that a loose place took in and that are not this client's.
    pub sort_out: Option<SortOut>,
    /// Merges what several of its files say. The finding is a limit that was reached.
    pub combine: Option<Combine>,
    /// How a workflow starts it.
    pub launcher: Option<&'static Launcher>,
    /// For a reader of workflows: the clients that a step may start.
    pub starts: Option<&'static &'static [&'static Reader]>,
    /// Where agentguard's own hook goes.
    pub wiring: Option<&'static Wiring>,
    pub lint: Lint,
}

/// The subjects are those that were signed, if any.
type SortOut = fn(&Source<'_>, &mut Vec<Found>, Option<&Subjects>) -> Result<()>;
type Combine = fn(&mut [&mut FileReading<'_>]) -> Option<Finding>;

/// What only `check-agents` asks about.
pub(crate) struct Lint {
    /// Where a user keeps their own definitions.
    pub user_folder: Option<fn() -> PathBuf>,
    /// The names of its tools. With none, no name is called unknown.
    pub tools: fn() -> Vec<&'static str>,
    /// Whether it takes a name that is not among those.
    pub is_tool: fn(&str) -> bool,
    /// Tools that a key adds to every list, so that denying one is no conflict.
    pub implied_tools: Option<(&'static str, &'static [&'static str])>,
    /// Whether a skill that a definition preloads exists, as seen from the definition's file.
    pub has_skill: Option<fn(&std::path::Path, &str) -> bool>,
    /// The keys of a skill's or a command's header, where all of them are known.
    pub prompt_fields: &'static [Field],
    pub has_colours: bool,
    /// It passes on the keys that are not among its fields, so they do something.
    pub takes_any_key: bool,
    /// It refuses a key that it does not know inside a field.
    pub refuses_inner_keys: bool,
    /// `name` is for display, and another key identifies the agent.
    pub name_is_a_title: bool,
    /// Of two definitions with one name, it is known to load the one with the last path.
    pub last_path_wins: bool,
}

impl Lint {
    pub const DEFAULT: Self = Self {
        user_folder: None,
        tools: Vec::new,
        is_tool: |_| false,
        implied_tools: None,
        has_skill: None,
        prompt_fields: &[],
        has_colours: false,
        takes_any_key: false,
        refuses_inner_keys: false,
        name_is_a_title: false,
        last_path_wins: false,
    };
}

impl Reader {
    /// A client whose definitions are Markdown, and that has no further habits.
    pub const fn new(
        client: Client,
        places: &'static [Place],
        read: fn(&Input<'_>) -> Result<Reading, Flaw>,
    ) -> Self {
        Self {
            client,
            places,
            setting_fields: &[],
            read,
            header: Some(Style::Forgiving),
            name_of_file: |name| Some(name),
            is_a_row: false,
            skipped_folders: &[],
            shared_variables: &[],
            sort_out: None,
            combine: None,
            launcher: None,
            starts: None,
            wiring: None,
            lint: Lint::DEFAULT,
        }
    }

    pub(super) fn fit<'p>(&self, place: Place, path: &'p str) -> Option<Fit<'p>> {
        let mut fit = place.fit(path)?;
        match place.purpose() {
            Purpose::Definition => fit.name = (self.name_of_file)(fit.name)?,
            // A forge runs only those at the top.
            Purpose::Workflow if !matches!(place, Place::File(..)) && !fit.project.is_empty() => {
                return None;
            }
            _ => {}
        }
        Some(fit)
    }

    pub fn claim(&'static self, path: &str) -> Option<Claim> {
        self.places
            .iter()
            .find_map(|place| self.claim_by(*place, path))
    }

    pub(super) fn claim_by(&'static self, place: Place, path: &str) -> Option<Claim> {
        let fit = self.fit(place, path)?;
        Some(Claim {
            purpose: place.purpose(),
            is_miscased: fit.is_miscased,
            is_loose: matches!(place, Place::Named(_)),
            ..Claim::definition(self, Scope::Project(fit.project.to_owned()), fit.name)
        })
    }
}

impl PartialEq for Reader {
    fn eq(&self, other: &Self) -> bool {
        self.client == other.client
    }
}

impl Eq for Reader {}

impl Hash for Reader {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.client.id.hash(state);
    }
}

/// A reader's word that it reads a path.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Claim {
    pub reader: &'static Reader,
    pub purpose: Purpose,
    pub scope: Scope,
    /// The folder of the project or the plugin.
    pub home: String,
    /// The name that the path or a referring file gives the agent.
    pub default_name: String,
    /// For a file in a folder that a manifest names: the folders between the two.
    pub subfolder: String,
    /// The path matches only when case is ignored, so the client skips it on Linux.
    pub is_miscased: bool,
    /// It rests on the file's name alone.
    pub is_loose: bool,
}

impl Claim {
    pub fn definition(reader: &'static Reader, scope: Scope, default_name: &str) -> Self {
        let default_name = default_name.to_owned();
        Self {
            reader,
            purpose: Purpose::Definition,
            home: scope.project().unwrap_or_default().to_owned(),
            scope,
            default_name,
            subfolder: String::new(),
            is_miscased: false,
            is_loose: false,
        }
    }

    pub fn is_by(&self, reader: &Reader) -> bool {
        self.reader.client == reader.client
    }
}

/// A file that a client reads.
#[derive(Clone)]
pub(crate) struct Found {
    pub file: File,
    pub claim: Claim,
}

impl AsRef<File> for Found {
    fn as_ref(&self) -> &File {
        &self.file
    }
}

/// The two things that can differ between two readings of one file.
#[derive(Clone, Copy)]
pub(crate) struct ReadOptions<'a> {
    /// The policy's own list of top-level keys that mean nothing to a client.
    pub inert: &'a BTreeSet<String>,
    /// Also refuse a header that the client loads but another parser may read otherwise, such as
    /// one with a YAML anchor, and pass over documentation pages. The linter and the run-time
    /// checks ask only what the client does, so they turn this off.
    pub is_wary: bool,
}

static NONE: BTreeSet<String> = BTreeSet::new();

impl ReadOptions<'_> {
    /// For files that no policy governs.
    pub fn for_the_guard() -> Self {
        Self {
            inert: &NONE,
            is_wary: true,
        }
    }

    pub fn as_the_client() -> Self {
        Self {
            inert: &NONE,
            is_wary: false,
        }
    }
}

pub(crate) struct Input<'a> {
    pub path: &'a str,
    pub claim: &'a Claim,
    pub is_link: bool,
    pub bytes: &'a [u8],
    pub text: &'a Text<'a>,
    pub options: ReadOptions<'a>,
}

impl Input<'_> {
    pub fn folder(&self) -> &str {
        self.path.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// In any letter case. `end` is in lower case.
    pub fn ends_with(&self, end: &str) -> bool {
        fold(self.path).ends_with(end)
    }
}

/// What a reader made of one file.
#[derive(Clone, Default)]
pub(crate) struct Reading {
    /// Its agents, skills, commands or CI agents.
    pub subjects: Vec<Subject>,
    /// What the file applies to every agent of its project.
    pub settings: Facts,
    /// See [`Subject::routing`].
    pub routing: Option<Box<serde_json::Value>>,
    /// Where one of `settings` is not what the file seems to say.
    pub cautions: Vec<(Key, Flaw)>,
    /// Where the client reads the file otherwise than it appears.
    pub misread: Vec<Flaw>,
    /// Shared, since a marketplace has thousands and each search for them keeps a list.
    pub references: Vec<Arc<Reference>>,
    /// The instruction files that it includes.
    pub imports: Vec<String>,
    /// Inline shell that runs unasked only where a rule allows it, with the fact that it then is.
    pub shell_if_allowed: Vec<(String, Digest, Item)>,
    /// The variables that its values are filled from.
    pub variables: BTreeSet<String>,
    /// What the client's `combine` needs beyond the subjects, in a type of the client's own.
    pub unmerged: Option<Arc<dyn Any + Send + Sync>>,
    /// The file makes no attempt to be a definition.
    pub is_note: bool,
}

impl Reading {
    pub fn take_unmerged<T: Any + Clone + Send + Sync>(&mut self) -> Option<T> {
        Some(Arc::unwrap_or_clone(self.unmerged.take()?.downcast().ok()?))
    }

    pub fn note() -> Self {
        Self {
            is_note: true,
            ..Self::default()
        }
    }
}

/// A file or a folder that a manifest names.
#[derive(PartialEq)]
pub(crate) struct Reference {
    pub path: String,
    pub claim: Claim,
    /// The manifest does not spell the path out: it is where the client looks by default.
    pub is_default: bool,
    /// It comes from a list of other people's plugins, and yields to a plugin's own manifest.
    pub is_second_hand: bool,
}

pub(crate) struct FileReading<'a> {
    pub found: &'a Found,
    pub reading: Reading,
}

/// How a workflow starts one client.
pub(crate) struct Launcher {
    /// The names of its program and of its package.
    pub programs: &'static [&'static str],
    /// In lower case.
    pub actions: &'static [&'static str],
    /// The starts of the names of the variables that it reads.
    pub variables: &'static [&'static str],
    /// The variables and inputs that pay for its model. Which secret they hold is free.
    pub credentials: &'static [&'static str],
    /// Says whether the call runs an agent at all, as `claude --version` does not.
    pub read: fn(&mut Call<'_>) -> bool,
}

impl Launcher {
    /// Whether a variable reaches the client. The rest belong to other programs.
    pub fn reads(&self, name: &str, value: &str) -> bool {
        // These decide what code any program runs, or where its requests go.
        let of_the_process = [
            "*",
            "BASH_ENV",
            "HTTP_PROXY",
            "HTTPS_PROXY",
            "LD_PRELOAD",
            "GH_AW_MODEL",
        ];
        let loads_code = name == "NODE_OPTIONS" && super::shell::node_options_load_code(value);
        let mut starts = self.variables.iter().chain(&of_the_process);
        loads_code
            || (starts.any(|start| name.starts_with(start))
                && !name.ends_with("_VERSION")
                && !name.contains("PROMPT"))
    }
}

/// The action that a step uses.
#[derive(Clone)]
pub(crate) struct Uses {
    /// In lower case.
    pub name: String,
    pub version: String,
}

/// No fact has a place yet: the reader of the workflow gives it one.
pub(crate) struct Call<'a> {
    /// The workflow, as a file of this client.
    pub input: &'a Input<'a>,
    pub action: Option<Uses>,
    /// The action's inputs that are not yet read, by their names in lower case.
    pub inputs: BTreeMap<String, String>,
    /// The arguments after the program's name.
    pub words: Vec<Word>,
    /// Another command is piped into it.
    pub is_piped: bool,
    /// The variables that are not yet read.
    pub environment: BTreeMap<String, String>,
    pub facts: Facts,
    /// Where a fact is not what the step seems to say.
    pub cautions: Vec<(Key, Flaw)>,
    /// A limit that was reached.
    pub limit: Option<Flaw>,
}
