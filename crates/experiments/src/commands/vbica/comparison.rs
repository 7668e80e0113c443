//! Classes that a model never saw, beside its clusters and its predictions.

use serde_json::{Value, json};
use vbica::{Inference, Model};

use super::annotations::Annotations;
use super::classes::CrossTable;
use super::words::percent;
use crate::Run;

pub(crate) struct Comparison {
    pub clusters: CrossTable,
    /// Only a model fitted with labels predicts.
    predictions: Option<CrossTable>,
}

impl Comparison {
    pub(crate) fn new(model: &Model, inference: &Inference, known: &Annotations) -> Option<Self> {
        let (classes, weight) = (known.compared.as_ref()?, |row| known.weight(row));
        let predictions = || CrossTable::of_model(classes, model, inference, &weight);
        Some(Self {
            clusters: CrossTable::of_clusters(classes, inference, &weight),
            predictions: (model.classes().is_some()).then(predictions),
        })
    }

    /// Each finding in words, with its table.
    pub(crate) fn findings(&self) -> impl Iterator<Item = (String, report::Table)> {
        let predictions = self.predictions.as_ref().map(|own| {
            let (share, column) = (percent(own.accuracy()), &own.column);
            let words =
                format!("The predicted class is that of `{column}` for {share} of the rows.");
            (words, own.table())
        });
        let clusters = (self.clusters.agreement(), self.clusters.table());
        [clusters].into_iter().chain(predictions)
    }

    /// Prints the findings, and records them for a sweep.
    pub(crate) fn announce(&self, run: &Run) {
        for (words, table) in self.findings() {
            run.say(words);
            run.print(&table);
        }
        run.record("ari", self.clusters.adjusted_rand_index());
        if let Some(predictions) = &self.predictions {
            run.record("accuracy", predictions.accuracy());
        }
    }

    /// The `compare` field of `summary.json`.
    pub(crate) fn to_json(&self) -> Value {
        json!({
            "column": self.clusters.column,
            "ari": self.clusters.adjusted_rand_index(),
            "classes": self.clusters.classes,
            "counts": self.clusters.counts,
            "accuracy": self.predictions.as_ref().map(CrossTable::accuracy),
        })
    }
}
