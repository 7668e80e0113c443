//! A last estimate of α that does without the mean-field approximation.
//!
//! The posterior q treats z, θ and y as independent, which makes classes look more alike than
//! they are, so the α that maximises the bound is too large. With μ and Σ fixed, this runs
//! stochastic EM on the evidence itself: Gibbs sampling of z and y, with θ and φ integrated out.

use math::{Monitor, Random, digamma, softmax};
use ndarray::{Array1, Array2, Array3, s};
use ndarray_rand::rand::Rng;
use rayon::prelude::*;

use super::scores::Scores;
use crate::error::{Result, proceed};
use crate::parameters::Parameters;
use crate::tasks::Tasks;

/// Enough tasks for a sampling error in α of about 2%, or fewer if they fill this many densities.
const MOST_TASKS: usize = 2000;
const MOST_DENSITIES: usize = 1 << 22;
/// Larger classes are thinned to this many items, which keeps the tables small.
const MOST_ITEMS: usize = 128;
/// Sweeps before α moves, sweeps while it settles, and sweeps over which it is averaged.
const SWEEPS: [usize; 3] = [4, 16, 12];
const TASKS_IN_JOB: usize = 16;
/// Where the tasks' random streams begin.
const FIRST_STREAM: u64 = 2 << 32;

/// One task's state.
struct Chain {
    random: Random,
    classes: Vec<Class>,
}

struct Class {
    /// Items × image themes.
    densities: Vec<f64>,
    /// z, for each item.
    item_themes: Vec<usize>,
    /// How many items have each image theme.
    counts: Vec<usize>,
    /// y.
    theme: usize,
}

/// Functions of a count n, task themes × (image themes and their sum) × n.
struct Tables<'a> {
    parameters: &'a Parameters,
    /// ln Γ(α + n) − ln Γ(α).
    ln_rising: Array3<f64>,
    /// ψ(α + n).
    digamma: Array3<f64>,
}

/// Σ η and Σ η ⟨ln θ⟩, as in Eq. 39.
type Sums = (Array1<f64>, Array2<f64>);

