//! What stays fixed throughout a fit.

use math::Monitor;

use crate::Options;
use crate::data::Scaling;
use crate::priors::Prior;

/// What a model keeps of its fit: the priors and the units.
#[derive(Clone, Debug)]
pub(crate) struct Context {
    pub(crate) prior: Prior,
    pub(crate) scaling: Scaling,
}

/// What all the runs of a fit share.
pub(crate) struct Plan<'a> {
    /// The options, with the caps that the data allow.
    pub(crate) options: Options,
    pub(crate) context: &'a Context,
    pub(crate) monitor: &'a dyn Monitor,
}

impl Plan<'_> {
    /// How many sources a cluster may have.
    pub(crate) fn source_counts(&self) -> std::ops::RangeInclusive<usize> {
        self.options.sources.unwrap_or(0)..=self.options.max_sources
    }
}
