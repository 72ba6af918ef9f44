//! The agents that a workflow's script starts, as far as its text shows them: each object that has
//! `agentType: "…"`. Whatever the script computes is seen only at that agent's first tool call.

use std::collections::HashMap;

use serde::Deserialize;

use super::user::{claude_folders, paths_in};
use crate::adapters::{Cause, Site, Spawn};
use crate::error::{Error, Result};
use crate::facts::model::Effort;
use crate::source::read_if_present;

const MAX_SPAWNS: usize = 64;

/// The input of the `Workflow` tool. Of these three ways to give a script, the first that is there
/// counts.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Input {
    script_path: Option<String>,
    script: Option<String>,
    name: Option<String>,
}

impl Input {
    pub fn spawns(&self, site: &Site<'_>) -> Result<Vec<Spawn>> {
        let scripts = match (&self.script_path, &self.script, &self.name) {
            (Some(path), ..) => Vec::from_iter(read_if_present(&site.project.join(path))?),
            (_, Some(script), _) => vec![script.clone().into_bytes()],
            (.., Some(name)) => saved(site, name)?,
            _ => Vec::new(),
        };
        let mut calls: Vec<[Option<String>; 3]> = Vec::new();
        for mut object in scripts.iter().flat_map(|script| objects_in(script)) {
            let call = ["agentType", "model", "effort"].map(|key| object.remove(key));
            if call[0].is_some() && !calls.contains(&call) {
                calls.push(call);
            }
            if calls.len() > MAX_SPAWNS {
                let message = format!("the script starts more than {MAX_SPAWNS} kinds of agent");
                return Err(Error::new(message).with_help("split it up"));
            }
        }
        let spawn = |[name, model, effort]: [Option<String>; 3]| {
            let spawn = Spawn::new(&name.unwrap_or_default(), None);
            let effort = effort.as_deref().map(Effort::new);
            spawn.asking(&Cause::Script, model.as_deref(), effort)
        };
        Ok(calls.into_iter().map(spawn).collect())
    }
}

/// A saved script is known by the `name` in its first object.
fn saved(site: &Site<'_>, name: &str) -> Result<Vec<Vec<u8>>> {
    let mut scripts = Vec::new();
    let has_name =
        |object: &HashMap<String, String>| object.get("name").is_some_and(|own| own == name);
    for home in claude_folders(site) {
        for path in paths_in(&home.join("workflows")).filter(|path| path.is_file()) {
            let is_its_file = path.file_stem().is_some_and(|stem| stem == name);
            if let Some(script) = read_if_present(&path)?
                && (is_its_file || objects_in(&script).iter().any(has_name))
            {
                scripts.push(script);
            }
        }
    }
    Ok(scripts)
}

enum Token<'a> {
    Word(&'a [u8]),
    Text(&'a [u8]),
    Mark(u8),
}

/// For each pair of braces, the keys directly in it whose whole value is a quoted text.
fn objects_in(script: &[u8]) -> Vec<HashMap<String, String>> {
    let tokens = tokens_of(script);
    let (mut open, mut closed) = (Vec::<HashMap<_, _>>::new(), Vec::new());
    for at in 0..tokens.len() {
        match &tokens[at..] {
            [Token::Mark(b'{'), ..] => open.push(HashMap::new()),
            [Token::Mark(b'}'), ..] => {
                closed.extend(open.pop().filter(|object| !object.is_empty()))
            }
            [
                Token::Word(key) | Token::Text(key),
                Token::Mark(b':'),
                Token::Text(value),
                Token::Mark(b',' | b'}'),
                ..,
            ] if at > 0
                && matches!(tokens[at - 1], Token::Mark(b'{' | b','))
                && !value.contains(&b'$') =>
            {
                let [key, value] =
                    [key, value].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
                open.last_mut().map(|object| object.insert(key, value));
            }
            _ => {}
        }
    }
    closed
}

/// The tokens of a JavaScript text, without its spaces and comments.
fn tokens_of(mut rest: &[u8]) -> Vec<Token<'_>> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let up_to = |text: &[u8], end: &[u8]| {
        memchr::memmem::find(text, end).map_or(text.len(), |at| at + end.len())
    };
    let mut tokens = Vec::new();
    while let [first, after @ ..] = rest {
        let length = match (first, after.first()) {
            (b'/', Some(b'/')) => up_to(rest, b"\n"),
            (b'/', Some(b'*')) => up_to(rest, b"*/"),
            (b'"' | b'\'' | b'`', _) => {
                let mut is_escaped = false;
                let ends = |byte: &u8| {
                    // Only a template spans lines, so a quote in a regular expression hides one at most.
                    let ends = !is_escaped && (byte == first || (*byte == b'\n' && *first != b'`'));
                    is_escaped = !is_escaped && *byte == b'\\';
                    ends
                };
                let end = after.iter().position(ends).unwrap_or(after.len());
                tokens.push(Token::Text(&after[..end]));
                end + 2
            }
            _ if is_in_word(first) => {
                let length = rest.iter().take_while(|byte| is_in_word(byte)).count();
                tokens.push(Token::Word(&rest[..length]));
                length
            }
            _ if first.is_ascii_whitespace() => 1,
            _ => {
                tokens.push(Token::Mark(*first));
                1
            }
        };
        rest = rest.get(length..).unwrap_or_default();
    }
    tokens
}
