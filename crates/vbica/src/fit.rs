//! A whole fit, in outline.

use math::Monitor;

use crate::contest::{Field, Verdict};
use crate::data::{Rows, Sample, Scaling};
use crate::plan::{Context, Plan};
use crate::progress::Progress;
use crate::{Data, Error, Fit, Method, Note, Options, agreement, diagnosis, limits};

/// Fits the model. The same data, options and seed give the same bytes at any thread count.
///
/// It runs on the current rayon pool.
pub fn fit(data: Data, options: &Options, seed: u64, monitor: &dyn Monitor) -> Result<Fit, Error> {
    options.check()?;
    data.check()?;
    limits::check(data, options)?;
    let mut sample = sample(data, options, seed)?;
    let mut scaling = Scaling::new(data, &sample)?;
    if options.method == Method::Paper {
        scaling
            .grains
            .iter_mut()
            .for_each(|grain| grain.piles.clear());
    }
    let mut notes = diagnosis::of_recording(&sample, &scaling);
    let prior = match options.method {
        Method::Paper => options.priors.of_paper(scaling.scale.view()),
        Method::Default => options.priors.resolve(false),
    };
    let context = Context { prior, scaling };
    let units = options.restarts as u64 + 1;
    let plan = Plan {
        options: limits::within_reach(options, &sample, &context.scaling, &mut notes)?,
        context: &context,
        monitor: &Progress::new(monitor, units),
    };

    // The paper's method works on the rows as they are. The default one may search on fewer.
    let is_default = options.method == Method::Default;
    let discounted = is_default
        && context.scaling.is_fine_for(sample.weights.sum())
        && sample.discount_repeats();
    let all_rows = Rows::new(data, &context.scaling)?.informative();
    let sample_rows = Rows::new(sample.data(), &context.scaling)?;
    let rows = if sample.whole || is_default {
        &sample_rows
    } else {
        &all_rows
    };
    let (field, searched) = match Field::decomposed(&plan, &all_rows, seed) {
        Some(field) => (field, false),
        None => (Field::run(&plan, rows, seed)?, is_default),
    };
    let goes_on = searched && (discounted || !sample.whole);
    let verdict = Verdict::of(&field, goes_on.then_some(&all_rows))?;

    notes.extend(diagnosis::of_limits(
        &plan,
        &verdict.model,
        verdict.converged,
    ));
    notes.extend(verdict.notes);
    notes.extend((searched && !sample.whole).then_some(Note::Sampled(sample.drawn)));
    let fit = Fit {
        stability: agreement::stability(&verdict.model, &verdict.others, &sample)?,
        model: verdict.model,
        first_model: verdict.first_model,
        evidence_bound: verdict.trace[verdict.trace.len() - 1].bound,
        converged: verdict.converged,
        iterations: verdict.trace.len() - 1,
        trace: verdict.trace,
        restarts: verdict.restarts,
        alternatives: verdict.alternatives,
        notes,
    };
    plan.monitor.advance(units);
    fit.diagnosed(data)
}

/// The rows to search on, drawn by the seed's stream 0.
fn sample(data: Data, options: &Options, seed: u64) -> Result<Sample, Error> {
    let size = limits::sample_size(options, data.values.ncols());
    let sample = Sample::draw(data, size, options.sequence, &mut math::random(seed, 0));
    if sample.weights.len() >= 2 {
        return Ok(sample);
    }
    let cause = match data.counted().len() {
        0 => "there are no rows with values and a weight above 0".to_owned(),
        1 => "there is only one row (1 sample)".to_owned(),
        rows => format!("the {rows} rows are all equal, or nearly all"),
    };
    Err(Error::Shape(format!(
        "{cause}; a fit needs rows that differ, one per observation"
    )))
}
