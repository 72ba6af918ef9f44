//! `.gemini/settings.json`.

use crate::document::Node;
use crate::document::json::{self, Dialect};
use crate::facts::field::Meaning::{Hooks, Mode, Ranked, Servers};
use crate::facts::field::Shape::{Any, Flag, Map, Text};
use crate::facts::field::{
    ANY_MAP, Field, TEXT_OR_TEXTS, TEXTS, allows, custom, denies, field, grant, group, helper,
    inert, limit, only, ranked, rules, switch,
};
use crate::facts::grants::{Action, Lists};
use crate::facts::{Bypass, Facts, Key, Scale, Topic, UNSET, add_fact};
use crate::readers::{Claim, Input, Purpose, Reading, join_inside, shared_environment};
use crate::text::{Flaw, Spot};

pub(super) const APPROVAL: Scale = Scale {
    name: "",
    rungs: &[&["plan"], &[UNSET, "default"], &["auto_edit"], &["yolo"]],
    bypass: Bypass::Words(&["yolo"]),
};
/// `tools.sandbox` is either a switch, or the name of the program that makes the sandbox.
pub(crate) const SANDBOX: Scale = Scale::new(
    "",
    &[
        &["true", "docker", "podman", "sandbox-exec", "runsc", "lxc"],
        &[UNSET, "false"],
    ],
);

pub(super) const FIELDS: &[Field] = &[
    ranked("model", Any),
    ranked("modelConfigs", Any),
    group(
        "agents",
        &[
            field("overrides", Any, Ranked(Topic::Override)),
            group("browser", &[ranked("visualModel", Text)]),
        ],
    ),
    field("hooks", ANY_MAP, Hooks),
    group(
        "hooksConfig",
        &[
            switch("enabled", &Scale::LIMIT_ON_BY_DEFAULT),
            allows("disabled"),
            inert("notifications", Flag),
        ],
    ),
    field("mcpServers", ANY_MAP, Servers),
    group("mcp", MCP),
    group(
        "tools",
        &[
            rules("allowed", Action::Allow),
            rules("confirmationRequired", Action::Ask),
            rules("exclude", Action::Deny),
            only("core"),
            field("sandbox", Any, Mode(&SANDBOX)),
            allows("sandboxAllowedPaths"),
            grant("sandboxNetworkAccess"),
            helper("callCommand", Text),
            helper("discoveryCommand", Text),
        ],
    ),
    custom("policyPaths", TEXTS),
    custom("adminPolicyPaths", TEXTS),
    group("context", CONTEXT),
    inert("contextFileName", TEXT_OR_TEXTS),
    group(
        "security",
        &[limit("toolSandboxing"), limit("disableYoloMode")],
    ),
    group(
        "general",
        &[
            field("defaultApprovalMode", Text, Mode(&APPROVAL)),
            inert("vimMode", Flag),
            inert("language", Text),
        ],
    ),
    group("ui", LOOKS),
    inert("theme", Text),
];

// Qwen Code is a fork, and has these too.
pub(crate) const MCP: &[Field] = &[
    only("allowed"),
    denies("excluded"),
    helper("serverCommand", Text),
];
pub(crate) const CONTEXT: &[Field] = &[
    allows("includeDirectories"),
    inert("fileName", TEXT_OR_TEXTS),
];
pub(crate) const LOOKS: &[Field] = &[
    inert("theme", Text),
    inert("customThemes", ANY_MAP),
    inert("accessibility", Map(&Flag)),
    inert("footer", Map(&Flag)),
    inert("hideBanner", Flag),
    inert("hideFooter", Flag),
    inert("hideTips", Flag),
    inert("hideWindowTitle", Flag),
    inert("showCitations", Flag),
    inert("showLineNumbers", Flag),
];

pub(super) fn read(input: &Input<'_>) -> Result<Reading, Flaw> {
    let root = json::parse(input.text, Dialect::Relaxed)?;
    let mut reading = with_variables(input, &root)?;
    preapprove_core_tools(&mut reading.settings);
    let rules_claim = Claim {
        purpose: Purpose::Rules,
        ..input.claim.clone()
    };
    for name in ["policyPaths", "adminPolicyPaths"] {
        let mut lists = Lists::default();
        for item in root.items_under(name) {
            let (written, at) = (item.text().unwrap_or_default(), input.spot_of(item));
            // The rules in the repository are judged as rules. Any other could allow anything.
            lists.add(Action::Deny, written.to_owned(), at);
            match join_inside(&input.claim.home, written).filter(|_| !written.contains('$')) {
                Some(path) => reading.refer_to(path, rules_claim.clone()),
                None => lists.add(Action::Allow, written.to_owned(), at),
            }
        }
        reading.add_lists(Key::new(Topic::Listed, &[name]), lists, Spot::default());
    }
    Ok(reading)
}

/// Qwen Code fills its settings from variables in the same way.
pub(crate) fn with_variables(input: &Input<'_>, root: &Node<'_>) -> Result<Reading, Flaw> {
    Ok(Reading {
        variables: shared_environment::variables_in(root),
        ..input.settings(root)?
    })
}

/// `tools.core` refuses every other tool, and asks about none of its own.
pub(super) fn preapprove_core_tools(facts: &mut Facts) {
    let key = Key::new(Topic::Only, &["tools", "core"]);
    if let Some(core) = facts.get(&key).cloned() {
        add_fact(facts, Key::RULES, core);
    }
}
