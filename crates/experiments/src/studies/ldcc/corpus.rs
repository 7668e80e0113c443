//! The classes of a study: those to train on, and unseen ones to test on.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use datasets::tasks::{Class, ItemOptions, Items, Pool, Sampler, Sampling, squeeze};
use ldcc::Projection;
use ndarray::{Array2, Axis, concatenate};
use ndarray_rand::rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::commands::ldcc::errors::in_table;
use crate::commands::ldcc::input::{Features, read_and_tell, read_matching};
use crate::{Error, Input, Result, Run};

/// Without a test file, one group or class in this many is kept for testing.
const TEST_EVERY: usize = 3;
/// Principal components are found from at most this many items.
const PROJECTION_ITEMS: usize = 20_000;
const SPLIT_STREAM: u64 = 0x5917 << 48;

/// The width and height of each domain of the mixed pool, in 28ths of the side.
pub(super) const DOMAINS: [(usize, usize); 4] = [(28, 28), (12, 28), (28, 12), (14, 14)];

/// The inputs of a study whose keys are `data` and `test_data`.
pub(super) fn inputs<'a>(
    data: &'a mut PathBuf,
    test_data: &'a mut Option<PathBuf>,
) -> Vec<Input<'a>> {
    let input = |key, path: &'a mut PathBuf| match path.starts_with("omniglot")
        || path.as_os_str() == "clinc.npz"
    {
        true => Input::real_data(key, path),
        false => Input::file(key, path),
    };
    [input("data", data)]
        .into_iter()
        .chain(test_data.as_mut().map(|path| input("test_data", path)))
        .collect()
}

pub(super) struct Corpus {
    /// The rows of the training file, then those of the test file.
    pub(super) features: Array2<f64>,
    pub(super) train: Pool,
    pub(super) test: Pool,
    pub(super) image_side: Option<usize>,
    /// For images, each row's path in its folder or zip.
    pub(super) files: Vec<String>,
    /// The first row of the file that the test classes come from.
    pub(super) test_start: usize,
}

impl Corpus {
    pub(super) fn read(
        run: &Run,
        data: &Path,
        test_data: Option<&Path>,
        options: &ItemOptions,
    ) -> Result<Self> {
        let items = read_and_tell(run, data, options)?;
        refuse_tasks(data, &items)?;
        let (pool, image_side) = (items.pool(), items.image_side);
        let mut files: Vec<String> = items.files.iter().map(String::from).collect();
        let Some(test_data) = test_data else {
            let (train, test) = split(&pool, run.seed());
            return Ok(Self {
                features: items.features.into_array(),
                train,
                test,
                image_side,
                files,
                test_start: 0,
            });
        };
        let (test_start, count) = items.features.view().dim();
        let others = read_matching(
            run,
            test_data,
            options,
            Features {
                count,
                names: &items.names,
            },
        )?;
        refuse_tasks(test_data, &others)?;
        files.resize(test_start, String::new());
        files.extend(others.files.iter().map(String::from));
        let features = concatenate(Axis(0), &[items.features.view(), others.features.view()])
            .map_err(Error::failed)?;
        let all = shifted(&others.pool(), test_start, "");

        // Omniglot's two small sets share two alphabets. Labels alone would not tell, because
        // separate files often number their classes from 0.
        let by_name: HashMap<_, _> = pool
            .classes()
            .iter()
            .map(|class| (&class.name, class))
            .collect();
        let is_seen = |class: &Class| {
            let first = features.row(class.rows[0]);
            by_name
                .get(&class.name)
                .is_some_and(|seen| seen.rows.iter().any(|&row| features.row(row) == first))
        };
        let test = Pool::new(all).filter(|_, class| !is_seen(class));
        match (
            others.pool().classes().len() - test.classes().len(),
            test.classes().len(),
        ) {
            (_, 0) => {
                return Err(Error::setting(
                    "test_data",
                    "all of its classes are in `data`; give other classes, or leave it out",
                ));
            }
            (0, _) => {}
            (seen, _) => run.note(format!(
                "{seen} test classes are also training classes, and are not tested on"
            )),
        }
        Ok(Self {
            features,
            train: pool,
            test,
            image_side,
            files,
            test_start,
        })
    }

