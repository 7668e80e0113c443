//! Fitting: first the distances, then the themes, then the probabilities of those.

mod batch;
mod diagnosis;
mod floor;
mod online;
mod onward;
mod paper;
mod partition;
mod sample;
mod shares;
mod start;
mod themes;
mod trace;

use math::Monitor;
use serde::{Deserialize, Serialize};

use crate::census::Census;
use crate::error::{Error, Result};
use crate::membership::Confidence;
use crate::model::Model;
use crate::note::Note;
use crate::options::{Covariance, MOST_COVARIANCE_ENTRIES, Method, Options, PAPERS_IMAGE_THEMES};
use crate::projection::Projection;
use crate::summary::{COMPONENTS, Contrast, Domain, TunedDomain};
use crate::tasks::Tasks;
pub use floor::FloorTrial;
pub use onward::Refinement;
use partition::{MOST_CHOSEN, Partition};
use sample::Sample;
use themes::Training;
pub use trace::Step;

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
    let (mut options, features) = (options.implied(), tasks.features.ncols());
    held_out
        .map(|held_out| held_out.require_width(features))
        .transpose()?;
    check_size(&options, tasks)?;
    let (sample, census) = (Sample::of(tasks)?, Census::of(tasks, monitor)?);
    let mut notes = diagnosis::of_input(&sample, &options);
    let domain = TunedDomain::learn(&census, seed, monitor)?;
    let partition = partition_for(&census, &domain, &options, seed)?;
    // Finer image themes would cut across task themes that have no gaps between them.
    if let Some(graded) = partition
        .as_ref()
        .filter(|own| own.is_graded && options.image_themes == 0)
    {
        options.image_themes = graded.themes;
    }

    // Where the image themes are still to be counted, there is room for the paper's number.
    let mut widest = options.clone();
    if options.image_themes == 0 {
        widest.image_themes = partition
            .as_ref()
            .map_or(0, |own| own.themes)
            .max(PAPERS_IMAGE_THEMES);
    }
    let is_too_wide = widest.is_too_wide(sample.items.dim());
    check_size(&widest, tasks)?;
    let components = options.components.or(is_too_wide.then_some(COMPONENTS));
    monitor.begin("principal components", 1);
    let contrast = Contrast::learn(sample.items.view(), &domain.scaling, tasks, monitor)?;
    let projection = components
        .map(|count| Projection::fit(sample.items.view(), count))
        .transpose()?;
    if let Some((asked, projection)) = components.zip(projection.as_ref()) {
        let found = projection.basis.ncols();
        if is_too_wide {
            notes.push(Note::Reduced {
                features,
                components: found,
            });
        } else if found < asked {
            notes.push(Note::FewComponents { found, asked });
        }
    }

    let training = Training {
        options: &options,
        partition: partition.as_ref(),
        seed,
        monitor,
    };
    let (parameters, calibration, mut history) = match &projection {
        Some(projection) => {
            drop(sample);
            training.run_projected(tasks, held_out, projection)?
        }
        None => training.run(tasks, held_out, sample)?,
    };
    if history.converged == Some(false) {
        notes.push(Note::NotConverged(options.max_iterations));
    }
    history.warnings = notes.iter().map(Note::to_string).collect();
    let scaling = domain.scaling.clone();
    let mut model = Model {
        parameters,
        projection,
        calibration,
        contrast,
        domain: Domain::Tuned(domain),
        default_metric: None,
        confidence: None,
        fingerprint: 0,
        feature_names: Vec::new(),
    };
    model.confidence = Some(Confidence::learn(&model, &census, &scaling, monitor)?);
    Ok(Fit {
        model: model.fingerprinted(),
        history,
        notes,
    })
}

/// Unless both numbers of themes are given, partitions the classes.
fn partition_for(
    census: &Census,
    domain: &TunedDomain,
    options: &Options,
    seed: u64,
) -> Result<Option<Partition>> {
    let given = |themes: usize| (themes > 0).then_some(themes);
    let (image_themes, task_themes) = (given(options.image_themes), given(options.task_themes));
    if image_themes.and(task_themes).is_some() {
        return Ok(None);
    }
    let partition = Partition::of(
        census,
        &domain.scaling,
        task_themes,
        image_themes.unwrap_or(MOST_CHOSEN),
        seed,
    )?;
    Ok(Some(partition))
}

fn check_size(options: &Options, tasks: &Tasks) -> Result<()> {
    let (themes, limit) = (options.image_themes, MOST_COVARIANCE_ENTRIES);
    // With one item, only the covariances' own size counts.
    let reduced = options
        .is_too_wide((1, tasks.features.ncols()))
        .then_some(COMPONENTS);
    let features = options
        .components
        .or(reduced)
        .unwrap_or(usize::MAX)
        .min(tasks.features.ncols());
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
