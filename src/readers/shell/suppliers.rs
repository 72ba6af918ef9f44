//! Where the code of a command comes from. Only a few plain shapes can be told, since one more flag, such as
//! `--with other` or `-r other`, can bring code from anywhere.

use super::launch::{Launch, has_script_ending, is_address, is_remarkable};
use super::lexer::Word;
use super::programs::{
    OF_CONTAINERS, after_flags, inline_script, is_interpreter, launched, program_name, value_of,
};
use super::variables::assignment;
use crate::facts::Supplier;
use crate::text::lists;

/// The flags of launchers, wrappers and interpreters that bring no code.
const PLAIN_FLAGS: &str = "-- -B -q -u -y --bun --directory --frozen --isolated --locked --no-install --no-project \
    --offline --prefer-online --project --python --quiet --refresh --silent --yes";
const PLAIN_FOR_CONTAINERS: &str = "-d -i -it -t -ti --init --interactive --read-only --rm --tty";
const NAMING_A_PACKAGE: [&str; 3] = ["--from", "--package", "--spec"];

/// Variables that load further code, or say where a program or a package is taken from.
const BRINGING_CODE: &str = "BASH_ENV CONTAINER_HOST DOCKER_HOST JAVA_TOOL_OPTIONS LD_AUDIT LD_LIBRARY_PATH LD_PRELOAD NODE_PATH PATH \
    PERL5OPT PYTHONHOME PYTHONPATH RUBYOPT";
const STARTS_OF_THOSE: [&str; 8] = [
    "BUN_CONFIG_",
    "DYLD_",
    "GIT_CONFIG",
    "NPM_CONFIG_",
    "PIP_",
    "PIPX_",
    "UV_",
    "YARN_",
];
/// `NPM_CONFIG_LOGLEVEL`, `UV_HTTP_TIMEOUT` and their like bring none.
const ENDS_OF_OTHERS: [&str; 7] = [
    "_FROZEN",
    "_LINK_MODE",
    "_LOGLEVEL",
    "_NATIVE_TLS",
    "_OFFLINE",
    "_TIMEOUT",
    "_YES",
];

fn brings_code(name: &str, value: &str) -> bool {
    // npm reads its variables in any letter case, and so does Windows.
    let name = name.to_ascii_uppercase();
    if name == "NODE_OPTIONS" {
        return node_options_load_code(value);
    }
    lists(BRINGING_CODE, &name)
        || (STARTS_OF_THOSE.iter().any(|start| name.starts_with(start))
            && !ENDS_OF_OTHERS.iter().any(|end| name.ends_with(end)))
}

/// False for a value of `NODE_OPTIONS` that only has limits, such as `--max-old-space-size=4096`.
pub(crate) fn node_options_load_code(value: &str) -> bool {
    let is_a_limit = |flag: &str| flag.starts_with("--max") || flag.starts_with("--no-");
    !value.split_whitespace().all(is_a_limit)
}

fn flags_in(words: &[Word]) -> impl Iterator<Item = &str> {
    let flags = words.iter().filter(|word| word.text.starts_with('-'));
    flags.filter_map(|word| word.text.split('=').next())
}

