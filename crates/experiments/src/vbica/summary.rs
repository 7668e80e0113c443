//! What a fit found: in words, as tables, and as `summary.json`.

use ndarray::{ArrayView1, ArrayView2};
use report::{Cell, Table, row};
use serde_json::{Value, json};
use vbica::{Inference, Model, Note};

use super::errors::{in_table, under};
use super::held_out::HeldOut;
use super::input::Prepared;
use super::positions::Positions;
use super::words::{counted, joined};
use crate::{Result, Run};

/// A cluster or source that other restarts match less well than this is called unstable.
const STABLE: f64 = 0.8;

/// A fit beside the rows that it describes.
pub(crate) struct Fitted<'a> {
    pub(super) fit: &'a vbica::Fit,
    pub(super) data: ArrayView2<'a, f64>,
    pub(super) names: Vec<String>,
    pub(super) weights: Option<&'a [f64]>,
    pub(super) inference: Inference,
    pub(super) description: Option<&'a str>,
    pub(super) positions: Option<&'a Positions>,
    pub(super) held_out: Option<&'a HeldOut>,
}

impl<'a> Fitted<'a> {
    /// Applies the fit's model to `data`, whose columns take the model's names.
    pub(crate) fn new(fit: &'a vbica::Fit, data: ArrayView2<'a, f64>) -> Result<Self> {
        Self::applied(fit, data).map_err(|error| under("model", error))
    }

    pub(super) fn of_table(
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

    pub(super) fn clusters(&self) -> &[vbica::Cluster] {
        self.fit.model.clusters()
    }

    pub(super) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    pub(super) fn mean_log_density(&self) -> f64 {
        mean_over_rows(self.data, self.inference.log_density.view(), &|row| {
            self.weight(row)
        })
    }

    pub(super) fn source_counts(&self) -> Vec<usize> {
        self.clusters()
            .iter()
            .map(|cluster| cluster.sources.len())
            .collect()
    }

    /// The answer in a sentence or two.
    pub(super) fn answer(&self) -> String {
        let counts = self.source_counts();
        let sources = match counts[..] {
            [count] => counted(count, "independent source"),
            [count, ..] if counts.iter().all(|&other| other == count) => {
                format!("{} each", counted(count, "independent source"))
            }
            _ => format!("{} independent sources", joined(&counts)),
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
                all if same_sources == all => format!(" All {all} restarts found these counts."),
                all => format!(
                    " Of {all} restarts, {same_clusters} found this many clusters and {same_sources} these counts of sources."
                ),
            };
        }
        answer
    }

    /// Reasons to doubt parts of the answer, as sentences.
    pub(super) fn cautions(&self) -> Vec<String> {
        let mut cautions: Vec<_> = self.fit.notes.iter().map(Note::to_string).collect();
        if let rows @ 1.. = outliers(&self.inference) {
            let rows = counted(rows, "row");
            cautions.push(format!("No cluster explains {rows}, which did not shape the fit; see `outlier` in rows.csv."));
        }
        let shaky = self
            .fit
            .stability
            .iter()
            .enumerate()
            .filter(|(_, stability)| stability.cluster < STABLE);
        let shaky = joined(shaky.map(|(c, _)| c));
        if !shaky.is_empty() {
            cautions.push(format!("Other restarts group the rows of these clusters differently, so do not rely on them: {shaky}."));
        }
        let unstable = self.sources_where(|c, m| {
            self.fit
                .stability
                .get(c)
                .is_some_and(|stability| stability.sources[m] < STABLE)
        });
        if !unstable.is_empty() {
            cautions.push(format!(
                "Other restarts did not find these sources (cluster:source): {unstable}."
            ));
        }
        // One Gaussian source among others is still identified; two or more can be rotated freely.
        let is_gaussian = |c: usize, m: usize| self.clusters()[c].sources[m].near_gaussian;
        let has_several = |c: usize| {
            (0..self.clusters()[c].sources.len())
                .filter(|&m| is_gaussian(c, m))
                .count()
                > 1
        };
        let gaussian = self.sources_where(|c, m| is_gaussian(c, m) && has_several(c));
        if !gaussian.is_empty() {
            cautions.push(format!(
                "These sources are too close to Gaussian to be told apart within their cluster, so only \
                 the space that they span has meaning (cluster:source): {gaussian}."
            ));
        }
        cautions
    }

    fn sources_where(&self, holds: impl Fn(usize, usize) -> bool) -> String {
        let all = self
            .source_counts()
            .into_iter()
            .enumerate()
            .flat_map(|(c, count)| (0..count).map(move |m| (c, m)));
        joined(
            all.filter(|&(c, m)| holds(c, m))
                .map(|(c, m)| format!("{c}:{m}")),
        )
    }

