//! What a fit returns beside its model.

use serde::{Deserialize, Serialize};

use crate::{Event, Model, Note};

/// A fitted model, with the evidence for it.
///
/// Its serialised form is for passing it to another process; store the model with [`Model::to_bytes`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fit {
    /// The model of the best restart.
    pub model: Model,
    /// The same restart's model after its first iteration.
    pub first_model: Model,
    /// The lower bound on the log evidence (Eq. 9), in nats and in the data's units.
    pub evidence_bound: f64,
    /// False if the iteration limit ended the fit.
    pub converged: bool,
    /// The number of the last step of the trace.
    pub iterations: usize,
    /// Every step that the best restart kept.
    pub trace: Vec<Step>,
    /// Every restart, in the order of their random streams.
    pub restarts: Vec<Restart>,
    /// The best fit found with each number of clusters that was tried, by rising count.
    #[serde(default)]
    pub alternatives: Vec<Alternative>,
    /// For each cluster, how well the other restarts found it too. Empty with one restart.
    pub stability: Vec<Stability>,
    /// What the user should know before trusting the fit.
    pub notes: Vec<Note>,
}

/// A loaded model, of whose fit nothing is known: no trace, no restarts, and a bound of NaN.
impl From<Model> for Fit {
    fn from(model: Model) -> Self {
        Self {
            first_model: model.clone(),
            model,
            evidence_bound: f64::NAN,
            converged: true,
            iterations: 0,
            trace: Vec::new(),
            restarts: Vec::new(),
            alternatives: Vec::new(),
            stability: Vec::new(),
            notes: Vec::new(),
        }
    }
}

/// One step of a fit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    /// Its number, from 0.
    pub iteration: usize,
    /// The bound after it. While searching on a sample, scaled up to all the rows.
    pub bound: f64,
    /// What changed, unless it was a plain update.
    pub event: Option<Event>,
}

/// Where one restart ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Restart {
    /// Its bound. Only the chosen restart goes on to all the rows and the final tolerance; the
    /// others stand as far from it as they did in the search.
    pub evidence_bound: f64,
    /// The number of sources in each of its clusters, largest cluster first.
    pub sources: Vec<usize>,
    /// False if the iteration limit ended it.
    pub converged: bool,
    /// Whether a source was left bimodal, which ranks a restart below those with none.
    pub bimodal: bool,
    /// Whether its model is the fit's.
    pub chosen: bool,
}

/// The best fit found with one number of clusters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alternative {
    /// The number of clusters.
    pub clusters: usize,
    /// The best bound at this count. It stands as far from the fit's as it did in the search.
    pub evidence_bound: f64,
    /// The best bound less the charge for clusters that touch. The highest is chosen, unless J objects.
    pub score: f64,
    /// Whether this is the fit's own count.
    pub chosen: bool,
}

/// How well the other restarts agree with one cluster, from 0 to 1, on average.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stability {
    /// The overlap (Jaccard index) of its rows with those of the best matching cluster.
    pub cluster: f64,
    /// For each source, the absolute correlation with its match in that cluster.
    pub sources: Vec<f64>,
}
