//! The changes of structure that a trace records.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A change to the model's structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Event {
    /// A cluster was split because the bound rose.
    Split,
    /// A cluster was split because J (Eq. 8) passed its threshold.
    SplitByJ,
    /// A cluster was split to reach the count asked for.
    SplitToCount,
    /// Rows that belonged to no cluster became one.
    Birth,
    /// Two clusters became one.
    Merge,
    /// A cluster lost all its rows.
    Death,
    /// A cluster was removed because the bound rose.
    Removal,
    /// The clusters were started from fresh groups of rows.
    ClusterRestarted,
    /// A cluster lost a source.
    SourceDropped,
    /// A cluster gained a source.
    SourceAdded,
    /// A source with one Gaussian left was given all of them again.
    SourceReinitialised,
    /// Other noise levels are shared.
    NoiseModel,
    /// The noise's tails changed.
    Tails,
    /// Columns were warped, or their warps changed.
    Warped,
    /// A fit was taken up again, to be improved or finished.
    Resumed,
    /// The fit moved from a sample or a resample to all the rows.
    AllRows,
    /// Sources were turned by the spacings of their values.
    Polished,
    /// Elliptical clusters were given a source for every column.
    Unmixed,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Split => "split",
            Self::SplitByJ => "split by J",
            Self::SplitToCount => "split to count",
            Self::Birth => "birth",
            Self::Merge => "merge",
            Self::Death => "death",
            Self::Removal => "cluster removed",
            Self::ClusterRestarted => "cluster restarted",
            Self::SourceDropped => "source dropped",
            Self::SourceAdded => "source added",
            Self::SourceReinitialised => "source reinitialised",
            Self::NoiseModel => "noise model",
            Self::Tails => "tails",
            Self::Warped => "warped",
            Self::Resumed => "resumed",
            Self::Unmixed => "unmixed",
            Self::Polished => "polished",
            Self::AllRows => "all rows",
        })
    }
}
