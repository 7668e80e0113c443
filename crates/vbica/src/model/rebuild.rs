//! Taking sources out of rows.

use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::apply::{PART, part};
use super::fitted::Model;
use crate::assignment::most_likely;
use crate::kind::Scoring;
use crate::{Data, Error};

impl Model {
    /// The rows less the part that some sources explain, each named as (cluster, source).
    ///
    /// A source is removed from the rows of its own cluster. Everything else stays, the noise too,
    /// and a gap takes its expected value in the row's cluster.
    pub fn rebuild(
        &self,
        values: ArrayView2<f64>,
        without: &[(usize, usize)],
    ) -> Result<Array2<f64>, Error> {
        self.without(Data::new(values), without)
    }

    /// The same for rows with stretches or censored cells.
    pub fn without(&self, data: Data, sources: &[(usize, usize)]) -> Result<Array2<f64>, Error> {
        for &(c, m) in sources {
            let count = self.clusters.get(c).map(|cluster| cluster.sources.len());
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
        let (rows, scaling) = (self.rows(data.plain())?, &self.context.scaling);
        let probabilities = self.assign(&rows, Scoring::Shares).probabilities;
        let mut rebuilt = rows.recorded();
        let parts: Vec<_> = rebuilt.axis_chunks_iter_mut(Axis(0), PART).collect();
        parts
            .into_par_iter()
            .enumerate()
            .for_each(|(index, mut out)| {
                self.by_cluster(
                    &rows,
                    part(index, &rows),
                    |c, t| most_likely(&probabilities, t) == c,
                    |c, own, places| {
                        let (found, mixing) = (
                            self.kind.sources(&self.context, own, c),
                            &self.clusters[c].mixing,
                        );
                        let expected = own
                            .has_gaps
                            .then(|| scaling.recorded(self.kind.expected(&self.context, own, c)));
                        for (at, t) in places.iter().enumerate() {
                            let mut row = out.row_mut(t % PART);
                            if let Some(expected) = &expected {
                                row.zip_mut_with(&expected.row(at), |cell, &guess| {
                                    *cell = if cell.is_nan() { guess } else { *cell }
                                });
                            }
                            for m in (0..mixing.ncols()).filter(|&m| sources.contains(&(c, m))) {
                                row.scaled_add(-found[(at, m)], &mixing.column(m));
                            }
                        }
                    },
                );
            });
        Ok(rebuilt)
    }
}
