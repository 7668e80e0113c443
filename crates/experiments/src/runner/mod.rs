//! Configurations, output folders and sweeps. Nothing here knows a model.

pub(crate) mod config;
pub(crate) mod console;
pub(crate) mod error;
pub(crate) mod experiment;
pub(crate) mod launch;
pub(crate) mod output;
pub(crate) mod paths;
pub(crate) mod plan;
pub(crate) mod run;
pub(crate) mod sweep;
