//! Refining a model on rows that are held in several places.
//!
//! Each place turns its rows into [`Statistics`] under the same model; their sum gives the next model.

use math::archive::{self, Reader, Writer};
use ndarray::{Ix1, aview1};

use super::fitted::Model;
use crate::independent::ascent::Ascent;
use crate::independent::pass::Pass;
use crate::independent::sums::Sums;
use crate::{Data, Error, Options};

const KIND: &str = "vbica statistics";

/// Sums over rows under one model. Their size does not depend on the number of rows.
#[derive(Clone, Debug)]
pub struct Statistics {
    /// Tells the model that they belong to from others.
    fingerprint: i64,
    /// What changes the bound to the data's units, the weight of the cells, then [`Sums::numbers`].
    numbers: Vec<f64>,
}

impl Statistics {
    /// Adds those of other rows under the same model.
    pub fn add(&mut self, other: &Self) -> Result<(), Error> {
        if self.fingerprint != other.fingerprint {
            return Err(other_model());
        }
        // Rows with gaps have more sums, which come last.
        self.numbers
            .resize(self.numbers.len().max(other.numbers.len()), 0.0);
        self.numbers
            .iter_mut()
            .zip(&other.numbers)
            .for_each(|(total, term)| *total += term);
        Ok(())
    }

    /// Bytes to send to another process of the same release.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut writer = Writer::new(KIND, 1);
        writer.integer("fingerprint", self.fingerprint);
        writer.array("numbers", aview1(&self.numbers));
        writer.finish()
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let mut reader = Reader::open(bytes, KIND, 1)?;
        let numbers = reader.array::<Ix1>("numbers")?.to_vec();
        if numbers.len() < 2 {
            return Err(archive::Error::damaged("numbers", "is too short").into());
        }
        Ok(Self {
            fingerprint: reader.integer("fingerprint")?,
            numbers,
        })
    }
}

fn other_model() -> Error {
    Error::Shape(
        "these statistics were taken under another model; take them all under the one to update"
            .to_owned(),
    )
}

impl Model {
    fn fingerprint(&self) -> i64 {
        let numbers = self.posterior.clusters.iter().flat_map(|cluster| {
            cluster
                .mixing
                .mean
                .iter()
                .chain(cluster.noise.iter().map(|noise| &noise.rate))
        });
        numbers.fold(0i64, |hash, number| {
            hash.wrapping_mul(31)
                .wrapping_add(number.to_bits().cast_signed())
        })
    }

    /// The statistics of these rows under this model.
    pub fn statistics(&self, data: Data) -> Result<Statistics, Error> {
        let rows = self.rows(data)?.informative();
        let mut sums = Pass::settled(&self.posterior, &self.context, &rows);
        if sums
            .clusters
            .iter()
            .any(|cluster| !cluster.by_column.is_empty())
        {
            sums.expect_uneven_cells();
        }
        let mut numbers = vec![rows.unit_change(), rows.weight * self.columns() as f64];
        numbers.extend(sums.numbers().into_iter().map(|number| *number));
        Ok(Statistics {
            fingerprint: self.fingerprint(),
            numbers,
        })
    }

    fn sums(&self, statistics: &Statistics) -> Result<Sums, Error> {
        let (mut sums, numbers) = (self.posterior.zero_sums(), &statistics.numbers[2..]);
        if numbers.len() > sums.numbers().len() {
            sums.expect_uneven_cells();
        }
        if statistics.fingerprint != self.fingerprint() || numbers.len() != sums.numbers().len() {
            return Err(other_model());
        }
        sums.numbers()
            .into_iter()
            .zip(numbers)
            .for_each(|(sum, number)| *sum = *number);
        Ok(sums)
    }
}

/// Raises a model's bound, keeping its counts, from statistics alone.
///
/// Until [`Self::step`] returns true: take the statistics of all the rows under
/// [`Self::candidate`], add them, and pass them to it. Then read [`Self::model`].
#[derive(Clone, Debug)]
pub struct Refinement {
    candidate: Model,
    best: Option<(Model, Sums, f64)>,
    ascent: Ascent,
    tolerance: f64,
}

impl Refinement {
    /// Starts from a model. Of the options, `tolerance` and `parts` count.
    pub fn new(model: Model, options: &Options) -> Self {
        Self {
            candidate: model,
            best: None,
            ascent: Ascent::new(options.parts),
            tolerance: options.tolerance,
        }
    }

    /// The model whose statistics are needed next.
    pub fn candidate(&self) -> &Model {
        &self.candidate
    }

    /// Takes the candidate's statistics. Returns whether the bound has converged.
    pub fn step(&mut self, statistics: &Statistics) -> Result<bool, Error> {
        let (sums, context) = (self.candidate.sums(statistics)?, &self.candidate.context);
        let (unit_change, cells) = (statistics.numbers[0], statistics.numbers[1]);
        if cells <= 0.0 {
            return Err(Error::Shape(
                "there are no rows with values and a weight above 0 to refine on".to_owned(),
            ));
        }
        let bound = self.candidate.posterior.bound(&sums, context) + unit_change;
        let mut converged = false;
        match self.bound() {
            Some(best) if bound >= best => self.ascent.accept(bound - best),
            Some(_) => converged = !self.ascent.retreat(),
            None if !bound.is_finite() => return Err(Error::Breakdown),
            None => {}
        }
        if self.bound().is_none_or(|best| bound >= best) {
            self.best = Some((self.candidate.clone(), sums, bound));
        }
        if let Some((best, sums, _)) = &self.best {
            let next = Model::in_order(
                context.clone(),
                self.ascent.propose(&best.posterior, sums, context),
            );
            self.candidate = Model {
                column_names: best.column_names.clone(),
                ..next
            };
        }
        Ok(converged || self.ascent.pace() <= self.tolerance * cells)
    }

    /// The best bound so far, in the data's units; `None` before the first step.
    pub fn bound(&self) -> Option<f64> {
        self.best.as_ref().map(|best| best.2)
    }

    /// The model with the best bound so far.
    pub fn model(&self) -> Model {
        let best = self.best.as_ref().map_or(&self.candidate, |best| &best.0);
        Model {
            column_names: best.column_names.clone(),
            ..Model::new(best.context.clone(), best.posterior.clone())
        }
    }
}
