//! Changes to what an agent may do.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use super::{Comparison, Effect, Subject, paired};
use crate::digest::Digest;
use crate::harness::{Gain, Harness, Privileges, Tools, widest_gains};
use crate::report::Rule;
use crate::text::Located;

type Digests = BTreeMap<String, Located<BTreeSet<Digest>>>;

impl Comparison<'_> {
    pub(super) fn privileges(&mut self, subject: Subject<'_>, harness: Harness, old: &Privileges, new: &Privileges) {
        if old == new {
            return;
        }
        self.gains(
            subject,
            "tool",
            new.tools.gains_over(&old.tools, harness),
            old.tools.gains_over(&new.tools, harness),
        );
        let unlimited = Tools::default();
        for (provider, before, after) in paired(&old.tools_by_provider, &new.tools_by_provider) {
            let (before, after) = (before.unwrap_or(&unlimited), after.unwrap_or(&unlimited));
            self.gains(
                subject,
                &format!("{provider} tool"),
                after.gains_over(before, harness),
                before.gains_over(after, harness),
            );
        }
        let widened = widest_gains(&new.permissions, &old.permissions, &mut self.tries);
        self.gains(subject, "permission", widened, Vec::new());
        // What is narrowed is only for people to read, so it must not use up the tries of the check.
        if !widest_gains(&old.permissions, &new.permissions, &mut self.spare_tries).is_empty() {
            self.note(subject, Effect::Stronger, "permissions narrowed", None, None);
        }
        for (mode, before, after) in paired(&old.modes, &new.modes) {
            let (from, to) = (before.map(|word| word.as_str()), after.map(|word| word.as_str()));
            let [shown_from, shown_to] =
                [from, to].map(|word| word.map_or("unset", |word| word.get(..19).unwrap_or(word)));
            let effect = match mode.compare(to, from) {
                Ordering::Equal => continue,
                Ordering::Less => Effect::Stronger,
                Ordering::Greater => Effect::Weaker,
            };
            let change = self.note(subject, effect, &mode.to_string(), Some(shown_from), Some(shown_to));
            if effect == Effect::Weaker {
                let claim = format!("the {mode} of {} is looser than signed", subject.name());
                change.at(after.map(|word| word.at).unwrap_or_default()).breaks(Rule::PrivilegeWidened, claim);
            }
        }
        self.programs(subject, old, new);
    }

    /// A new definition may have any tools, but may not run programs or skip prompts unsigned.
    pub(super) fn privileges_of_new(&mut self, subject: Subject<'_>, new: &Privileges) {
        for (mode, word) in new.modes.iter().filter(|(mode, word)| mode.is_bypass(word)) {
            let shown = word.get(..19).unwrap_or(word);
            self.note(subject, Effect::Weaker, &mode.to_string(), None, Some(shown))
                .at(word.at)
                .breaks(Rule::PrivilegeWidened, format!("{} is new, and sets {mode} to {shown}", subject.name()));
        }
        self.programs(subject, &Privileges::default(), new);
    }

    fn gains(&mut self, subject: Subject<'_>, aspect: &str, gained: Vec<Gain>, lost: Vec<Gain>) {
        for gain in gained {
            let (effect, rule) = if gain.is_harmless {
                (Effect::Neutral, Rule::PrivilegeAdded)
            } else {
                (Effect::Weaker, Rule::PrivilegeWidened)
            };
            self.note(subject, effect, aspect, None, Some(&gain.what))
                .at(gain.at)
                .breaks(rule, format!("{} gains {}", subject.name(), gain.what));
        }
        for loss in lost {
            self.note(
                subject,
                Effect::Stronger,
                aspect,
                Some(loss.what.split(" (").next().unwrap_or(&loss.what)),
                None,
            );
        }
    }

    fn programs(&mut self, subject: Subject<'_>, old: &Privileges, new: &Privileges) {
        self.digests(subject, "hook", &old.hooks, &new.hooks);
        self.digests(subject, "MCP server", &old.mcp_servers, &new.mcp_servers);
    }

    fn digests(&mut self, subject: Subject<'_>, aspect: &str, old: &Digests, new: &Digests) {
        for (name, before, after) in paired(old, new).filter(|(_, before, after)| before != after) {
            match after.filter(|after| before.is_none_or(|before| !after.is_subset(before))) {
                Some(after) => {
                    let (from, state) = if before.is_some() { (Some(name.as_str()), "changed") } else { (None, "new") };
                    self.note(subject, Effect::Weaker, aspect, from, Some(&format!("{name} ({state})")))
                        .at(after.at)
                        .breaks(Rule::PrivilegeWidened, format!("{} has a {state} {aspect}: {name}", subject.name()));
                }
                // A hook before a tool call is how an agent is kept from some calls.
                None if name == "PreToolUse" && aspect == "hook" => {
                    self.note(subject, Effect::Weaker, aspect, Some(name), None).breaks(
                        Rule::PrivilegeWidened,
                        format!("{} loses a {name} hook, which could refuse tool calls", subject.name()),
                    );
                }
                None => drop(self.note(subject, Effect::Neutral, aspect, Some(name), None)),
            }
        }
    }
}
