//! Slips that people cannot see in YAML, and that a parser's own error does not name.

use super::Finding;
use crate::rules::{Family, Rule};
use crate::text::Text;

/// A header is short, and so is a policy.
const MAX_LINES: usize = 500;

struct Slip {
    line: u32,
    cause: &'static str,
    fix: &'static str,
}

/// Where the file does not parse, the slip's fix takes the place of the general one. Where it parses
/// as something else than was meant, the slip is added as a likely cause.
pub(super) fn name_the_cause(finding: &mut Finding, text: &Text<'_>) {
    let path = finding
        .path
        .as_deref()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let is_yaml = path.ends_with(".yaml") || path.ends_with(".yml");
    let is_unparsed = matches!(finding.rule, Rule::DefinitionUnreadable | Rule::YamlInvalid)
        || (finding.rule == Rule::PolicyUnsigned && finding.change.is_none());
    let is_about_a_change = finding.change.is_some() && finding.is_error();
    if finding.rule.family() == Family::Packets
        || !(is_yaml || path.ends_with(".md"))
        || !(is_unparsed || is_about_a_change)
    {
        return;
    }
    let at = finding.line.unwrap_or(1);
    let mut slips = slips_in(text, is_yaml).into_iter();
    if is_unparsed {
        // A parser may notice only on the next line.
        let near = slips.find(|slip| (slip.line..=slip.line + 1).contains(&at));
        let glob = unquoted_glob(text, at).filter(|_| finding.rule == Rule::PolicyUnsigned);
        if let Some(Slip { line, cause, fix }) = near.or(glob) {
            finding.help = format!("line {line} {cause}: {fix}");
        }
    } else if let Some(Slip { line, cause, fix }) = slips.next().filter(|_| !is_yaml) {
        finding.help += &format!("; or, if the cause is that line {line} {cause}, {fix}");
    }
}

fn slips_in(text: &Text<'_>, is_yaml: bool) -> Vec<Slip> {
    let mut lines = (1..).zip(text.lines().take(MAX_LINES).map(|line| line.text));
    let mut slips = Vec::new();
    if !is_yaml {
        match lines.find(|(_, line)| !line.trim().is_empty()) {
            Some((1, line)) if line.trim_end() == "---" => {}
            Some((_, line)) if line.trim_end() == "---" => slips.push(Slip {
                line: 1,
                cause: "is a blank line above the header, so the client reads no header",
                fix: "make `---` the very first line",
            }),
            _ => return slips,
        }
    }
    let is_odd_space = |c: char| c.is_whitespace() && !c.is_ascii();
    for (line, written) in lines.take_while(|(_, line)| is_yaml || line.trim_end() != "---") {
        let content = written.trim_start();
        let indent = &written[..written.len() - content.len()];
        let (key, value) = match content.strip_prefix('-') {
            Some(item) => ("", item),
            None => content.split_once(':').unwrap_or_default(),
        };
        let is_tab_between_names =
            key.to_ascii_lowercase().ends_with("tools") && value.trim().contains('\t');
        if indent.contains(is_odd_space)
            || key.ends_with(is_odd_space)
            || value.starts_with(is_odd_space)
        {
            slips.push(Slip {
                line,
                cause: "has a no-break space, which YAML takes for a letter",
                fix: "type a plain space there",
            });
        } else if (indent.contains('\t') && !content.is_empty()) || is_tab_between_names {
            slips.push(Slip {
                line,
                cause: "has a tab, which neither indents nor separates the items of a list",
                fix: "indent with spaces, and separate with commas",
            });
        }
    }
    slips
}

/// YAML takes `*.md` for an alias, and `{a,b}/x` for a map.
fn unquoted_glob(text: &Text<'_>, line: u32) -> Option<Slip> {
    let written = text.line(line)?.text.split(" #").next()?;
    let mut outside_quotes = written.split(['"', '\'']).step_by(2);
    let is_glob = |part: &str| {
        part.contains('*') || part.contains("}/") || part.contains(".{") || part.contains("/{")
    };
    outside_quotes.any(is_glob).then_some(Slip {
        line,
        cause: "has a glob with no quotes, which YAML reads as its own syntax",
        fix: "put the glob in quotes, as in \"*.md\"",
    })
}
