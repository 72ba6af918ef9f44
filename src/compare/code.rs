//! Files that are signed whole: those that the policy pins, and those that a client runs unasked.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::change::{ChangeKind, Effect};
use super::comparison::{Comparison, Pair, paired};
use super::files::by_path;
use crate::facts::{Fact, Facts, Key, Kind, Subject, Subjects, Surroundings, Topic, Value};
use crate::readers::shell::allows_any_code;
use crate::rules::Rule;
use crate::source::fold;

static PIN: Key = Key::CONTENT;
static SCRIPT: Key = Key::for_topic(Topic::Script);
static LOADED: Key = Key::for_topic(Topic::Loaded);
static REACHED: Key = Key::REACHED;
static LINE_ENDS: Key = Key::for_topic(Topic::LineEnds);
static EXECUTABLE: Key = Key::EXECUTABLE;

impl Comparison<'_> {
    pub fn code(&mut self, old: &Subjects, new: &Subjects) {
        let moved = self.after_departures(old, new, true);
        for (_, before, after) in paired(&by_path(&moved, Kind::Code), &by_path(new, Kind::Code)) {
            let Some(either) = after
                .or(before)
                .filter(|_| before.map(|file| &file.facts) != after.map(|file| &file.facts))
                .filter(|file| !new.is_unread(&file.path))
            else {
                continue;
            };
            let nothing = Subject {
                facts: Facts::new(),
                ..(*either).clone()
            };
            let (sought, is_excused) = (
                &new.sought,
                either.has(Topic::Reached)
                    && either.content().is_none()
                    && is_under_an_open_rule(&either.path, old, new),
            );
            let [old, new] = [before, after].map(|file| file.copied().unwrap_or(&nothing));
            let (known, pin) = (self.changes.len(), Pair::between(old, new, &PIN));
            if pin.old != pin.new {
                self.note_values(pin, Effect::Neutral)
                    .breaks(Rule::PinChanged);
            }
            // A change to a pinned file has its finding already.
            if pin.old == pin.new || pin.old.is_none() || pin.new.is_none() {
                self.run_unasked(old, new, sought, is_excused);
            }
            self.parts(old, new, sought, is_excused);
            // Any other edit has its finding already. With LF, the code runs as its signer read it.
            let ends = Pair::between(old, new, &LINE_ENDS);
            if self.changes.len() == known
                && !is_excused
                && ends.new.is_some()
                && ends.old != ends.new
            {
                self.note_values(ends, Effect::Unranked)
                    .breaks(Rule::CodeChanged);
            }
            if self.changes.len() == known {
                self.note(new, ChangeKind::RunOtherwise, Effect::Neutral);
            }
        }
    }

    fn run_unasked(
        &mut self,
        old: &Subject,
        new: &Subject,
        sought: &HashSet<String>,
        is_excused: bool,
    ) {
        fn content(file: &Subject) -> Option<&Fact> {
            let fact = file
                .facts
                .get(&SCRIPT)
                .or(file.facts.get(&LOADED))
                .or(file.facts.get(&REACHED));
            fact.filter(|fact| fact.value != Value::Empty)
        }
        let is_named = |file: &Subject| file.has(Topic::Script) || file.has(Topic::Loaded);
        let is_only_reached = !is_named(old) && !is_named(new);
        let pair = Pair {
            subject: new,
            key: if is_only_reached { &REACHED } else { &SCRIPT },
            old: content(old),
            new: content(new),
        };
        if pair.old == pair.new {
            // A hook that cannot start lets the call through.
            let bit = Pair::between(old, new, &EXECUTABLE);
            let is_started = new.has(Topic::Script) || (is_only_reached && !is_excused);
            if bit.old.is_some() && bit.new.is_none() && is_started && pair.new.is_some() {
                self.note_values(bit, Effect::Weaker)
                    .breaks(Rule::CodeChanged);
            }
        } else if is_only_reached {
            self.reached(pair, sought.contains(&fold(&new.path)), is_excused);
        } else if old.has(Topic::Script) && !new.has(Topic::Script) && pair.new.is_none() {
            self.note(new, ChangeKind::NoLongerRun, Effect::Neutral);
        } else {
            self.note_values(pair, Effect::Unranked)
                .breaks(Rule::CodeChanged);
        }
    }

    /// The parts of a file that commands run, such as one script of `package.json`.
    fn parts(&mut self, old: &Subject, new: &Subject, sought: &HashSet<String>, is_excused: bool) {
        for (key, before, after) in paired(&old.facts, &new.facts) {
            let Some(name) = key.path.last().filter(|_| before != after) else {
                continue;
            };
            let names = [
                name,
                name.trim_start_matches("pre").trim_start_matches("post"),
                "",
            ];
            let is_sought = |name: &&str| sought.contains(&format!("{}#{name}", fold(&new.path)));
            self.reached(
                Pair::between(old, new, key),
                names.iter().any(is_sought),
                is_excused,
            );
        }
    }

    /// Code that is gone needs a signature only while a hook or a server still looks for it.
    fn reached(&mut self, pair: Pair<'_>, is_sought: bool, is_excused: bool) {
        if pair.new.is_none() && !is_sought {
            self.note(pair.subject, ChangeKind::NoLongerRun, Effect::Neutral);
        } else if is_excused {
            self.note_values(pair, Effect::Neutral);
        } else {
            self.note_values(pair, Effect::Unranked)
                .breaks(Rule::CodeChanged);
        }
    }
}

/// Whether only allow rules lead to a file, and their subjects may run any code anyway. Where
/// `Bash(pytest:*)` is approved, guarding the script in `Bash(./seed.sh)` would protect nothing.
fn is_under_an_open_rule(path: &str, old: &Subjects, new: &Subjects) -> bool {
    let (path, around) = (fold(path), LazyCell::new(|| Surroundings::new(old)));
    let mut runners = new
        .all
        .iter()
        .filter(|subject| subject.runs(&path))
        .peekable();
    runners.peek().is_some()
        && runners.all(|runner| {
            let is_by_rules = runner
                .reach
                .as_ref()
                .is_some_and(|reach| !reach.by_commands.contains(&path));
            let mut before = around
                .settings_of(runner)
                .into_iter()
                .chain(old.find(&runner.id()));
            is_by_rules && before.any(allows_any_code)
        })
}
