//! Edits that mend a header and cannot change what the client runs or allows.

use crate::facts::{Fact, Subject};
use crate::readers::header::{Header, needs_quotes, quoted};
use crate::readers::{Found, ReadOptions};
use crate::text::{Text, line_end_of, splice};

pub(crate) struct Fixed {
    pub bytes: Vec<u8>,
    /// An edit was left out, because the client would then have loaded something else.
    pub held_back: bool,
}

/// Quotes a description that needs it, and sets `colour` if one is given.
pub(crate) fn fix(found: &Found, bytes: &[u8], colour: Option<&str>) -> Fixed {
    let mut fixed = Fixed {
        bytes: bytes.to_owned(),
        held_back: false,
    };
    let load = |bytes: &[u8]| found.inspect(bytes, ReadOptions::as_the_client()).0;
    let loaded = load(bytes);
    for key in ["description", "color"] {
        if let Some(edited) = edit(found, &fixed.bytes, key, colour)
            && edited != fixed.bytes
        {
            match (&loaded, load(&edited)) {
                (Some(before), Some(after)) if loads_alike(before, &after) => fixed.bytes = edited,
                _ => fixed.held_back = true,
            }
        }
    }
    fixed
}

/// Whether every fact is spelled the same. Equal rank is not enough.
fn loads_alike(before: &Subject, after: &Subject) -> bool {
    let is_same = |(key, fact): (_, &Fact)| {
        after
            .get(key)
            .is_some_and(|other| other.is_written_as(fact))
    };
    (&before.name, before.is_disabled, before.facts.len())
        == (&after.name, after.is_disabled, after.facts.len())
        && before.facts.iter().all(is_same)
}

fn edit(found: &Found, bytes: &[u8], key: &str, colour: Option<&str>) -> Option<Vec<u8>> {
    let file = Text::decode(bytes).ok()?;
    let style = found.claim.reader.header?;
    let header = Header::read(&file, style).ok()??;
    if header.cut.is_some() {
        return None;
    }
    let (lines, start) = (file.lines_in(header.range.clone()), format!("{key}:"));
    let line = lines.filter(|line| line.text.starts_with(&start)).last();
    let (range, new) = match (key, line) {
        ("description", line) => {
            let value = needs_quotes(line?).filter(|value| {
                header.yaml_error.is_some() && !value.text.starts_with(['|', '>'])
            })?;
            if value.text.contains(char::REPLACEMENT_CHARACTER) {
                // Writing the text back would lose the bytes that are not UTF-8.
                return None;
            }
            (value.range(), quoted(value.text))
        }
        (_, Some(line)) => {
            let rest = line.after(key.len() + 1);
            let value = rest.trim();
            // `color: #f00` is a comment to YAML, but a colour to whoever wrote it.
            let length = value.text.find(" #").unwrap_or(value.text.len());
            let is_comment = value.text.starts_with("# ");
            if value.text.is_empty() || is_comment {
                (rest.start..rest.start, format!(" {}", colour?))
            } else {
                (value.slice(0..length).trim().range(), colour?.to_owned())
            }
        }
        (_, None) => (
            header.range.end..header.range.end,
            format!("color: {}{}", colour?, line_end_of(bytes)),
        ),
    };
    let edited = splice(bytes, vec![(range, new)]);
    // A value that goes on over further lines is more than one line's edit can mend.
    let text = Text::decode(&edited).ok()?;
    let after = Header::read(&text, style).ok()??;
    let expected = if key == "color" {
        colour
    } else {
        header.root.get(key)?.text()
    };
    (after.root.get(key)?.text() == expected).then(|| edited.clone())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::source::File;

    fn files() -> impl Strategy<Value = String> {
        let description = prop::sample::select(vec![
            "plain",
            "Use: when",
            "a \"b\": c\\n",
            "a --- b",
            "a # b",
            ">\n  folded: text",
            "a: b\n  more",
            "'ok: yes'",
        ]);
        let line = prop::sample::select(vec![
            "model: opus",
            "model: opus 4.8",
            "model: opus # pinned",
            "model: [opus]",
            "tools: Read, Bash(npm:*)",
            "tools: Read # only",
            "tools:\n\t- Read",
            "tools:",
            "tools: *",
            "color: pink",
            "color: #f00",
            "color:",
            "color: teal # ours",
            "color:\n  - red",
            "permissionMode: plan # safe",
            "effort: high",
            "note: a: b",
            "hooks:\n  Stop: [x]",
            "initialPrompt: |\n  go",
            "# comment",
        ]);
        (
            description,
            prop::collection::vec(line, 0..5),
            any::<bool>(),
        )
            .prop_map(|(description, lines, is_crlf)| {
                let text = format!(
                    "---\nname: a\ndescription: {description}\n{}---\nBody: text\n",
                    lines
                        .iter()
                        .map(|line| format!("{line}\n"))
                        .collect::<String>()
                );
                if is_crlf {
                    format!("\u{FEFF}{}", text.replace('\n', "\r\n"))
                } else {
                    text
                }
            })
    }

    proptest! {
        #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_fix_is_idempotent_and_never_changes_what_the_client_loads(text in files(), folder in prop::sample::select(vec![".claude", ".qwen"])) {
            let path = format!("{folder}/agents/a.md");
            let found = Found { claim: crate::clients::claim(&path).unwrap(), file: File::on_disk(path.clone(), path.into()) };
            let once = fix(&found, text.as_bytes(), Some("blue")).bytes;
            prop_assert_eq!(&fix(&found, &once, Some("blue")).bytes, &once);

            let loaded = |bytes: &[u8]| found.inspect(bytes, ReadOptions::as_the_client()).0.map(|agent| (agent.models().primary.to_string(), agent.facts));
            prop_assert_eq!(loaded(text.as_bytes()), loaded(&once));
            let others = |text: &str| text.split_inclusive('\n').filter(|line| !line.starts_with("color:") && !line.starts_with("description:")).collect::<String>();
            prop_assert_eq!(others(&text), others(std::str::from_utf8(&once).unwrap()));
        }
    }
}
