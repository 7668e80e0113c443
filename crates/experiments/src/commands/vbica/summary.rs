//! What a run prints and records, and its `summary.json`.

use report::{Table, row};
use serde_json::{Value, json};
use vbica::{Inference, Model};

use super::fitted::{Fitted, TRAITS};
use super::tally::{outliers, sizes};
use crate::Run;

/// Prints the answer, warns of its weak points, and records the figures for a sweep.
pub(crate) fn announce(fitted: &Fitted<'_>, run: &Run) {
    let said = run.warnings();
    let warnings = fitted.fit.warnings().into_iter();
    warnings
        .filter(|warning| !said.contains(warning))
        .for_each(|warning| run.warn(warning));
    run.say(fitted.answer());
    fitted.restarts_in_words().inspect(|words| run.say(words));
    run.print(&fitted.cluster_table());
    if let Some(compared) = fitted.comparison() {
        compared.announce(run);
    }
    run.say(format!(
        "The evidence bound is {:.1} nats.",
        fitted.fit.evidence_bound
    ));
    record(fitted.fit, run);
    run.record("mean_log_density", fitted.mean_log_density());
    if let Some(held_out) = fitted.held_out {
        run.say(held_out.sentence());
        if let Some((words, table)) = held_out.predictions() {
            run.say(words);
            run.print(&table);
        }
        if let Some(confusion) = &held_out.confusion {
            run.record("held_out_accuracy", confusion.accuracy());
        }
        run.record("held_out_log_density", held_out.mean_log_density);
    }
}

/// `profiles.csv`: each cluster against the other rows, in every column.
pub(crate) fn profiles(fitted: &Fitted<'_>) -> Table {
    let mut table = Table::new(["column", "cluster", "low", "median", "high", "higher"]);
    for (name, profiles) in fitted.names.iter().zip(&fitted.profiles().of_column) {
        for (c, profile) in profiles.iter().enumerate() {
            let [low, median, high] = profile.usual;
            table.push(row![name, c, low, median, high, profile.higher]);
        }
    }
    table
}

/// The figures that every fit gives a sweep.
pub(crate) fn record(fit: &vbica::Fit, run: &Run) {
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

pub(crate) fn evidence(fit: &vbica::Fit) -> Table {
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
pub(crate) fn of_rows(
    model: &Model,
    inference: &Inference,
    mean: f64,
    table: &datasets::Table,
    run: &Run,
) -> Value {
    let cluster = |(cluster, rows): (&vbica::Cluster, usize)| json!({ "weight": cluster.weight, "sources": cluster.sources.len(), "rows": rows });
    let mut summary = json!({
        "clusters": Vec::from_iter(model.clusters().iter().zip(sizes(inference)).map(cluster)),
        "rows": table.rows(),
        "columns": table.names,
        "set_aside": Vec::from_iter(table.text.iter().map(|column| &column.name)),
        "outliers": outliers(inference),
        "mean_log_density": mean,
        "log_density": if inference.exact { "exact" } else { "bound" },
        "warnings": run.warnings(),
    });
    if let Some(classes) = model.classes() {
        summary["classes"] = json!(classes);
        for (c, cluster) in model.clusters().iter().enumerate() {
            summary["clusters"][c]["class"] = json!(cluster.class.map(|k| &classes[k]));
        }
    }
    summary
}

/// The `summary.json` of `fit`.
pub(crate) fn of_fit(fitted: &Fitted<'_>, table: &datasets::Table, run: &Run) -> Value {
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
        let traits = fitted.profiles().traits(c).take(TRAITS);
        entry["traits"] = traits
            .map(|(column, how)| json!({ "column": fitted.names[column], "is": how }))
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
    let alternative = |own: &vbica::Alternative| {
        json!({
            "clusters": own.clusters,
            "evidence_bound": own.evidence_bound,
            "score": own.score,
            "chosen": own.chosen,
        })
    };
    summary["alternatives"] = fit.alternatives.iter().map(alternative).collect();
    summary["shape"] = json!(fit.model.shape());
    if let Some(transitions) = fit.model.transitions() {
        summary["transitions"] = transitions.outer_iter().map(|row| row.to_vec()).collect();
    }
    for (c, stays) in fitted.stays().iter().flatten().enumerate() {
        summary["clusters"][c]["stays"] = json!({
            "count": stays.count(),
            "median": stays.median(),
            "mean": stays.mean(),
            "longest": stays.longest().len(),
        });
    }
    if let Some(compared) = fitted.comparison() {
        summary["compare"] = compared.to_json();
    }
    if let Some(held_out) = fitted.held_out {
        summary["held_out"] = held_out.to_json();
    }
    summary
}
