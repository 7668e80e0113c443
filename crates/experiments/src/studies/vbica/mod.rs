//! The paper's experiments, and single trials against known truth.

pub(crate) mod agreement;
mod glaucoma;
mod methods;
mod outcome;
mod score;
mod synthetic;
mod synthetic_figures;
mod trial;

pub(crate) use glaucoma::Glaucoma;
pub(crate) use synthetic::Synthetic;
pub(crate) use trial::Trial;
