//! Choosing training tasks that are close to the targets without repeating each other.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use math::Monitor;

use super::nearest::Ranked;
use super::repeats::{ClassMatch, Repeats, match_for};
use crate::error::{Error, Result, proceed};
use crate::tasks::Tasks;

/// The default penalty: a task whose classes were each taken once falls by half the pool's ranks.
pub const REPEAT_PENALTY: f64 = 0.5;

/// The chosen tasks, in the order of their choice.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Selection {
    /// Positions in the pool.
    pub tasks: Vec<usize>,
    /// Each one's distance.
    pub distances: Vec<f64>,
    /// For each, the mean number of times that its classes had been taken before it.
    pub repeats: Vec<f64>,
    /// How the classes of different tasks were compared.
    pub class_match: ClassMatch,
}

pub(super) fn check(count: usize, pool: usize, penalty: f64) -> Result<()> {
    if !(1..=pool).contains(&count) {
        return Err(Error::option(
            "count",
            format!("must be from 1 to {pool}, the number of tasks in the pool"),
        ));
    }
    match (0.0..=1e6).contains(&penalty) {
        true => Ok(()),
        false => Err(Error::option("penalty", "must be from 0 to 1e6")),
    }
}

/// Chooses `count` tasks of `pool`, given a distance for each.
///
/// It keeps taking the task with the lowest rank / pool size + `penalty` × the mean number of
/// times that its classes were already taken.
pub fn select_by_distance(
    pool: &Tasks,
    distances: &[f64],
    count: usize,
    penalty: f64,
    monitor: &dyn Monitor,
) -> Result<Selection> {
    select_matching(
        pool,
        match_for(pool, monitor)?,
        distances,
        count,
        penalty,
        monitor,
    )
}

/// [`select_by_distance`], where it is known how to compare the classes.
pub(super) fn select_matching(
    pool: &Tasks,
    class_match: ClassMatch,
    distances: &[f64],
    count: usize,
    penalty: f64,
    monitor: &dyn Monitor,
) -> Result<Selection> {
    check(count, pool.count(), penalty)?;
    if distances.len() != pool.count() || distances.iter().any(|distance| distance.is_nan()) {
        return Err(Error::option(
            "distances",
            "must hold one number for each task of the pool",
        ));
    }
    let mut order: Vec<usize> = (0..pool.count()).collect();
    order.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
    let share = |rank: usize| rank as f64 / pool.count() as f64;
    let mut repeats = Repeats::new(pool, class_match)?;
    let mut chosen = Selection {
        tasks: vec![],
        distances: vec![],
        repeats: vec![],
        class_match,
    };

    // Costs only rise, so one that is still the lowest once brought up to date is the lowest of all.
    let mut waiting: BinaryHeap<_> = (0..order.len())
        .map(|rank| Reverse(Ranked(share(rank), rank)))
        .collect();
    while chosen.tasks.len() < count
        && let Some(Reverse(Ranked(stale, rank))) = waiting.pop()
    {
        proceed(monitor)?;
        let (index, task) = (order[rank], pool.get(order[rank])?);
        let taken = repeats.mean_times_taken(index, &task);
        let cost = share(rank) + penalty * taken;
        if cost > stale {
            waiting.push(Reverse(Ranked(cost, rank)));
            continue;
        }
        repeats.take(index, &task);
        chosen.tasks.push(index);
        chosen.distances.push(distances[index]);
        chosen.repeats.push(taken);
    }
    Ok(chosen)
}
