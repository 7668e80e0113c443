//! Tasks as lists of rows of one feature matrix, so that tasks can share items and be drawn on demand.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use math::Monitor;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2};
use rayon::prelude::*;

use crate::error::{Error, Result, proceed};

/// Sums of squares of larger values could overflow.
const LARGEST_VALUE: f64 = 1e100;

/// One classification task: classes of items, each item being a row of a feature matrix.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Task {
    pub(crate) items: Vec<usize>,
    ends: Vec<usize>,
    pub(crate) labels: Vec<usize>,
}

impl Task {
    /// Adds a class. Classes of different tasks with one `label` are the same class.
    pub fn push_class(&mut self, label: usize, rows: impl IntoIterator<Item = usize>) {
        self.items.extend(rows);
        self.ends.push(self.items.len());
        self.labels.push(label);
    }

    /// The label and the rows of each class.
    pub fn classes(&self) -> impl ExactSizeIterator<Item = (usize, &[usize])> {
        (0..self.labels.len()).map(|c| (self.labels[c], &self.items[self.span(c)]))
    }

    /// Where a class lies in `items`.
    pub(crate) fn span(&self, class: usize) -> Range<usize> {
        class.checked_sub(1).map_or(0, |c| self.ends[c])..self.ends[class]
    }

    /// The mean item less `centre`, over `unit`.
    pub(crate) fn mean_about(
        &self,
        features: ArrayView2<f64>,
        centre: ArrayView1<f64>,
        unit: f64,
    ) -> Array1<f64> {
        let mut sum = Array1::zeros(centre.len());
        for &row in &self.items {
            ndarray::azip!((sum in &mut sum, x in features.row(row), centre in centre) *sum += x - centre);
        }
        sum / (self.items.len() as f64 * unit)
    }

    fn clear(&mut self) {
        self.items.clear();
        self.ends.clear();
        self.labels.clear();
    }

    fn check(&self, task: usize, rows: usize) -> Result<()> {
        if self.items.is_empty() {
            return Err(Error::EmptyTask { task });
        }
        if let Some(class) = self.classes().position(|(_, rows)| rows.is_empty()) {
            return Err(Error::EmptyClass { task, class });
        }
        match self.items.iter().find(|&&row| row >= rows) {
            Some(&row) => Err(Error::NoSuchRow { task, row, rows }),
            None => Ok(()),
        }
    }
}

type Source<'a> = dyn Fn(usize, &mut Task) -> Result<()> + Send + Sync + 'a;

/// A sequence of tasks over one matrix of items × features. Cheap to clone.
#[derive(Clone)]
pub struct Tasks<'a> {
    pub(crate) features: ArrayView2<'a, f64>,
    count: usize,
    source: Arc<Source<'a>>,
    pub(crate) is_labelled: bool,
}

impl<'a> Tasks<'a> {
    /// `count` tasks made on demand, so that memory does not grow with their number.
    ///
    /// `draw` fills an empty task, and must give the same one whenever it is given the same index.
    pub fn drawn(
        features: ArrayView2<'a, f64>,
        count: usize,
        draw: impl Fn(usize, &mut Task) + Send + Sync + 'a,
    ) -> Result<Self> {
        if count == 0 || features.nrows() == 0 {
            return Err(Error::NoTasks);
        }
        check_features(features)?;
        let rows = features.nrows();
        let source = Arc::new(move |index, task: &mut Task| {
            task.clear();
            draw(index, task);
            task.check(index, rows)
        });
        Ok(Self {
            features,
            count,
            source,
            is_labelled: true,
        })
    }

    /// Says that the items' classes are not known, so that distances which need them are refused.
    /// Give each task one class.
    #[must_use]
    pub fn unlabelled(self) -> Self {
        Self {
            is_labelled: false,
            ..self
        }
    }

