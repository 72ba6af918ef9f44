//! Role names.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use unicode_security::general_security_profile::IdentifierType;
use unicode_security::{GeneralSecurityProfile, MixedScript};

use crate::stored::stored_as_string;
use crate::text::is_invisible;

/// A role's name in kebab case. Case, separators and emphasis do not tell two roles apart.
#[derive(Clone, Debug)]
pub(crate) struct RoleId(Box<str>);

impl RoleId {
    /// Ignores everything that is not part of a name, invisible characters included.
    pub fn loosely(name: &str) -> Self {
        let mut id = String::with_capacity(name.len());
        let is_part = |c: char| c.is_alphanumeric() || c == '+' || c == '#';
        let words = name.split(|c: char| !is_part(c) || is_invisible(c));
        for word in words.filter(|word| !word.is_empty()) {
            if !id.is_empty() {
                id.push('-');
            }
            let lower = word.chars().flat_map(char::to_lowercase);
            id.extend(lower.filter(|&c| is_part(c)));
        }
        Self(id.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The entry for this role, or for the role that `<role>-agent` stands for.
    pub fn find_in<'a, T>(&self, roles: &'a BTreeMap<Self, T>) -> Option<(&'a Self, &'a T)> {
        roles
            .get_key_value(self)
            .or_else(|| roles.get_key_value(&self.without_agent_suffix()?))
    }

    /// Equal, or equal once a trailing `-agent` is dropped.
    pub fn answers_to(&self, other: &Self) -> bool {
        self == other
            || self.without_agent_suffix().as_ref() == Some(other)
            || other.without_agent_suffix().as_ref() == Some(self)
    }

    fn without_agent_suffix(&self) -> Option<Self> {
        self.0.strip_suffix("-agent").map(|role| Self(role.into()))
    }

    fn letters(&self) -> impl Iterator<Item = u8> {
        self.0.bytes().filter(|&byte| byte != b'-')
    }
}

impl FromStr for RoleId {
    type Err = String;

    /// Refuses names that could pass for another on screen.
    fn from_str(name: &str) -> Result<Self, String> {
        let code = |c: char| format!("U+{:04X}", u32::from(c));
        let hidden = name.chars().find(|&c| is_invisible(c) && c != '\t');
        if let Some(hidden) = hidden.map(code) {
            return Err(format!(
                "the role name holds the invisible character {hidden}"
            ));
        }
        if let Some(imitation) = look_alike(name).map(code) {
            return Err(format!(
                "the role name holds {imitation}, which imitates a Latin letter"
            ));
        }
        let id = Self::loosely(name);
        if id.0.is_empty() {
            Err("the role name has no letters".into())
        } else {
            Ok(id)
        }
    }
}

/// A character that passes for an ASCII letter: one that Unicode keeps out of identifiers, such as
/// a full-width letter; or one of another script inside a Latin word.
fn look_alike(name: &str) -> Option<char> {
    if name.is_ascii() {
        return None;
    }
    name.split(|c: char| !c.is_alphanumeric()).find_map(|word| {
        let is_latin_word = word.bytes().any(|byte| byte.is_ascii_alphabetic());
        word.chars().filter(|c| !c.is_ascii()).find(|&c| {
            let is_foreign = !format!("a{c}").as_str().is_single_script();
            if is_foreign {
                is_latin_word && passes_for_ascii(c)
            } else {
                !c.identifier_allowed() && (is_wide_or_styled(c) || passes_for_ascii(c))
            }
        })
    })
}

fn is_wide_or_styled(c: char) -> bool {
    c.is_alphabetic() && c.identifier_type() == Some(IdentifierType::Not_NFKC)
}

fn passes_for_ascii(c: char) -> bool {
    include_str!(concat!(env!("OUT_DIR"), "/look_alikes.txt")).contains(c)
}

impl Ord for RoleId {
    fn cmp(&self, other: &Self) -> Ordering {
        self.letters().cmp(other.letters())
    }
}

impl PartialOrd for RoleId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for RoleId {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for RoleId {}

impl fmt::Display for RoleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

stored_as_string!(RoleId, "minLength": 1);
