//! Fitted elliptical clusters, as a model uses them.

use std::sync::Arc;

use math::archive::{Reader, Writer};
use math::{Random, linalg};
use ndarray::{Array1, Array2, Axis, aview1};

use super::file;
use super::gaps::Conditional;
use super::kernels::Sums;
use super::law::{Distances, Law};
use super::mixture::Ellipses;
use super::points::Points;
use super::space::Space;
use crate::ascent::Ascent;
use crate::assignment::{Lines, Parameters};
use crate::cluster::Cluster;
use crate::data::{Rows, Scaling};
use crate::kind::{Doubt, Kind, Scoring};
use crate::plan::Context;
use crate::{Error, NoiseModel, Shape};

/// Updates of the censored cells of rows that are seen for the first time.
const SWEEPS: usize = 6;

#[derive(Clone, Debug)]
pub(crate) struct Elliptical {
    pub(crate) space: Arc<Space>,
    pub(crate) ellipses: Ellipses,
    /// Each cluster's rows as sources and noise. They play no part in its density.
    pub(crate) descriptions: Vec<Cluster>,
}

/// Points as one cluster sees them, censored cells included, and their distances.
fn seen_by(law: &Law, mut points: Points, sweeps: usize) -> (Points, Distances) {
    let mut distances = law.distances(&points);
    for _ in 0..sweeps * usize::from(!points.censored.is_empty()) {
        points.settle(
            std::slice::from_ref(law),
            std::slice::from_ref(&distances),
            |_, _| 1.0,
        );
        distances = law.distances(&points);
    }
    (points, distances)
}

/// Each point's log density in one cluster.
fn score(law: &Law, points: &Points, sweeps: usize) -> Vec<f64> {
    if points.censored.is_empty() {
        return law.scores(points, &law.distances(points));
    }
    let (points, distances) = seen_by(law, points.clone(), sweeps);
    law.scores(&points, &distances)
}

impl Elliptical {
    /// Reads the clusters that a model file describes in this way.
    pub(crate) fn read(
        reader: &mut Reader,
        scaling: &Scaling,
        mut descriptions: Vec<Cluster>,
    ) -> Result<Self, Error> {
        let (space, ellipses) = file::read(reader, scaling, &mut descriptions)?;
        Ok(Self {
            space: Arc::new(space),
            ellipses,
            descriptions,
        })
    }

    fn conditionals(&self, rows: &Rows, c: usize) -> Vec<Conditional<'_>> {
        let law = self.ellipses.filling_law(c);
        let points = Points::new(&self.space, rows, Parameters::AtMeans);
        let (points, distances) = seen_by(&law, points, SWEEPS);
        let of = |(t, row)| {
            let recorded = rows.scaling.standardise(rows.cells(row));
            Conditional::new(
                &self.space,
                (&law, self.ellipses.clusters[c].covariance.diag()),
                &points,
                t,
                distances.squares[t],
                recorded,
            )
        };
        rows.list.iter().enumerate().map(of).collect()
    }

    /// The rows less the centre of cluster `c`, in the data's units, with their gaps filled.
    fn centred(&self, context: &Context, rows: &Rows, c: usize) -> Array2<f64> {
        let mut cells = rows.recorded();
        if cells.iter().any(|cell| cell.is_nan()) {
            let expected =
                self.expected(context, rows, c) * &context.scaling.scale + &context.scaling.offset;
            cells.zip_mut_with(&expected, |cell, &guess| {
                *cell = if cell.is_nan() { guess } else { *cell }
            });
        }
        cells - &self.descriptions[c].centre
    }
}

impl Kind for Elliptical {
    fn shape(&self) -> Shape {
        Shape::Elliptical
    }

    fn noise(&self) -> (NoiseModel, Option<f64>) {
        (NoiseModel::PerCluster, None)
    }

    fn describe(&self, _: &Context) -> Vec<Cluster> {
        self.descriptions.clone()
    }

    fn select(&self, clusters: &[usize]) -> Arc<dyn Kind> {
        Arc::new(Self {
            space: self.space.clone(),
            ellipses: self.ellipses.select(clusters),
            descriptions: clusters
                .iter()
                .map(|&c| self.descriptions[c].clone())
                .collect(),
        })
    }

    fn is_exact(&self, context: &Context) -> bool {
        context.scaling.dependences.is_empty()
    }

