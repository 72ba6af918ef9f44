//! Keeps secrets out of the text that is stored and shown, such as an allow rule for `curl`.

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
    is_credential(name, true)
        || [
            "key",
            "pass",
            "passwd",
            "pwd",
            "pat",
            "auth",
            "cookie",
            "credentials",
        ]
        .contains(&last)
}

/// The text with `<secret>` for each value that its name gives away, and a digest for any other
/// word that looks random. Wildcards and the shell's operators stay, so that no power hides in one.
pub(crate) fn without_secrets(text: &str) -> String {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let (mut shown, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(is_part) {
        shown += &rest[..start];
        let end = rest[start..].find(|c| !is_part(c));
        let (word, after) = rest[start..].split_at(end.unwrap_or(rest.len() - start));
        if looks_random(word) {
            shown += &format!(
                "<sha256:{:.20}>",
                Digest::of_bytes(word.as_bytes()).to_string()
            );
        } else {
            shown += word;
        }
        rest = after;
        if let Some((gap, length)) = secret_after(word, after) {
            shown += &after[..gap];
            shown += "<secret>";
            rest = &after[gap + length..];
        }
    }
    shown + rest
}

/// Where in `after` the secret starts that `word` announces, and its length.
fn secret_after(word: &str, after: &str) -> Option<(usize, usize)> {
    let is_quote = |c: char| "\"'\\".contains(c);
    let ends_value = |c: char| c.is_whitespace() || is_quote(c) || "*;&|()<>$`,".contains(c);
    if let Some(address) = after.strip_prefix("://") {
        let end = address.find(|c| c == '/' || ends_value(c));
        let length = address[..end.unwrap_or(address.len())].rfind('@')?;
        return Some(("://".len(), length));
    }
    let is_scheme = |word: &str| {
        ["bearer", "basic", "token"]
            .iter()
            .any(|scheme| word.eq_ignore_ascii_case(scheme))
    };
    let separator = after.trim_start_matches(is_quote);
    let value = match separator.split_at_checked(1)? {
        (" ", value) if ["-u", "--user", "Bearer"].contains(&word) => value,
        _ if !names_a_secret(word) => return None,
        ("=", value) => value,
        (":", value) if value.starts_with(|c| c == ' ' || is_quote(c)) => value,
        (" ", value) if word.starts_with('-') => value,
        _ => return None,
    };
    let mut value = value.trim_start_matches(|c| c == ' ' || is_quote(c));
    if let Some((_, token)) = value.split_once(' ').filter(|(first, _)| is_scheme(first)) {
        value = token;
    }
    let secret = value[..value.find(ends_value).unwrap_or(value.len())].trim_end_matches(':');
    // `git push -u origin` names no user, and a flag or a path is no secret.
    let is_other = secret.is_empty()
        || secret.starts_with(['-', '.', '/', '~'])
        || (["-u", "--user"].contains(&word) && !secret.contains(':'));
    (!is_other).then_some((after.len() - value.len(), secret.len()))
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
    word.len() >= 16
        && (PREFIXES.iter().any(|prefix| word.starts_with(prefix))
            || word.split(['_', '-']).any(is_random))
}
