//! A fit beside its rows, and what it found in words.

use std::sync::OnceLock;

use ndarray::{Array2, ArrayView2, Axis};
use report::{Cell, Table, row};
use vbica::{Inference, Shape};

use super::alternatives;
use super::annotations::Annotations;
use super::classes::class_name;
use super::comparison::Comparison;
use super::contrast::{Profiles, Sample};
use super::errors::{in_table, under};
use super::held_out::HeldOut;
use super::input::Prepared;
use super::names::column_names;
use super::positions::Positions;
use super::stays::Stays;
use super::tally::{has_values, home, mean_over_rows, sizes, thinned};
use super::words::{counted, counts_in_words};
use crate::Result;

/// Enough values for a smooth histogram.
const HISTOGRAM_ROWS: usize = 20_000;
/// The answer lists the counts of sources of up to this many clusters.
const LISTED_COUNTS: usize = 5;
/// A cluster is described by this many of its traits.
pub(crate) const TRAITS: usize = 3;

/// A fit beside the rows that it describes.
pub(crate) struct Fitted<'a> {
    pub(crate) fit: &'a vbica::Fit,
    pub(crate) data: ArrayView2<'a, f64>,
    pub(crate) names: Vec<String>,
    pub(crate) annotations: &'a Annotations,
    pub(crate) inference: Inference,
    pub(crate) description: Option<&'a str>,
    pub(crate) positions: Option<&'a Positions>,
    pub(crate) held_out: Option<&'a HeldOut>,
    pub(crate) sample: OnceLock<Sample>,
    pub(crate) profiles: OnceLock<Profiles>,
}

impl<'a> Fitted<'a> {
    /// Applies the fit's model to `data`, whose columns take the model's names.
    pub(crate) fn new(fit: &'a vbica::Fit, data: ArrayView2<'a, f64>) -> Result<Self> {
        Self::annotated(fit, data, Annotations::NONE)
    }

    pub(crate) fn annotated(
        fit: &'a vbica::Fit,
        data: ArrayView2<'a, f64>,
        annotations: &'a Annotations,
    ) -> Result<Self> {
        Self::applied(fit, data, annotations).map_err(|error| under("model", error))
    }

    pub(crate) fn of_table(
        fit: &'a vbica::Fit,
        prepared: &'a Prepared,
        section: &str,
    ) -> Result<Self> {
        let fitted = Self::applied(fit, prepared.table.numbers.view(), &prepared.annotations);
        Ok(Self {
            description: Some(&prepared.description),
            ..fitted.map_err(|error| in_table(&prepared.table, section, error))?
        })
    }

    /// The rows' labels are not used, so that a row can be seen to resemble another class.
    fn applied(
        fit: &'a vbica::Fit,
        data: ArrayView2<'a, f64>,
        annotations: &'a Annotations,
    ) -> Result<Self, vbica::Error> {
        let inference = fit.model.infer(annotations.unlabelled(data))?;
        Ok(Self {
            fit,
            data,
            names: column_names(&fit.model),
            annotations,
            inference,
            description: None,
            positions: None,
            held_out: None,
            sample: OnceLock::new(),
            profiles: OnceLock::new(),
        })
    }

