//! Applying a model to rows: score them, assign them, then read their sources.
//!
//! Outside a sequence, each row's result does not depend on the others.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::fitted::Model;
use crate::assignment::{Assigned, Parameters, most_likely};
use crate::data::Rows;
use crate::kind::Scoring;
use crate::{Data, Error};

/// Rows are handed to the clusters, and to threads, this many at a time.
pub(super) const PART: usize = 2048;
/// So many parts are scored before their results are gathered, which bounds the memory.
const PARTS_AT_ONCE: usize = 64;

/// The places of the rows of one part.
pub(super) fn part(index: usize, rows: &Rows) -> Range<usize> {
    index * PART..rows.list.len().min((index + 1) * PART)
}

/// What a model says of some rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Inference {
    /// Each row's most probable cluster.
    pub cluster: Vec<usize>,
    /// Rows × clusters: the probabilities, given that the row is no outlier. Each row sums to 1.
    pub probabilities: Array2<f64>,
    /// The log density of each row's observed cells, with the parameters at their posterior means.
    pub log_density: Array1<f64>,
    /// Whether `log_density` is exact, rather than a lower bound.
    pub exact: bool,
    /// Rows × the most sources of any cluster: the expected sources in the row's own cluster, NaN
    /// past its count.
    pub sources: Array2<f64>,
    /// The probability that each row belongs to no cluster. All 0 without a background.
    pub outlier: Array1<f64>,
    /// Rows × classes, with no columns if the model was fitted without labels. A row sums to less
    /// than 1 by its probability of clusters of no known class.
    pub class_probabilities: Array2<f64>,
}

impl Model {
    pub(super) fn rows<'a>(&'a self, data: Data<'a>) -> Result<Rows<'a>, Error> {
        if data.values.ncols() != self.columns() {
            let (found, expected) = (data.values.ncols(), self.columns());
            return Err(Error::Shape(format!(
                "the rows have {found} columns, but the model was fitted to {expected}; give the same columns"
            )));
        }
        data.check()?;
        Rows::new(data, &self.context.scaling)
    }

    pub(crate) fn assign(&self, rows: &Rows, scoring: Scoring) -> Assigned {
        let mut scores: Vec<Vec<f64>> = self
            .clusters
            .iter()
            .map(|_| Vec::with_capacity(rows.list.len()))
            .collect();
        let parts: Vec<usize> = (0..rows.list.len().div_ceil(PART)).collect();
        for parts in parts.chunks(PARTS_AT_ONCE) {
            let score = |&index: &usize| {
                self.kind
                    .scores(&self.context, &rows.part(part(index, rows)), scoring)
            };
            for lines in parts.par_iter().map(score).collect::<Vec<_>>() {
                scores
                    .iter_mut()
                    .zip(lines)
                    .for_each(|(all, line)| all.extend(line));
            }
        }
        let parameters = if scoring == Scoring::Bound {
            Parameters::Averaged
        } else {
            Parameters::AtMeans
        };
        self.assignment.assign(scores, rows, parameters)
    }

    /// Log densities that also allow for a cluster that the fit has not seen, which weighs as much
    /// as one row. New subjects or batches often form such clusters.
    fn with_unseen(&self, rows: &Rows, mut densities: Vec<f64>) -> Vec<f64> {
        let seen: f64 = self.assignment.concentrations().0.iter().sum();
        let (ln_unseen, ln_seen) = (-seen.ln_1p(), -seen.recip().ln_1p());
        let parts = densities.par_chunks_mut(PART).enumerate();
        parts.for_each(|(index, densities)| {
            if let Some(unseen) = self.kind.unseen_scores(&rows.part(part(index, rows))) {
                let mut either = [
                    densities.iter().map(|ln| ln + ln_seen).collect(),
                    unseen.iter().map(|ln| ln + ln_unseen).collect(),
                ];
                densities.copy_from_slice(&math::simd::softmax_across(&mut either));
            }
        });
        densities
    }

