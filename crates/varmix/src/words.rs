//! Small pieces of sentences.

use failure::MOST_LISTED;
pub use failure::joined;

/// "1 row", "2 rows".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Counts [`joined`], or their range if they are many.
pub fn counts_in_words(counts: &[usize]) -> String {
    match (counts.iter().min(), counts.iter().max()) {
        (Some(least), Some(most)) if counts.len() > MOST_LISTED => format!("{least} to {most}"),
        _ => joined(counts),
    }
}

/// Column names in backticks, [`joined`].
pub fn named(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    joined(names.into_iter().map(|name| format!("`{}`", name.as_ref())))
}

/// A share as a whole percentage, which is 0% or 100% only if it is exactly that.
pub fn percent(share: f64) -> String {
    match 100.0 * share {
        0.0 => "0%".to_owned(),
        ..1.0 => "under 1%".to_owned(),
        100.0.. => "100%".to_owned(),
        percent => format!("{:.0}%", percent.min(99.0)),
    }
}
