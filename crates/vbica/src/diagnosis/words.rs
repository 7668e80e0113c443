//! Lists inside a note's sentence.

pub(crate) use failure::joined;

/// The name of column `n`. One without a name is called as the command calls it.
pub(super) fn name(n: usize, names: &[String]) -> String {
    names.get(n).cloned().unwrap_or(format!("column_{n}"))
}

/// Names in backticks, [`joined`].
pub(super) fn quoted(names: &[String]) -> String {
    joined(names.iter().map(|name| format!("`{name}`")))
}

/// "column `a`", or "columns `a` and `b`".
pub(super) fn columns(which: &[usize], names: &[String]) -> String {
    let listed = joined(which.iter().map(|&n| format!("`{}`", name(n, names))));
    format!("column{} {listed}", plural(which.len()))
}

/// Each (cluster, source) as `--remove` takes it.
pub(super) fn sources(which: &[(usize, usize)]) -> String {
    joined(which.iter().map(|(c, m)| format!("{c}:{m}")))
}

/// The ending of a noun that counts `count` things.
pub(crate) fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}
