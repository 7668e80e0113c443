//! Each row's clusters, density and sources under a fixed model.

use ndarray::{Array2, ArrayView1};

use super::chunk::{Chunk, Scratch};
use super::infer::THOROUGH;
use super::members::Members;
use super::record::{Part, Scalars};
use super::tables::Tables;
use crate::data::{Row, Rows};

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

/// One chunk of rows, explained. All numbers are in standardised units.
pub(crate) struct Explained<'a> {
    pub(crate) rows: &'a [Row],
    /// Rows × clusters: Q(c), given that the row is not the background's.
    pub(crate) probabilities: Array2<f64>,
    pub(crate) ln_densities: Vec<f64>,
    /// The probability that each row is the background's.
    pub(crate) background: Vec<f64>,
    /// For each cluster, rows × sources: ⟨s⟩.
    pub(crate) sources: Vec<Array2<f64>>,
}

/// The first place of the largest value.
pub(crate) fn most_likely(probabilities: ArrayView1<f64>) -> usize {
    (0..probabilities.len()).fold(0, |best, c| {
        if probabilities[c] > probabilities[best] {
            c
        } else {
            best
        }
    })
}

impl<'a> Explained<'a> {
    /// Rows in a chunk.
    pub(crate) fn size(rows: &Rows) -> usize {
        Chunk::size(rows)
    }

    /// Explains chunk `index`.
    pub(crate) fn new(tables: &Tables, rows: &'a Rows<'a>, index: usize, exact: Exact) -> Self {
        let chunk = Chunk::new(rows, index);
        let count = chunk.list.len();
        let mut scores = Array2::zeros((count, tables.clusters.len()));
        let mut sources = Vec::new();
        Scratch::with(1, |scratch| {
            for (tables, mut scores) in tables.clusters.iter().zip(scores.columns_mut()) {
                chunk.infer_all(0, tables, &Members::default(), THOROUGH, scratch);
                let sheet = &scratch.sheets[0];
                scores
                    .iter_mut()
                    .enumerate()
                    .for_each(|(t, score)| *score = sheet.get(t, Part::Scalars, Scalars::SCORE));
                sources.push(Array2::from_shape_fn((count, tables.sources), |(t, m)| {
                    sheet.get(t, Part::Means, m)
                }));
            }
            if exact != Exact::Nowhere {
                let least = |row: ArrayView1<f64>| {
                    let least = row[most_likely(row)] - OUT_OF_REACH;
                    let contested = row.iter().filter(|&&score| score > least).count() > 1;
                    if contested || exact == Exact::Everywhere {
                        least
                    } else {
                        f64::INFINITY
                    }
                };
                let least: Vec<f64> = scores.rows().into_iter().map(least).collect();
                for (tables, mut scores) in tables.clusters.iter().zip(scores.columns_mut()) {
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
            }
        });
        let (mut ln_densities, mut background) =
            (Vec::with_capacity(count), Vec::with_capacity(count));
        for (row, mut scores) in chunk.list.iter().zip(scores.rows_mut()) {
            if row.observed == 0 {
                // The bound is loose even for no cells, and the exact answer is known.
                scores
                    .iter_mut()
                    .zip(&tables.clusters)
                    .for_each(|(score, tables)| *score = tables.ln_weight);
            }
            let clusters = math::softmax(scores.as_slice_mut().expect("scores are row-major"));
            let mut either = [clusters, tables.ln_background + row.background];
            let ln_density = math::softmax(&mut either);
            ln_densities.push(if row.observed == 0 { 0.0 } else { ln_density });
            background.push(either[1]);
        }
        Self {
            rows: chunk.list,
            probabilities: scores,
            ln_densities,
            background,
            sources,
        }
    }
}
