//! One fit that takes part in the contest.

use crate::Shape;
use crate::elliptical::Climb;
use crate::independent::search::Found;
use crate::square::Squares;

pub(super) enum Body<'a> {
    Elliptical(Climb<'a>),
    Independent(Found<'a>),
    Square(Squares),
}

pub(super) struct Entry<'a> {
    pub(super) body: Body<'a>,
    pub(super) restart: usize,
    pub(super) clusters: usize,
    /// On the search's rows, in standardised units.
    pub(super) bound: f64,
    /// The bound, less the charge.
    pub(super) score: f64,
    pub(super) converged: bool,
    /// Whether J finds two clusters in one of its sources.
    pub(super) bimodal: bool,
}

impl Entry<'_> {
    pub(super) fn shape(&self) -> Shape {
        match self.body {
            Body::Elliptical(_) => Shape::Elliptical,
            Body::Independent(_) => Shape::Independent,
            Body::Square(_) => Shape::Square,
        }
    }

    /// Whether it ranks below `other` whatever their scores: it has a bimodal source, and the other
    /// has none, with more clusters or the same kind.
    pub(super) fn yields_to(&self, other: &Self) -> bool {
        self.bimodal
            && !other.bimodal
            && (other.clusters > self.clusters || other.shape() == self.shape())
    }
}

/// The entry with the highest score among those that J does not object to. The first wins a tie.
pub(super) fn leader<'e, 'a>(
    entries: impl Iterator<Item = &'e Entry<'a>> + Clone,
) -> Option<&'e Entry<'a>> {
    let stands = |entry: &&Entry| {
        entry.score.is_finite()
            && !entries
                .clone()
                .any(|other| entry.yields_to(other) && other.score.is_finite())
    };
    entries.clone().filter(stands).reduce(|best, entry| {
        if entry.score > best.score {
            entry
        } else {
            best
        }
    })
}