    fn scores(&self, _: &Context, rows: &Rows, scoring: Scoring) -> Lines {
        let parameters = if scoring == Scoring::Bound {
            Parameters::Averaged
        } else {
            Parameters::AtMeans
        };
        let points = Points::new(&self.space, rows, parameters);
        let sweeps = if scoring == Scoring::Rough { 1 } else { SWEEPS };
        let laws = self.ellipses.laws(parameters);
        laws.iter().map(|law| score(law, &points, sweeps)).collect()
    }

    fn unseen_scores(&self, rows: &Rows) -> Option<Vec<f64>> {
        let points = Points::new(&self.space, rows, Parameters::AtMeans);
        Some(score(&self.ellipses.unseen_law()?, &points, SWEEPS))
    }

    fn sources(&self, context: &Context, rows: &Rows, c: usize) -> Array2<f64> {
        linalg::product(
            self.centred(context, rows, c).view(),
            self.descriptions[c].unmixing.t(),
        )
    }

    fn expected(&self, _: &Context, rows: &Rows, c: usize) -> Array2<f64> {
        let mut expected = Array2::zeros((rows.list.len(), rows.columns()));
        for (mut row, conditional) in expected
            .rows_mut()
            .into_iter()
            .zip(self.conditionals(rows, c))
        {
            row.assign(&conditional.moments().0);
        }
        expected
    }

    fn doubts<'a>(&'a self, _: &'a Context, rows: &Rows, c: usize) -> Vec<Doubt<'a>> {
        let doubt = |conditional: Conditional<'a>| Doubt {
            variances: conditional.moments().1,
            draw: Box::new(move |random| conditional.draw(random)),
        };
        self.conditionals(rows, c).into_iter().map(doubt).collect()
    }

    fn draw(&self, _: &Context, c: usize, random: &mut Random) -> Array1<f64> {
        Conditional::of_a_new_row(&self.space, &self.ellipses.clusters[c], self.ellipses.tails)
            .draw(random)
    }

    /// The cluster's own sums, then what keeps its description centred and its sources at unit variance.
    fn sums(&self, context: &Context, rows: &Rows, c: usize) -> Vec<f64> {
        let law = self.ellipses.clusters[c].law(self.ellipses.tails, Parameters::Averaged);
        let points = Points::new(&self.space, rows, Parameters::Averaged);
        let ((points, distances), weights) = (seen_by(&law, points, SWEEPS), rows.weights());
        let Sums {
            rows: weight,
            products,
        } = law.sums(&points, &distances, &weights);
        let centred = self.centred(context, rows, c);
        let sources = linalg::product(centred.view(), self.descriptions[c].unmixing.t());
        let linear = [
            aview1(&weights).dot(&centred),
            aview1(&weights).dot(&sources.pow2()),
        ];
        std::iter::once(weight)
            .chain(products)
            .chain(linear.into_iter().flatten())
            .collect()
    }

    fn updated(
        &self,
        context: &Context,
        numbers: &[Vec<f64>],
        _: &mut Ascent,
    ) -> Option<Arc<dyn Kind>> {
        let (width, mut descriptions, mut sums) =
            (self.space.size() + 1, self.descriptions.clone(), Vec::new());
        for (described, numbers) in descriptions.iter_mut().zip(numbers) {
            let (&rows, rest) = numbers.split_first()?;
            let (products, rest) = rest.split_at_checked(width * width)?;
            let (offsets, squares) = rest.split_at_checked(context.scaling.columns())?;
            sums.push(Sums {
                rows,
                products: Array2::from_shape_vec((width, width), products.to_vec()).ok()?,
            });
            if rows > 1.0 && squares.len() == described.sources.len() {
                let shift = &aview1(offsets) / rows;
                let units = (&aview1(squares) / rows - described.unmixing.dot(&shift).pow2()).mapv(
                    |variance| {
                        if variance > 1e-6 {
                            variance.sqrt()
                        } else {
                            1.0
                        }
                    },
                );
                described.centre += &shift;
                described.mixing *= &units;
                described.unmixing /= &units.view().insert_axis(Axis(1));
                described
                    .sources
                    .iter_mut()
                    .zip(units)
                    .for_each(|(source, unit)| source.strength *= unit);
            }
        }
        Some(Arc::new(Self {
            space: self.space.clone(),
            ellipses: self.ellipses.updated(&sums, true)?,
            descriptions,
        }))
    }

    fn divergence(&self, _: &Context) -> f64 {
        self.ellipses.divergence()
    }

    fn write(&self, writer: &mut Writer) {
        file::write(&self.space, &self.ellipses, &self.descriptions, writer);
    }
}
