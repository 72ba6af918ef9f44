//! `.qwen/settings.json`.

use crate::clients::gemini_cli::settings::{CONTEXT, LOOKS, MCP, SANDBOX};
use crate::facts::field::Meaning::{Hooks, Mode, Servers};
use crate::facts::field::Shape::{Any, Flag, Number, Text};
use crate::facts::field::{
    ANY_MAP, Field, by_name, field, grant, group, helper, inert, only, ranked, routing, rules,
};
use crate::facts::grants::Action;
use crate::facts::{Bypass, Scale, UNSET};
use crate::readers::variable;

const APPROVAL: Scale = Scale {
    name: "",
    rungs: &[
        &["plan"],
        &["default"],
        &["auto-edit"],
        &[UNSET, "auto"],
        &["yolo"],
    ],
    bypass: Bypass::Words(&["yolo"]),
};

pub(super) const FIELDS: &[Field] = &[
    ranked("model", Any),
    ranked("fastModel", Any),
    ranked("modelFallbacks", Any),
    ranked("advisorModel", Text),
    ranked("compactionModel", Text),
    ranked("visionModel", Text),
    group("review", &[ranked("effort", Text)]),
    ranked("agents", Any),
    routing("modelProviders", Any),
    by_name("env", ANY_MAP, |keys| {
        variable(keys.get(1)?).filter(|_| keys.len() == 2)
    }),
    group(
        "security",
        &[group(
            "auth",
            &[routing("baseUrl", Any), routing("selectedType", Any)],
        )],
    ),
    field("hooks", ANY_MAP, Hooks),
    field("mcpServers", ANY_MAP, Servers),
    grant("disableAllHooks"),
    group("mcp", MCP),
    group(
        "permissions",
        &[
            rules("allow", Action::Allow),
            rules("ask", Action::Ask),
            rules("deny", Action::Deny),
        ],
    ),
    group(
        "tools",
        &[
            field("approvalMode", Text, Mode(&APPROVAL)),
            rules("allowed", Action::Allow),
            rules("exclude", Action::Deny),
            only("core"),
            field("sandbox", Any, Mode(&SANDBOX)),
            helper("callCommand", Text),
            helper("discoveryCommand", Text),
        ],
    ),
    group("context", CONTEXT),
    group(
        "general",
        &[
            inert("vimMode", Flag),
            inert("language", Text),
            inert("outputLanguage", Text),
        ],
    ),
    group("ui", LOOKS),
    inert("$version", Number),
];
