//! One side of a comparison.

use math::Monitor;
use ndarray::{Array2, ArrayView2};

use super::describe::Describer;
use super::forms::Side;
use super::repeats::ClassMatch;
use super::select::{Selection, select_by_distance, select_matching};
use super::vectors::Vectors;
use crate::error::Result;
use crate::tasks::{Tasks, in_waves};

/// Tasks to compare, or their stored vectors. A reference to either converts into it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum TaskSet<'a> {
    /// Described as they are needed, so that memory does not grow with their number.
    Tasks(Tasks<'a>),
    /// Described beforehand.
    Vectors(&'a Vectors),
}

impl<'a, 'b: 'a> From<&'a Tasks<'b>> for TaskSet<'a> {
    fn from(tasks: &'a Tasks<'b>) -> Self {
        Self::Tasks(tasks.over(tasks.features.view()))
    }
}

impl<'a, 'b: 'a> From<&'a TaskSet<'b>> for TaskSet<'a> {
    fn from(set: &'a TaskSet<'b>) -> Self {
        match set {
            TaskSet::Tasks(tasks) => tasks.into(),
            TaskSet::Vectors(vectors) => Self::Vectors(vectors),
        }
    }
}

impl<'a> From<&'a Vectors> for TaskSet<'a> {
    fn from(vectors: &'a Vectors) -> Self {
        Self::Vectors(vectors)
    }
}

impl TaskSet<'_> {
    /// The number of tasks.
    pub fn count(&self) -> usize {
        match self {
            Self::Tasks(tasks) => tasks.count(),
            Self::Vectors(vectors) => vectors.values().nrows(),
        }
    }

    pub(super) fn vectors(&self) -> Option<&Vectors> {
        match self {
            Self::Tasks(_) => None,
            Self::Vectors(vectors) => Some(vectors),
        }
    }

    /// Whether most tasks have two classes or more, and two shots of each on average.
    pub(super) fn has_scatters(&self) -> Result<bool> {
        const LOOKED_AT: usize = 101;
        let Self::Tasks(tasks) = self else {
            return Ok(true);
        };
        let (sample, mut enough) = (tasks.sample(LOOKED_AT), 0);
        for index in 0..sample.count() {
            let task = sample.get(index)?;
            enough +=
                usize::from(task.labels.len() > 1 && task.items.len() >= 2 * task.labels.len());
        }
        Ok(2 * enough > sample.count())
    }

    /// Gives `take` the forms of one wave of tasks after another, as the rows of a matrix.
    pub(super) fn forms(
        &self,
        describer: Describer,
        side: Side,
        monitor: &dyn Monitor,
        take: &mut dyn FnMut(ArrayView2<f64>),
    ) -> Result<()> {
        let finish = |vector: &mut Vec<f64>| side.make_form(describer.metric, vector);
        let mut joined = Vec::new();
        let mut take = |wave: &[Vec<f64>]| {
            joined.clear();
            wave.iter().for_each(|form| joined.extend_from_slice(form));
            take(
                ArrayView2::from_shape((wave.len(), wave[0].len()), &joined)
                    .expect("forms of one length"),
            );
        };
        match self {
            Self::Tasks(tasks) => describer.describe(tasks, monitor, &finish, &mut take),
            Self::Vectors(vectors) => {
                let fill = |task: usize, form: &mut Vec<f64>| {
                    *form = vectors.values().row(task).to_vec();
                    finish(form);
                    Ok(())
                };
                in_waves(self.count(), monitor, &fill, &mut take)
            }
        }
    }

    /// [`select_by_distance`], for stored vectors too.
    pub fn select_by_distance(
        &self,
        distances: &[f64],
        count: usize,
        penalty: f64,
        monitor: &dyn Monitor,
    ) -> Result<Selection> {
        let vectors = match self {
            Self::Tasks(tasks) => {
                return select_by_distance(tasks, distances, count, penalty, monitor);
            }
            Self::Vectors(vectors) => vectors,
        };
        // Only the classes' numbers matter, so one item stands in for all.
        let item = Array2::zeros((1, 1));
        let labels = Tasks::drawn(item.view(), self.count(), |index, task| {
            vectors.classes[index]
                .iter()
                .for_each(|&class| task.push_class(class, [0]));
        })?;
        let chosen = select_matching(
            &labels,
            ClassMatch::Labels,
            distances,
            count,
            penalty,
            monitor,
        )?;
        Ok(Selection {
            class_match: vectors.class_match,
            ..chosen
        })
    }
}
