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
    let is_delegate = |section: &&Section<'_>| {
        let kinds = section
            .fields
            .iter()
            .filter(|field| field.key == Key::Kind && field.identifies());
        let has = |key| section.fields.iter().any(|field| field.key == key);
        let is_other = |field: &Field<'_>| match &field.content {
            Content::Text(kind) => Kind::parse(kind) != Some(Kind::Delegate),
            _ => false,
        };
        if kinds.clone().next().is_some() {
            !kinds.into_iter().all(is_other)
        } else {
            has(Key::Hash) && !has(Key::HandbackId)
        }
    };
    scan::every_section(&text)?
        .iter()
        .filter(is_delegate)
        .map(|section| interpret("delegate", &text, section))
        .collect()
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
    let visible: Vec<u8> = bytes
        .iter()
        .copied()
        .filter(|byte| !matches!(byte, 0 | 0xFE | 0xFF))
        .collect();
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
