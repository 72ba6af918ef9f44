//! What `opencode export` prints: one JSON document for each session. A subagent has its own.

use std::fmt;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::adapters::transcript::{Format, ModelIs, Reply, Row, Start, Visit};
use crate::error::{Error, Result};
use crate::facts::model::Effort;
use crate::text::without_bom;

pub(super) const FORMAT: Format = Format {
    recognises: |start| match start {
        // The command prints that line to standard error, which people redirect too.
        Start::Bytes(bytes) => {
            bytes.starts_with(b"{\"info\":{") || bytes.starts_with(b"Exportingsession:")
        }
        Start::Row(_) => false,
    },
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
    let start = head
        .iter()
        .position(|byte| *byte == b'{')
        .unwrap_or(head.len() - without_bom(head).len());
    reader.consume(start);
    let mut document = serde_json::Deserializer::from_reader(reader);
    if let Err(cause) = document
        .deserialize_map(Export(visit))
        .and_then(|()| document.end())
    {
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
                    (self.0)(
                        1,
                        Row::Session {
                            id: id.unwrap_or_default(),
                            folder: directory,
                        },
                    );
                }
                "messages" => keys.next_value_seed(Export(&mut *self.0))?,
                _ => drop(keys.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut messages: A) -> Result<(), A::Error> {
        while let Some(message) = messages.next_element::<Message>()? {
            rows_of(message)
                .into_iter()
                .for_each(|row| (self.0)(1, row));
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

fn rows_of(Message { info, parts }: Message) -> Vec<Row> {
    let mut rows = Vec::new();
    if info.role == "assistant" && (info.error.is_none() || !parts.is_empty()) {
        rows.push(Row::Reply(Reply {
            is_subagent: info.agent.is_none(),
            role: info.agent,
            model: info.model.map(|model| {
                info.provider
                    .map_or(model.clone(), |provider| format!("{provider}/{model}"))
            }),
            effort: info
                .variant
                .filter(|variant| Effort::named(variant).is_some()),
            time: info
                .time
                .and_then(|time| jiff::Timestamp::from_millisecond(time.created).ok()),
        }));
    }
    for part in parts
        .into_iter()
        .filter(|part| part.tool.as_deref() == Some("task"))
    {
        let metadata = part.state.and_then(|state| state.metadata);
        let id = metadata.and_then(|metadata| metadata.session_id.as_str().map(str::to_owned));
        rows.extend(id.map(|id| Row::Child {
            id,
            role: None,
            file: None,
        }));
    }
    rows
}
