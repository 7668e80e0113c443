//! One pass over tasks, in waves, so that memory does not grow with their number.
//!
//! The tasks of a wave are drawn, their new items scored and their posteriors found in parallel.
//! Results are then taken in the tasks' order, so they do not depend on the threads.

use math::Monitor;
use math::simd::Level;
use ndarray::{ArrayView2, aview1};
use rayon::prelude::*;

use super::e_step::{EStep, Start, Workspace};
use super::posterior::{Posterior, Prior};
use super::scores::{Scores, lengthen};
use crate::error::{Result, proceed};
use crate::image_theme::Moments;
use crate::parameters::Parameters;
use crate::statistics::Statistics;
use crate::tasks::{Task, Tasks};

/// Enough tasks to keep the threads busy between the serial steps.
const MOST_TASKS_IN_WAVE: usize = 512;
/// Waves of large tasks are shorter, to hold about this many responsibilities.
const RESPONSIBILITIES_IN_WAVE: usize = 1 << 20;
/// The fewest tasks in one job, among which a workspace is shared.
const TASKS_IN_JOB: usize = 8;

struct Pass<'a, 'b> {
    tasks: &'a Tasks<'b>,
    prior: Prior,
    scores: Scores<'a>,
    wave: Vec<Task>,
    wave_length: usize,
    /// The index of the wave's first task.
    first: usize,
}

impl<'a, 'b> Pass<'a, 'b> {
    fn new(parameters: &'a Parameters, tasks: &'a Tasks<'b>, training: bool) -> Result<Self> {
        let prior = Prior::new(parameters);
        let per_task = tasks.get(0)?.items.len() * prior.image_themes;
        let wave_length =
            (RESPONSIBILITIES_IN_WAVE / per_task).clamp(2 * TASKS_IN_JOB, MOST_TASKS_IN_WAVE);
        let scores = Scores::new(parameters, tasks.features.nrows(), training);
        Ok(Self {
            tasks,
            prior,
            scores,
            wave: Vec::new(),
            wave_length,
            first: 0,
        })
    }

    /// Draws and scores the next wave. False after the last.
    fn advance(&mut self, monitor: &dyn Monitor) -> Result<bool> {
        proceed(monitor)?;
        self.first += self.wave.len();
        self.wave.resize_with(
            self.wave_length.min(self.tasks.count() - self.first),
            Task::default,
        );
        let (tasks, first) = (self.tasks, self.first);
        let drawing = self
            .wave
            .par_iter_mut()
            .enumerate()
            .with_min_len(4 * TASKS_IN_JOB);
        if let Some(error) = drawing.find_map_first(|(i, task)| tasks.fill(first + i, task).err()) {
            return Err(error);
        }
        self.wave
            .iter()
            .for_each(|task| self.scores.admit(&task.items));
        self.scores.score(tasks.features, monitor)?;
        Ok(!self.wave.is_empty())
    }

    /// Runs the E-step on each task of the wave, and lets `keep` fill that task's entry of `kept`.
    fn infer<T: Default + Send>(
        &self,
        starts: Option<&[Start]>,
        kept: &mut Vec<T>,
        keep: &(dyn Fn(&Task, &Posterior, &mut T) + Sync),
    ) {
        kept.resize_with(self.wave.len(), T::default);
        let (prior, scores, level) = (&self.prior, &self.scores, Level::current());
        let jobs = kept
            .par_iter_mut()
            .zip(&self.wave)
            .enumerate()
            .with_min_len(TASKS_IN_JOB);
        jobs.with_max_len(4 * TASKS_IN_JOB).for_each_init(
            Workspace::default,
            |workspace, (i, (kept, task))| {
                let start = starts.map(|starts| &starts[self.first + i]);
                keep(
                    task,
                    workspace.infer(
                        level,
                        EStep {
                            prior,
                            scores,
                            task,
                            start,
                        },
                    ),
                    kept,
                );
            },
        );
    }
}

/// Finds each task's posterior. `describe` turns it into a `T`, in parallel, and `take` gets
/// those of one wave after another. Each task advances the monitor by one.
pub(crate) fn infer<T: Default + Send>(
    parameters: &Parameters,
    tasks: &Tasks,
    monitor: &dyn Monitor,
    describe: &(dyn Fn(&Task, &Posterior, &mut T) + Sync),
    take: &mut dyn FnMut(&[T]),
) -> Result<()> {
    let mut pass = Pass::new(parameters, tasks, false)?;
    let mut kept = Vec::new();
    while pass.advance(monitor)? {
        pass.infer(None, &mut kept, describe);
        take(&kept);
        monitor.advance(kept.len() as u64);
        if pass.scores.is_full() {
            pass.scores.clear();
        }
    }
    Ok(())
}

/// Every task's γ and λ after a pass, for the next pass to go on from.
#[derive(Default)]
pub(crate) struct Memory(Vec<Start>);

/// The statistics of `tasks`. E-steps start cold unless `from` is given, and end up in `into`.
pub(crate) fn statistics(
    parameters: &Parameters,
    tasks: &Tasks,
    from: Option<&Memory>,
    mut into: Option<&mut Memory>,
    monitor: &dyn Monitor,
) -> Result<Statistics> {
    let mut pass = Pass::new(parameters, tasks, true)?;
    let mut statistics = parameters.no_statistics();
    let (task_themes, image_themes) = parameters.alpha.dim();
    // Σ r over every occurrence of each distinct item: slots × image themes.
    let mut weights: Vec<f64> = Vec::new();
    let mut posteriors: Vec<Posterior> = Vec::new();
    while pass.advance(monitor)? {
        pass.infer(
            from.map(|memory| &memory.0[..]),
            &mut posteriors,
            &|_, found, kept| kept.copy_from(found),
        );
        lengthen(&mut weights, pass.scores.rows.len() * image_themes);
        for (task, posterior) in pass.wave.iter().zip(&posteriors) {
            for (&row, r) in task
                .items
                .iter()
                .zip(posterior.responsibilities.chunks_exact(image_themes))
            {
                let sums = &mut weights[pass.scores.slot(row) * image_themes..][..image_themes];
                sums.iter_mut().zip(r).for_each(|(sum, r)| *sum += r);
            }
            statistics.bound += posterior.bound;
            statistics
                .ln_shares
                .iter_mut()
                .zip(&posterior.ln_shares)
                .for_each(|(sum, ln)| *sum += ln);
            posterior
                .eta
                .chunks_exact(task_themes)
                .for_each(|eta| statistics.classes += &aview1(eta));
            if let Some(memory) = &mut into {
                memory.0.push(Start {
                    gamma: posterior.gamma.clone(),
                    lambda: posterior.lambda.clone(),
                });
            }
        }
        if pass.scores.is_full() || pass.first + pass.wave.len() == tasks.count() {
            let rows = &pass.scores.rows;
            let by_slot = ArrayView2::from_shape((rows.len(), image_themes), &weights)
                .expect("one row a slot");
            statistics
                .items
                .par_iter_mut()
                .enumerate()
                .with_max_len(1)
                .for_each(|(k, moments)| {
                    moments.absorb(Moments::of(
                        tasks.features,
                        rows,
                        by_slot.column(k),
                        parameters.form,
                    ));
                });
            weights.clear();
            pass.scores.clear();
        }
    }
    Ok(statistics)
}
