//! The LDCC experiments: recovery of known themes, task similarity, and task selection.

mod agreement;
mod corpus;
mod correlation;
mod gains;
mod learner;
mod recovery;
mod repeats;
mod rules;
mod selection;
mod separation;
mod similarity;
mod synthetic;
mod test_tasks;

pub(crate) use selection::SelectionStudy;
pub(crate) use similarity::SimilarityStudy;
pub(crate) use synthetic::SyntheticStudy;
