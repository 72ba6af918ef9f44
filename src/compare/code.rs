//! Files that are signed whole: those that the policy pins, and those that a client runs unasked.

use super::change::{ChangeKind, Effect};
use super::comparison::{Comparison, Pair, paired};
use super::files::by_path;
use crate::facts::{Fact, Facts, Key, Kind, Subject, Subjects, Topic, Value};
use crate::rules::Rule;

static PIN: Key = Key::CONTENT;
static SCRIPT: Key = Key::for_topic(Topic::Script);
static LOADED: Key = Key::for_topic(Topic::Loaded);
static LINE_ENDS: Key = Key::for_topic(Topic::LineEnds);
static EXECUTABLE: Key = Key::for_topic(Topic::Executable);

impl Comparison<'_> {
    pub fn code(&mut self, old: &Subjects, new: &Subjects) {
        for (_, before, after) in paired(&by_path(old, Kind::Code), &by_path(new, Kind::Code)) {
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
            let [old, new] = [before, after].map(|file| file.copied().unwrap_or(&nothing));
            let (known, pin) = (self.changes.len(), Pair::between(old, new, &PIN));
            if pin.old != pin.new {
                self.note_values(pin, Effect::Neutral)
                    .breaks(Rule::PinChanged);
            }
            // A change to a pinned file has its finding already.
            if pin.old == pin.new || pin.old.is_none() || pin.new.is_none() {
                self.run_unasked(old, new);
            }
            // Any other edit has its finding already. With LF, the code runs as its signer read it.
            let ends = Pair::between(old, new, &LINE_ENDS);
            if self.changes.len() == known && ends.new.is_some() && ends.old != ends.new {
                self.note_values(ends, Effect::Unranked)
                    .breaks(Rule::CodeChanged);
            }
            if self.changes.len() == known {
                self.note(new, ChangeKind::RunOtherwise, Effect::Neutral);
            }
        }
    }

    fn run_unasked(&mut self, old: &Subject, new: &Subject) {
        fn content(file: &Subject) -> Option<&Fact> {
            let fact = file.facts.get(&SCRIPT).or(file.facts.get(&LOADED));
            fact.filter(|fact| fact.value != Value::Empty)
        }
        let pair = Pair {
            subject: new,
            key: &SCRIPT,
            old: content(old),
            new: content(new),
        };
        if pair.old == pair.new {
            // A hook that cannot start lets the call through.
            let bit = Pair::between(old, new, &EXECUTABLE);
            if bit.old.is_some() && bit.new.is_none() && new.has(Topic::Script) {
                self.note_values(bit, Effect::Weaker)
                    .breaks(Rule::CodeChanged);
            }
        } else if old.has(Topic::Script) && !new.has(Topic::Script) && pair.new.is_none() {
            self.note(new, ChangeKind::NoLongerRun, Effect::Neutral);
        } else {
            self.note_values(pair, Effect::Unranked)
                .breaks(Rule::CodeChanged);
        }
    }
}
