//! The posterior over each censored cell: a Gaussian, cut off at the cell's limit.

use math::{LN_2PI, ln_normal_below};

use super::law::{Distances, Law};
use super::points::Points;

/// A cluster has a say in a row's censored cells from this share of the row on.
const HAS_A_SAY: f64 = 0.01;
/// From this many deviations on, the tail of a Gaussian is taken as exponential.
const FAR_TAIL: f64 = 25.0;

/// The mean, variance and entropy of a standard Gaussian's part above `limit`.
pub(super) fn tail(limit: f64) -> (f64, f64, f64) {
    if limit > FAR_TAIL {
        return (limit + limit.recip(), limit.powi(-2), 1.0 - limit.ln());
    }
    let ln_mass = ln_normal_below(-limit);
    let mean = (-0.5 * (limit * limit + LN_2PI) - ln_mass).exp();
    let variance = (1.0 - mean * (mean - limit)).max(0.0);
    (
        mean,
        variance,
        ln_mass + 0.5 * (1.0 + LN_2PI + limit * mean),
    )
}

impl Points {
    /// Updates each censored cell in turn, given each row's `share` in each cluster.
    pub(super) fn settle(
        &mut self,
        laws: &[Law],
        distances: &[Distances],
        share: impl Fn(usize, usize) -> f64,
    ) {
        let mut censored = std::mem::take(&mut self.censored);
        let (mut views, mut offsets, size) = (Vec::new(), Vec::new(), self.size);
        for cells in censored.chunk_by_mut(|a, b| a.row == b.row) {
            let t = cells[0].row;
            views.clear();
            offsets.clear();
            for (c, law) in laws
                .iter()
                .enumerate()
                .filter(|&(c, _)| share(c, t) > HAS_A_SAY)
            {
                let weight = share(c, t) * law.scale(self, t, distances[c].squares[t]);
                views.push((law, weight));
                if self.missing(t).is_empty() {
                    offsets.extend(
                        self.lane(&self.values, t)
                            .zip(&law.mean)
                            .map(|(value, mean)| value - mean),
                    );
                } else {
                    offsets.extend(law.offset(self, t).0);
                }
            }
            if views.is_empty() {
                continue;
            }
            for cell in cells {
                let (j, mut precision, mut pull) = (cell.dimension, 0.0, 0.0);
                for ((law, weight), offset) in views.iter().zip(offsets.chunks_exact(size)) {
                    let line = &law.flat()[j * size..][..size];
                    precision += weight * line[j];
                    pull += weight
                        * line
                            .iter()
                            .zip(offset)
                            .map(|(entry, own)| entry * own)
                            .sum::<f64>();
                }
                let (before, deviation) =
                    (offsets[j] + views[0].0.mean[j], precision.sqrt().recip());
                let free = before - pull / precision;
                let (mean, variance, entropy) = tail(cell.side * (cell.limit - free) / deviation);
                let (value, entropy) = (
                    free + cell.side * deviation * mean,
                    entropy + deviation.ln(),
                );
                self.set(t, j, value, variance / precision);
                self.constants[t] += entropy - cell.entropy;
                cell.entropy = entropy;
                offsets
                    .chunks_exact_mut(size)
                    .for_each(|offset| offset[j] += value - before);
            }
        }
        self.censored = censored;
    }
}
