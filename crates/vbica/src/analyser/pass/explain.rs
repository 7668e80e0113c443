//! Each row's scores and sources under a fixed posterior.

use ndarray::Array2;

use super::chunk::{Chunk, Scratch};
use super::infer::THOROUGH;
use super::members::Members;
use super::record::{Part, Scalars};
use super::tables::Tables;
use crate::data::Rows;
use crate::gating::{Lines, most_likely};

/// A cluster whose bound for a row is this many nats below the best is not worth an exact sum.
const OUT_OF_REACH: f64 = 60.0;

/// For which rows the sum over Gaussians is exact, rather than bounded.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Exact {
    Nowhere,
    /// Where more than one cluster is in reach, which is enough for the probabilities.
    WhereContested,
    Everywhere,
}

impl Tables {
    /// Each row's log density in each cluster, without the cluster's weight.
    pub(crate) fn scores(&self, rows: &Rows, exact: Exact) -> Lines {
        let mut all = vec![Vec::with_capacity(rows.list.len()); self.clusters.len()];
        for chunk in (0..Chunk::count(rows)).map(|index| Chunk::new(rows, index)) {
            let scores = Scratch::with(1, |scratch| self.score_chunk(chunk, exact, scratch));
            for ((all, scores), tables) in all.iter_mut().zip(scores).zip(&self.clusters) {
                // The bound is loose even for no cells, and the exact answer is known.
                let own = |(score, row): (f64, &crate::data::Row)| {
                    if row.observed == 0 {
                        0.0
                    } else {
                        score - tables.ln_weight
                    }
                };
                all.extend(scores.into_iter().zip(chunk.list).map(own));
            }
        }
        all
    }

    fn score_chunk(&self, chunk: Chunk, exact: Exact, scratch: &mut Scratch) -> Lines {
        let count = chunk.list.len();
        let bounds = |tables| {
            chunk.infer_near(0, tables, &Members::default(), THOROUGH, scratch);
            (0..count)
                .map(|t| scratch.sheets[0].get(t, Part::Scalars, Scalars::SCORE))
                .collect()
        };
        let mut scores: Lines = self.clusters.iter().map(bounds).collect();
        if exact == Exact::Nowhere {
            return scores;
        }
        let least = |t: usize| {
            let least = scores[most_likely(&scores, t)][t] - OUT_OF_REACH;
            let contested = scores.iter().filter(|line| line[t] > least).count() > 1;
            if contested || exact == Exact::Everywhere {
                least
            } else {
                f64::INFINITY
            }
        };
        let least: Vec<f64> = (0..count).map(least).collect();
        for (tables, scores) in self.clusters.iter().zip(&mut scores) {
            let near: Vec<u16> = (0..count)
                .filter(|&t| scores[t] > least[t])
                .map(|t| t as u16)
                .collect();
            chunk.enumerate(0, tables, &near, scratch);
            for (member, &t) in near.iter().enumerate() {
                scores[usize::from(t)] =
                    scratch.sheets[0].get(member, Part::Scalars, Scalars::SCORE);
            }
        }
        scores
    }

    /// Rows × sources: ⟨s⟩ in cluster `c`.
    pub(crate) fn sources(&self, rows: &Rows, c: usize) -> Array2<f64> {
        let (tables, size) = (&self.clusters[c], Chunk::size(rows));
        let mut sources = Array2::zeros((rows.list.len(), tables.sources));
        for (index, mut sources) in sources
            .axis_chunks_iter_mut(ndarray::Axis(0), size)
            .enumerate()
        {
            Scratch::with(1, |scratch| {
                Chunk::new(rows, index).infer_near(
                    0,
                    tables,
                    &Members::default(),
                    THOROUGH,
                    scratch,
                );
                for ((t, m), mean) in sources.indexed_iter_mut() {
                    *mean = scratch.sheets[0].get(t, Part::Means, m);
                }
            });
        }
        sources
    }
}
