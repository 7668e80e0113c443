//! What can go wrong, sorted by whose fault it is.

mod words;

use std::fmt::Display;

pub use words::{MOST_LISTED, joined};

/// Why a run was refused or failed.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// Bad usage or input.
    #[error("{0}")]
    Input(String),
    /// A bad value for a key of the configuration.
    #[error("`{key}`: {problem}")]
    Setting {
        /// The dotted key.
        key: String,
        /// What is wrong, and what to do about it.
        problem: String,
    },
    /// The input was fine, but the run did not finish.
    #[error("{0}")]
    Failed(String),
}

impl Failure {
    /// Bad usage or input.
    pub fn input(message: impl Display) -> Self {
        Self::Input(message.to_string())
    }

    /// A bad value for the dotted `key`.
    pub fn setting(key: impl Display, problem: impl Display) -> Self {
        Self::Setting {
            key: key.to_string(),
            problem: problem.to_string(),
        }
    }

    /// A run that did not finish.
    pub fn failed(message: impl Display) -> Self {
        Self::Failed(message.to_string())
    }

    /// The command's exit status: 1 for a failed run, 2 for bad usage or input.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Failed(_) => 1,
            Self::Input(_) | Self::Setting { .. } => 2,
        }
    }
}
