//! Tells doubt about a fact, which is no finding, from doubt about what follows from it.

use super::evidence::words_of;

const HEDGES: [&str; 12] = [
    "might",
    "maybe",
    "perhaps",
    "possibly",
    "potentially",
    "probably",
    "presumably",
    "it seems",
    "seems to",
    "appears to",
    "i think",
    "not sure",
];
/// The fact comes before these, and its consequence after: "the input is not checked, so it might
/// crash" states its fact plainly.
const CONSEQUENCES: [&str; 12] = [
    " so ",
    ", which ",
    " and ",
    "; ",
    ": ",
    " — ",
    " - ",
    " therefore ",
    " thus ",
    " hence ",
    ", meaning ",
    ", allowing ",
];
/// The fact comes after these.
const CAUSES: [&str; 2] = [" because ", " since "];
/// The fact comes between one of these and a comma.
const OPENINGS: [&str; 5] = ["Because ", "Since ", "As ", "Without ", "With no "];
/// Fewer are a label, such as "Note".
const MIN_FACT_WORDS: usize = 3;

/// The claim is the title and the problem's first sentence: doubt about an aside does not undo it.
/// Words that the reviewer quotes from the artifact are not its own hedging.
pub(super) fn is_hedged(title: &str, problem: &str, quote: &str) -> bool {
    let quote = words_of(quote);
    let doubts = |claim: &str| {
        let claim = words_of(claim);
        let mut hedges = HEDGES.iter().map(|hedge| format!(" {hedge} "));
        hedges.any(|hedge| claim.contains(&hedge) && !quote.contains(&hedge))
    };
    let sentence = first_sentence(problem);
    // Where the problem gives the fact, the title may well be the consequence alone.
    match fact_in(sentence) {
        Some(fact) => doubts(fact),
        None if repeats(sentence, &quote) => doubts(sentence),
        None => fact_in(title).map_or_else(|| doubts(title) || doubts(sentence), doubts),
    }
}

/// Whether the sentence has two words in a row from the quote.
fn repeats(sentence: &str, quote: &str) -> bool {
    let sentence = words_of(sentence);
    let words = Vec::from_iter(sentence.split_whitespace());
    words
        .windows(2)
        .any(|pair| quote.contains(&format!(" {} ", pair.join(" "))))
}

/// `None` for a sentence that does not set a fact apart from its consequence.
fn fact_in(sentence: &str) -> Option<&str> {
    let mut marks = CONSEQUENCES.to_vec();
    if OPENINGS.iter().any(|word| sentence.starts_with(word)) {
        marks.push(", ");
    }
    let ends = marks.iter().filter_map(|mark| sentence.find(mark));
    let mut before = Vec::from_iter(ends.map(|end| &sentence[..end]));
    before.sort_by_key(|fact| fact.len());
    let after = CAUSES
        .iter()
        .filter_map(|mark| Some(sentence.split_once(mark)?.1));
    before
        .into_iter()
        .chain(after)
        .find(|fact| fact.split_whitespace().count() >= MIN_FACT_WORDS)
}

/// It ends at a blank line, or at a stop that a capital follows, which leaves "e.g. this" whole.
fn first_sentence(text: &str) -> &str {
    let paragraph = text.split("\n\n").next().unwrap_or(text);
    for (at, _) in paragraph.match_indices(['.', '!', '?']) {
        let rest = paragraph[at + 1..].trim_start_matches(['"', '\'', '`', ')']);
        if rest.starts_with(char::is_whitespace)
            && rest.trim_start().starts_with(char::is_uppercase)
        {
            return &paragraph[..at];
        }
    }
    paragraph
}
