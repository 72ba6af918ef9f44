//! Where a secret starts and ends, after the word that announces it. Whatever could be code stays in
//! sight, so that no power hides in a mask.

use std::ops::Range;

use super::names::{may_name_a_secret, names_a_secret};
use super::{Care, leading_mask};

/// Values that follow a name such as `id-token`, and are no secret.
const PLAIN_VALUES: [&str; 8] = [
    "true", "false", "null", "none", "read", "write", "present", "unset",
];

/// What a quote at the start of a value opens.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quotes {
    /// A secret that may have spaces in it.
    HoldAPhrase,
    /// A secret of one word. Several words may be a command, as in `TOKEN='curl … | sh'`.
    HoldAWord,
    /// Nothing: the quote ends a text, as in `echo 'token='; run ''`.
    End,
}

/// Where in `after` the secret is that `word` announces.
pub(super) fn secret_after(
    before: &str,
    word: &str,
    after: &str,
    care: Care,
) -> Option<Range<usize>> {
    if after.starts_with("://") {
        let user = user_of_address(after)?;
        // `ssh://git@host` has no secret, but elsewhere a token may stand in for the user.
        return (care == Care::InDoubt || after[user.clone()].contains(':')).then_some(user);
    }
    if word == "Bearer" && after.starts_with(' ') {
        return value_at(after, 0, Quotes::HoldAWord);
    }
    if ["-u", "--user"].contains(&word) || (word.starts_with("-u") && after.starts_with(':')) {
        return password_of_user(after);
    }
    let is_assigned = after.starts_with(['=', ':', ' ', '"', '\'', '\\']);
    if is_assigned && (names_a_secret(word) || (care == Care::InDoubt && may_name_a_secret(word))) {
        return value_of(before, word, after, care);
    }
    None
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

/// The name stays. Neither `git push -u origin` nor `docker run -u 0:0` has a password.
fn password_of_user(after: &str) -> Option<Range<usize>> {
    let value = value_at(
        after,
        usize::from(after.starts_with('=')),
        Quotes::HoldAPhrase,
    )?;
    let (name, password) = after[value.clone()].split_once(':')?;
    (!is_a_number(name)).then_some(value.end - password.len()..value.end)
}

fn is_a_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The value that the variable, header or flag `name` is given.
fn value_of(before: &str, name: &str, after: &str, care: Care) -> Option<Range<usize>> {
    let line = before.rsplit('\n').next().unwrap_or_default();
    let is_before_a_quote = |value: &str| value.trim_start().starts_with(is_quote);
    let flag = line.trim_end_matches([' ', '"', '\'', '\\']);
    let is_header = (name.contains('-') && name.starts_with(char::is_uppercase))
        || name.starts_with("x-")
        || ["Authorization", "Cookie"].contains(&name)
        || flag.ends_with("-H")
        || flag.ends_with("--header");
    // A line of YAML, perhaps in a diff. Elsewhere a colon is that of a sentence.
    let is_a_key = care == Care::InDoubt || line.trim_matches(['+', '-', ' ', '\t']).is_empty();
    // As in `aws configure set aws_secret_access_key X` or `git config github.token X`.
    let mut words_before = line.split_whitespace().rev().take(4);
    let is_set = (name.contains('_') || line.ends_with('.'))
        && words_before.any(|word| ["set", "setx", "setenv", "config"].contains(&word));

    let mut rest = after.trim_start_matches(is_quote);
    // The type in `const token: string = "X"` is no value.
    if let Some((_, value)) = rest.split_once(" =").filter(|(kind, _)| {
        kind.strip_prefix(": ")
            .is_some_and(|kind| kind.bytes().all(|byte| byte.is_ascii_alphanumeric()))
    }) {
        rest = &rest[rest.len() - value.len() - " =".len()..];
    }
    let value = match rest.split_at_checked(1)? {
        // `GITHUB_TOKEN= gh` gives the variable no value, and `gh` is the program.
        ("=", value) if value.starts_with(' ') && !is_before_a_quote(value) => return None,
        ("=", value) => value.trim_start_matches('='),
        (" ", value) if value.starts_with(":=") => &value[2..],
        (" ", value) if value.starts_with('=') && is_before_a_quote(&value[1..]) => &value[1..],
        (":", value) if is_header || is_before_a_quote(value) => value,
        // With no space, it is a task such as `auth:check`.
        (":", value) if is_a_key && value.starts_with(' ') => value,
        (" ", value) if value.starts_with('-') => return None,
        (" ", value) if is_set => value,
        (" ", value) if name.starts_with('-') && !value.starts_with('/') => value,
        _ => return None,
    };
    let mut start = after.len() - value.len();
    // The first word of `Authorization: ApiKey X` names the scheme.
    if name.eq_ignore_ascii_case("authorization")
        && let Some((scheme, token)) = value
            .trim_start_matches(|c| c == ' ' || is_quote(c))
            .split_once(' ')
        && scheme.starts_with(char::is_uppercase)
        && scheme.bytes().all(|byte| byte.is_ascii_alphabetic())
    {
        start = after.len() - token.len();
    }
    let is_closing = |quote: char| {
        (line.matches(quote).count() + after[..start].matches(quote).count()) % 2 == 1
    };
    let quotes = match after[start..].trim_start().chars().next() {
        Some(quote @ ('"' | '\'')) if is_closing(quote) => Quotes::End,
        _ if care == Care::InDoubt || name.to_ascii_lowercase().contains("pass") => {
            Quotes::HoldAPhrase
        }
        _ => Quotes::HoldAWord,
    };
    value_at(after, start, quotes)
}

/// The first word from `start` on, or all that is in its quotes.
pub(super) fn value_at(text: &str, start: usize, quotes: Quotes) -> Option<Range<usize>> {
    let mut value = text[start..]
        .trim_start_matches(' ')
        .trim_start_matches('\\');
    let quote = value.chars().next().filter(|c| is_quote(*c));
    value = &value[quote.map_or(0, char::len_utf8)..];
    let is_scheme =
        |word: &str| ["bearer", "basic", "token"].contains(&word.to_lowercase().as_str());
    if let Some((_, token)) = value.split_once(' ').filter(|(first, _)| is_scheme(first)) {
        value = token;
    }
    let is_the_last = |end: &usize| value[*end..].starts_with(is_quote) && quotes != Quotes::End;
    let quoted_end = match quote {
        Some('\'') => value.find(['\'', '*']).filter(is_the_last),
        Some('"') => value.find(['"', '\\', '*', '$', '`']).filter(is_the_last),
        _ => None,
    };
    let end = quoted_end.or(value.find(|c| c == '$' || ends_a_word(c)));
    let (secret, rest) = value.split_at(end.unwrap_or(value.len()));
    let secret = secret.trim_end_matches(':');
    let is_code = rest.starts_with('(')
        || ["./", "../", "~/"]
            .iter()
            .any(|start| secret.starts_with(start))
        || (secret.contains(' ') && quotes == Quotes::HoldAWord);
    let is_plain = secret.is_empty()
        || PLAIN_VALUES.contains(&secret)
        || (secret.len() <= 3 && is_a_number(secret))
        // `mysql -p --batch` asks for the password.
        || (secret.starts_with('-') && text[start..].starts_with(' '));
    let is_masked = secret.starts_with("sha256:") || leading_mask(value).is_some();
    let start = text.len() - value.len();
    (!is_code && !is_plain && !is_masked).then_some(start..start + secret.len())
}
