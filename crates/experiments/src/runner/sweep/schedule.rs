//! Runs a sweep, or a share of it, on this machine.

use std::str::FromStr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use math::Monitor;

use super::{Record, Sweep};
use crate::runner::launch::open_folder;
use crate::runner::output::Folder;
use crate::{Error, Result};

/// Every `count`-th run, from `index`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    pub(super) fn holds(self, run: usize) -> bool {
        run % self.count == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    /// `N/N` is `0/N`, so job arrays may count from 0 or from 1.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text
            .split_once('/')
            .map(|(index, count)| (index.parse::<usize>(), count.parse()))
        {
            Some((Ok(index), Ok(count))) if count > 0 && index <= count => Ok(Self {
                index: index % count,
                count,
            }),
            _ => Err("expected I/N for share I of N, such as 0/4"),
        }
    }
}

impl Sweep {
    /// Runs what is left. Without a shard, gathers the results too.
    pub(crate) fn run(&self, shard: Option<Shard>) -> Result<()> {
        self.claim()?;
        let is_mine = |run: &usize| shard.is_none_or(|shard| shard.holds(*run));
        let total = (0..self.grid.len()).filter(is_mine).count();
        let pending: Vec<usize> = self.pending().into_iter().filter(is_mine).collect();
        self.console.note(&format!(
            "{total} runs: {} already done, {} to run",
            total - pending.len(),
            pending.len()
        ));
        self.run_all(&pending);

        if shard.is_some() {
            let folder = self.folder().display();
            self.console.print(&format!(
                "This shard's runs are in {folder}. Run the sweep without --shard to gather them.\n"
            ))?;
        } else {
            self.gather()?;
        }
        match self.failures() {
            0 => Ok(()),
            failures => Err(Error::failed(format!("{failures} of {total} runs failed"))),
        }
    }

    /// Each thread of the pool takes one run at a time, which bounds memory: a parallel iterator
    /// would let a thread that waits inside one fit start another. Threads left without a run help
    /// with the fits of the others.
    fn run_all(&self, runs: &[usize]) {
        let progress = self.console.progress("Sweep".to_owned());
        progress.begin("runs", runs.len() as u64);
        let (next, elsewhere) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let attempt = |run: usize, wait: bool| match self.run_one(run, wait).transpose() {
            Some(result) => {
                self.settle(run, result);
                progress.advance(1);
            }
            None => elsewhere
                .lock()
                .expect("no holder of this lock panics")
                .push(run),
        };
        rayon::broadcast(|_| {
            while let Some(&run) = runs.get(next.fetch_add(1, Ordering::Relaxed)) {
                attempt(run, false);
            }
        });
        let waiting =
            std::mem::take(&mut *elsewhere.lock().expect("no holder of this lock panics"));
        waiting.into_iter().for_each(|run| attempt(run, true));
    }

    /// `None` if another process has the run and we are not to `wait` for it.
    fn run_one(&self, run: usize, wait: bool) -> Result<Option<Record>> {
        let (plan, target) = self.plan(run)?;
        let folder = if wait {
            Some(open_folder(&target, &self.console)?)
        } else {
            Folder::try_open(&target)?
        };
        let Some(folder) = folder else {
            return Ok(None);
        };
        if let Some(record) = Record::finished(&target.path, &self.keys[run]) {
            return Ok(Some(record));
        }
        plan.check_folder(&folder)?;
        let record = Record::new(plan.execute(folder.staging(), &self.console.muted()));
        self.store(run, &plan, folder, record).map(Some)
    }
}
