//! What `opencode export` prints: one JSON document for each session. A subagent has its own.

use std::fmt;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::adapters::transcript::{Format, ModelIs, Reply, Row, Sign, Visit};
use crate::error::{Error, Result};
use crate::facts::model::Effort;
use crate::text::without_bom;

pub(super) const FORMAT: Format = Format {
    // The command prints "Exporting session:" to standard error, which people redirect too.
    recognised_by: Sign::Prefixes(&["{\"info\":{", "Exportingsession:"]),
    read,
    model_is: ModelIs::Asked,
};

#[derive(Deserialize)]
struct Session {
    id: Option<String>,
    directory: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Message {
    info: Info,
    #[serde(default)]
    parts: Vec<Part>,
}

#[derive(Deserialize)]
struct Info {
    role: String,
    agent: Option<String>,
    #[serde(rename = "providerID")]
    provider: Option<String>,
    #[serde(rename = "modelID")]
    model: Option<String>,
    variant: Option<String>,
    time: Option<Time>,
    /// Set where the request failed, or a plugin stopped it.
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Time {
    created: i64,
}

#[derive(Deserialize)]
struct Part {
    tool: Option<String>,
    state: Option<State>,
}

#[derive(Deserialize)]
struct State {
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    #[serde(default)]
    session_id: serde_json::Value,
}

fn read(path: &Path, visit: &mut Visit<'_>) -> Result<()> {
    let fail = |cause: std::io::Error| Error::io("read", path, cause);
    let mut reader = BufReader::new(std::fs::File::open(path).map_err(fail)?);
    let head = reader.fill_buf().map_err(fail)?;
    let first_brace = memchr::memchr(b'{', head);
    let start = first_brace.unwrap_or(head.len() - without_bom(head).len());
    reader.consume(start);
    let mut document = serde_json::Deserializer::from_reader(reader);
    let parsed = document.deserialize_map(Export(visit));
    if let Err(cause) = parsed.and_then(|()| document.end()) {
        // An export is written whole, so one that ends early has lost replies.
        visit(u32::try_from(cause.line()).unwrap_or(1), Row::Unreadable);
    }
    Ok(())
}

/// Hands on each message as it is read, so that a long session takes no more memory than a short one.
struct Export<'a, 'v>(&'a mut Visit<'v>);

impl<'de> Visitor<'de> for Export<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a session and its messages")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut keys: A) -> Result<(), A::Error> {
        while let Some(key) = keys.next_key::<String>()? {
            match key.as_str() {
                "info" => {
                    let Session { id, directory } = keys.next_value()?;
                    (self.0)(1, Row::session(id, directory));
                }
                "messages" => keys.next_value_seed(Export(&mut *self.0))?,
                _ => drop(keys.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut messages: A) -> Result<(), A::Error> {
        while let Some(message) = messages.next_element::<Message>()? {
            visit_rows(message, self.0);
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Export<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_seq(self)
    }
}

/// An export has no line for each message, so every row is placed on line 1.
fn visit_rows(Message { info, parts }: Message, visit: &mut Visit<'_>) {
    if info.role == "assistant" && (info.error.is_none() || !parts.is_empty()) {
        let model = match (info.provider, info.model) {
            (Some(provider), Some(model)) => Some(format!("{provider}/{model}")),
            (_, model) => model,
        };
        let created = info.time.map(|time| time.created);
        let reply = Reply {
            is_subagent: info.agent.is_none(),
            role: info.agent,
            model,
            effort: info.variant.filter(|name| Effort::named(name).is_some()),
            time: created.and_then(|time| jiff::Timestamp::from_millisecond(time).ok()),
        };
        visit(1, Row::Reply(reply));
    }
    for part in parts {
        if part.tool.as_deref() == Some("task")
            && let Some(metadata) = part.state.and_then(|state| state.metadata)
            && let Some(id) = metadata.session_id.as_str()
        {
            visit(1, Row::child(id.to_owned()));
        }
    }
}
