//! What can go wrong, sorted by whose fault it is.

use std::fmt::Display;

/// The result of anything that can be refused or fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a run was refused or failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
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

impl Error {
    pub(crate) fn input(message: impl Display) -> Self {
        Self::Input(message.to_string())
    }

    pub(crate) fn setting(key: impl Display, problem: impl Display) -> Self {
        Self::Setting {
            key: key.to_string(),
            problem: problem.to_string(),
        }
    }

    pub(crate) fn failed(message: impl Display) -> Self {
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

impl From<datasets::Error> for Error {
    fn from(error: datasets::Error) -> Self {
        Self::input(error)
    }
}