impl Launch<'_> {
    /// A variable that the command is started with.
    pub fn note_variable(&mut self, name: &str, value: &str) {
        if brings_code(name, value) {
            self.suppliers.push(Supplier::Untold);
        }
    }

    /// `wrappers` stand before the program, as `uv run` does.
    pub(super) fn note_suppliers(&mut self, wrappers: &[Word], words: &[Word]) {
        // Among a program's own arguments, `path=/data` sets no variable.
        let is_export = words.first().is_some_and(|word| word.text == "export");
        let of_a_container = words
            .windows(2)
            .filter_map(|pair| match pair[0].text.as_str() {
                "-e" | "--env" => Some(pair[1].text.as_str()),
                flag => flag.strip_prefix("--env="),
            });
        let exported = words.iter().filter(|_| is_export);
        let settings = wrappers
            .iter()
            .chain(exported)
            .map(|word| word.text.as_str());
        for (name, value) in settings.chain(of_a_container).filter_map(assignment) {
            self.note_variable(name, value);
        }
        let mut found = self.suppliers_of(words);
        if !flags_in(wrappers).all(|flag| lists(PLAIN_FLAGS, flag)) {
            found.push(Supplier::Untold);
        }
        // A bridge such as `mcp-remote` is only as safe as the host that it is given.
        let values = words
            .iter()
            .filter_map(|word| word.text.splitn(2, '=').find(|part| is_address(part)));
        let is_of_the_web = |url: &&str| {
            ["http", "ws"]
                .iter()
                .any(|start| url.to_ascii_lowercase().starts_with(start))
        };
        found.extend(values.filter(is_of_the_web).map(Supplier::of_url));
        self.suppliers.extend(found);
    }

    fn suppliers_of(&self, words: &[Word]) -> Vec<Supplier> {
        let Some((program, arguments)) = words.split_first().filter(|(program, _)| {
            program.text.contains(['*', '/']) || is_remarkable(&program.text)
        }) else {
            return Vec::new();
        };
        let name = program_name(&program.text);
        let is_a_path = program.text.contains(['/', '\\']) || has_script_ending(&program.text);
        // A file that the repository names `npx` is no launcher.
        if let Some(path) = self
            .resolve(&program.text)
            .filter(|_| is_a_path && !program.text.contains("venv"))
        {
            return vec![Supplier::Script(path)];
        }
        if inline_script(words).is_some() {
            return Vec::new();
        }
        match launched(words) {
            Some(rest) => self.of_a_launcher(&name, &words[..words.len() - rest.len()], rest),
            None if is_interpreter(&name) => vec![self.of_an_interpreter(arguments)],
            None => vec![Supplier::Untold],
        }
    }

    fn of_a_launcher(&self, name: &str, flags: &[Word], launched_words: &[Word]) -> Vec<Supplier> {
        let first = &launched_words[0].text;
        if ["docker", "podman"].contains(&name) {
            let is_plain = flags_in(flags)
                .all(|flag| lists(PLAIN_FOR_CONTAINERS, flag) || lists(OF_CONTAINERS, flag));
            return vec![if is_plain {
                Supplier::of_image(first)
            } else {
                Supplier::Untold
            }];
        }
        let package = value_of(flags, &NAMING_A_PACKAGE);
        let mut found = vec![Supplier::of_package(package.unwrap_or(first))];
        let further = flags_in(flags)
            .filter(|flag| !lists(PLAIN_FLAGS, flag))
            .count();
        let program = program_name(first.split('@').next().unwrap_or_default());
        // After `--package NAME`, npx runs any program on `PATH`.
        let is_the_packages_own = package.is_none_or(|package| {
            ["uvx", "pipx"].contains(&name)
                || package.contains(&format!("/{first}"))
                || package.starts_with(first)
        });
        if is_interpreter(&program) {
            found.push(self.of_an_interpreter(&launched_words[1..]));
        } else if !is_the_packages_own || launched(launched_words).is_some() {
            found.push(Supplier::Untold);
        }
        if further > usize::from(package.is_some()) {
            found.push(Supplier::Untold);
        }
        found
    }

    fn of_an_interpreter(&self, arguments: &[Word]) -> Supplier {
        let arguments =
            &arguments[usize::from(arguments.first().is_some_and(|word| word.text == "run"))..];
        let operands = after_flags(arguments);
        let is_plain = flags_in(&arguments[..arguments.len() - operands.len()])
            .all(|flag| lists(PLAIN_FLAGS, flag));
        let script = operands
            .first()
            .filter(|word| is_plain && has_script_ending(&word.text));
        script
            .and_then(|word| self.resolve(&word.text))
            .map_or(Supplier::Untold, Supplier::Script)
    }
}
