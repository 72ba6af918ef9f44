//! Keys that hold a credential, such as `apiKey` or the header `Authorization`. Rotating the
//! credential is free. Taking it from another variable or file is not, since that could send any of
//! the user's secrets to the server.

use std::collections::HashSet;

use crate::digest::Digest;
use crate::document::Node;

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

/// The variables and files from which a credential is taken. Their names are no secret. A variable
/// with the credential's own `name` brings no other.
///
/// Signed digests hold this text, so it never changes. `other_references` has the forms that it lacks.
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

/// The references that [`references_in`] does not find: `Bearer$KEY`, `$key2`, `%KEY%` and `$(command)`.
/// One that could be part of a password, such as `$ecret`, is given as a digest.
pub(super) fn other_references(name: &str, value: &str) -> Vec<String> {
    let known = references_in(name, value);
    let known: HashSet<&str> = known.split(' ').collect();
    let digest = |text: &str| format!("sha256:{}", Digest::of_bytes(text.as_bytes()).short());
    let mut found = Vec::new();
    for (at, mark) in value.match_indices(['$', '%']) {
        let rest = &value[at + 1..];
        let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let (variable, after) = rest.split_at(end.unwrap_or(rest.len()));
        let is_variable = variable.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && (mark == "$" || after.starts_with('%'));
        if mark == "$" && rest.starts_with('(') {
            found.push(digest(rest));
            break;
        } else if is_variable && variable != name && !known.contains(variable) {
            let is_plainly_a_name =
                variable.contains('_') && !variable.contains(char::is_lowercase);
            found.push(if is_plainly_a_name {
                variable.to_owned()
            } else {
                digest(variable)
            });
        }
    }
    found
}

/// Calls `visit` with the keys down to each credential in `value`, and with the credential's text.
pub(super) fn each_credential<'a>(
    path: &mut Vec<&'a str>,
    value: &'a Node<'a>,
    visit: &mut impl FnMut(&[&str], &str),
) {
    if let Some((name, text)) = path.last().zip(value.text())
        && is_credential(name, true)
    {
        visit(path, text);
    }
    for item in value.items() {
        each_credential(path, item, visit);
    }
    for (key, inner) in value.pairs() {
        path.push(key.text().unwrap_or_default());
        each_credential(path, inner, visit);
        path.pop();
    }
}