    pub(super) fn assign_roughly(&self, values: ArrayView2<f64>) -> Result<Assigned, Error> {
        Ok(self.assign(&self.rows(Data::new(values))?, Scoring::Rough))
    }

    /// Calls `visit` for each cluster with those rows at `places` that `is_own` picks for it, and their places.
    pub(super) fn by_cluster(
        &self,
        rows: &Rows,
        places: Range<usize>,
        is_own: impl Fn(usize, usize) -> bool,
        mut visit: impl FnMut(usize, &Rows, &[usize]),
    ) {
        for c in 0..self.clusters.len() {
            let own: Vec<usize> = places.clone().filter(|&t| is_own(c, t)).collect();
            if !own.is_empty() {
                visit(c, &rows.select(own.iter().map(|&t| (t, 1.0))), &own);
            }
        }
    }

    /// Clusters, probabilities, densities and sources of rows in which NaN marks a gap.
    pub fn apply(&self, rows: ArrayView2<f64>) -> Result<Inference, Error> {
        self.infer(Data::new(rows))
    }

    /// The same for rows with stretches or censored cells. Their weights and labels play no part.
    pub fn infer(&self, data: Data) -> Result<Inference, Error> {
        self.explain(data, Scoring::Density)
    }

    /// The probability that each row belongs to no cluster, by a quick score.
    pub(crate) fn outliers(&self, data: Data) -> Result<Vec<f64>, Error> {
        Ok(self
            .assign(&self.rows(data.plain())?, Scoring::Rough)
            .outlier)
    }

    pub(crate) fn explain(&self, data: Data, scoring: Scoring) -> Result<Inference, Error> {
        let rows = self.rows(data.plain())?;
        let Assigned {
            probabilities,
            outlier,
            ln_normalisers,
            ..
        } = self.assign(&rows, scoring);
        let ln_normalisers = match scoring {
            Scoring::Density => self.with_unseen(&rows, ln_normalisers),
            _ => ln_normalisers,
        };
        let (count, unit_change) = (rows.list.len(), rows.unit_changes());
        let cluster: Vec<usize> = (0..count).map(|t| most_likely(&probabilities, t)).collect();
        let probabilities = Array2::from_shape_fn((count, probabilities.len()), move |(t, c)| {
            probabilities[c][t]
        });

        let widest = self
            .clusters
            .iter()
            .map(|cluster| cluster.sources.len())
            .max()
            .unwrap_or(0);
        let mut sources = Array2::from_elem((count, widest), f64::NAN);
        let parts: Vec<_> = sources.axis_chunks_iter_mut(Axis(0), PART).collect();
        parts
            .into_par_iter()
            .enumerate()
            .for_each(|(index, mut out)| {
                self.by_cluster(
                    &rows,
                    part(index, &rows),
                    |c, t| cluster[t] == c,
                    |c, own, places| {
                        for (sources, t) in self
                            .kind
                            .sources(&self.context, own, c)
                            .rows()
                            .into_iter()
                            .zip(places)
                        {
                            out.slice_mut(s![t % PART, ..sources.len()])
                                .assign(&sources);
                        }
                    },
                );
            });

        let classes = self
            .class_names
            .as_ref()
            .map_or(self.class_count(), Vec::len);
        let mut class_probabilities = Array2::zeros((count, classes));
        for (cluster, line) in self.clusters.iter().zip(probabilities.columns()) {
            cluster
                .class
                .inspect(|&class| class_probabilities.column_mut(class).scaled_add(1.0, &line));
        }
        let density = |(row, ln): (&crate::data::Row, f64)| {
            if row.observed == 0 && !row.censored {
                0.0
            } else {
                ln + unit_change(row)
            }
        };
        Ok(Inference {
            log_density: rows.list.iter().zip(ln_normalisers).map(density).collect(),
            exact: scoring == Scoring::Density && self.density_is_exact(),
            outlier: outlier.into(),
            cluster,
            probabilities,
            sources,
            class_probabilities,
        })
    }
}
