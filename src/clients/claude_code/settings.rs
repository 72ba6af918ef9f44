//! `.claude/settings.json` and `settings.local.json`.

use std::path::{Path, PathBuf};

use super::agent::{PERMISSION_MODE, PERMISSION_MODES};
use super::own_hook;
use super::user::user_folder;
use crate::document::json::{self, Dialect};
use crate::document::{Node, Value as Written};
use crate::facts::field::Meaning::{Hooks, Listed, Mode, Setting, Source};
use crate::facts::field::Shape::{self, Any, Choice, Count, Either, Flag, List, Map, Number, Text};
use crate::facts::field::{
    ANY_KEY, ANY_MAP, Field, TEXT_OR_TEXTS, TEXTS, Typing, allows, by_name, custom, denies, field,
    grant, group, helper, inert, limit, opaque, ranked, routing, rules, switch,
};
use crate::facts::grants::Action;
use crate::facts::{Key, Scale, Topic, UNSET, Value};
use crate::readers::{Input, Reading, setting_value, variable};
use crate::text::Flaw;

pub(crate) const SHARED_PATH: &str = ".claude/settings.json";
pub(super) const LOCAL_PATH: &str = ".claude/settings.local.json";

const EFFORT: Shape = Choice(&["low", "medium", "high", "xhigh", "max"]);

/// An opaque key would be signed even without a line here. It has one to state its shape, since a
/// value of another shape, such as an empty map, makes the client drop the file.
pub(super) const FIELDS: &[Field] = &[
    ranked("model", Text),
    ranked("fallbackModel", TEXT_OR_TEXTS),
    ranked("modelOverrides", Map(&Text)),
    ranked("modelSettings", Any),
    ranked("effortLevel", EFFORT),
    ranked("maxEffortLevel", EFFORT),
    ranked("advisorModel", Text),
    opaque("switchModelsOnFlag", Flag),
    routing("agent", Text),
    routing("availableModels", TEXTS),
    routing("alwaysThinkingEnabled", Flag),
    by_name("env", Map(&Either(&[Text, Flag, Number])), environment),
    field("enabledPlugins", Map(&Flag), Setting(Topic::Plugin)),
    field("hooks", Map(&List(&ANY_MAP)), Hooks),
    custom("disableAllHooks", Flag),
    group("permissions", PERMISSIONS),
    group("sandbox", SANDBOX),
    group("extraKnownMarketplaces", MARKETPLACES),
    helper("apiKeyHelper", Text),
    helper("awsAuthRefresh", Text),
    helper("awsCredentialExport", Text),
    helper("fileSuggestion", ANY_MAP),
    helper("gcpAuthRefresh", Text),
    helper("otelHeadersHelper", Text),
    helper("statusLine", ANY_MAP),
    helper("subagentStatusLine", ANY_MAP),
    grant("enableAllProjectMcpServers"),
    allows("enabledMcpjsonServers"),
    denies("disabledMcpjsonServers"),
    field("deniedMcpServers", List(&ANY_MAP), Listed(Action::Deny)),
    limit("disableSkillShellExecution"),
    field("disableAutoMode", DISABLE, Mode(&DISABLED)),
    opaque("fastMode", Flag),
    opaque("forceLoginMethod", Text),
    inert("attribution", Map(&Either(&[Text, Flag]))),
    inert("cleanupPeriodDays", Count),
    inert("companyAnnouncements", TEXTS),
    inert("includeCoAuthoredBy", Flag),
    inert("includeGitInstructions", Flag),
    inert("language", Text),
    inert("outputStyle", Text),
    inert("plansDirectory", Text),
    inert("prefersReducedMotion", Flag),
    inert("respectGitignore", Flag),
    inert("showTurnDuration", Flag),
    inert("spinnerTipsEnabled", Flag),
    inert("spinnerTipsOverride", ANY_MAP),
    inert("spinnerVerbs", ANY_MAP),
    inert("terminalProgressBarEnabled", Flag),
    inert("theme", Text),
    inert("verbose", Flag),
];

pub(crate) const MARKETPLACES: &[Field] = &[field(ANY_KEY, ANY_MAP, Source)];
const DISABLE: Shape = Choice(&["disable"]);
const DISABLED: Scale = Scale::new("", &[&["disable"], &[UNSET]]);

const PERMISSIONS: &[Field] = &[
    rules("allow", Action::Allow),
    rules("ask", Action::Ask),
    rules("deny", Action::Deny),
    allows("additionalDirectories"),
    field("defaultMode", PERMISSION_MODES, Mode(&PERMISSION_MODE)),
    field("disableAutoMode", DISABLE, Mode(&DISABLED)),
    field("disableBypassPermissionsMode", DISABLE, Mode(&DISABLED)),
];

