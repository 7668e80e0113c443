//! Applying a model to rows. Each row's result does not depend on the others.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut1, ArrayViewMut2, Axis};
use rayon::prelude::*;

use super::describe::Cluster;
use super::fitted::Model;
use crate::data::Rows;
use crate::independent::pass::{Exact, Explained, Parameters, Tables, most_likely};
use crate::{Data, Error};

/// The density is summed exactly if no cluster has more choices of Gaussians than this.
const MOST_CHOICES: usize = 256;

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
}

impl Model {
    /// Whether [`Inference::log_density`] is exact, rather than a lower bound.
    pub fn density_is_exact(&self) -> bool {
        let choices = |cluster: &Cluster| {
            cluster.sources.iter().fold(1usize, |choices, source| {
                choices.saturating_mul(source.gaussians.len())
            })
        };
        self.posterior.student.is_none()
            && self.context.scaling.dependences.is_empty()
            && self
                .clusters
                .iter()
                .all(|cluster| choices(cluster) <= MOST_CHOICES)
    }

    fn exact(&self, wanted: Exact) -> Exact {
        if self.density_is_exact() {
            wanted
        } else {
            Exact::Nowhere
        }
    }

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

    fn tables(&self, rows: &Rows) -> Tables {
        Tables::new(
            &self.posterior,
            &self.context,
            Parameters::AtMeans,
            rows.has_gaps,
        )
    }

    /// Writes a row's sources in cluster `c`, from its cells and its posterior means.
    ///
    /// A cluster with a source for every dimension cannot tell noise from sources, and the bound
    /// then overstates the noise. Its complete rows are unmixed exactly instead of being shrunk.
    fn read_sources(
        &self,
        c: usize,
        cells: ArrayView1<f64>,
        means: ArrayView1<f64>,
        mut out: ArrayViewMut1<f64>,
    ) {
        let cluster = &self.clusters[c];
        let square = cluster.sources.len() == self.context.scaling.rank()
            && self.posterior.student.is_none();
        if square && !cells.iter().any(|cell| cell.is_nan()) {
            let centred = &cells - &cluster.centre;
            out.iter_mut()
                .zip(cluster.unmixing.rows())
                .for_each(|(out, unmixing)| *out = unmixing.dot(&centred));
        } else {
            out.iter_mut()
                .zip(&self.readings[c])
                .for_each(|(out, reading)| *out = reading.of(means));
        }
    }

    /// A copy of the rows that `edit` has changed, chunk by chunk and in parallel.
    fn edited(
        &self,
        values: ArrayView2<f64>,
        edit: impl Fn(&Explained, ArrayViewMut2<f64>) + Sync,
    ) -> Result<Array2<f64>, Error> {
        let rows = self.rows(Data::new(values))?;
        let (tables, exact, mut out) = (
            self.tables(&rows),
            self.exact(Exact::WhereContested),
            values.as_standard_layout().into_owned(),
        );
        let chunks: Vec<_> = out
            .axis_chunks_iter_mut(Axis(0), Explained::size(&rows))
            .collect();
        chunks
            .into_par_iter()
            .enumerate()
            .for_each(|(index, out)| edit(&Explained::new(&tables, &rows, index, exact), out));
        Ok(out)
    }

    /// Clusters, probabilities, densities and sources of rows in which NaN marks a gap.
    pub fn apply(&self, rows: ArrayView2<f64>) -> Result<Inference, Error> {
        self.infer(rows, self.exact(Exact::Everywhere))
    }

