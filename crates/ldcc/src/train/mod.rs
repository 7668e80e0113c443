//! Fitting: a sample, a covariance floor, several starts, and one of three ways to train the best.

mod batch;
mod diagnosis;
mod floor;
mod online;
mod onward;
mod paper;
mod sample;
mod start;
mod trace;

use math::{Monitor, Uncounted};
use serde::{Deserialize, Serialize};

use crate::embed::score;
use crate::error::{Error, Result};
use crate::inference::corrected_alpha;
use crate::model::Model;
use crate::note::Note;
use crate::options::{Covariance, MOST_COVARIANCE_ENTRIES, Method, Options};
use crate::projection::Projection;
use crate::summary::{COMPONENTS, Calibration, Geometry};
use crate::tasks::Tasks;
pub use floor::FloorTrial;
pub use onward::Refinement;
use sample::Sample;
pub use trace::Step;
use trace::Trace;

/// A fitted model, and how the fit went.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit {
    /// The model.
    pub model: Model,
    /// How the fit went.
    pub history: History,
    /// What the user should know about it.
    pub notes: Vec<Note>,
}

impl Fit {
    /// Names the features, in the model and in the sentences of the history.
    pub fn set_feature_names(&mut self, names: Vec<String>) -> Result<()> {
        self.history.warnings = self.notes.iter().map(|note| note.worded(&names)).collect();
        self.model.set_feature_names(names)
    }
}

/// How a fit went. The default is the empty history of a model that was read from a file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct History {
    /// The method that was used, which is `Auto` only in an empty history.
    pub method: Method,
    /// The training bound as the fit went on. Long online fits keep a few hundred averages.
    pub trace: Vec<Step>,
    /// The finished model's bound on the held-out tasks, in nats an item.
    pub held_out_per_item: Option<f64>,
    /// Whether the batch method met its tolerance. The others make a fixed number of passes.
    pub converged: Option<bool>,
    /// Each start's training bound in nats an item, on the sample where they were compared.
    pub restarts: Vec<f64>,
    /// The floors that were tried, if it was chosen from the data.
    pub floor_trials: Vec<FloorTrial>,
    /// The fit's [notes](Fit::notes), as sentences.
    pub warnings: Vec<String>,
}

/// Fits a model to `tasks`.
///
/// `held_out` tasks are only watched: their bound is added to the trace, and changes nothing.
/// The result depends on `seed` and not on the number of threads.
pub fn fit(
    tasks: &Tasks,
    held_out: Option<&Tasks>,
    options: &Options,
    seed: u64,
    monitor: &dyn Monitor,
) -> Result<Fit> {
    options.check()?;
    let features = tasks.features.ncols();
    held_out
        .map(|held_out| held_out.require_width(features))
        .transpose()?;
    monitor.begin("principal components", 1);
    let sample = Sample::of(tasks)?;
    let mut notes = diagnosis::of_input(&sample, options);
    let is_too_wide = options.is_too_wide(sample.items.dim());
    let components = options.components.or(is_too_wide.then_some(COMPONENTS));
    check_size(options, components.unwrap_or(features).min(features))?;
    let (leading, projection) = Projection::fit_both(
        sample.items.view(),
        COMPONENTS,
        components.unwrap_or(COMPONENTS),
    )?;
    let geometry = Geometry::new(sample.items.view(), leading)?.extended(tasks, monitor)?;
    let found = projection.basis.ncols();
    if is_too_wide {
        notes.push(Note::Reduced {
            features,
            components: found,
        });
    } else if let Some(asked) = components.filter(|&asked| found < asked) {
        notes.push(Note::FewComponents { found, asked });
    }
    let shots = sample.mean_class_size();
    let mut fit = if components.is_some() {
        drop(sample);
        fit_projected(tasks, projection, held_out, options, seed, monitor)?
    } else {
        let steps = diagnosis::steps(sample.items.view());
        let mut fit = fit_themes(tasks, sample, held_out, options, seed, monitor)?;
        fit.notes
            .extend(diagnosis::collapsed(&fit.model.parameters, &steps));
        fit
    };
    fit.notes
        .extend(diagnosis::runaway_alpha(&fit.model.parameters, shots));
    fit.model.geometry = Some(geometry);
    fit.notes.splice(0..0, notes);
    fit.history.warnings = fit.notes.iter().map(Note::to_string).collect();
    Ok(fit)
}

