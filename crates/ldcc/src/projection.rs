//! Principal components.

use math::linalg;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use ndarray_rand::rand::Rng;
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::image_theme::{BLOCK_ROWS, Moments};
use crate::options::Covariance;

/// Up to this many features the covariance is decomposed whole, in a few seconds at most.
const MOST_FEATURES_DECOMPOSED: usize = 2048;
/// Subspace iteration converges on its leading directions faster with a few to spare.
const SPARE_DIRECTIONS: usize = 16;
const SUBSPACE_ROUNDS: usize = 8;
/// The same two, where the components' span matters and their order hardly does.
const MOST_FEATURES_ROUGHLY: usize = 512;
const ROUGH_ROUNDS: usize = 3;

/// The map x ↦ (x − centre) · basis onto leading principal components. It keeps the data's units.
#[derive(Clone, Debug, PartialEq)]
pub struct Projection {
    pub(crate) centre: Array1<f64>,
    pub(crate) basis: Array2<f64>,
}

impl Projection {
    /// The first `components` principal components of the rows of `items`, or as many as exist.
    pub fn fit(items: ArrayView2<f64>, components: usize) -> Result<Self> {
        Self::fit_with(items, components, MOST_FEATURES_DECOMPOSED, SUBSPACE_ROUNDS)
    }

    /// A quicker [`Self::fit`], whose last components are only roughly the principal ones.
    pub(crate) fn approximate(items: ArrayView2<f64>, components: usize) -> Result<Self> {
        Self::fit_with(items, components, MOST_FEATURES_ROUGHLY, ROUGH_ROUNDS)
    }

    fn fit_with(
        items: ArrayView2<f64>,
        components: usize,
        most_decomposed: usize,
        rounds: usize,
    ) -> Result<Self> {
        let Moments {
            mean: centre,
            weight,
            scatter,
        } = Moments::of_all(items, Covariance::Diagonal);
        // Below this, squares of the data underflow.
        if !(scatter.sum() / weight).is_normal() || scatter.sum() / weight < 1e-190 {
            return Err(Error::NoSpread);
        }
        let vectors = if items.ncols() <= most_decomposed {
            linalg::eigen(Moments::of_all(items, Covariance::Full).scatter.view())
                .map(|e| e.vectors)
        } else {
            leading_directions((&items - &centre).view(), components, rounds)
        };
        let vectors = vectors.ok_or(Error::NoSpread)?;
        let kept = components.clamp(1, vectors.ncols());
        let mut basis = vectors
            .slice(s![.., ..kept])
            .as_standard_layout()
            .into_owned();
        for mut column in basis.columns_mut() {
            let largest = column.fold(0.0, |a: f64, &b| if b.abs() > a.abs() { b } else { a });
            column *= largest.signum();
        }
        Ok(Self { centre, basis })
    }

    /// The point that maps to the origin.
    pub fn centre(&self) -> ArrayView1<'_, f64> {
        self.centre.view()
    }

    /// Features × components, with orthonormal columns.
    pub fn basis(&self) -> ArrayView2<'_, f64> {
        self.basis.view()
    }

    /// The components of each row of `items`.
    pub fn apply(&self, items: ArrayView2<f64>) -> Result<Array2<f64>> {
        if items.ncols() != self.centre.len() {
            return Err(Error::Width {
                found: items.ncols(),
                expected: self.centre.len(),
            });
        }
        let mut projected = Array2::zeros((items.nrows(), self.basis.ncols()));
        let blocks: Vec<_> = (projected.axis_chunks_iter_mut(Axis(0), BLOCK_ROWS))
            .zip(items.axis_chunks_iter(Axis(0), BLOCK_ROWS))
            .collect();
        blocks.into_par_iter().for_each(|(out, block)| {
            linalg::product_into(out, (&block - &self.centre).view(), self.basis.view());
        });
        Ok(projected)
    }
}

/// Subspace iteration from a fixed random start, which never forms the covariance.
fn leading_directions(
    centred: ArrayView2<f64>,
    components: usize,
    rounds: usize,
) -> Option<Array2<f64>> {
    let width = components
        .saturating_add(SPARE_DIRECTIONS)
        .min(centred.nrows())
        .min(centred.ncols());
    let mut random = math::random(0, 0);
    let mut basis =
        Array2::from_shape_simple_fn((centred.ncols(), width), || random.random_range(-1.0..1.0));
    for _ in 0..rounds {
        let scores = orthonormal(linalg::product(centred, basis.view()))?;
        basis = orthonormal(linalg::product(centred.t(), scores.view()))?;
    }
    Some(basis)
}

/// The left singular vectors of `columns`, without those lost in rounding.
pub(crate) fn orthonormal(columns: Array2<f64>) -> Option<Array2<f64>> {
    let gram = linalg::eigen(linalg::product(columns.t(), columns.view()).view())?;
    let rank = gram
        .values
        .iter()
        .take_while(|&&value| value > 1e-12 * gram.values[0])
        .count();
    let rotation = &gram.vectors.slice(s![.., ..rank]) / &gram.values.slice(s![..rank]).sqrt();
    (rank > 0).then(|| linalg::product(columns.view(), rotation.view()))
}