    /// Every image in each of the [`DOMAINS`], as a corpus for each over one matrix of features.
    /// Returns the mixed corpus, and the test classes of each domain.
    pub(super) fn mixed(&self, side: usize) -> Result<(Self, Vec<Pool>)> {
        let rows = self.features.nrows();
        let squeezed = |index: usize| {
            let (width, height) = DOMAINS[index / rows];
            squeeze(
                &self.features.row(index % rows).to_vec(),
                side,
                width * side / 28,
                height * side / 28,
            )
        };
        let values: Vec<f64> = (0..rows * DOMAINS.len())
            .into_par_iter()
            .flat_map_iter(squeezed)
            .collect();
        let features = Array2::from_shape_vec((rows * DOMAINS.len(), side * side), values)
            .map_err(Error::failed)?;
        let in_domain =
            |pool: &Pool, domain: usize| shifted(pool, domain * rows, &format!("domain {domain}/"));
        let train = Pool::new(
            (0..DOMAINS.len())
                .flat_map(|domain| in_domain(&self.train, domain))
                .collect(),
        );
        let tests = (0..DOMAINS.len())
            .map(|domain| Pool::new(in_domain(&self.test, domain)))
            .collect();
        let mixed = Self {
            features,
            train,
            test: Pool::default(),
            image_side: Some(side),
            files: Vec::new(),
            test_start: 0,
        };
        Ok((mixed, tests))
    }

    /// Every item on the leading principal components of the training items.
    pub(super) fn components(&self, components: usize) -> Result<Array2<f64>> {
        let rows = self.train.rows();
        let sample: Vec<usize> = rows
            .iter()
            .copied()
            .step_by(rows.len().div_ceil(PROJECTION_ITEMS).max(1))
            .collect();
        Ok(
            Projection::fit(self.features.select(Axis(0), &sample).view(), components)?
                .apply(self.features.view())?,
        )
    }

    /// How many classes and groups there are, as a phrase.
    pub(super) fn describe(&self) -> String {
        let count = |pool: &Pool| match pool.groups().len() {
            0 | 1 => format!("{} classes", pool.classes().len()),
            groups => format!("{} classes in {groups} groups", pool.classes().len()),
        };
        format!(
            "{} for training and {} for testing",
            count(&self.train),
            count(&self.test)
        )
    }
}

/// A sampler whose errors name the TOML table of its settings.
pub(super) fn sampler(
    table: &str,
    pool: &Pool,
    sampling: Sampling,
    seed: u64,
    sequence: u16,
) -> Result<Sampler> {
    Sampler::new(pool.clone(), sampling, seed, sequence).map_err(in_table(table))
}

/// The pool's groups that have at least `classes` classes, each as a pool.
pub(super) fn large_groups(pool: &Pool, classes: usize) -> Vec<(String, Pool)> {
    let large = pool
        .groups()
        .into_iter()
        .filter(|(_, members)| members.len() >= classes);
    large
        .map(|(name, _)| (name.to_owned(), pool.filter(|_, class| class.group == name)))
        .collect()
}

/// A random half of each group's classes, and the rest.
pub(super) fn halves(pool: &Pool, seed: u64) -> (Pool, Pool) {
    let (mut random, mut is_first) = (
        math::random(seed, SPLIT_STREAM),
        vec![false; pool.classes().len()],
    );
    for (_, mut classes) in pool.groups() {
        classes.shuffle(&mut random);
        classes[..classes.len() / 2]
            .iter()
            .for_each(|&class| is_first[class] = true);
    }
    (
        pool.filter(|class, _| is_first[class]),
        pool.filter(|class, _| !is_first[class]),
    )
}

/// Training and test classes. Whole groups are kept for testing where there are enough of them.
fn split(pool: &Pool, seed: u64) -> (Pool, Pool) {
    let mut units: Vec<Vec<usize>> = pool
        .groups()
        .into_iter()
        .map(|(_, classes)| classes)
        .collect();
    let mut random = math::random(seed, SPLIT_STREAM);
    let held: Vec<usize> = if units.len() >= TEST_EVERY {
        units.shuffle(&mut random);
        units[..units.len() / TEST_EVERY].concat()
    } else {
        let share = |classes: &mut Vec<usize>| {
            classes.shuffle(&mut random);
            classes[..classes.len().div_ceil(TEST_EVERY)].to_vec()
        };
        units.iter_mut().flat_map(share).collect()
    };
    (
        pool.filter(|class, _| !held.contains(&class)),
        pool.filter(|class, _| held.contains(&class)),
    )
}

fn shifted(pool: &Pool, offset: usize, prefix: &str) -> Vec<Class> {
    let shift = |class: &Class| Class {
        name: format!("{prefix}{}", class.name),
        group: format!("{prefix}{}", class.group),
        rows: class.rows.iter().map(|row| row + offset).collect(),
    };
    pool.classes().iter().map(shift).collect()
}

fn refuse_tasks(path: &Path, items: &Items) -> Result<()> {
    match items.task {
        None => Ok(()),
        Some(_) => Err(Error::input(format!(
            "{}: it has `task` labels, but a study draws its own tasks from whole classes; \
             give each item once with its `class`, or use `experiments ldcc fit`",
            path.display()
        ))),
    }
}
