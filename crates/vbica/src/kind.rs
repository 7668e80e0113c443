//! What a fitted model needs of a kind of cluster.

use std::fmt::Debug;
use std::sync::Arc;

use math::Random;
use math::archive::Writer;
use ndarray::{Array1, Array2};

use crate::ascent::Ascent;
use crate::assignment::Lines;
use crate::cluster::Cluster;
use crate::data::Rows;
use crate::plan::Context;
use crate::{NoiseModel, Shape};

/// What rows are scored for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scoring {
    /// The bound: the parameters are averaged over their posterior.
    Bound,
    /// A lower bound on the density will do.
    Rough,
    /// The shares must be exact where they can be.
    Shares,
    /// The density must be, too.
    Density,
}

/// How unsure one cluster is of a row's gaps, in standardised units.
pub(crate) struct Doubt<'a> {
    /// For each column.
    pub(crate) variances: Array1<f64>,
    /// Draws the whole row. Only its gaps count.
    pub(crate) draw: Draw<'a>,
}

type Draw<'a> = Box<dyn Fn(&mut Random) -> Array1<f64> + 'a>;

/// Fitted clusters of one kind. They know nothing of their weights, or of how rows are assigned.
///
/// Each method works on the calling thread, and is given a few thousand rows at a time.
pub(crate) trait Kind: Debug + Send + Sync {
    fn shape(&self) -> Shape;

    /// Which noise levels are shared, and the degrees of freedom of Student-t noise.
    fn noise(&self) -> (NoiseModel, Option<f64>);

    /// The clusters in the data's units, without their weights and classes.
    fn describe(&self, context: &Context) -> Vec<Cluster>;

    /// These of the clusters, in this order.
    fn select(&self, clusters: &[usize]) -> Arc<dyn Kind>;

    /// Whether [`Scoring::Density`] is exact, rather than a lower bound.
    fn is_exact(&self, context: &Context) -> bool;

    /// Each row's log density in each cluster, in standardised units.
    fn scores(&self, context: &Context, rows: &Rows, scoring: Scoring) -> Lines;

    /// Each row's log density in a cluster that the fit has not seen, if the priors were learned
    /// and so say where one may lie.
    fn unseen_scores(&self, _: &Rows) -> Option<Vec<f64>> {
        None
    }

    /// Rows × sources: the sources of cluster `c`, as they are described.
    fn sources(&self, context: &Context, rows: &Rows, c: usize) -> Array2<f64>;

    /// Rows × columns, standardised: what cluster `c` expects in the gaps. Only those count.
    fn expected(&self, context: &Context, rows: &Rows, c: usize) -> Array2<f64>;

    /// For each row, how unsure that is.
    fn doubts<'a>(&'a self, context: &'a Context, rows: &Rows, c: usize) -> Vec<Doubt<'a>>;

    /// A new standardised row from cluster `c`.
    fn draw(&self, context: &Context, c: usize, random: &mut Random) -> Array1<f64>;

    /// What the update of cluster `c` needs from rows that are weighted by their shares in it.
    /// Those of separate rows add, with 0 for numbers that one of them lacks at its end.
    fn sums(&self, context: &Context, rows: &Rows, c: usize) -> Vec<f64>;

    /// The next clusters to try, given each one's sums. `None` if the sums do not fit them.
    fn updated(
        &self,
        context: &Context,
        sums: &[Vec<f64>],
        ascent: &mut Ascent,
    ) -> Option<Arc<dyn Kind>>;

    /// KL[Q ‖ P] over the clusters: their share of the bound.
    fn divergence(&self, context: &Context) -> f64;

    /// What is added to the bound to put it on the scale of the other kinds.
    fn slack(&self, _: &Context) -> f64 {
        0.0
    }

    /// Adds its arrays to a model file.
    fn write(&self, file: &mut Writer);
}