    pub(super) fn cluster_table(&self) -> Table {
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

/// The model's names for its columns, or `column_0`, `column_1`, ….
pub(super) fn column_names(model: &Model) -> Vec<String> {
    match model.column_names() {
        Some(names) => names.to_vec(),
        None => (0..model.columns())
            .map(|n| format!("column_{n}"))
            .collect(),
    }
}

/// How many rows each cluster is the likeliest for.
pub(super) fn sizes(inference: &Inference) -> Vec<usize> {
    let mut sizes = vec![0; inference.probabilities.ncols()];
    inference
        .cluster
        .iter()
        .for_each(|&cluster| sizes[cluster] += 1);
    sizes
}

/// How many rows more likely than not belong to no cluster.
pub(super) fn outliers(inference: &Inference) -> usize {
    inference
        .outlier
        .iter()
        .filter(|&&probability| probability > 0.5)
        .count()
}

/// The weighted mean of `values` over the rows of `data` that hold any number.
pub(super) fn mean_over_rows(
    data: ArrayView2<f64>,
    values: ArrayView1<f64>,
    weight: &dyn Fn(usize) -> f64,
) -> f64 {
    let rows = (0..data.nrows()).filter(|&row| data.row(row).iter().any(|value| !value.is_nan()));
    let (sum, total) = rows.fold((0.0, 0.0), |(sum, total), row| {
        (sum + weight(row) * values[row], total + weight(row))
    });
    sum / total
}

/// Prints the answer, warns of its weak points, and records the figures for a sweep.
pub(super) fn announce(fitted: &Fitted<'_>, run: &Run) {
    fitted
        .cautions()
        .iter()
        .for_each(|caution| run.warn(caution));
    run.say(fitted.answer());
    run.print(&fitted.cluster_table());
    run.say(format!(
        "The evidence bound is {:.1} nats.",
        fitted.fit.evidence_bound
    ));
    record(fitted.fit, run);
    run.record("mean_log_density", fitted.mean_log_density());
    if let Some(held_out) = fitted.held_out {
        run.say(held_out.sentence());
        run.record("held_out_log_density", held_out.mean_log_density);
    }
}

/// The figures that every fit gives a sweep.
pub(super) fn record(fit: &vbica::Fit, run: &Run) {
    let clusters = fit.model.clusters();
    run.record("clusters", clusters.len() as f64);
    run.record(
        "sources",
        clusters
            .iter()
            .map(|cluster| cluster.sources.len() as f64)
            .sum(),
    );
    run.record("evidence_bound", fit.evidence_bound);
    run.record("iterations", fit.iterations as f64);
    run.record("converged", f64::from(fit.converged));
}

pub(super) fn evidence(fit: &vbica::Fit) -> Table {
    let mut table = Table::new(["iteration", "bound", "event"]);
    for step in &fit.trace {
        table.push(row![
            step.iteration,
            step.bound,
            step.event.map(|event| event.to_string())
        ]);
    }
    table
}

/// The `summary.json` of `apply`.
pub(super) fn of_rows(
    model: &Model,
    inference: &Inference,
    mean: f64,
    table: &datasets::Table,
    run: &Run,
) -> Value {
    let cluster = |(cluster, rows): (&vbica::Cluster, usize)| json!({ "weight": cluster.weight, "sources": cluster.sources.len(), "rows": rows });
    json!({
        "clusters": Vec::from_iter(model.clusters().iter().zip(sizes(inference)).map(cluster)),
        "rows": table.rows(),
        "columns": table.names,
        "set_aside": Vec::from_iter(table.text.iter().map(|column| &column.name)),
        "outliers": outliers(inference),
        "mean_log_density": mean,
        "log_density": if inference.exact { "exact" } else { "bound" },
        "warnings": run.warnings(),
    })
}

/// The `summary.json` of `fit`.
pub(super) fn of_fit(fitted: &Fitted<'_>, table: &datasets::Table, run: &Run) -> Value {
    let fit = fitted.fit;
    let mut summary = of_rows(
        &fit.model,
        &fitted.inference,
        fitted.mean_log_density(),
        table,
        run,
    );
    for (c, cluster) in fitted.clusters().iter().enumerate() {
        let (entry, stability) = (&mut summary["clusters"][c], fit.stability.get(c));
        entry["stability"] = json!(stability.map(|stability| stability.cluster));
        entry["source_strengths"] = cluster
            .sources
            .iter()
            .map(|source| source.strength)
            .collect();
        entry["source_stability"] = json!(stability.map(|stability| &stability.sources));
        entry["near_gaussian"] = cluster
            .sources
            .iter()
            .map(|source| source.near_gaussian)
            .collect();
    }
    let restart = |restart: &vbica::Restart| {
        json!({
            "evidence_bound": restart.evidence_bound,
            "clusters": restart.sources.len(),
            "sources": restart.sources,
            "converged": restart.converged,
            "chosen": restart.chosen,
        })
    };
    summary["evidence_bound"] = json!(fit.evidence_bound);
    summary["converged"] = json!(fit.converged);
    summary["iterations"] = json!(fit.iterations);
    summary["noise"] = json!(fit.model.noise_model().name());
    summary["degrees_of_freedom"] = json!(fit.model.degrees_of_freedom());
    summary["restarts"] = fit.restarts.iter().map(restart).collect();
    if let Some(held_out) = fitted.held_out {
        summary["held_out"] = json!(held_out);
    }
    summary
}
