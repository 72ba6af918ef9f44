//! The words that are a secret by their look, and those that announce one.

use heck::ToSnakeCase;

use super::Care;

/// The programs that take a password after a flag of one letter.
const PASSWORD_FLAGS: [(&str, &str); 12] = [
    (" login ", "-p"),
    ("bcp ", "-P"),
    ("ldap", "-w"),
    ("mariadb", "-p"),
    ("mongo", "-p"),
    ("mosquitto", "-P"),
    ("mysql", "-p"),
    ("osql ", "-P"),
    ("redis-cli", "-a"),
    ("sqlcmd", "-P"),
    ("sshpass", "-p"),
    ("zip ", "-P"),
];
/// How vendors start their keys.
const KEY_PREFIXES: [&str; 9] = [
    "sk-",
    "sk_",
    "ghp_",
    "gho_",
    "github_pat_",
    "glpat-",
    "xox",
    "AKIA",
    "AIza",
];
/// A name that ends so says where a secret is, or what it is like.
const ABOUT_A_SECRET: [&str; 19] = [
    "arn", "check", "command", "count", "dir", "endpoint", "env", "file", "helper", "id", "len",
    "limit", "name", "path", "stdin", "type", "uri", "url", "var",
];
const OF_A_SECRET: [&str; 7] = [
    "apikey",
    "authorization",
    "passphrase",
    "passwd",
    "password",
    "secret",
    "token",
];

/// The flag with which `rest` starts, if it is the first of its kind in the command of a program that
/// takes a password there.
pub(super) fn password_flag(before: &str, rest: &str) -> Option<&'static str> {
    let mut flags = PASSWORD_FLAGS
        .iter()
        .filter(|(_, flag)| rest.starts_with(flag))
        .peekable();
    flags.peek()?;
    let command = before.rsplit([';', '|', '&']).next()?;
    let lower = command.to_ascii_lowercase();
    let (_, flag) = flags.find(|(program, flag)| {
        lower
            .rfind(program)
            .is_some_and(|at| !command[at..].contains(&format!(" {flag}")))
    })?;
    Some(flag)
}

/// Whether this variable, flag or header holds a secret. `DB_PASSWORD_PROD` and `dbPassword2` do, and
/// `DB_PASSWORD_FILE` says where one is.
pub(crate) fn names_a_secret(name: &str) -> bool {
    let snake = name.to_snake_case();
    let parts = snake
        .split('_')
        .map(|part| part.trim_end_matches(|c: char| c.is_ascii_digit()));
    let parts: Vec<&str> = parts.filter(|part| !part.is_empty()).collect();
    let Some(last) = parts.last().filter(|_| !name.starts_with("--no-")) else {
        return false;
    };
    let is_a_variable = parts.len() > 1 && !name.contains(char::is_lowercase);
    let is_a_secret = |part: &&str| {
        OF_A_SECRET.iter().any(|ending| part.ends_with(ending))
            || (is_a_variable && *part == "pass")
    };
    let is_a_kind_of_key =
        |pair: &[&str]| ["access", "api", "private"].contains(&pair[0]) && pair[1] == "key";
    ["cookie", "pass", "pat"].contains(last)
        || (is_a_variable && ["key", "pw", "pwd"].contains(last))
        || (!ABOUT_A_SECRET.contains(last)
            && (parts.iter().any(is_a_secret) || parts.windows(2).any(is_a_kind_of_key)))
}

/// What follows `--key` or `--secret-id` may be a secret, or may say what the command acts on.
pub(super) fn may_name_a_secret(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let mut parts = lower.split(['_', '-']);
    !lower.starts_with("--no-")
        && parts.any(|part| ["auth", "credentials", "key", "pwd", "secret"].contains(&part))
}

/// Whether the word is a key by its look alone.
pub(super) fn is_a_key(word: &str, care: Care) -> bool {
    if word.len() < 16 {
        return false;
    }
    let is_random = |run: &str| {
        run.len() >= 16
            && run.bytes().filter(u8::is_ascii_digit).count() >= 2
            && run.contains(char::is_alphabetic)
    };
    let is_uuid = word.len() == 36
        && word
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let has_prefix = KEY_PREFIXES.iter().any(|prefix| word.starts_with(prefix));
    let looks_random = word.split(['_', '-']).any(is_random);
    match care {
        Care::Named => has_prefix && looks_random,
        Care::InDoubt => has_prefix || looks_random || is_uuid,
    }
}