/// The corrected α for a sample of `tasks`.
pub(crate) fn corrected_alpha(
    parameters: &Parameters,
    tasks: &Tasks,
    seed: u64,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>> {
    let [burning, settling, averaging] = SWEEPS;
    monitor.begin("correcting α", (burning + settling + averaging) as u64);
    let mut chains = chains(parameters, tasks, seed, monitor)?;
    let longest = chains
        .iter()
        .flat_map(|chain| &chain.classes)
        .map(|class| class.item_themes.len())
        .max()
        .unwrap_or(0);
    // Only α changes, so the image themes need not be copied.
    let mut current = Parameters {
        image_themes: Vec::new(),
        alpha: parameters.alpha.clone(),
        image_shares: parameters.image_shares.clone(),
        task_shares: parameters.task_shares.clone(),
        ..*parameters
    };
    let mut mean = Array2::zeros(parameters.alpha.dim());
    for sweep in 0..burning + settling + averaging {
        proceed(monitor)?;
        let tables = Tables::new(&current, longest);
        let none = || (Array1::zeros(mean.nrows()), Array2::zeros(mean.dim()));
        let job = |chains: &mut [Chain]| {
            let mut sums: Sums = none();
            chains
                .iter_mut()
                .for_each(|chain| chain.sweep(&tables, &mut sums));
            sums
        };
        let parts: Vec<Sums> = chains.par_chunks_mut(TASKS_IN_JOB).map(job).collect();
        let (classes, ln_shares) = parts
            .into_iter()
            .fold(none(), |all, part| (all.0 + part.0, all.1 + part.1));
        if sweep >= burning {
            current.alpha = current.moved_alpha(&classes, &ln_shares, |objective, alpha| {
                objective.maximise(alpha)
            });
        }
        if sweep >= burning + settling {
            mean += &current.alpha;
        }
        monitor.advance(1);
    }
    Ok(mean / averaging as f64)
}

fn chains(
    parameters: &Parameters,
    tasks: &Tasks,
    seed: u64,
    monitor: &dyn Monitor,
) -> Result<Vec<Chain>> {
    let (task_themes, image_themes) = parameters.alpha.dim();
    let (mixed, mut scores) = (
        tasks.mixed(0),
        Scores::new(parameters, tasks.features.nrows(), false),
    );
    let (mut sample, mut items) = (Vec::<Vec<Vec<usize>>>::new(), 0);
    while sample.len() < tasks.count().min(MOST_TASKS) && items * image_themes < MOST_DENSITIES {
        let thinned = |(_, rows): (usize, &[usize])| {
            let rows: Vec<usize> = rows
                .iter()
                .copied()
                .step_by(rows.len().div_ceil(MOST_ITEMS))
                .collect();
            scores.admit(&rows);
            items += rows.len();
            rows
        };
        sample.push(mixed.get(sample.len())?.classes().map(thinned).collect());
    }
    scores.score(tasks.features, monitor)?;
    let chain = |(index, task): (usize, Vec<Vec<usize>>)| {
        let mut random = math::random(seed, FIRST_STREAM + index as u64);
        let class = |rows: &Vec<usize>| {
            let densities: Vec<f64> = rows
                .iter()
                .flat_map(|&row| scores.of(row).densities)
                .copied()
                .collect();
            let item_themes: Vec<usize> = densities
                .chunks(image_themes)
                .map(|odds| draw(odds, &mut random))
                .collect();
            let mut counts = vec![0; image_themes];
            item_themes.iter().for_each(|&k| counts[k] += 1);
            Class {
                densities,
                item_themes,
                counts,
                theme: random.random_range(0..task_themes),
            }
        };
        let classes = task.iter().map(class).collect();
        Chain { random, classes }
    };
    Ok(sample.into_par_iter().enumerate().map(chain).collect())
}

impl<'a> Tables<'a> {
    fn new(parameters: &'a Parameters, longest: usize) -> Self {
        let (task_themes, image_themes) = parameters.alpha.dim();
        let shape = (task_themes, image_themes + 1, longest + 1);
        let mut tables = Self {
            parameters,
            ln_rising: Array3::zeros(shape),
            digamma: Array3::zeros(shape),
        };
        for (l, alpha) in parameters.alpha.rows().into_iter().enumerate() {
            for (k, a) in alpha.iter().copied().chain([alpha.sum()]).enumerate() {
                tables.digamma[[l, k, 0]] = digamma(a);
                for n in 0..longest {
                    tables.ln_rising[[l, k, n + 1]] =
                        tables.ln_rising[[l, k, n]] + (a + n as f64).ln();
                    tables.digamma[[l, k, n + 1]] = digamma(a + (n + 1) as f64);
                }
            }
        }
        tables
    }
}

impl Chain {
    /// Draws each class's y and then its items' z, and adds the class to `sums`.
    fn sweep(&mut self, tables: &Tables, sums: &mut Sums) {
        let (alpha, delta) = (&tables.parameters.alpha, tables.parameters.delta);
        let (task_themes, image_themes) = alpha.dim();
        let mut members = vec![0_usize; task_themes];
        self.classes
            .iter()
            .for_each(|class| members[class.theme] += 1);
        let (mut eta, mut odds, mut prior) =
            (vec![0.0; task_themes], vec![0.0; image_themes], Vec::new());
        for Class {
            densities,
            item_themes,
            counts,
            theme,
        } in &mut self.classes
        {
            let size = item_themes.len();
            members[*theme] -= 1;
            for (l, eta) in eta.iter_mut().enumerate() {
                let ln_rising: f64 = counts
                    .iter()
                    .enumerate()
                    .map(|(k, &n)| tables.ln_rising[[l, k, n]])
                    .sum();
                *eta = (delta + members[l] as f64).ln() + ln_rising
                    - tables.ln_rising[[l, image_themes, size]];
            }
            softmax(&mut eta);
            for (l, &eta) in eta.iter().enumerate() {
                sums.0[l] += eta;
                for (k, &n) in counts.iter().enumerate() {
                    sums.1[[l, k]] +=
                        eta * (tables.digamma[[l, k, n]] - tables.digamma[[l, image_themes, size]]);
                }
            }
            *theme = draw(&eta, &mut self.random);
            members[*theme] += 1;

            prior.clear();
            prior.extend(alpha.slice(s![*theme, ..]).iter().copied());
            for (z, densities) in item_themes
                .iter_mut()
                .zip(densities.chunks_exact(image_themes))
            {
                counts[*z] -= 1;
                for (((odds, density), prior), &count) in
                    odds.iter_mut().zip(densities).zip(&prior).zip(&*counts)
                {
                    *odds = density * (prior + count as f64);
                }
                *z = draw(&odds, &mut self.random);
                counts[*z] += 1;
            }
        }
    }
}

/// An index in proportion to `odds`, without a branch that would be mispredicted.
fn draw(odds: &[f64], random: &mut Random) -> usize {
    let mut left = random.random::<f64>() * odds.iter().sum::<f64>();
    let passed = |odds: &f64| {
        left -= odds;
        usize::from(left >= 0.0)
    };
    odds[..odds.len() - 1].iter().map(passed).sum()
}