const SANDBOX: &[Field] = &[
    limit("enabled"),
    limit("failIfUnavailable"),
    switch("autoAllowBashIfSandboxed", &Scale::GRANT_ON_BY_DEFAULT),
    switch("allowUnsandboxedCommands", &Scale::GRANT_ON_BY_DEFAULT),
    grant("enableWeakerNestedSandbox"),
    grant("enableWeakerNetworkIsolation"),
    allows("excludedCommands"),
    group(
        "filesystem",
        &[
            allows("allowRead"),
            allows("allowWrite"),
            denies("denyRead"),
            denies("denyWrite"),
        ],
    ),
    group(
        "network",
        &[
            allows("allowedDomains"),
            allows("allowMachLookup"),
            allows("allowUnixSockets"),
            grant("allowAllUnixSockets"),
            grant("allowLocalBinding"),
            denies("deniedDomains"),
        ],
    ),
];

fn environment(keys: &[&str]) -> Option<Field> {
    match keys {
        // `PATH` decides which program a hook starts, and the prefix runs in place of every hook.
        [_, "PATH" | "CLAUDE_CODE_SHELL_PREFIX"] => {
            Some(field("", Any, Setting(Topic::HookSwitch)))
        }

        [
            _,
            "BASH_DEFAULT_TIMEOUT_MS" | "BASH_MAX_OUTPUT_LENGTH" | "BASH_MAX_TIMEOUT_MS",
        ] => Some(inert("", Any)),
        [_, name] => variable(name),
        _ => None,
    }
}

pub(super) fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    let root = json::parse(input.text, Dialect::Strict)?;
    let mut reading = input.settings(&without_free_hooks(&root))?;
    let mut add = |topic, path: &[&str], place: &Node<'_>, value: Value| {
        let fact = value.at(input.spot_of(place).unquoted());
        reading.settings.insert(Key::new(topic, path), fact);
    };
    if let Some(switch) = root.get("disableAllHooks")
        && switch.flag() != Some(false)
    {
        let value = setting_value(switch);
        add(Topic::HookSwitch, &["disableAllHooks"], switch, value);
    }
    if let Some((_, first)) = own_hook::entries(&root).next() {
        let digest = Value::Digest(own_hook::digest(&root));
        add(Topic::GuardHook, &["hooks", "agentguard"], first, digest);
        if let Some((name, value)) = mistyped(&root) {
            let reason = Value::Word(format!("`{name}` has the wrong type"));
            add(Topic::HookSwitch, &["hooks", "dropped"], value, reason);
        }
    }
    Ok(reading)
}

fn without_free_hooks<'a>(root: &Node<'a>) -> Node<'a> {
    let mut root = root.clone();
    let groups = root
        .get_mut("hooks")
        .and_then(|hooks| hooks.get_mut(own_hook::EVENT));
    if let Some(Written::List(groups)) = groups.map(|groups| &mut groups.value) {
        groups.retain(|group| !own_hook::needs_no_signature(group));
    }
    root
}

/// A value of the wrong type makes Claude Code drop the whole file, hooks and all.
pub(super) fn mistyped<'a>(root: &'a Node<'a>) -> Option<(&'a str, &'a Node<'a>)> {
    let mut entries = root.entries().into_iter();
    let (name, _, value) = entries.find(|(name, _, value)| has_wrong_type(name, value))?;
    Some((name, value))
}

fn has_wrong_type(name: &str, value: &Node<'_>) -> bool {
    let is_strings = value.is_list() && value.items().iter().all(Node::is_quoted);
    match name {
        "model" | "agent" | "apiKeyHelper" | "outputStyle" | "language" | "forceLoginMethod" => {
            !value.is_quoted()
        }
        "fallbackModel" => !value.is_quoted() && !is_strings,
        "availableModels"
        | "enabledMcpjsonServers"
        | "disabledMcpjsonServers"
        | "companyAnnouncements" => !is_strings,
        "env" | "hooks" | "modelOverrides" | "enabledPlugins" | "attribution" => !value.is_map(),
        // Only the first keys of these two tables are known to make the client drop the file.
        "permissions" => !Shape::Open(&PERMISSIONS[..5]).fits(value, Typing::Strict),
        "sandbox" => !Shape::Open(&SANDBOX[..1]).fits(value, Typing::Strict),
        "statusLine" => !value.get("command").is_some_and(Node::is_quoted),
        "alwaysThinkingEnabled"
        | "disableAllHooks"
        | "includeCoAuthoredBy"
        | "enableAllProjectMcpServers"
        | "fastMode"
        | "respectGitignore" => value.flag().is_none(),
        "cleanupPeriodDays" => !Count.fits(value, Typing::Strict),
        _ => false,
    }
}

/// The files of settings that apply in a project. A later file wins over an earlier one.
pub(super) fn settings_files(project: &Path) -> [PathBuf; 3] {
    [
        user_folder().join("settings.json"),
        project.join(SHARED_PATH),
        project.join(LOCAL_PATH),
    ]
}
