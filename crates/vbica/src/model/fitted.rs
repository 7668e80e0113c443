//! The fitted model, and its plain facts.

use std::sync::Arc;

use ndarray::Array2;

use crate::assignment::{Assignment, Parameters};
use crate::cluster::Cluster;
use crate::kind::Kind;
use crate::plan::Context;
use crate::{Error, NoiseModel, Shape};

/// A fitted mixture. Every number that it shows or takes is in the data's units.
#[derive(Clone, Debug)]
pub struct Model {
    pub(super) context: Context,
    /// The clusters are in the reported order in all three.
    pub(super) kind: Arc<dyn Kind>,
    pub(super) assignment: Assignment,
    pub(super) clusters: Vec<Cluster>,
    pub(super) column_names: Option<Vec<String>>,
    pub(super) class_names: Option<Vec<String>>,
}

// A kind holds only numbers, and never changes them.
impl std::panic::UnwindSafe for Model {}
impl std::panic::RefUnwindSafe for Model {}

impl Model {
    pub(crate) fn new(context: Context, kind: &dyn Kind, assignment: &Assignment) -> Self {
        let mut order: Vec<usize> = (0..assignment.rows.len()).collect();
        order.sort_by(|&a, &b| assignment.rows[b].total_cmp(&assignment.rows[a]));
        Self::in_order(context, kind.select(&order), assignment.select(&order))
    }

    pub(crate) fn in_order(context: Context, kind: Arc<dyn Kind>, assignment: Assignment) -> Self {
        let mut clusters = kind.describe(&context);
        for (c, (cluster, weight)) in clusters.iter_mut().zip(assignment.weights()).enumerate() {
            (cluster.weight, cluster.class) =
                (weight, assignment.classes.get(c).copied().flatten());
        }
        Self {
            context,
            kind,
            assignment,
            clusters,
            column_names: None,
            class_names: None,
        }
    }

    /// The same model, with the names that `other` has.
    pub(super) fn named_as(self, other: &Self) -> Self {
        Self {
            column_names: other.column_names.clone(),
            class_names: other.class_names.clone(),
            ..self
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

    /// The number of classes: 0 if it was fitted without labels.
    pub(super) fn class_count(&self) -> usize {
        self.assignment
            .classes
            .iter()
            .flatten()
            .max()
            .map_or(0, |last| last + 1)
    }

    /// The classes' names, if it was given them.
    pub fn classes(&self) -> Option<&[String]> {
        self.class_names.as_deref()
    }

    /// Names the classes, in the order of their numbers. The names are kept in the model file.
    pub fn set_classes(&mut self, names: Vec<String>) -> Result<(), Error> {
        if names.len() < self.class_count() || self.class_count() == 0 {
            return Err(Error::Shape(format!(
                "there are {} names for {} classes; give one each",
                names.len(),
                self.class_count()
            )));
        }
        self.class_names = Some(names);
        Ok(())
    }

    /// The kind of its clusters. Never `Auto`.
    pub fn shape(&self) -> Shape {
        self.kind.shape()
    }

    /// Which noise levels are shared. Never `Auto`.
    pub fn noise_model(&self) -> NoiseModel {
        self.kind.noise().0
    }

    /// The degrees of freedom of Student-t noise, or `None` for Gaussian noise.
    pub fn degrees_of_freedom(&self) -> Option<f64> {
        self.kind.noise().1
    }

    /// Whether [`Inference::log_density`](crate::Inference::log_density) is exact, rather than a lower bound.
    pub fn density_is_exact(&self) -> bool {
        self.kind.is_exact(&self.context)
    }

    /// The share of rows that belong to no cluster, or `None` if the model has no background for them.
    pub fn outlier_share(&self) -> Option<f64> {
        let concentrations = self.assignment.concentrations().0;
        concentrations
            .get(self.clusters.len())
            .map(|background| background / concentrations.iter().sum::<f64>())
    }

    /// For a sequence, clusters × clusters: the probability that a row of one is followed by a row of the other.
    pub fn transitions(&self) -> Option<Array2<f64>> {
        self.assignment.transitions(Parameters::AtMeans)
    }
}
