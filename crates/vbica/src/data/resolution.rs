//! How a column was recorded: the step that it is rounded to, and a value that its cells mass on.

use super::ranks::quantile;

/// Ties are common if fewer than this share of the cells are distinct.
const MOSTLY_DISTINCT: f64 = 0.7;
/// Values lie on a lattice if their gaps are this close to whole multiples of one step. Gaps of
/// more than `LONGEST_GAP` steps say nothing, since the step itself is not known that well.
const LATTICE_ERROR: f64 = 0.01;
const LONGEST_GAP: f64 = 1000.0;
const ENOUGH_GAPS: usize = 10;
/// The fewest cells that make a mass.
const SMALLEST_PILE: f64 = 5.0;
/// Between a column's ends, a mass holds this share of the cells and this many times more than the
/// values beside it. The mode of a coarse scale never does.
const INNER_SHARE: f64 = 0.1;
const INNER_RATIO: f64 = 10.0;

/// What a cell's value says of the true one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cell {
    Exact,
    /// The true value is at most this.
    Below,
    /// The true value is at least this.
    Above,
    /// Nothing.
    Missing,
}

impl Cell {
    /// 1 if the true value lies above a limit, and −1 if it lies below one.
    pub(crate) fn side(self) -> Option<f64> {
        match self {
            Self::Below => Some(-1.0),
            Self::Above => Some(1.0),
            Self::Exact | Self::Missing => None,
        }
    }
}

/// A value that too many cells hold for it to be a measurement.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PointMass {
    pub(crate) value: f64,
    pub(crate) means: Cell,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Resolution {
    /// In the data's units; 0 if no rounding shows.
    pub(crate) step: f64,
    pub(crate) masses: Vec<PointMass>,
}

impl Resolution {
    /// From a column's values, in rising order, one for each distinct row.
    pub(crate) fn of(sorted: &[f64]) -> Self {
        let ties = sorted.chunk_by(|a, b| a == b);
        let mut levels: Vec<(f64, f64)> = ties.map(|tie| (tie[0], tie.len() as f64)).collect();
        let masses = masses(&levels, sorted.len() as f64);
        let values: Vec<f64> = levels.iter().map(|level| level.0).collect();
        let gaps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
        levels.retain(|level| masses.iter().all(|mass| mass.value != level.0));
        Self {
            step: lattice(&gaps).max(usual_gap(&levels)),
            masses,
        }
    }

    /// A value as it would be recorded: not beyond a floor or a ceiling.
    pub(crate) fn clip(&self, value: f64) -> f64 {
        self.masses
            .iter()
            .fold(value, |value, mass| match mass.means {
                Cell::Below => value.max(mass.value),
                Cell::Above => value.min(mass.value),
                _ => value,
            })
    }

    pub(crate) fn read(&self, value: f64) -> Cell {
        let mass = self.masses.iter().find(|mass| mass.value == value);
        mass.map_or(Cell::Exact, |mass| mass.means)
    }
}

/// The point masses among distinct values and their counts. A column of two values has none.
fn masses(levels: &[(f64, f64)], cells: f64) -> Vec<PointMass> {
    let last = levels.len().saturating_sub(1);
    let judge = |at: usize| {
        let (value, count) = levels[at];
        let near = (at.saturating_sub(2)..=last.min(at + 2)).filter(|&other| other != at);
        let beside = near.map(|other| levels[other].1).fold(1.0, f64::max);
        let (means, least) = match at {
            0 => (Cell::Below, beyond_chance(beside)),
            at if at == last => (Cell::Above, beyond_chance(beside)),
            _ => (
                Cell::Missing,
                (INNER_SHARE * cells).max(INNER_RATIO * beside),
            ),
        };
        (count >= least.max(SMALLEST_PILE)).then_some(PointMass { value, means })
    };
    (0..=last).filter(|_| last >= 2).filter_map(judge).collect()
}

/// Twice a count, and three deviations of that more.
fn beyond_chance(count: f64) -> f64 {
    2.0 * count + 3.0 * (2.0 * count).sqrt()
}

/// The step of which every gap is a multiple, or 0.
fn lattice(gaps: &[f64]) -> f64 {
    let step = gaps.iter().copied().fold(f64::INFINITY, f64::min);
    let multiples = gaps
        .iter()
        .map(|gap| gap / step)
        .filter(|&multiple| multiple < LONGEST_GAP);
    let enough = multiples.clone().count() >= gaps.len().clamp(2, ENOUGH_GAPS);
    let fits = |multiple: f64| (multiple - multiple.round()).abs() < LATTICE_ERROR;
    if enough && multiples.clone().all(fits) {
        step
    } else {
        0.0
    }
}

/// Where ties are common, the median cell's distance to the nearest other value; otherwise 0. This
/// finds steps that vary along the column, as after a logarithm.
fn usual_gap(levels: &[(f64, f64)]) -> f64 {
    let cells: f64 = levels.iter().map(|level| level.1).sum();
    if levels.len() < 2 || levels.len() as f64 >= MOSTLY_DISTINCT * cells {
        return 0.0;
    }
    let distance = |at: usize, other: usize| {
        levels
            .get(other)
            .map_or(f64::INFINITY, |other| (other.0 - levels[at].0).abs())
    };
    let nearest = |at: usize| {
        (
            distance(at, at + 1).min(distance(at, at.wrapping_sub(1))),
            levels[at].1,
        )
    };
    quantile(&mut (0..levels.len()).map(nearest).collect::<Vec<_>>(), 0.5)
}
