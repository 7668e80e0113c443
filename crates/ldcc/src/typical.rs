//! Which classes stand for each task theme.

use std::collections::{HashMap, HashSet};

use math::{Monitor, Uncounted};
use ndarray::{Array1, Array2, Axis};

use crate::error::Result;
use crate::model::Model;
use crate::tasks::{Task, Tasks};

/// Tasks that are looked at, spread evenly over all of them.
const MOST_TASKS: usize = 2000;

/// A class of a pool, and its task theme.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClassTheme {
    /// Its label.
    pub label: usize,
    /// Its task, where labels only number the classes within each task.
    pub task: Option<usize>,
    /// One of its items.
    pub row: usize,
    /// The theme that it gets in most tasks.
    pub theme: usize,
}

/// All the times that one class was met.
struct Met {
    class: ClassTheme,
    votes: Vec<usize>,
    sum: Array1<f64>,
}

impl Model {
    /// The distinct classes of up to 2,000 of the tasks, theme after theme and most typical first.
    ///
    /// A class is typical if its mean item is near the mean of its theme's classes. Its probability
    /// would not do, because that is nearly always 1.
    pub fn typical_classes(&self, tasks: &Tasks, monitor: &dyn Monitor) -> Result<Vec<ClassTheme>> {
        let stride = tasks.count().div_ceil(MOST_TASKS);
        let sample = tasks.pick((0..tasks.count()).step_by(stride).collect())?;
        let themes = self.embed(&sample, &Uncounted(monitor))?.class_themes();
        let drawn = (0..sample.count())
            .map(|index| sample.get(index))
            .collect::<Result<Vec<_>>>()?;
        let labels: HashSet<_> = drawn.iter().flat_map(|task| &task.labels).collect();
        let are_local =
            drawn.len() > 1 && drawn.iter().any(|task| task.labels.len() == labels.len());
        let met = self.in_modelled_space(&sample, |sample| {
            Ok(self.meet(sample, &drawn, &themes, |index| {
                are_local.then_some(index * stride)
            }))
        })?;

        let mut centres = Array2::zeros((self.alpha().nrows(), self.parameters.features()));
        let mut sizes = Array1::<f64>::zeros(centres.nrows());
        for (class, mean) in &met {
            centres.row_mut(class.theme).scaled_add(1.0, mean);
            sizes[class.theme] += 1.0;
        }
        centres /= &sizes.insert_axis(Axis(1));
        let mut ranked: Vec<(f64, ClassTheme)> = met
            .into_iter()
            .map(|(class, mean)| ((mean - centres.row(class.theme)).pow2().sum(), class))
            .collect();
        ranked.sort_by(|a, b| a.1.theme.cmp(&b.1.theme).then(a.0.total_cmp(&b.0)));
        Ok(ranked.into_iter().map(|(_, class)| class).collect())
    }

    /// Each distinct class with its mean item. `owner` gives the task that a task's labels belong to.
    fn meet(
        &self,
        sample: &Tasks,
        drawn: &[Task],
        themes: &[usize],
        owner: impl Fn(usize) -> Option<usize>,
    ) -> Vec<(ClassTheme, Array1<f64>)> {
        let (mut positions, mut met) = (HashMap::new(), Vec::new());
        let classes = (0..)
            .zip(drawn)
            .flat_map(|(index, task)| task.classes().map(move |class| (index, class)));
        for ((index, (label, rows)), &theme) in classes.zip(themes) {
            let task = owner(index);
            let position = *positions.entry((task, label)).or_insert_with(|| {
                met.push(Met {
                    class: ClassTheme {
                        label,
                        task,
                        row: rows[0],
                        theme,
                    },
                    votes: vec![0; self.alpha().nrows()],
                    sum: Array1::zeros(sample.features.ncols()),
                });
                met.len() - 1
            });
            let Met { class, votes, sum } = &mut met[position];
            votes[theme] += 1;
            if votes[theme] > votes[class.theme] {
                class.theme = theme;
            }
            rows.iter().for_each(|&row| {
                sum.scaled_add(1.0 / rows.len() as f64, &sample.features.row(row))
            });
        }
        met.into_iter()
            .map(|Met { class, votes, sum }| (class, sum / votes.iter().sum::<usize>() as f64))
            .collect()
    }
}
