//! The values that are lists of grants: allow rules, tools, hooks and servers. Two additions to one
//! such list can be made in either order.

use super::Value;
use super::grants::{Action, Tools};

impl Value {
    /// What this has beyond `old`, if it differs in nothing but further grants.
    pub fn members_beyond(&self, old: Option<&Self>) -> Option<Self> {
        let more = match (self, old) {
            (Self::Tools(new), Some(Self::Tools(old))) => {
                let mut names = new.allow.clone()?;
                let known = old.allow.as_ref()?;
                names.value.retain(|name| !known.contains(name));
                Tools::new(Some(names), None).into()
            }
            (Self::Lists(_) | Self::Set(_), Some(old)) => self.without_members(old)?,
            (Self::Lists(_) | Self::Set(_), None) => self.clone(),
            _ => return None,
        };
        let only_grants = more
            .lists()
            .is_none_or(|lists| lists.iter().all(|(entry, _)| entry.list == Action::Allow));
        (only_grants
            && self.has_any_of(&more)
            && more.added_to(old.cloned()).as_ref() == Some(self))
        .then_some(more)
    }

    /// `list` with these members too.
    pub fn added_to(&self, mut list: Option<Self>) -> Option<Self> {
        match (&mut list, self) {
            (None, Self::Lists(_) | Self::Set(_)) => return Some(self.clone()),
            (Some(Self::Lists(own)), Self::Lists(more)) => own.extend(more.clone()),
            (Some(Self::Set(own)), Self::Set(more)) => own.extend(more.clone()),
            (Some(Self::Tools(own)), Self::Tools(more)) => {
                if let Some((own, more)) = own.allow.as_mut().zip(more.allow.as_deref()) {
                    own.value.extend(more.iter().cloned());
                }
            }
            _ => {}
        }
        list
    }

    /// `None` if that leaves no fact. An empty list of tools is still one: it allows none.
    pub fn without_members(&self, members: &Self) -> Option<Self> {
        let mut rest = self.clone();
        match (&mut rest, members) {
            (Self::Lists(own), Self::Lists(members)) => {
                members.iter().for_each(|(entry, _)| own.remove(entry));
                return (!own.is_empty()).then_some(rest);
            }
            (Self::Set(own), Self::Set(members)) => {
                own.retain(|digest, _| !members.contains_key(digest));
                return (!own.is_empty()).then_some(rest);
            }
            (Self::Tools(own), Self::Tools(members)) => {
                if let Some((own, members)) = own.allow.as_mut().zip(members.allow.as_deref()) {
                    own.value.retain(|name| !members.contains(name));
                }
            }
            _ => {}
        }
        Some(rest)
    }

    pub fn has_any_of(&self, members: &Self) -> bool {
        self.without_members(members).as_ref() != Some(self)
    }
}
