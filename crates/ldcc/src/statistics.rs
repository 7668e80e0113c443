//! What a pass over tasks leaves: sums that add, and from which the parameters follow.

use ndarray::{Array1, Array2};
use rayon::prelude::*;

use crate::bound::Bound;
use crate::error::{Error, Result};
use crate::image_theme::Moments;
use crate::options::Covariance;

/// The sufficient statistics of some tasks under one model.
///
/// Those of separate tasks [add](Self::add), and their size does not depend on the number of
/// tasks. So machines can each send theirs as [bytes](Self::to_bytes) to one that
/// [updates](crate::Model::update) the model.
#[derive(Clone, Debug, PartialEq)]
pub struct Statistics {
    pub(crate) bound: Bound,
    /// For each image theme.
    pub(crate) items: Vec<Moments>,
    /// nₗ = Σ η, for each task theme.
    pub(crate) classes: Array1<f64>,
    /// Σ η ln θ̃, task themes × image themes.
    pub(crate) ln_shares: Array2<f64>,
}

impl Statistics {
    pub(crate) fn empty(
        (task_themes, image_themes): (usize, usize),
        features: usize,
        form: Covariance,
    ) -> Self {
        Self {
            bound: Bound::default(),
            items: (0..image_themes)
                .map(|_| Moments::empty(features, form))
                .collect(),
            classes: Array1::zeros(task_themes),
            ln_shares: Array2::zeros((task_themes, image_themes)),
        }
    }

    /// The training bound of these tasks, which charges each item for the covariance floor.
    pub fn bound(&self) -> Bound {
        self.bound
    }

    /// Adds the statistics of other tasks under the same model.
    pub fn add(&mut self, other: &Self) -> Result<()> {
        if self.shape() != other.shape() {
            return Err(Error::OtherShape);
        }
        self.bound += other.bound;
        self.items
            .par_iter_mut()
            .zip(&other.items)
            .for_each(|(own, other)| own.add(other));
        self.classes += &other.classes;
        self.ln_shares += &other.ln_shares;
        Ok(())
    }

    /// Task themes and image themes, then the shape of a scatter matrix.
    pub(crate) fn shape(&self) -> [(usize, usize); 2] {
        [self.ln_shares.dim(), self.items[0].scatter.dim()]
    }

    /// Rescales the items' weights, and the classes', to sum to `total`.
    pub(crate) fn normalise(&mut self, total: f64) {
        let per_item = total / self.items.iter().map(|theme| theme.weight).sum::<f64>();
        self.items
            .par_iter_mut()
            .for_each(|theme| theme.scale(per_item));
        let per_class = total / self.classes.sum();
        self.classes *= per_class;
        self.ln_shares *= per_class;
    }
}
