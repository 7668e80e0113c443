//! The notes, and their sentences.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::words::{self, columns, joined, plural};

/// Something that the user should know. Columns, clusters and sources count from 0.
///
/// [`Note::worded`] gives it as a sentence with the columns' names, and `Display` without them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Note {
    /// These columns are set aside, because they hold text.
    TextColumns(Vec<usize>),
    /// These columns are set aside, because each holds one value.
    ConstantColumns(Vec<usize>),
    /// These columns are set aside, because they hold no values.
    EmptyColumns(Vec<usize>),
    /// The columns outnumber the rows.
    Transposed {
        /// The number of rows.
        rows: usize,
        /// The number of columns.
        columns: usize,
    },
    /// These columns look like row counters or clocks.
    Counters(Vec<usize>),
    /// These columns look like identifiers or dates.
    Identifiers(Vec<usize>),
    /// These columns look like labels.
    FewValues(Vec<usize>),
    /// The weights look like shares, not counts.
    LightWeights {
        /// Their sum.
        total: f64,
        /// The number of rows with a weight above 0.
        rows: usize,
    },
    /// The data are too few for a cap.
    CapLowered {
        /// The option.
        key: String,
        /// The cap that was used.
        to: usize,
    },
    /// The fit ended at a cap.
    CapReached {
        /// The option.
        key: String,
        /// Its value.
        cap: usize,
    },
    /// Some columns are exact linear functions of the others.
    Rank {
        /// The rank of the centred table.
        rank: usize,
        /// Its number of columns.
        columns: usize,
    },
    /// The iteration limit ended the fit.
    NotConverged,
    /// J, not the bound, decided this many splits.
    SplitByJ(usize),
    /// The structure was searched for on a sample of this many rows.
    Sampled(usize),
    /// This many rows more likely than not belong to no cluster.
    Outliers(usize),
    /// Other restarts group the rows of these clusters differently.
    UnstableClusters(Vec<usize>),
    /// Other restarts did not find these (cluster, source).
    UnstableSources(Vec<(usize, usize)>),
    /// These (cluster, source) are too close to Gaussian to be told from others of their cluster.
    NearGaussian(Vec<(usize, usize)>),
}

impl Note {
    /// The note as a sentence, in which column `n` is called `names[n]`.
    pub fn worded(&self, names: &[String]) -> String {
        match self {
            Self::TextColumns(which) => set_aside(which, names, "text"),
            Self::ConstantColumns(which) => set_aside(which, names, "constant"),
            Self::EmptyColumns(which) => set_aside(which, names, "empty"),
            Self::Transposed { rows, columns } => format!(
                "With {columns} columns and only {rows} rows the table looks transposed. If each column is one observation or sample, transpose it (--transpose)."
            ),
            Self::Counters(which) => suspect(which, names, "a row counter or a clock"),
            Self::Identifiers(which) => suspect(which, names, "an identifier or a date"),
            Self::FewValues(which) => suspect(which, names, "a label of few values"),
            Self::LightWeights { total, rows } => format!(
                "The weights count rows, and they sum to {total:.3}, so these {rows} rows count for only that many. If they are shares, scale them to a mean of 1."
            ),
            Self::CapLowered { key, to } => {
                format!("There are few distinct rows, so the cap `{key}` was lowered to {to}.")
            }
            Self::CapReached { key, cap } => format!(
                "The fit reached the cap `{key}` = {cap}; raise it to see whether the data hold more."
            ),
            Self::Rank { rank, columns } => format!(
                "The {columns} columns have rank {rank}: some are exact combinations of others. The model allows for that, and its densities are within that subspace."
            ),
            Self::NotConverged => {
                "The fit did not converge within `max_iterations`; raise it for a settled answer."
                    .to_owned()
            }
            Self::SplitByJ(count) => format!(
                "A bimodal source (J above `split_threshold`), not the bound, decided {count} split(s). If your sources may really be bimodal, set `split_threshold` to 0."
            ),
            Self::Sampled(rows) => format!(
                "The counts were searched for on a sample of {rows} rows, then the model was fitted to all of them. Raise `search_rows` to look for rarer clusters."
            ),
            Self::Outliers(rows) => format!(
                "No cluster explains {rows} row{}: wild values, or a group too small to fit. Each row's `outlier` probability says which.",
                plural(*rows)
            ),
            Self::UnstableClusters(which) => format!(
                "Other restarts group the rows of these clusters differently, so do not rely on them: {}.",
                joined(which)
            ),
            Self::UnstableSources(which) => format!(
                "Other restarts did not find these sources (cluster:source): {}.",
                words::sources(which)
            ),
            Self::NearGaussian(which) => format!(
                "{} are too close to Gaussian to be told apart, so do not interpret them one by one. That is common, and does not affect the clusters.",
                match which.len() {
                    ..=words::SHOWN =>
                        format!("The sources {} (cluster:source)", words::sources(which)),
                    count => format!("{count} of the sources"),
                }
            ),
        }
    }
}

fn set_aside(which: &[usize], names: &[String], why: &str) -> String {
    let verb = if which.len() == 1 { "is" } else { "are" };
    format!(
        "The {why} {} {verb} set aside, not modelled.",
        columns(which, names)
    )
}

fn suspect(which: &[usize], names: &[String], what: &str) -> String {
    let columns = columns(which, names);
    match which {
        [n] => format!(
            "The {columns} looks like {what}. Unless it is a measurement, leave it out (--ignore '{}').",
            words::name(*n, names)
        ),
        _ => format!(
            "The {columns} each look like {what}. Leave out any that is not a measurement (--ignore)."
        ),
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.worded(&[]))
    }
}
