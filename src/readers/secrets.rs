//! Keeps secrets out of the text that is stored and shown, such as an allow rule for `curl`.

use std::ops::Range;

use crate::digest::Digest;

/// Rotating a credential needs no signature, and even its digest is better left unpublished.
/// A switch, or a pattern such as `cat *.secret`, is none.
pub(crate) fn is_credential(key: &str, is_text: bool) -> bool {
    let is_name = key
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let key = key.to_ascii_lowercase().replace(['_', '-'], "");
    is_text
        && is_name
        && ["apikey", "token", "secret", "password", "authorization"]
            .iter()
            .any(|word| key.ends_with(word))
}

/// A wider net, for a name inside a command.
pub(super) fn names_a_secret(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let last = lower.rsplit(['_', '-']).next().unwrap_or_default();
    let is_password = ["pass", "passphrase", "passwd", "pat", "cookie"].contains(&last);
    !lower.starts_with("--no-") && (is_password || is_credential(name, true))
}

/// What follows `--key` or `--secret-id` may be a secret, or may say what the command acts on.
fn may_name_a_secret(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let mut parts = lower.split(['_', '-']);
    !lower.starts_with("--no-")
        && parts.any(|part| ["auth", "credentials", "key", "pwd", "secret"].contains(&part))
}

/// The rest of a longer one looks random, and so is not shown either.
const MAX_SECRET_BYTES: usize = 256;
/// The programs that take a password after a flag of one letter.
const PASSWORD_FLAGS: [(&str, &str); 5] = [
    ("docker login", "-p"),
    ("mariadb", "-p"),
    ("mysql", "-p"),
    ("redis-cli", "-a"),
    ("sshpass", "-p"),
];