    /// The number of tasks, at least one.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The matrix of items × features that the tasks' rows refer to.
    pub fn features(&self) -> ArrayView2<'a, f64> {
        self.features
    }

    /// One task.
    pub fn get(&self, index: usize) -> Result<Task> {
        let mut task = Task::default();
        self.fill(index, &mut task)?;
        Ok(task)
    }

    /// The tasks at `indices`, in that order.
    pub fn pick(&self, indices: Vec<usize>) -> Result<Self> {
        match indices.iter().max() {
            None => Err(Error::NoTasks),
            Some(&task) if task >= self.count => Err(Error::NoSuchTask {
                task,
                tasks: self.count,
            }),
            Some(_) => Ok(self.reindexed(indices.len(), move |position| indices[position])),
        }
    }

    pub(crate) fn fill(&self, index: usize, task: &mut Task) -> Result<()> {
        if index >= self.count {
            return Err(Error::NoSuchTask {
                task: index,
                tasks: self.count,
            });
        }
        (self.source)(index, task)
    }

    /// `describe` fills a vector for each task, in parallel, and `take` gets those of one wave of
    /// tasks after another. Each task advances the monitor by one.
    pub(crate) fn in_waves(
        &self,
        monitor: &dyn Monitor,
        describe: &(dyn Fn(&Task, &mut Vec<f64>) + Sync),
        take: &mut dyn FnMut(&[Vec<f64>]),
    ) -> Result<()> {
        let fill = |index, out: &mut Vec<f64>| self.get(index).map(|task| describe(&task, out));
        in_waves(self.count, monitor, &fill, take)
    }

    pub(crate) fn require_width(&self, expected: usize) -> Result<()> {
        let found = self.features.ncols();
        if found == expected {
            Ok(())
        } else {
            Err(Error::Width { found, expected })
        }
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        let start = range.start;
        self.reindexed(range.end.min(self.count) - start, move |position| {
            start + position
        })
    }

    /// Every task once, in an order of which any stretch is spread over the whole sequence.
    ///
    /// Files are often sorted by kind of task. Striding by the golden section of their number
    /// mixes them without storing a permutation.
    pub(crate) fn mixed(&self, offset: usize) -> Self {
        let count = self.count;
        let golden = (count as f64 * 0.618_033_988_749_895) as usize;
        let stride = (golden.max(1)..)
            .find(|&stride| coprime(stride, count))
            .unwrap_or(1);
        self.reindexed(count, move |position| {
            ((position as u128 * stride as u128 + offset as u128) % count as u128) as usize
        })
    }

    /// At most `count` tasks from all over the sequence.
    pub(crate) fn sample(&self, count: usize) -> Self {
        if count < self.count {
            self.mixed(0).slice(0..count)
        } else {
            self.clone()
        }
    }

    /// The same tasks over another description of the same items.
    pub(crate) fn over<'b>(&self, features: ArrayView2<'b, f64>) -> Tasks<'b>
    where
        'a: 'b,
    {
        Tasks {
            features,
            count: self.count,
            source: self.source.clone(),
            is_labelled: self.is_labelled,
        }
    }

    fn reindexed(&self, count: usize, index: impl Fn(usize) -> usize + Send + Sync + 'a) -> Self {
        let whole = self.source.clone();
        let source = Arc::new(move |position, task: &mut Task| whole(index(position), task));
        Self {
            features: self.features,
            count,
            source,
            is_labelled: self.is_labelled,
        }
    }
}

impl fmt::Debug for Tasks<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (items, features) = self.features.dim();
        write!(
            formatter,
            "{} tasks over {items} items of {features} features",
            self.count
        )
    }
}

/// [`Tasks::in_waves`], for vectors that are filled from their index.
pub(crate) fn in_waves(
    count: usize,
    monitor: &dyn Monitor,
    fill: &(dyn Fn(usize, &mut Vec<f64>) -> Result<()> + Sync),
    take: &mut dyn FnMut(&[Vec<f64>]),
) -> Result<()> {
    const WAVE: usize = 512;
    let mut wave = Vec::new();
    for first in (0..count).step_by(WAVE) {
        proceed(monitor)?;
        wave.resize_with(WAVE.min(count - first), Vec::new);
        let filling = wave.par_iter_mut().enumerate();
        if let Some(error) = filling.find_map_first(|(i, out)| fill(first + i, out).err()) {
            return Err(error);
        }
        take(&wave);
        monitor.advance(wave.len() as u64);
    }
    Ok(())
}

fn coprime(a: usize, b: usize) -> bool {
    if b == 0 { a == 1 } else { coprime(b, a % b) }
}

fn check_features(features: ArrayView2<f64>) -> Result<()> {
    if features.ncols() == 0 {
        return Err(Error::NoFeatures);
    }
    let unusable = |row: usize| {
        let column = features
            .row(row)
            .iter()
            .position(|x| x.is_nan() || x.abs() > LARGEST_VALUE)?;
        Some(Error::UnusableValue {
            row,
            column,
            value: features[[row, column]],
        })
    };
    (0..features.nrows())
        .into_par_iter()
        .find_map_first(unusable)
        .map_or(Ok(()), Err)
}

/// These rows of `features`, one after another in memory.
pub(crate) fn gather(features: ArrayView2<f64>, rows: &[usize]) -> Array2<f64> {
    let mut values = Vec::with_capacity(rows.len() * features.ncols());
    for &row in rows {
        match features.row(row).to_slice() {
            Some(item) => values.extend_from_slice(item),
            None => values.extend(features.row(row)),
        }
    }
    Array2::from_shape_vec((rows.len(), features.ncols()), values).expect("one row for each index")
}
