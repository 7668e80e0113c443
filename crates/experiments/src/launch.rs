//! Runs one checked configuration into its folder.

use crate::Result;
use crate::config::{Draft, Plan};
use crate::console::Console;
use crate::output::{CONFIG, Delivery, Folder, TIMING, Target};

impl Plan {
    /// Refuses, before the work, a folder in which the results would replace a user's files.
    pub(crate) fn check_folder(&self, folder: &Folder) -> Result<()> {
        folder.check_free(
            self.kind.outputs.iter().copied().chain([CONFIG, TIMING]),
            &self.inputs,
        )
    }
}

/// Takes the folder, saying so if that means waiting.
pub(crate) fn open_folder(target: &Target, console: &Console) -> Result<Folder> {
    Folder::try_open(target)?.map_or_else(
        || {
            console.note(&format!(
                "Waiting for another run to leave {}",
                target.path.display()
            ));
            Folder::open(target)
        },
        Ok,
    )
}

pub(crate) fn run_single(
    draft: &Draft,
    plan: &Plan,
    target: &Target,
    console: &Console,
) -> Result<()> {
    let folder = open_folder(target, console)?;
    plan.check_folder(&folder)?;
    let outcome = plan
        .execute(folder.staging(), console)
        .map_err(|error| draft.locate(error))?;
    folder.commit(Delivery {
        kind: plan.kind.name,
        inputs: &plan.inputs,
        record: None,
    })?;
    console.print(&format!(
        "{}Results are in {}\n",
        outcome.printed,
        target.path.display()
    ))
}