    pub(crate) fn clusters(&self) -> &[vbica::Cluster] {
        self.fit.model.clusters()
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.annotations.weight(row)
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

    pub(crate) fn sample(&self) -> &Sample {
        let draw = || Sample::new(self.data, &self.inference, &|row| self.weight(row));
        self.sample.get_or_init(draw)
    }

    pub(crate) fn profiles(&self) -> &Profiles {
        self.profiles.get_or_init(|| Profiles::new(self.sample()))
    }

    pub(crate) fn comparison(&self) -> Option<Comparison> {
        Comparison::new(&self.fit.model, &self.inference, self.annotations)
    }

    /// Each cluster's stays, if the rows are in time order.
    pub(crate) fn stays(&self) -> Option<Vec<Stays>> {
        self.fit.model.transitions()?;
        Some(Stays::of_clusters(
            &self.inference,
            self.annotations.stretches.as_deref(),
        ))
    }

    /// The sources of a cluster's own rows, or of enough of them.
    pub(crate) fn sources_of(&self, cluster: usize) -> Array2<f64> {
        let is_member = |&row: &usize| {
            home(&self.inference, row) == Some(cluster)
                && self.weight(row) > 0.0
                && has_values(self.data, row)
        };
        let rows = (0..self.data.nrows()).filter(is_member).collect();
        let rows = thinned(rows, HISTOGRAM_ROWS);
        self.inference.sources.select(Axis(0), &rows)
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
            _ if counts.len() > LISTED_COUNTS => {
                let most = counts.iter().max().unwrap_or(&0);
                format!("up to {} each", counted(*most, "independent source"))
            }
            _ => format!("{} independent sources", counts_in_words(&counts)),
        };
        let (rows, clusters) = (
            counted(self.data.nrows(), "row"),
            counted(counts.len(), "cluster"),
        );
        // An elliptical cluster's sources only describe it, and the fit did not choose it for them.
        let answer = match self.fit.model.shape() {
            Shape::Elliptical => format!("The {rows} form {clusters}."),
            _ => format!("The {rows} form {clusters}, with {sources}."),
        };
        let certainty = alternatives::sentence(self.fit);
        Vec::from_iter([answer].into_iter().chain(certainty)).join(" ")
    }

    /// How far the restarts agree, if there were several.
    pub(crate) fn restarts_in_words(&self) -> Option<String> {
        let sorted = |counts: &[usize]| {
            let mut counts = counts.to_vec();
            counts.sort_unstable();
            counts
        };
        let (counts, restarts) = (sorted(&self.source_counts()), &self.fit.restarts);
        let found = || restarts.iter().map(|restart| sorted(&restart.sources));
        let same_clusters = found().filter(|own| own.len() == counts.len()).count();
        let same_sources = found().filter(|own| *own == counts).count();
        let outcome = match restarts.len() {
            ..2 => return None,
            all if same_sources == all => "each run found these counts".to_owned(),
            all if same_clusters == all => {
                "each run found this many clusters, though not always these counts of sources"
                    .to_owned()
            }
            _ => format!("only {same_clusters} of them found this many clusters"),
        };
        Some(format!(
            "The search was run {} times from different starts, and {outcome}.",
            restarts.len()
        ))
    }

    /// What sets a cluster apart from the other rows, in a few words.
    fn traits_in_words(&self, cluster: usize) -> String {
        let traits = self.profiles().traits(cluster).take(TRAITS);
        let words = traits.map(|(column, how)| format!("{how} {}", self.names[column]));
        Some(Vec::from_iter(words).join(", "))
            .filter(|words| !words.is_empty())
            .unwrap_or("no single column".to_owned())
    }

    pub(crate) fn cluster_table(&self) -> Table {
        let (stability, several) = (&self.fit.stability, self.clusters().len() > 1);
        let has_classes = self.fit.model.classes().is_some();
        let mut table = Table::new(
            ["cluster", "rows", "weight", "sources"]
                .into_iter()
                .chain((!stability.is_empty()).then_some("stability"))
                .chain(has_classes.then_some("class"))
                .chain(several.then_some("stands out by")),
        );
        let sizes = sizes(&self.inference);
        for (c, cluster) in self.clusters().iter().enumerate() {
            let weight = Cell::fixed(cluster.weight, 3);
            let mut cells = row![c, sizes[c], weight, cluster.sources.len()];
            cells.extend(stability.get(c).map(|own| Cell::fixed(own.cluster, 2)));
            cells.extend(has_classes.then(|| class_name(&self.fit.model, cluster.class).into()));
            cells.extend(several.then(|| self.traits_in_words(c).into()));
            table.push(cells);
        }
        table
    }
}
