//! A whole fit: checks, restarts in parallel, and the finishing of the best.

use math::Monitor;
use rayon::prelude::*;

use crate::data::{Rows, Sample, Scaling};
use crate::independent::posterior::Posterior;
use crate::independent::run::Run;
use crate::independent::search::{self, Found};
use crate::plan::Context;
use crate::plan::Plan;
use crate::{Data, Error, Event, Fit, Method, Model, Note, Options, Restart, Step, agreement};

/// The random streams of a seed: one to sample rows, then one per restart.
const SAMPLE_STREAM: u64 = 0;
const FIRST_RESTART_STREAM: u64 = 1;
/// A cluster needs at least this many distinct rows.
const ROWS_PER_CLUSTER: usize = 3;

/// Fits the model. The same data, options and seed give the same bytes at any thread count.
///
/// It runs on the current rayon pool.
pub fn fit(data: Data, options: &Options, seed: u64, monitor: &dyn Monitor) -> Result<Fit, Error> {
    options.check()?;
    data.check()?;
    let sample = Sample::draw(
        data,
        options.search_rows,
        &mut math::random(seed, SAMPLE_STREAM),
    );
    if sample.weights.len() < 2 {
        let cause = match data.counted().len() {
            0 => "there are no rows with values and a weight above 0".to_owned(),
            1 => "there is only one row (1 sample)".to_owned(),
            rows => format!("the {rows} rows are all equal, or nearly all"),
        };
        return Err(Error::Shape(format!(
            "{cause}; a fit needs rows that differ, one per observation"
        )));
    }
    let scaling = Scaling::new(data, &sample)?;
    let prior = match options.method {
        Method::Paper => options.priors.of_paper(scaling.scale.view()),
        Method::Default => options.priors.resolve(false),
    };
    let context = Context { prior, scaling };
    let mut notes = Vec::new();
    let plan = Plan {
        options: within_reach(options, &sample, &context.scaling, &mut notes)?,
        context: &context,
        monitor,
    };
    let all_rows = Rows::new(data, &context.scaling)?.informative();
    let sample_rows = Rows::new(sample.data(), &context.scaling)?;
    let sampled = !sample.whole && options.method == Method::Default;
    let rows = if sample.whole || sampled {
        &sample_rows
    } else {
        &all_rows
    };

    monitor.begin("fitting", options.restarts as u64 + 1);
    let one = |restart: usize| {
        if monitor.cancelled() {
            return Err(Error::Cancelled);
        }
        let found = search::search(
            &plan,
            rows,
            restart,
            math::random(seed, FIRST_RESTART_STREAM + restart as u64),
        );
        let compared = sampled && options.restarts > 1;
        let bound = if compared {
            Run::new(&plan, &all_rows, found.run.posterior.clone()).bound
        } else {
            found.run.bound
        };
        monitor.advance(1);
        Ok((found, bound))
    };
    let searches: Vec<_> = (0..options.restarts)
        .into_par_iter()
        .with_max_len(1)
        .map(one)
        .collect::<Result<_, _>>()?;
    let (mut found, bounds): (Vec<Found>, Vec<f64>) = searches.into_iter().unzip();
    let rank = |&a: &usize, &b: &usize| {
        found[b]
            .bimodal
            .cmp(&found[a].bimodal)
            .then(bounds[a].total_cmp(&bounds[b]))
            .then(b.cmp(&a))
    };
    let best = (0..found.len())
        .filter(|&r| bounds[r].is_finite())
        .max_by(rank)
        .ok_or(Error::Breakdown)?;

    let unit_change = all_rows.unit_change();
    let mut restarts: Vec<Restart> = found
        .iter()
        .zip(&bounds)
        .map(|(found, bound)| restart(found, bound + unit_change))
        .collect();
    let Found {
        mut run,
        first,
        mut converged,
        ..
    } = found.remove(best);
    let mut on_sample = 0;
    if options.method == Method::Default {
        on_sample = search::finish(&mut run, sampled.then_some(&all_rows));
        converged = !run.stopped();
    }
    if monitor.cancelled() {
        return Err(Error::Cancelled);
    } else if !run.bound.is_finite() {
        return Err(Error::Breakdown);
    }
    let evidence_bound = run.bound + unit_change;
    restarts[best] = Restart {
        evidence_bound,
        sources: counts(&run.posterior),
        converged,
        chosen: true,
        ..restarts[best].clone()
    };
    restarts.retain(|restart| restart.evidence_bound.is_finite());
    let (growth, sample_change) = (all_rows.weight / rows.weight, rows.unit_change());
    let step = |(iteration, &(bound, event)): (usize, &(f64, Option<Event>))| {
        let bound = if iteration < on_sample {
            (bound + sample_change) * growth
        } else {
            bound + unit_change
        };
        Step {
            iteration,
            bound,
            event,
        }
    };
    let mut trace: Vec<Step> = run.trace.iter().enumerate().map(step).collect();
    if trace.is_empty() {
        trace.push(Step {
            iteration: 0,
            bound: evidence_bound,
            event: None,
        });
    }
    notes.extend(closing_notes(&plan, &run.posterior, &trace, converged));
    notes.extend(sampled.then_some(Note::Sampled(options.search_rows)));

    let model = Model::new(context.clone(), run.posterior);
    let others = found
        .into_iter()
        .filter(|found| found.run.bound.is_finite())
        .map(|found| Model::new(context.clone(), found.run.posterior));
    let stability = agreement::stability(&model, &others.collect::<Vec<_>>(), &sample)?;
    monitor.advance(1);
    let first_model = Model::new(context.clone(), first);
    let fit = Fit {
        model,
        first_model,
        evidence_bound,
        converged,
        iterations: trace.len() - 1,
        trace,
        restarts,
        stability,
        notes,
    };
    fit.diagnosed(data)
}

