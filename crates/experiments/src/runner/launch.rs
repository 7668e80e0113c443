//! Runs one checked configuration into its folder.

use std::path::Path;

use crate::Result;
use crate::runner::config::{Draft, Plan};
use crate::runner::console::Console;
use crate::runner::output::{CONFIG, Delivery, Folder, TIMING, Target};
use crate::runner::sweep::{Shard, Sweep};

/// A configuration that has passed every check that needs no data.
pub(crate) enum Work {
    Single(Draft, Plan, Target),
    Sweep(Sweep),
}

impl Work {
    pub(crate) fn new(draft: Draft, out: Option<&Path>, console: &Console) -> Result<Self> {
        if !draft.sweep.is_empty() {
            return Sweep::new(draft, out, console).map(Self::Sweep);
        }
        let plan = draft.plan()?;
        let target = Target::new(out, draft.file.as_deref(), &plan);
        Ok(Self::Single(draft, plan, target))
    }

    pub(crate) fn folder(&self) -> &Path {
        match self {
            Self::Single(.., target) => &target.path,
            Self::Sweep(sweep) => sweep.folder(),
        }
    }

    /// Prints what would run.
    pub(crate) fn show(&self, shard: Option<Shard>, console: &Console) -> Result<()> {
        match self {
            Self::Single(_, plan, _) => console.print(&plan.settings),
            Self::Sweep(sweep) => sweep.list(shard),
        }
    }

    pub(crate) fn run(&self, shard: Option<Shard>, console: &Console) -> Result<()> {
        match self {
            Self::Single(draft, plan, target) => run_single(draft, plan, target, console),
            Self::Sweep(sweep) => sweep.run(shard),
        }
    }
}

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

fn run_single(draft: &Draft, plan: &Plan, target: &Target, console: &Console) -> Result<()> {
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
