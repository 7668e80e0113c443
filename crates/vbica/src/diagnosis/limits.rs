//! The limits that a fit ran into.

use super::note::Note;
use crate::Model;
use crate::plan::Plan;

pub(crate) fn of_limits(
    plan: &Plan,
    model: &Model,
    converged: bool,
) -> impl Iterator<Item = Note> + use<> {
    let (options, scaling, clusters) = (&plan.options, &plan.context.scaling, model.clusters());
    let clusters_capped = options.clusters.is_none() && clusters.len() == options.max_clusters;
    let sources_capped = options.sources.is_none()
        && options.max_sources < scaling.rank()
        && clusters
            .iter()
            .any(|cluster| cluster.sources.len() == options.max_sources);
    let reached = |key: &str, cap: usize| Note::CapReached {
        key: key.to_owned(),
        cap,
    };
    let notes = [
        clusters_capped.then(|| reached("max_clusters", options.max_clusters)),
        sources_capped.then(|| reached("max_sources", options.max_sources)),
        (!converged).then_some(Note::NotConverged),
    ];
    notes.into_iter().flatten()
}
