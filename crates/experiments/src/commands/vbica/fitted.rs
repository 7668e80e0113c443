//! A fit beside its rows, and what it found in words.

use ndarray::ArrayView2;
use report::{Cell, Table, row};
use vbica::Inference;

use super::errors::{in_table, under};
use super::held_out::HeldOut;
use super::input::Prepared;
use super::positions::Positions;
use super::summary::{column_names, mean_over_rows, sizes};
use super::words::{counted, counts_in_words};
use crate::Result;

/// A fit beside the rows that it describes.
pub(crate) struct Fitted<'a> {
    pub(crate) fit: &'a vbica::Fit,
    pub(crate) data: ArrayView2<'a, f64>,
    pub(crate) names: Vec<String>,
    pub(crate) weights: Option<&'a [f64]>,
    pub(crate) inference: Inference,
    pub(crate) description: Option<&'a str>,
    pub(crate) positions: Option<&'a Positions>,
    pub(crate) held_out: Option<&'a HeldOut>,
}

impl<'a> Fitted<'a> {
    /// Applies the fit's model to `data`, whose columns take the model's names.
    pub(crate) fn new(fit: &'a vbica::Fit, data: ArrayView2<'a, f64>) -> Result<Self> {
        Self::applied(fit, data).map_err(|error| under("model", error))
    }

    pub(crate) fn of_table(
        fit: &'a vbica::Fit,
        prepared: &'a Prepared,
        section: &str,
    ) -> Result<Self> {
        let fitted = Self::applied(fit, prepared.table.numbers.view());
        Ok(Self {
            weights: prepared.weights.as_deref(),
            description: Some(&prepared.description),
            ..fitted.map_err(|error| in_table(&prepared.table, section, error))?
        })
    }

    fn applied(fit: &'a vbica::Fit, data: ArrayView2<'a, f64>) -> Result<Self, vbica::Error> {
        let (names, inference) = (column_names(&fit.model), fit.model.apply(data)?);
        Ok(Self {
            fit,
            data,
            names,
            weights: None,
            inference,
            description: None,
            positions: None,
            held_out: None,
        })
    }

    pub(crate) fn clusters(&self) -> &[vbica::Cluster] {
        self.fit.model.clusters()
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    pub(crate) fn mean_log_density(&self) -> f64 {
        mean_over_rows(self.data, self.inference.log_density.view(), &|row| {
            self.weight(row)
        })
    }

    pub(crate) fn source_counts(&self) -> Vec<usize> {
        self.clusters()
            .iter()
            .map(|cluster| cluster.sources.len())
            .collect()
    }

    /// The answer in a sentence or two.
    pub(crate) fn answer(&self) -> String {
        let counts = self.source_counts();
        let sources = match counts[..] {
            _ if counts.iter().all(|&count| count == 0) => "no sources, only noise".to_owned(),
            [count] => counted(count, "independent source"),
            [count, ..] if counts.iter().all(|&other| other == count) => {
                format!("{} each", counted(count, "independent source"))
            }
            _ => format!("{} independent sources", counts_in_words(&counts)),
        };
        let (rows, clusters) = (
            counted(self.data.nrows(), "row"),
            counted(counts.len(), "cluster"),
        );
        let mut answer = format!("The {rows} form {clusters}, with {sources}.");
        let restarts = &self.fit.restarts;
        if restarts.len() > 1 {
            let sorted = |counts: &[usize]| {
                let mut counts = counts.to_vec();
                counts.sort_unstable();
                counts
            };
            let same_clusters = restarts
                .iter()
                .filter(|restart| restart.sources.len() == counts.len())
                .count();
            let same_sources = restarts
                .iter()
                .filter(|restart| sorted(&restart.sources) == sorted(&counts))
                .count();
            answer += &match restarts.len() {
                2 if same_sources == 2 => " Both restarts found these counts.".to_owned(),
                all if same_sources == all => format!(" All {all} restarts found these counts."),
                all => format!(
                    " Of {all} restarts, {same_clusters} found this many clusters and {same_sources} these counts of sources."
                ),
            };
        }
        answer
    }

    pub(crate) fn cluster_table(&self) -> Table {
        let has_stability = !self.fit.stability.is_empty();
        let mut table = Table::new(
            ["cluster", "rows", "weight", "sources"]
                .into_iter()
                .chain(has_stability.then_some("stability")),
        );
        for (c, (cluster, rows)) in self
            .clusters()
            .iter()
            .zip(sizes(&self.inference))
            .enumerate()
        {
            let stability = self
                .fit
                .stability
                .get(c)
                .map(|stability| Cell::fixed(stability.cluster, 2));
            table.push(
                row![
                    c,
                    rows,
                    Cell::fixed(cluster.weight, 3),
                    cluster.sources.len()
                ]
                .into_iter()
                .chain(stability),
            );
        }
        table
    }
}
