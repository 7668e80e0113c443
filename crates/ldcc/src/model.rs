//! A fitted model, and the steps that train it further.

use math::Monitor;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use crate::error::{Error, Result};
use crate::grouping::fingerprint;
use crate::image_theme::ImageTheme;
use crate::inference;
use crate::membership::Confidence;
use crate::metric::Metric;
use crate::options::Covariance;
use crate::parameters::Parameters;
use crate::projection::Projection;
use crate::statistics::Statistics;
use crate::summary::{Calibration, Contrast, Domain, Tuning};
use crate::tasks::Tasks;

/// A fitted LDCC model, with K image themes and L task themes.
///
/// The themes live in the *modelled space* of D dimensions: the features themselves, or their
/// principal components if the model has a [projection](Self::projection).
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) parameters: Parameters,
    pub(crate) projection: Option<Projection>,
    pub(crate) calibration: Calibration,
    pub(crate) contrast: Contrast,
    pub(crate) domain: Domain,
    /// Answers both questions, in a model that was stored with this default.
    pub(crate) default_metric: Option<Metric>,
    /// Models that were stored without one give η as it is.
    pub(crate) confidence: Option<Confidence>,
    /// Tells this model's stored vectors from those of others.
    pub(crate) fingerprint: u64,
    pub(crate) feature_names: Vec<String>,
}

impl Model {
    /// The number of features that an item must have.
    pub fn features(&self) -> usize {
        self.projection
            .as_ref()
            .map_or(self.parameters.features(), |map| map.centre.len())
    }

    /// The features' names; empty if they have none.
    pub fn feature_names(&self) -> &[String] {
        &self.feature_names
    }

    /// Names the features, so that tables can later be matched to them by name.
    pub fn set_feature_names(&mut self, names: Vec<String>) -> Result<()> {
        if !names.is_empty() && names.len() != self.features() {
            return Err(Error::Width {
                found: names.len(),
                expected: self.features(),
            });
        }
        // The model file separates names by this character.
        self.feature_names = names
            .into_iter()
            .map(|name| name.replace('\0', " "))
            .collect();
        Ok(())
    }

    /// The map from features to the modelled space, if they differ.
    pub fn projection(&self) -> Option<&Projection> {
        self.projection.as_ref()
    }

    /// μ, K × D.
    pub fn means(&self) -> Array2<f64> {
        self.by_theme(|theme| theme.mean.view())
    }

    /// μ mapped back to the features, K × features.
    pub fn feature_means(&self) -> Array2<f64> {
        match &self.projection {
            Some(map) => math::linalg::product(self.means().view(), map.basis.t()) + &map.centre,
            None => self.means(),
        }
    }

    /// The diagonal of each Σ, K × D.
    pub fn variances(&self) -> Array2<f64> {
        self.by_theme(ImageTheme::variances)
    }

