//! Finds the calls of a client in a `run` step. The shell around them is free, apart from the
//! variables that end up in their arguments.

use std::collections::BTreeMap;

use crate::readers::Reader;
use crate::readers::shell::{
    Command, Word, assignment, commands, expand, inline_script, launched, program_name, unwrapped,
    words,
};

const MAX_DEPTH: usize = 8;

pub(super) struct Found {
    pub client: &'static Reader,
    /// The arguments after the program's name.
    pub words: Vec<Word>,
    pub is_piped: bool,
    pub environment: BTreeMap<String, String>,
}

struct Search<'a> {
    clients: &'a [&'static Reader],
    environment: &'a BTreeMap<String, String>,
    /// What the script has set so far.
    assigned: BTreeMap<String, String>,
    found: Vec<Found>,
    most: usize,
}

/// Stops at `most` calls.
pub(super) fn calls(
    script: &str,
    environment: &BTreeMap<String, String>,
    clients: &[&'static Reader],
    most: usize,
) -> Vec<Found> {
    let mut search = Search {
        clients,
        environment,
        assigned: BTreeMap::new(),
        found: Vec::new(),
        most,
    };
    search.script(script, 0);
    search.found
}

impl Search<'_> {
    fn script(&mut self, script: &str, depth: usize) {
        for Command {
            words,
            input,
            is_piped,
            ..
        } in commands(script)
        {
            let own = unwrapped(&words);
            let declares = own
                .first()
                .is_some_and(|word| ["export", "local", "declare"].contains(&word.text.as_str()));
            let before = if declares {
                own
            } else {
                &words[..words.len() - own.len()]
            };
            // An assignment before a program is for that program alone.
            let mut replaced = Vec::new();
            for (name, value) in before.iter().filter_map(|word| assignment(&word.text)) {
                replaced.push((
                    name.trim_end_matches('+'),
                    self.assign(name, value, !declares && !own.is_empty()),
                ));
            }
            if declares || own.is_empty() {
                continue;
            }
            self.command(own, is_piped || input.is_some(), depth);
            for (name, earlier) in replaced.into_iter().rev() {
                match earlier {
                    Some(earlier) => self.assigned.insert(name.to_owned(), earlier),
                    None => self.assigned.remove(name),
                };
            }
        }
    }

    /// Gives the earlier value. Which of two assignments runs may depend on a branch, so a variable
    /// that is set twice has both values.
    fn assign(&mut self, name: &str, written: &str, is_certain: bool) -> Option<String> {
        let (own, value) = (name.trim_end_matches('+'), self.expand(written));
        let value = match self.assigned.get(own) {
            Some(earlier) if name.ends_with('+') && earlier.len() < 1 << 14 => {
                format!("{earlier} {value}").replace(") (", " ")
            }
            Some(earlier)
                if !is_certain
                    && *earlier != value
                    && !written.contains(own)
                    && earlier.len() < 1 << 14 =>
            {
                format!("{earlier} or {value}")
            }
            _ => value,
        };
        self.assigned.insert(own.to_owned(), value)
    }

    fn expand(&self, text: &str) -> String {
        expand(text, |name| {
            self.assigned
                .get(name)
                .or(self.environment.get(name))
                .cloned()
        })
    }

    /// A variable with no quotes around it, or an array, is several words.
    fn expand_all(&self, written: &[Word]) -> Vec<Word> {
        let mut all = Vec::new();
        for word in written {
            let text = self.expand(&word.text);
            let items = text
                .strip_prefix('(')
                .and_then(|rest| rest.strip_suffix(')'))
                .filter(|_| word.text.contains("[@]"));
            match items {
                Some(items) => all.extend(words(items).0),
                None if !word.is_quoted && text != word.text && text.starts_with('-') => {
                    all.extend(words(&text).0)
                }
                None => all.push(Word { text, ..*word }),
            }
        }
        all
    }

    fn command(&mut self, written: &[Word], is_piped: bool, depth: usize) {
        if self.found.len() >= self.most {
            return;
        }
        if depth > MAX_DEPTH {
            return self.any_mention(written);
        }
        let launched = launched(written);
        let Some((program, arguments)) = launched.unwrap_or(written).split_first() else {
            return;
        };
        if let Some(client) = self.client_named(&self.expand(&program.text)) {
            let mut environment = self.environment.clone();
            environment.extend(self.assigned.clone());
            return self.found.push(Found {
                client,
                words: self.expand_all(arguments),
                is_piped,
                environment,
            });
        }
        if let Some(script) = inline_script(written) {
            return self.script(&self.expand(&script), depth + 1);
        }
        let name = program_name(&program.text);
        let runs_a_flag =
            ["find", "flock", "nix", "runuser", "script", "su"].contains(&name.as_str());
        // A container, a firewall or a vault's wrapper is given the command to run.
        let hands_on = |word: &Word| {
            word.text == "--"
                || (runs_a_flag && ["-c", "--command", "-exec"].contains(&word.text.as_str()))
                || word.text.ends_with("_harness.cjs")
                || word.text.ends_with("_driver.cjs")
        };
        let is_container = launched.is_some()
            && ["docker", "podman"].contains(&program_name(&written[0].text).as_str());
        let inner = match arguments.iter().position(hands_on) {
            _ if is_container => arguments,
            None if ["bun", "gh", "pnpm", "yarn"].contains(&name.as_str()) => arguments,
            Some(index) => &arguments[index + 1..],
            None => return,
        };
        match inner {
            [script] => self.script(&script.text, depth + 1),
            [script, ..] if runs_a_flag && script.text.contains(' ') => {
                self.script(&script.text, depth + 1)
            }
            _ => self.command(unwrapped(inner), is_piped, depth + 1),
        }
    }

    /// Under too many wrappers to follow, a client's name counts as a call.
    fn any_mention(&mut self, written: &[Word]) {
        let parts = written
            .iter()
            .flat_map(|word| word.text.split([' ', '"', '\'', '\\']));
        let mut rest = parts.filter(|part| !part.is_empty());
        if let Some(client) = rest.find_map(|part| self.client_named(part)) {
            let (words, environment) = (rest.map(Word::from).collect(), self.environment.clone());
            self.found.push(Found {
                client,
                words,
                is_piped: true,
                environment,
            });
        }
    }

    /// By a program's path, or a package's name with its version.
    fn client_named(&self, word: &str) -> Option<&'static Reader> {
        let package = word
            .rsplit_once('@')
            .map_or(word, |(name, _)| if name.is_empty() { word } else { name });
        let names = [package.to_owned(), program_name(word)];
        let is_it = |client: &&&Reader| {
            client.launcher.is_some_and(|launcher| {
                names
                    .iter()
                    .any(|name| launcher.programs.contains(&name.as_str()))
            })
        };
        self.clients.iter().find(is_it).copied()
    }
}
