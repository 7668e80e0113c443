//! The TOML parser's and serde's complaints, in the user's terms.

use toml::de::DeTable;

use super::Draft;
use super::value::{Span, is_within, spans};
use crate::Error;

/// The keys that every configuration may have.
const COMMON_KEYS: [&str; 3] = ["kind", "seed", "sweep"];

/// Explains a syntax error on `line`.
pub(super) fn syntax(error: &toml::de::Error, line: &str) -> String {
    const SHOWN: usize = 80;
    let has_decimal_comma = |part: &[u8]| matches!(part, [b'0'..=b'9', b',', b'0'..=b'9']);
    let hint = if line.contains(['“', '”', '‘', '’', '„']) {
        " Use straight quotes."
    } else if line.contains('\u{a0}') {
        " The line holds a no-break space; type a plain one."
    } else if line.contains('\\') {
        " Put a Windows path in single quotes."
    } else if line.as_bytes().windows(3).any(has_decimal_comma) && !line.contains('[') {
        " Write numbers with a decimal point and no commas."
    } else {
        ""
    };
    let shown: String = line
        .trim()
        .chars()
        .filter(|c| !c.is_control())
        .take(SHOWN)
        .collect();
    format!(
        "not valid TOML: {}, in `{shown}`.{hint}",
        error.message().trim()
    )
}

/// Names the choice nearest to the unknown `word`, and then all of them.
pub(crate) fn suggest(word: &str, choices: &[&str]) -> String {
    let word = word.to_lowercase();
    let likeness = |choice: &str| {
        strsim::jaro_winkler(&word, choice) + strsim::normalized_damerau_levenshtein(&word, choice)
    };
    match choices
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    {
        Some(nearest) => format!(
            "the nearest is `{nearest}` (valid here: {})",
            choices.join(", ")
        ),
        None => "none is valid here".to_owned(),
    }
}

/// Explains why `text`, which holds the keys of `draft`, does not fit its kind.
pub(super) fn mismatch(draft: &Draft, text: &str, error: &toml::de::Error) -> Error {
    let spans = DeTable::parse(text)
        .map(|table| spans(table.get_ref()))
        .unwrap_or_default();
    let at = error.span().filter(|span| !span.is_empty());
    let found = spans
        .iter()
        .rfind(|span| Some(&span.name) == at.as_ref() || Some(&span.value) == at.as_ref());
    let key = found.map_or("", |span| &span.key);
    let message = error.message().trim();
    // serde quotes the offending name first, then those it expected.
    let mut quoted = message.split('`').skip(1).step_by(2);
    let name = quoted.next().unwrap_or_default();
    let mut choices: Vec<&str> = quoted.collect();

    if message.starts_with("unknown field") {
        let key = unknown_key(&spans, key, name);
        if key == name && draft.get("kind").is_some() {
            choices.extend(COMMON_KEYS);
        }
        let advice = if key != name && COMMON_KEYS.contains(&name) {
            "it belongs at the top of the file, above every [table]".to_owned()
        } else {
            suggest(name, &choices)
        };
        return draft.error_at(draft.origin(key), format!("unknown key `{key}`; {advice}"));
    }
    let problem = if message.starts_with("missing field") {
        let key = if key.is_empty() {
            name.to_owned()
        } else {
            format!("{key}.{name}")
        };
        format!("the key `{key}` is missing; add it to the file, or use --set {key}=VALUE")
    } else if message.starts_with("unknown variant") {
        format!(
            "`{key}`: unknown value `{name}`; {}",
            suggest(name, &choices)
        )
    } else if key.is_empty() {
        in_plain_words(message)
    } else {
        format!("`{key}`: {}", in_plain_words(message))
    };
    draft.error_at(draft.origin(key), problem)
}

/// The whole key of the unknown `name`. Inside a tagged table serde points only at the table.
fn unknown_key<'a>(spans: &'a [Span], pointed: &'a str, name: &'a str) -> &'a str {
    let below = |key: &&str| pointed.is_empty() || is_within(key, pointed);
    let named = |key: &&str| *key == name || key.ends_with(&format!(".{name}"));
    let keys = spans.iter().map(|span| span.key.as_str());
    keys.filter(below)
        .filter(named)
        .min_by_key(|key| key.len())
        .unwrap_or(name)
}

fn in_plain_words(message: &str) -> String {
    const WORDS: [(&str, &str); 12] = [
        ("invalid type:", "found"),
        ("invalid value:", "found"),
        ("expected usize", "expected a whole number of 0 or more"),
        ("expected u64", "expected a whole number of 0 or more"),
        ("expected u32", "expected a whole number of 0 or more"),
        ("expected f64", "expected a number"),
        ("expected a boolean", "expected true or false"),
        ("expected a sequence", "expected a list in [brackets]"),
        ("expected a string", "expected text in quotes"),
        ("expected struct", "expected the table"),
        (
            "found sequence",
            "found a list (lists of values to try go under [sweep])",
        ),
        ("found map", "found a table"),
    ];
    WORDS.iter().fold(message.to_owned(), |text, (from, to)| {
        text.replace(from, to)
    })
}