/// The text with `<secret>` for each value that its name gives away, and a digest for any other
/// word that could be one. Wildcards and the shell's operators stay, so that no power hides in one.
pub(crate) fn without_secrets(text: &str) -> String {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let digest = |word: &str| {
        format!(
            "<sha256:{:.20}>",
            Digest::of_bytes(word.as_bytes()).to_string()
        )
    };
    let mut password_flag = PASSWORD_FLAGS
        .iter()
        .find(|(program, _)| text.contains(program))
        .map(|(_, flag)| *flag);
    let (mut shown, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(is_part) {
        shown += &rest[..start];
        rest = &rest[start..];
        let own_flag = password_flag.take_if(|flag| rest.starts_with(*flag));
        let end = own_flag.map(str::len).or(rest.find(|c| !is_part(c)));
        let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
        shown += &if looks_random(word) {
            digest(word)
        } else {
            word.to_owned()
        };
        rest = after;
        let after = &after[..after.floor_char_boundary(MAX_SECRET_BYTES)];
        let (secret, is_certain) = match word {
            _ if own_flag.is_some() => (value_at(after, 0), true),
            _ if after.starts_with("://") => (user_of_address(after), true),
            "Bearer" if after.starts_with(' ') => (value_at(after, 0), true),
            _ if ["-u", "--user"].contains(&word)
                || (word.starts_with("-u") && after.starts_with(':')) =>
            {
                (password_of_user(after), true)
            }
            _ if names_a_secret(word) => (value_of(word, after), true),
            _ if may_name_a_secret(word) => (value_of(word, after), false),
            _ => (None, false),
        };
        if let Some(secret) = secret {
            shown += &after[..secret.start];
            rest = &rest[secret.end..];
            shown += &if is_certain {
                "<secret>".to_owned()
            } else {
                digest(&after[secret])
            };
        }
    }
    shown + rest
}

fn is_quote(c: char) -> bool {
    "\"'\\".contains(c)
}

fn ends_a_word(c: char) -> bool {
    c.is_whitespace() || is_quote(c) || "*;&|()<>`,".contains(c)
}

/// `user:password` in the rest of a URL. A password may hold a slash, but a port is none.
fn user_of_address(after: &str) -> Option<Range<usize>> {
    let start = "://".len();
    let address = after[start..].split(ends_a_word).next()?;
    let authority = address.split(['/', '?', '#']).next()?;
    let has_password = authority.split_once(':').is_some_and(|(_, port)| {
        !port.bytes().all(|byte| byte.is_ascii_digit()) && !port.starts_with('$')
    });
    let length = authority
        .rfind('@')
        .or(address.rfind('@').filter(|_| has_password))?;
    Some(start..start + length)
}

/// The name stays, since `-u 0:0` is not `-u 1000:1000`. `git push -u origin` has no password.
fn password_of_user(after: &str) -> Option<Range<usize>> {
    let value = value_at(after, usize::from(after.starts_with('=')))?;
    Some(value.start + after[value.clone()].find(':')? + 1..value.end)
}

/// The value that the variable, header or flag `name` is given.
fn value_of(name: &str, after: &str) -> Option<Range<usize>> {
    let separator = after.trim_start_matches(is_quote);
    let is_header = name.contains('-') && name.starts_with(char::is_uppercase);
    let value = match separator.split_at_checked(1)? {
        ("=", value) => value.trim_start_matches('='),
        // Any other colon is that of a task such as `auth:check`.
        (":", value) if is_header || value.starts_with(|c| c == ' ' || is_quote(c)) => value,
        (" ", value) if name.starts_with('-') && !value.starts_with(['.', '/', '~']) => value,
        _ => return None,
    };
    value_at(after, after.len() - value.len())
}

/// The first word from `start` on, or all that is in its quotes.
fn value_at(text: &str, start: usize) -> Option<Range<usize>> {
    let mut value = text[start..].trim_start_matches(|c| c == ' ' || is_quote(c));
    let quote = text[start..text.len() - value.len()].chars().next_back();
    let is_scheme =
        |word: &str| ["bearer", "basic", "token"].contains(&word.to_lowercase().as_str());
    if let Some((_, token)) = value.split_once(' ').filter(|(first, _)| is_scheme(first)) {
        value = token;
    }
    let is_the_last = |end: &usize| value[*end..].starts_with(is_quote);
    let quoted_end = match quote {
        Some('\'') => value.find(['\'', '*']).filter(is_the_last),
        Some('"') => value.find(['"', '\\', '*', '$', '`']).filter(is_the_last),
        _ => None,
    };
    let end = quoted_end.or(value.find(|c| c == '$' || ends_a_word(c)));
    let secret = value[..end.unwrap_or(value.len())].trim_end_matches(':');
    let start = text.len() - value.len();
    (!secret.is_empty() && !secret.starts_with('-')).then_some(start..start + secret.len())
}

/// The variables and files from which a credential is taken. Their names are no secret. A variable
/// with the credential's own `name` brings no other.
pub(super) fn references_in(name: &str, value: &str) -> String {
    let is_variable = |word: &&str| {
        let name = word.strip_prefix('$').unwrap_or_default();
        !name.is_empty()
            && name
                .bytes()
                .all(|byte| byte.is_ascii_uppercase() || byte == b'_')
    };
    let braced = ["${", "{env:", "{file:"]
        .into_iter()
        .flat_map(|start| value.split(start).skip(1))
        .filter_map(|rest| rest.split_once('}')?.0.split(":-").next());
    let plain = value.split(' ').filter(is_variable).map(|word| &word[1..]);
    braced
        .chain(plain)
        .filter(|variable| *variable != name)
        .collect::<Vec<_>>()
        .join(" ")
}

fn looks_random(word: &str) -> bool {
    const PREFIXES: [&str; 8] = [
        "sk-",
        "sk_",
        "ghp_",
        "github_pat_",
        "glpat-",
        "xox",
        "AKIA",
        "AIza",
    ];
    let is_random = |run: &str| {
        run.len() >= 16
            && run.bytes().filter(u8::is_ascii_digit).count() >= 2
            && run.contains(char::is_alphabetic)
    };
    let is_uuid = || {
        word.len() == 36
            && word
                .bytes()
                .all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
    };
    word.len() >= 16
        && (is_uuid()
            || PREFIXES.iter().any(|prefix| word.starts_with(prefix))
            || word.split(['_', '-']).any(is_random))
}
