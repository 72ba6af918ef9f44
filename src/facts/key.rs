//! What a fact is about.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Topic {
    Model,
    Effort,
    /// The working table's effort for a role, where only one of the two tables states one.
    TableEffort,
    /// A fallback's own effort, where it is below the role's. The path is the fallback.
    FallbackEffort,
    /// The model that work is handed on to. The path is the receiving agent, a running number, and
    /// the label if there is one.
    Handoff,
    /// The name by which the agent is called, where it is signed under that of its file.
    OtherName,
    /// The path is empty, or names the one model provider that the lists are for.
    Tools,
    Permissions,
    /// A mode or sandbox. The path is the name of its scale.
    Level,
    /// The path is the event.
    Hook,
    /// An MCP server. The path is its name.
    Server,
    /// A setting that picks a model or an effort, or decides where requests go.
    Routing,
    /// The same, where the setting wins over an agent's own file.
    Override,
    Plugin,
    /// agentguard's own hook.
    GuardHook,
    /// A setting that keeps hooks from running, or from finding the real agentguard.
    HookSwitch,
    /// That a credential is set. Its value is never read.
    Credential,
    /// A key that is neither ranked nor known to be harmless.
    Opaque,
    /// The bytes of a whole file.
    Content,
}

/// The parts are never joined, so a key `"a.b"` cannot pass for `b` inside `a`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key {
    pub topic: Topic,
    pub path: Vec<String>,
}

impl Key {
    pub const MODEL: Self = Self::of(Topic::Model);
    pub const EFFORT: Self = Self::of(Topic::Effort);
    pub const TOOLS: Self = Self::of(Topic::Tools);
    pub const PERMISSIONS: Self = Self::of(Topic::Permissions);
    pub const CONTENT: Self = Self::of(Topic::Content);

    pub const fn of(topic: Topic) -> Self {
        Self {
            topic,
            path: Vec::new(),
        }
    }

    pub fn new(topic: Topic, path: &[&str]) -> Self {
        Self {
            topic,
            path: path.iter().map(|name| (*name).to_owned()).collect(),
        }
    }

    /// The first part of the path, or nothing.
    pub fn name(&self) -> &str {
        self.path.first().map_or("", String::as_str)
    }
}