/// What `domain` and `contrast` keep of some tasks, without a fit.
pub(crate) fn geometry_of(tasks: &Tasks, monitor: &dyn Monitor) -> Result<Geometry> {
    let items = Sample::of(tasks)?.items;
    Geometry::new(items.view(), Projection::fit(items.view(), COMPONENTS)?)?
        .extended(tasks, monitor)
}

fn fit_projected(
    tasks: &Tasks,
    projection: Projection,
    held_out: Option<&Tasks>,
    options: &Options,
    seed: u64,
    monitor: &dyn Monitor,
) -> Result<Fit> {
    let items = projection.apply(tasks.features)?;
    let held_out_items = held_out
        .map(|tasks| projection.apply(tasks.features))
        .transpose()?;
    let held_out = held_out
        .zip(held_out_items.as_ref())
        .map(|(tasks, items)| tasks.over(items.view()));
    let tasks = tasks.over(items.view());
    let mut fit = fit_themes(
        &tasks,
        Sample::of(&tasks)?,
        held_out.as_ref(),
        options,
        seed,
        monitor,
    )?;
    fit.model.projection = Some(projection);
    Ok(fit)
}

fn check_size(options: &Options, features: usize) -> Result<()> {
    let (themes, limit) = (options.image_themes, MOST_COVARIANCE_ENTRIES);
    let entries = themes.saturating_mul(features).saturating_mul(features);
    match options.covariance == Covariance::Full && entries > limit {
        true => Err(Error::TooLarge {
            themes,
            features,
            limit,
        }),
        false => Ok(()),
    }
}

fn fit_themes(
    tasks: &Tasks,
    sample: Sample,
    held_out: Option<&Tasks>,
    options: &Options,
    seed: u64,
    monitor: &dyn Monitor,
) -> Result<Fit> {
    monitor.begin("covariance floor", 1);
    let calibration = Calibration::new(sample.items.view())?;
    let coordinates = calibration.projection.apply(sample.items.view())?;
    let (floor, floor_trials) = match options.floor {
        Some(floor) => (floor, Vec::new()),
        None => floor::choose(&sample, coordinates.view(), options, seed, monitor)?,
    };
    let starts = start::Starts {
        sample: &sample,
        coordinates: coordinates.view(),
        options,
        floor,
        seed,
    };
    let (start, restarts) = starts.best(monitor)?;
    drop((sample, coordinates));

    let method = options.method_for(tasks.count());
    let mut trace = Trace::new(held_out, tasks.count());
    let (mut parameters, converged) = match method {
        Method::Auto | Method::Batch => {
            let (parameters, converged) = batch::train(start, tasks, options, &mut trace, monitor)?;
            (parameters, Some(converged))
        }
        Method::Online | Method::Paper => (
            online::train(start, tasks, options, seed, &mut trace, monitor)?,
            None,
        ),
    };
    let mut notes = Vec::new();
    if converged == Some(false) {
        notes.push(Note::NotConverged(options.max_iterations));
    }
    if options.correct_alpha && method != Method::Paper {
        parameters.alpha = corrected_alpha(&parameters, tasks, seed, monitor)?;
    }
    let held_out_per_item = held_out
        .map(|tasks| score(&parameters, tasks, &Uncounted(monitor)).map(|bound| bound.per_item()))
        .transpose()?;
    let calibration = calibration.extended(&parameters, tasks, monitor)?;
    let model = Model {
        parameters,
        projection: None,
        calibration,
        geometry: None,
        feature_names: Vec::new(),
    };
    let history = History {
        method,
        trace: trace.steps,
        held_out_per_item,
        converged,
        restarts,
        floor_trials,
        warnings: Vec::new(),
    };
    Ok(Fit {
        model,
        history,
        notes,
    })
}
