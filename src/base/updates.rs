//! Reads the ref updates that git, or a hook manager, hands to a push's hooks.

use crate::environment;
use crate::error::{Error, Result};
use crate::source::{ObjectId, Repo, Tags};

/// One ref of a push. An absent id means that the ref is new, or is being deleted.
pub(crate) struct Update {
    pub name: String,
    pub old: Option<ObjectId>,
    pub new: Option<ObjectId>,
}

impl Update {
    pub fn of_pre_push(repo: &Repo, remote: &str, input: &[u8]) -> Result<Vec<Self>> {
        // A local ref can be any expression, spaces included, so count from the right.
        let mut updates = read(repo, input, |words| match words {
            [_, .., new, name, old] => Some([name, old, new]),
            _ => None,
        })?;
        updates.extend(from_pre_commit(repo, remote)?.filter(|_| updates.is_empty()));
        Ok(updates)
    }

    pub fn of_pre_receive(repo: &Repo, input: &[u8]) -> Result<Vec<Self>> {
        read(repo, input, |words| match words {
            [old, new, name] => Some([name, old, new]),
            _ => None,
        })
    }
}

/// `fields` picks the ref's name, old id and new id from a line's words.
fn read(
    repo: &Repo,
    input: &[u8],
    fields: impl for<'a> Fn(&'a [&'a str]) -> Option<[&'a &'a str; 3]>,
) -> Result<Vec<Update>> {
    let id = |hex: &str| {
        repo.object_id(hex)
            .map(|id| Some(id).filter(|id| !id.is_null()))
    };
    let update = |line: &str| {
        let words: Vec<&str> = line.split_ascii_whitespace().collect();
        let [name, old, new] = fields(&words).ok_or_else(|| {
            Error::new(format!(
                "`{line:.200}` is not a ref update as git writes them"
            ))
        })?;
        Ok(Update {
            name: (*name).to_owned(),
            old: id(old)?,
            new: id(new)?,
        })
    };
    String::from_utf8_lossy(input)
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(update)
        .collect()
}

/// pre-commit and prek keep git's input to themselves, and name one ref in the environment.
fn from_pre_commit(repo: &Repo, remote: &str) -> Result<Option<Update>> {
    let Some(name) = environment::text("PRE_COMMIT_REMOTE_BRANCH") else {
        return Ok(None);
    };
    let pushed = environment::text("PRE_COMMIT_TO_REF")
        .or_else(|| environment::text("PRE_COMMIT_LOCAL_BRANCH"))
        .unwrap_or_else(|| "HEAD".to_owned());
    let new = repo
        .resolve(&pushed, Tags::Allowed)?
        .ok_or_else(|| Error::new(format!("{pushed}, which is being pushed, names no commit")))?;
    let old =
        repo.commit_of(&name.replacen("refs/heads/", &format!("refs/remotes/{remote}/"), 1))?;
    Ok(Some(Update {
        old: old.filter(|_| name.starts_with("refs/heads/")),
        name,
        new: Some(new),
    }))
}
