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
    /// The columns outnumber the rows.
    Transposed {
        /// The number of rows.
        rows: usize,
        /// The number of columns.
        columns: usize,
    },
    /// The weights look like shares, not counts.
    LightWeights {
        /// Their sum.
        total: f64,
        /// The number of rows with a weight above 0.
        rows: usize,
    },
    /// Every labelled row is of this class.
    OneClass(String),
    /// These classes have one or two labelled rows.
    TinyClasses(Vec<String>),
    /// These classes may be one, spelt in several ways.
    AlikeClasses(Vec<String>),
    /// The data are too few for a cap, and the fit ended at the lower one.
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
    /// Some columns are linear functions of the others, but for their rounding.
    RoundedRank {
        /// The rank that the table would have without rounding.
        rank: usize,
        /// Its number of columns.
        columns: usize,
    },
    /// Cells mass up at these (column, value), a floor or a ceiling. They count as censored.
    Censored(Vec<(usize, f64)>),
    /// Cells mass up at these (column, value), which is no limit. They count as gaps.
    Piled(Vec<(usize, f64)>),
    /// These columns hold only two values each.
    TwoValues(Vec<usize>),
    /// Many rows are copies of others, so the search counted the usual row once.
    Repeats {
        /// The rows that were looked at.
        rows: usize,
        /// How many of them differ.
        distinct: usize,
    },
    /// The bound alone prefers another number of clusters.
    Overruled {
        /// Whether J decided against it, rather than the charge.
        by_j: bool,
        /// That number.
        clusters: usize,
        /// How much higher its bound is.
        nats: f64,
    },
    /// Neighbouring rows of a sequence depend on each other, so this many counted as one.
    Dependent(f64),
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
    /// A cluster's mixing is nearly singular.
    NearlySingular {
        /// The cluster where it is worst.
        cluster: usize,
        /// The condition number, with standardised columns.
        condition: f64,
    },
}

impl Note {
    /// Whether it changes what the reader should do. The others only say what the fit did.
    pub fn is_urgent(&self) -> bool {
        // Gene expression has up to some hundred columns for each row, and a recording far more.
        if let Self::Transposed { rows, columns } = self {
            return *rows < 10 || *columns > 500 * rows;
        }
        matches!(
            self,
            Self::LightWeights { .. }
                | Self::OneClass(_)
                | Self::TinyClasses(_)
                | Self::AlikeClasses(_)
                | Self::CapReached { .. }
                | Self::Piled(_)
                | Self::NotConverged
                | Self::UnstableClusters(_)
                | Self::NearlySingular { .. }
        )
    }

    /// The same with clusters and sources counted from `first`, for a host that counts from 1.
    pub fn numbered_from(mut self, first: usize) -> Self {
        match &mut self {
            Self::UnstableClusters(which) => which.iter_mut().for_each(|c| *c += first),
            Self::UnstableSources(which) | Self::NearGaussian(which) => which
                .iter_mut()
                .for_each(|(c, m)| (*c, *m) = (*c + first, *m + first)),
            Self::NearlySingular { cluster, .. } => *cluster += first,
            _ => {}
        }
        self
    }