    pub(crate) fn infer(&self, values: ArrayView2<f64>, exact: Exact) -> Result<Inference, Error> {
        let rows = self.rows(Data::new(values))?;
        let (tables, unit_change, size) = (
            self.tables(&rows),
            rows.unit_changes(),
            Explained::size(&rows),
        );
        let (count, widest) = (
            values.nrows(),
            self.readings.iter().map(Vec::len).max().unwrap_or(0),
        );
        let mut found = Inference {
            cluster: vec![0; count],
            probabilities: Array2::zeros((count, self.clusters.len())),
            log_density: Array1::zeros(count),
            exact: exact == Exact::Everywhere,
            sources: Array2::from_elem((count, widest), f64::NAN),
            outlier: Array1::zeros(count),
        };
        let matrices = found
            .probabilities
            .axis_chunks_iter_mut(Axis(0), size)
            .zip(found.sources.axis_chunks_iter_mut(Axis(0), size));
        let vectors = found
            .log_density
            .axis_chunks_iter_mut(Axis(0), size)
            .zip(found.outlier.axis_chunks_iter_mut(Axis(0), size));
        let chunks: Vec<_> = found
            .cluster
            .chunks_mut(size)
            .zip(matrices.zip(vectors))
            .collect();
        chunks
            .into_par_iter()
            .enumerate()
            .for_each(|(index, (cluster, (matrices, vectors)))| {
                let ((mut probabilities, mut sources), (mut log_density, mut outlier)) =
                    (matrices, vectors);
                let explained = Explained::new(&tables, &rows, index, exact);
                probabilities.assign(&explained.probabilities);
                for (t, row) in explained.rows.iter().enumerate() {
                    let c = most_likely(probabilities.row(t));
                    (cluster[t], log_density[t], outlier[t]) = (
                        c,
                        explained.ln_densities[t] + unit_change(row),
                        explained.background[t],
                    );
                    self.read_sources(
                        c,
                        rows.cells(row),
                        explained.sources[c].row(t),
                        sources.row_mut(t),
                    );
                }
            });
        Ok(found)
    }

    /// The rows with each gap replaced by its expected value, averaged over the clusters by
    /// [`Inference::probabilities`].
    pub fn impute(&self, values: ArrayView2<f64>) -> Result<Array2<f64>, Error> {
        let scaling = &self.context.scaling;
        self.edited(values, |explained, mut out| {
            for ((t, n), cell) in out.indexed_iter_mut().filter(|(_, cell)| cell.is_nan()) {
                *cell = if explained.rows[t].observed == 0 {
                    self.clusters
                        .iter()
                        .map(|cluster| cluster.weight * cluster.centre[n])
                        .sum()
                } else {
                    let fits = self
                        .posterior
                        .clusters
                        .iter()
                        .zip(&explained.sources)
                        .map(|(cluster, sources)| cluster.mixing.fitted(n, sources.row(t)));
                    let in_clusters: f64 = fits
                        .zip(explained.probabilities.row(t))
                        .map(|(fit, probability)| fit * probability)
                        .sum();
                    scaling.offset[n] + scaling.scale[n] * in_clusters
                };
            }
        })
    }

    /// The rows less the part that some sources explain, each named as (cluster, source).
    ///
    /// A source is removed from the rows of its own cluster. Everything else stays, the noise too,
    /// and a gap takes its expected value in the row's cluster.
    pub fn rebuild(
        &self,
        values: ArrayView2<f64>,
        without: &[(usize, usize)],
    ) -> Result<Array2<f64>, Error> {
        for &(c, m) in without {
            let count = self.readings.get(c).map(Vec::len);
            if count.is_none_or(|count| m >= count) {
                let has = count.map_or(
                    format!("the model has {} clusters", self.clusters.len()),
                    |count| format!("that cluster has {count} sources"),
                );
                return Err(Error::Shape(format!(
                    "there is no source {m} in cluster {c}: {has}, counted from 0"
                )));
            }
        }
        let scaling = &self.context.scaling;
        self.edited(values, |explained, mut out| {
            let mut read = Array1::zeros(self.columns());
            for (t, mut row) in out.rows_mut().into_iter().enumerate() {
                let c = most_likely(explained.probabilities.row(t));
                let sources = explained.sources[c].row(t);
                self.read_sources(c, row.view(), sources, read.view_mut());
                for (n, cell) in row.iter_mut().enumerate().filter(|(_, cell)| cell.is_nan()) {
                    *cell = scaling.offset[n]
                        + scaling.scale[n] * self.posterior.clusters[c].mixing.fitted(n, sources);
                }
                for m in (0..self.readings[c].len()).filter(|&m| without.contains(&(c, m))) {
                    row.scaled_add(-read[m], &self.clusters[c].mixing.column(m));
                }
            }
        })
    }
}
