//! The fitted model, and its plain facts.

use super::describe::{self, Cluster, Reading};
use crate::independent::posterior::Posterior;
use crate::plan::Context;
use crate::{Error, NoiseModel};

/// A fitted mixture. Every number that it shows or takes is in the data's units.
#[derive(Clone, Debug)]
pub struct Model {
    pub(super) context: Context,
    /// Its clusters are in the reported order.
    pub(super) posterior: Posterior,
    pub(super) clusters: Vec<Cluster>,
    pub(super) readings: Vec<Vec<Reading>>,
    pub(super) column_names: Option<Vec<String>>,
}

impl Model {
    pub(crate) fn new(context: Context, mut posterior: Posterior) -> Self {
        posterior.clusters.sort_by(|a, b| b.rows.total_cmp(&a.rows));
        Self::in_order(context, posterior)
    }

    pub(super) fn in_order(context: Context, posterior: Posterior) -> Self {
        let concentrations =
            &posterior.concentrations(&context.prior).0[..posterior.clusters.len()];
        let total: f64 = concentrations.iter().sum();
        let describe = |(cluster, concentration)| {
            describe::describe(cluster, concentration / total, &context.scaling)
        };
        let (clusters, readings) = posterior
            .clusters
            .iter()
            .zip(concentrations)
            .map(describe)
            .unzip();
        Self {
            context,
            posterior,
            clusters,
            readings,
            column_names: None,
        }
    }

    /// The clusters, largest first.
    pub fn clusters(&self) -> &[Cluster] {
        &self.clusters
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.context.scaling.columns()
    }

    /// The columns' names, if it was given them.
    pub fn column_names(&self) -> Option<&[String]> {
        self.column_names.as_deref()
    }

    /// Names the columns. The names are kept in the model file.
    pub fn set_column_names(&mut self, names: Vec<String>) -> Result<(), Error> {
        if names.len() != self.columns() {
            return Err(Error::Shape(format!(
                "there are {} names for {} columns; give one each",
                names.len(),
                self.columns()
            )));
        }
        self.column_names = Some(names);
        Ok(())
    }

    /// Which noise levels are shared. Never `Auto`.
    pub fn noise_model(&self) -> NoiseModel {
        self.posterior.noise_model
    }

    /// The degrees of freedom of Student-t noise, or `None` for Gaussian noise.
    pub fn degrees_of_freedom(&self) -> Option<f64> {
        self.posterior.student.map(|student| student.freedom)
    }

    /// The share of rows that belong to no cluster, or `None` if the model has no background for them.
    pub fn outlier_share(&self) -> Option<f64> {
        let concentrations = self.posterior.concentrations(&self.context.prior).0;
        concentrations
            .get(self.clusters.len())
            .map(|background| background / concentrations.iter().sum::<f64>())
    }
}
