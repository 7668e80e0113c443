//! The `ldcc` commands and experiments.

use crate::Draft;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {}

impl Command {
    pub(crate) fn draft(self) -> Draft {
        match self {}
    }
}