    /// The note as a sentence, in which column `n` is called `names[n]`.
    pub fn worded(&self, names: &[String]) -> String {
        match self {
            Self::Transposed { rows, columns } => format!(
                "The table has {columns} columns and only {rows} rows. If each column is one observation or sample, transpose it (--transpose)."
            ),
            Self::LightWeights { total, rows } => format!(
                "The weights count rows, and they sum to {total:.3}, so these {rows} rows count for only that many. If they are shares, scale them to a mean of 1."
            ),
            Self::OneClass(name) => format!(
                "Every labelled row is of the class `{name}`, so that is what every row is predicted to be. To look for rows of other kinds, allow new classes (--new-classes)."
            ),
            Self::TinyClasses(which) => format!(
                "Only one or two rows are labelled {}. Check the spelling, and do not rely on predictions of so rare a class.",
                words::quoted(which)
            ),
            Self::AlikeClasses(which) => format!(
                "The labels {} differ only in letter case, spacing or the way a number is written, and are taken as different classes. If they are one, spell them alike.",
                words::quoted(which)
            ),
            Self::CapLowered { key, to } => format!(
                "There are few distinct rows, so the cap `{key}` was lowered to {to}, which the fit reached. Only more rows could show whether the data hold more."
            ),
            Self::CapReached { key, cap } => format!(
                "The fit reached the cap `{key}` = {cap}; raise it to see whether the data hold more."
            ),
            Self::Rank { rank, columns } => format!(
                "The {columns} columns have rank {rank}: some are exact combinations of others. The model allows for that, and its densities are within that subspace."
            ),
            Self::RoundedRank { rank, columns } => format!(
                "But for their rounding, the {columns} columns have rank {rank}: some are combinations of others. The model allows for that, and its densities are within that subspace."
            ),
            Self::Censored(which) => format!(
                "Many cells hold a column's lowest or highest value: {}. Each is taken as a limit that the true value lies beyond, so they form no clusters of their own. If the value means \"not measured\", name it as missing (--missing).",
                masses(which, names)
            ),
            Self::Piled(which) => format!(
                "Far more cells hold one value than those beside it: {}. It looks like a code, a default or extra zeros, so the fit ignores those cells, and leaves them as they are. If the value means \"not measured\", name it as missing (--missing) to have them filled. If it is a true value that marks a kind of row, add a yes-or-no column for it (--use).",
                masses(which, names)
            ),
            Self::TwoValues(which) => format!(
                "There are only two values in the {}. Each is modelled as a rounded measurement; to see the clusters without a yes-or-no column, leave it out (--ignore).",
                columns(which, names)
            ),
            Self::Repeats { rows, distinct } => format!(
                "Only {distinct} of {rows} rows differ: the rest are repeats. A repeat is no evidence of a cluster, so the search discounted them."
            ),
            Self::Overruled {
                by_j: true,
                clusters,
                nats,
            } => format!(
                "A bimodal source (J above `split_threshold`) decided the number of clusters. The bound alone prefers {clusters}, by {nats:.0} nats. If your sources may really be bimodal, set `split_threshold` to 0."
            ),
            Self::Overruled { clusters, nats, .. } => format!(
                "Groups that run into each other were kept together, since cutting them apart gains less than the `charge` for it. Without that charge, the bound alone prefers {clusters} cluster{}, by {nats:.0} nats. It tends to cut real groups up; set `charge` to 0 to follow it.",
                plural(*clusters)
            ),
            Self::Dependent(rows) => format!(
                "Neighbouring rows are not independent, so every {rows:.0} counted as one. States much shorter than {:.0} rows are not looked for; set `time_scale` to change that.",
                rows * crate::data::ROWS_PER_SCALE
            ),
            Self::NotConverged => {
                "The fit did not converge within `max_iterations`; raise it for a settled answer."
                    .to_owned()
            }
            Self::SplitByJ(count) => format!(
                "A bimodal source (J above `split_threshold`), not the bound, decided {count} split(s). If your sources may really be bimodal, set `split_threshold` to 0."
            ),
            Self::Sampled(rows) => format!(
                "The counts were searched for on a sample of {rows} rows, then the model was fitted to all of them. Distant groups were also looked for among the rest; raise `search_rows` to look for faint ones."
            ),
            Self::Outliers(rows) => format!(
                "No cluster explains {rows} row{}: wild values, or a group too small to fit. Each row's `outlier` probability says which.",
                plural(*rows)
            ),
            Self::UnstableClusters(which) => format!(
                "Resamples group the rows of these clusters differently, so do not rely on them: {}.",
                joined(which)
            ),
            Self::UnstableSources(which) => format!(
                "Resamples did not find these sources (cluster:source): {}.",
                words::sources(which)
            ),
            Self::NearlySingular { cluster, condition } => format!(
                "The mixing of cluster {cluster} is nearly singular (condition number {condition:.0e}), so its unmixing magnifies small errors in new rows. A column may be almost a combination of others, as a bridged or interpolated channel is: leave it out (--ignore), or fit fewer sources."
            ),
            Self::NearGaussian(which) => format!(
                "{} are too close to Gaussian to be told apart, so do not interpret them one by one. That is common, and does not affect the clusters.",
                match which.len() {
                    ..=failure::MOST_LISTED =>
                        format!("The sources {} (cluster:source)", words::sources(which)),
                    count => format!("{count} of the sources"),
                }
            ),
        }
    }
}

/// "0 in columns `a` and `b`, and 9 in column `c`".
fn masses(which: &[(usize, f64)], names: &[String]) -> String {
    let mut sorted = which.to_vec();
    sorted.sort_by(|a, b| a.1.total_cmp(&b.1));
    let one = |alike: &[(usize, f64)]| {
        let own: Vec<_> = alike.iter().map(|mass| mass.0).collect();
        format!("{} in {}", alike[0].1, columns(&own, names))
    };
    joined(sorted.chunk_by(|a, b| a.1 == b.1).map(one))
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.worded(&[]))
    }
}