/// The options with the caps that the data can bear. Exact counts that they cannot are refused.
fn within_reach(
    options: &Options,
    sample: &Sample,
    scaling: &Scaling,
    notes: &mut Vec<Note>,
) -> Result<Options, Error> {
    let (distinct, rank) = (sample.weights.len(), scaling.rank());
    if rank == 0 {
        return Err(Error::Shape(
            "every column is constant; a fit needs values that differ".to_owned(),
        ));
    } else if rank < scaling.columns() {
        notes.push(Note::Rank {
            rank,
            columns: scaling.columns(),
        });
    }
    let (clusters, sources) = (
        (distinct / ROWS_PER_CLUSTER).max(1),
        distinct.saturating_sub(2).max(1),
    );
    let exact = [
        ("clusters", options.clusters, clusters),
        ("sources", options.sources, sources.min(rank)),
    ];
    for (key, count, most) in exact {
        if let Some(count) = count.filter(|&count| count > most) {
            let problem = format!(
                "is {count}, but {distinct} distinct rows in {rank} independent columns allow at most {most}"
            );
            return Err(Error::setting(key, problem));
        }
    }
    let mut options = options.clone();
    options.max_clusters = options.clusters.unwrap_or(options.max_clusters);
    options.max_sources = options.sources.unwrap_or(options.max_sources).min(rank);
    for (key, cap, most) in [
        ("max_clusters", &mut options.max_clusters, clusters),
        ("max_sources", &mut options.max_sources, sources),
    ] {
        if *cap > most {
            *cap = most;
            notes.push(Note::CapLowered {
                key: key.to_owned(),
                to: most,
            });
        }
    }
    options.initial_clusters = options
        .initial_clusters
        .map(|count| count.min(options.max_clusters));
    Ok(options)
}

/// Each cluster's number of sources, largest cluster first.
fn counts(posterior: &Posterior) -> Vec<usize> {
    let mut clusters: Vec<_> = posterior.clusters.iter().collect();
    clusters.sort_by(|a, b| b.rows.total_cmp(&a.rows));
    clusters
        .into_iter()
        .map(|cluster| cluster.sources.len())
        .collect()
}

fn restart(found: &Found, evidence_bound: f64) -> Restart {
    Restart {
        evidence_bound,
        sources: counts(&found.run.posterior),
        converged: found.converged,
        bimodal: found.bimodal,
        chosen: false,
    }
}

fn closing_notes(
    plan: &Plan,
    posterior: &Posterior,
    trace: &[Step],
    converged: bool,
) -> impl Iterator<Item = Note> {
    let options = &plan.options;
    let most_sources = posterior
        .clusters
        .iter()
        .any(|cluster| cluster.sources.len() == options.max_sources);
    let clusters_capped =
        options.clusters.is_none() && posterior.clusters.len() == options.max_clusters;
    let sources_capped = options.sources.is_none()
        && most_sources
        && options.max_sources < plan.context.scaling.rank();
    let splits = trace
        .iter()
        .filter(|step| step.event == Some(Event::SplitByJ))
        .count();
    let notes = [
        clusters_capped.then_some(Note::CapReached {
            key: "max_clusters".to_owned(),
            cap: options.max_clusters,
        }),
        sources_capped.then_some(Note::CapReached {
            key: "max_sources".to_owned(),
            cap: options.max_sources,
        }),
        (!converged).then_some(Note::NotConverged),
        (splits > 0).then_some(Note::SplitByJ(splits)),
    ];
    notes.into_iter().flatten()
}
