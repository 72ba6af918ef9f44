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
    /// The name by which an agent is called, where the agent is signed under the name of its file.
    OtherName,
    /// The path is empty, or names the one model provider that the lists are for.
    Tools,
    /// Rules in order, of which the last that matches wins.
    Permissions,
    /// Allow, ask and deny rules, in the client's own syntax.
    Rules,
    /// Names that a setting allows or denies, such as folders or domains. The path is the setting.
    Listed,
    /// A list outside which nothing is allowed. Without the fact, everything is.
    Only,
    /// An agent's mode or sandbox. The path is the name of its scale.
    Level,
    /// A mode, a sandbox or a switch of any subject other than an agent. The path is the setting.
    Mode,
    /// The path is the event.
    Hook,
    /// An MCP server. The path is its name.
    Server,
    /// A command that the client runs by itself, or a plugin that it loads. The path is the setting.
    Helper,
    /// The commands in a prompt that the client runs without asking.
    InlineShell,
    /// The agent that a skill or a command runs as.
    Fork,
    /// What a CI job's token may do. The path is the scope, or `*` for all.
    Token,
    /// The events that start a CI agent; or, where the path names an input, the people who may.
    Trigger,
    /// What must hold for a CI agent to run.
    Condition,
    /// Characters that a reviewer cannot see.
    HiddenText,
    /// A setting that picks a model or an effort, or decides where requests go.
    Routing,
    /// As `Routing`, for a setting that wins over an agent's own file.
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
    /// The bytes of a pinned or unreadable file.
    Content,
    /// The bytes of a file that a command names. Empty where the tree lacks the file.
    Script,
    /// The bytes of any other file in a client's folder of hooks or plugins.
    Loaded,
    /// That a script which is started directly has its executable bit.
    Executable,
    /// That a checkout gives code CRLF line ends. The value is the digest of its exact bytes where the
    /// blob has them, and empty where the attribute `eol=crlf` brings them.
    LineEnds,
    /// That a credential is taken from a variable, a file or a command. The path is the credential's
    /// key, and then the name of that source.
    Reference,
    /// A value that would be free if it were plain: a placeholder, a URL, a path out of the
    /// repository, or an empty map that could make the client drop its file.
    Doubt,
    /// That an MCP server is switched off. The path is its name.
    Off,
    /// That only a person can start a skill or a command.
    ByHand,
    /// The command with which a CI agent's prompt starts, such as `review` for `/review`.
    Calls,
    /// The rules that stand after an exception in its list, and so overrule it. The path is the
    /// exception.
    Overruling,
    /// The bytes of a file that a script names, imports or is given. With a path, one part of the
    /// file, such as `scripts`, `check` in `package.json`.
    Reached,
    /// What a CI agent has from outside its step: another step's output, a checkout, a version that
    /// is no release, or the events of a workflow that it follows. The path says which.
    Feed,
    /// The jobs and steps that can keep a CI agent from running. The path is `actor` for those that
    /// ask who started the run.
    Gate,
    /// What an agent may not see, by a file such as `.cursorignore`. With a path, the patterns that
    /// overrule that exception.
    Ignored,
    /// The bytes of a file in a client's folder that no reader knows.
    Unknown,
}

/// The parts are never joined, so a key `"a.b"` cannot pass for `b` inside `a`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key {
    pub topic: Topic,
    pub path: Vec<String>,
}

impl Key {
    pub const MODEL: Self = Self::for_topic(Topic::Model);
    pub const EFFORT: Self = Self::for_topic(Topic::Effort);
    pub const TOOLS: Self = Self::for_topic(Topic::Tools);
    pub const PERMISSIONS: Self = Self::for_topic(Topic::Permissions);
    pub const RULES: Self = Self::for_topic(Topic::Rules);
    pub const FORK: Self = Self::for_topic(Topic::Fork);
    pub const REACHED: Self = Self::for_topic(Topic::Reached);
    pub const CALLS: Self = Self::for_topic(Topic::Calls);
    pub const EXECUTABLE: Self = Self::for_topic(Topic::Executable);
    pub const CONTENT: Self = Self::for_topic(Topic::Content);

    pub const fn for_topic(topic: Topic) -> Self {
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

    /// The script from which a CI agent is started.
    pub fn script() -> Self {
        Self::new(Topic::Calls, &["script"])
    }

    /// Whether this setting is the model of a project's main agent.
    pub fn is_of_the_main_model(&self) -> bool {
        self.path == ["model"] || self.path == ["defaultModel"] || self.path == ["model", "name"]
    }

    pub fn is_of_the_main_effort(&self) -> bool {
        self.path == ["effortLevel"]
            || self.path == ["defaultThinkingLevel"]
            || self.path == ["model_reasoning_effort"]
            || self.path == ["model", "reasoningEffort"]
    }

    /// Whether the path ends in these names, which have dots between them: `sandbox.enabled`.
    pub fn ends_with(&self, names: &str) -> bool {
        let mut own = self.path.iter().rev();
        names
            .rsplit('.')
            .all(|name| own.next().is_some_and(|own| own == name))
    }

    /// The first part of the path, or nothing.
    pub fn name(&self) -> &str {
        self.path.first().map_or("", String::as_str)
    }
}
