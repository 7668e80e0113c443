//! Drawing few-shot tasks from a pool of classes.

use math::Random;
use ndarray_rand::rand::Rng;
use ndarray_rand::rand::seq::index;
use serde::{Deserialize, Serialize};

use super::pool::Pool;
use super::setting::require;
use crate::{Error, Result};

/// The most tasks in one sequence; each has a random stream of its own.
const MOST_TASKS: usize = 1_000_000_000;
/// Where the tasks' streams begin, clear of those that fits use.
const FIRST_STREAM: u64 = 0x7A5C << 48;

/// The paper's fewest classes in a task.
const USUAL_WAYS: usize = 5;

/// How many tasks to draw, and of what size. The defaults of ways and shots are the paper's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Sampling {
    /// The number of tasks.
    pub count: usize,
    /// The fewest classes in a task; a smaller group is then left out. With `None` it is five, but
    /// a smaller group gives all its classes, and those that are alone in theirs are drawn together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_ways: Option<usize>,
    /// The most classes in a task.
    pub max_ways: usize,
    /// Items of each class. A class with fewer gives all that it has.
    pub shots: usize,
    /// Whether a task's classes all come from one group, such as an alphabet.
    pub within_groups: bool,
}

impl Default for Sampling {
    fn default() -> Self {
        Self {
            count: 1000,
            min_ways: None,
            max_ways: 10,
            shots: 16,
            within_groups: true,
        }
    }
}

impl Sampling {
    /// `count` tasks of exactly `ways` classes of `shots` items, each task within one group.
    pub fn new(count: usize, ways: usize, shots: usize) -> Self {
        Self {
            count,
            min_ways: Some(ways),
            max_ways: ways,
            shots,
            within_groups: true,
        }
    }

    /// Refuses values out of range.
    pub fn check(&self) -> Result<()> {
        require(
            "count",
            (1..=MOST_TASKS).contains(&self.count),
            &format!("from 1 to {MOST_TASKS}"),
        )?;
        require("min_ways", self.fewest_ways() > 0, "at least 1")?;
        require(
            "max_ways",
            self.max_ways >= self.fewest_ways(),
            &format!("at least `min_ways`, {}", self.fewest_ways()),
        )?;
        require("shots", self.shots > 0, "at least 1")
    }

    /// The fewest classes in a task, where there are enough.
    pub(super) fn fewest_ways(&self) -> usize {
        self.min_ways.unwrap_or(USUAL_WAYS)
    }

    /// The fewest classes from which a task is drawn. One alone leaves nothing to tell apart.
    pub fn classes_needed(&self) -> usize {
        self.min_ways.unwrap_or(2)
    }

    /// The random stream of one task of one sequence.
    pub(super) fn stream(seed: u64, sequence: u16, task: usize) -> Random {
        math::random(
            seed,
            FIRST_STREAM + (u64::from(sequence) << 32) + task as u64,
        )
    }
}

/// A sequence of tasks, any of which can be drawn alone.
#[derive(Clone, Debug)]
pub struct Sampler {
    pool: Pool,
    /// The classes of each group that is large enough for a task.
    groups: Vec<Vec<usize>>,
    sampling: Sampling,
    seed: u64,
    sequence: u16,
}

impl Sampler {
    /// Tasks from `pool`. Sequences of one seed with different numbers are independent.
    pub fn new(pool: Pool, sampling: Sampling, seed: u64, sequence: u16) -> Result<Self> {
        sampling.check()?;
        let mut groups: Vec<Vec<usize>> = match sampling.within_groups {
            true => pool
                .groups()
                .into_iter()
                .map(|(_, classes)| classes)
                .collect(),
            false => vec![(0..pool.classes().len()).collect()],
        };
        if sampling.min_ways.is_none() {
            let alone = groups.extract_if(.., |classes| classes.len() == 1);
            let together = alone.flatten().collect();
            groups.push(together);
        }
        let (largest, ways) = (
            groups.iter().map(Vec::len).max().unwrap_or(0),
            sampling.classes_needed(),
        );
        if largest < ways {
            let (holder, remedy) = match largest == pool.classes().len() {
                true => ("there are", ""),
                false => ("the largest group has", ", or set `within_groups` to false"),
            };
            let message = format!(
                "is {ways}, but {holder} only {largest} classes to draw from; lower it{remedy}"
            );
            return Err(Error::setting("min_ways", message));
        }
        groups.retain(|classes| classes.len() >= ways);
        Ok(Self {
            pool,
            groups,
            sampling,
            seed,
            sequence,
        })
    }

    /// The number of tasks.
    pub fn count(&self) -> usize {
        self.sampling.count
    }

    /// The pool, whose class numbers [`draw`](Self::draw) gives.
    pub fn pool(&self) -> &Pool {
        &self.pool
    }

    /// How many of the pool's classes are in groups too small for a task, and are never drawn.
    pub fn unused_classes(&self) -> usize {
        self.pool.classes().len() - self.groups.iter().map(Vec::len).sum::<usize>()
    }

    /// Gives `take` the number and the rows of each class of one task.
    ///
    /// The group is drawn uniformly, then the number of ways, then classes and items without
    /// replacement.
    pub fn draw(&self, task: usize, mut take: impl FnMut(usize, &mut dyn Iterator<Item = usize>)) {
        let Sampling {
            max_ways, shots, ..
        } = self.sampling;
        let mut random = Sampling::stream(self.seed, self.sequence, task);
        let group = &self.groups[random.random_range(0..self.groups.len())];
        let fewest = self.sampling.fewest_ways().min(group.len());
        let ways = random.random_range(fewest..=max_ways.min(group.len()));
        for position in index::sample(&mut random, group.len(), ways) {
            let rows = &self.pool.classes()[group[position]].rows;
            let chosen = index::sample(&mut random, rows.len(), shots.min(rows.len()));
            take(
                group[position],
                &mut chosen.into_iter().map(|item| rows[item]),
            );
        }
    }
}