    /// Each Σ with the floor in it, D × D; `None` if the covariances are diagonal.
    pub fn covariances(&self) -> Option<Vec<ArrayView2<'_, f64>>> {
        let themes = self.parameters.image_themes.iter();
        (self.parameters.form == Covariance::Full)
            .then(|| themes.map(|theme| theme.spread.view()).collect())
    }

    /// α, L × K.
    pub fn alpha(&self) -> ArrayView2<'_, f64> {
        self.parameters.alpha.view()
    }

    /// Each image theme's share of the training items.
    pub fn image_shares(&self) -> ArrayView1<'_, f64> {
        self.parameters.image_shares.view()
    }

    /// Each task theme's share of the training classes.
    pub fn task_shares(&self) -> ArrayView1<'_, f64> {
        self.parameters.task_shares.view()
    }

    /// δ.
    pub fn delta(&self) -> f64 {
        self.parameters.delta
    }

    /// The variance that was added to each covariance's diagonal.
    pub fn floor(&self) -> f64 {
        self.parameters.floor
    }

    /// The number of online updates so far, which sets the next learning rate.
    pub fn steps(&self) -> usize {
        self.parameters.steps
    }

    /// The form of `domain` that the fit chose. `None` for a model that was stored before fits did.
    pub fn tuning(&self) -> Option<Tuning> {
        match &self.domain {
            Domain::Tuned(tuned) => Some(tuned.tuning),
            Domain::Fixed(_) => None,
        }
    }

    /// The E-step: the statistics of `tasks` under this model.
    pub fn statistics(&self, tasks: &Tasks, monitor: &dyn Monitor) -> Result<Statistics> {
        self.in_modelled_space(tasks, |tasks| {
            inference::statistics(&self.parameters, tasks, None, None, monitor)
        })
    }

    /// The M-step: the model that is best for `statistics`.
    ///
    /// After the last update, [calibrate](Self::calibrate) the `moments` distance again.
    pub fn update(&self, statistics: &Statistics) -> Result<Self> {
        let own = [
            self.parameters.alpha.dim(),
            self.parameters.image_themes[0].spread.dim(),
        ];
        if statistics.shape() != own {
            return Err(Error::OtherShape);
        }
        Ok(self.with(
            self.parameters.maximised(statistics)?,
            self.calibration.clone(),
        ))
    }

    /// Centres and scales the `moments` distance on a sample of `tasks`.
    pub fn calibrate(&mut self, tasks: &Tasks, monitor: &dyn Monitor) -> Result<()> {
        let fresh = self.calibration.forgotten();
        let calibration = self.in_modelled_space(tasks, |tasks| {
            fresh.extended(&self.parameters, tasks, monitor)
        })?;
        *self = self.with(self.parameters.clone(), calibration);
        Ok(())
    }

    /// This model with the fingerprint of what it now holds.
    pub(crate) fn fingerprinted(mut self) -> Self {
        let mut of_distances: Vec<f64> = match &self.domain {
            Domain::Tuned(tuned) => {
                let weights = [tuned.tuning.offset, tuned.tuning.spread_weight];
                tuned
                    .scaling
                    .factors
                    .iter()
                    .copied()
                    .chain(weights)
                    .collect()
            }
            Domain::Fixed(fixed) => fixed.summaries.mean.to_vec(),
        };
        of_distances.extend(self.contrast.factors.iter().flatten());
        self.fingerprint = self.fingerprint_with(&of_distances);
        self
    }

    pub(crate) fn fingerprint_with(&self, more: &[f64]) -> u64 {
        let (means, summaries) = (self.means(), &self.calibration.summaries.mean);
        let numbers = means
            .iter()
            .chain(self.alpha())
            .chain(summaries)
            .chain(more);
        fingerprint(Array1::from_iter(numbers.copied()).view())
    }

    /// Runs `work` on the tasks as the themes see them.
    pub(crate) fn in_modelled_space<T>(
        &self,
        tasks: &Tasks,
        work: impl FnOnce(&Tasks) -> Result<T>,
    ) -> Result<T> {
        tasks.require_width(self.features())?;
        match &self.projection {
            Some(projection) => work(&tasks.over(projection.apply(tasks.features)?.view())),
            None => work(tasks),
        }
    }

    pub(crate) fn with(&self, parameters: Parameters, calibration: Calibration) -> Self {
        let (projection, feature_names) = (self.projection.clone(), self.feature_names.clone());
        Self {
            parameters,
            projection,
            calibration,
            contrast: self.contrast.clone(),
            domain: self.domain.clone(),
            confidence: self.confidence.clone(),
            feature_names,
            ..*self
        }
        .fingerprinted()
    }

    fn by_theme(&self, row: impl Fn(&ImageTheme) -> ArrayView1<f64>) -> Array2<f64> {
        let themes = &self.parameters.image_themes;
        Array2::from_shape_fn((themes.len(), self.parameters.features()), |(k, d)| {
            row(&themes[k])[d]
        })
    }
}
