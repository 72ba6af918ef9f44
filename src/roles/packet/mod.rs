//! DELEGATE and HANDBACK packets. Models write them, so half are not valid YAML.

mod contents;
mod fields;
mod interpret;
mod lines;
mod scan;
mod stamp;

pub(crate) use contents::{HASH_KEY, Hash, Kind, Packet, Refusal};
use fields::{Content, Field, Key, Section};
use interpret::interpret;
pub(crate) use stamp::{settle_hash_conflicts, stamp};

use crate::text::Text;

/// One packet per document, and at least one.
pub(crate) fn read(path: &str, bytes: &[u8]) -> Result<Vec<Packet>, Refusal> {
    let text = Text::decode(bytes)?;
    let name = file_name(path);
    scan::packet_sections(name, &text)?
        .iter()
        .map(|section| interpret(name, &text, section))
        .collect()
}

/// The DELEGATEs in a prompt: as the whole of it, in a fence, or after prose.
pub(crate) fn delegates_in(prompt: &str) -> Result<Vec<Packet>, Refusal> {
    let prompt = prompt.replace('\0', " ");
    let text = Text::decode(prompt.as_bytes())?;
    scan::every_section(&text)?
        .iter()
        .filter(|section| is_delegate(section))
        .map(|section| interpret("delegate", &text, section))
        .collect()
}

/// A document that states no kind is a DELEGATE if it has a hash and no `handback_id`.
fn is_delegate(section: &Section<'_>) -> bool {
    let states_a_kind = |field: &&Field<'_>| field.key == Key::Kind && field.identifies();
    let mut kinds = section.fields.iter().filter(states_a_kind).peekable();
    if kinds.peek().is_none() {
        return section.has(Key::Hash) && !section.has(Key::HandbackId);
    }
    kinds.any(|field| match &field.content {
        Content::Text(kind) => Kind::parse(kind) == Some(Kind::Delegate),
        // An alias could stand for any kind.
        _ => true,
    })
}

/// Whether a file in a queue is something other than a packet.
pub(crate) fn is_exempt(path: &str, live: bool, bytes: &[u8]) -> bool {
    let name = file_name(path);
    let starts_with = |prefix: &str| {
        name.get(..prefix.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    if starts_with("span-") {
        return !live;
    }
    if !(starts_with(".") || starts_with("readme") || name.eq_ignore_ascii_case("index.json")) {
        return false;
    }
    // Without its NULs, a UTF-16 packet still shows its keys.
    let mut visible = bytes.to_vec();
    visible.retain(|byte| !matches!(byte, 0 | 0xFE | 0xFF));
    let is_editor_swap = name.ends_with(".swp") && bytes.starts_with(b"b0VIM");
    is_editor_swap || Text::decode(&visible).is_ok_and(|text| !scan::has_packet_keys(name, &text))
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', std::path::MAIN_SEPARATOR])
        .next()
        .unwrap_or(path)
}

#[cfg(test)]
mod tests;
