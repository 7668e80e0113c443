//! Refining a model on rows that are held in several places.
//!
//! Each place turns its rows into [`Statistics`] under the same model; their sum gives the next model.

use math::archive::{self, Reader, Writer};
use ndarray::{Ix1, aview1};

use super::apply::{PART, part};
use super::fitted::Model;
use crate::ascent::Ascent;
use crate::data::Rows;
use crate::kind::Scoring;
use crate::{Data, Error, Options};

/// A row with less than this share in a cluster is left out of its sums.
const NEGLIGIBLE: f64 = 1e-9;
const KIND: &str = "vbica statistics";

/// Sums over rows under one model. Their size does not depend on the number of rows.
#[derive(Clone, Debug)]
pub struct Statistics {
    /// Tells the model that they belong to from others.
    fingerprint: i64,
    /// Σ ln Z in the data's units, the weight of the cells, then the assignment's tally.
    totals: Vec<f64>,
    /// Each cluster's sums.
    clusters: Vec<Vec<f64>>,
}

impl Statistics {
    /// Adds those of other rows under the same model.
    pub fn add(&mut self, other: &Self) -> Result<(), Error> {
        if self.fingerprint != other.fingerprint {
            return Err(other_model());
        }
        add_to(&mut self.totals, &other.totals);
        self.clusters
            .iter_mut()
            .zip(&other.clusters)
            .for_each(|(own, other)| add_to(own, other));
        Ok(())
    }

    /// Bytes to send to another process of the same release.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut writer = Writer::new(KIND, 1);
        writer.integer("fingerprint", self.fingerprint);
        writer.array("totals", aview1(&self.totals));
        for (c, sums) in self.clusters.iter().enumerate() {
            writer.array(&format!("sums_{c}"), aview1(sums));
        }
        writer.finish()
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let mut reader = Reader::open(bytes, KIND, 1)?;
        let (totals, mut clusters) = (reader.array::<Ix1>("totals")?.to_vec(), Vec::new());
        while reader.has(&format!("sums_{}", clusters.len())) {
            clusters.push(
                reader
                    .array::<Ix1>(&format!("sums_{}", clusters.len()))?
                    .to_vec(),
            );
        }
        if totals.len() < 2 {
            return Err(archive::Error::damaged("totals", "is too short").into());
        }
        Ok(Self {
            fingerprint: reader.integer("fingerprint")?,
            totals,
            clusters,
        })
    }
}

/// Rows with gaps may have more sums, which come last.
fn add_to(totals: &mut Vec<f64>, terms: &[f64]) {
    totals.resize(totals.len().max(terms.len()), 0.0);
    totals
        .iter_mut()
        .zip(terms)
        .for_each(|(total, term)| *total += term);
}

fn other_model() -> Error {
    Error::Shape(
        "these statistics were taken under another model; take them all under the one to update"
            .to_owned(),
    )
}

impl Model {
    fn fingerprint(&self) -> i64 {
        let numbers = self
            .clusters
            .iter()
            .flat_map(|cluster| cluster.centre.iter().chain(&cluster.mixing));
        numbers.fold(0i64, |hash, number| {
            hash.wrapping_mul(31)
                .wrapping_add(number.to_bits().cast_signed())
        })
    }

    /// The statistics of these rows under this model. In a sequence, they begin a new stretch.
    pub fn statistics(&self, data: Data) -> Result<Statistics, Error> {
        let rows = self.rows(data)?.informative();
        let classes = &self.assignment.classes;
        if let Some(class) = (0..rows.list.len()).find_map(|t| {
            rows.label(t)
                .filter(|&class| !classes.contains(&Some(class)))
        }) {
            return Err(Error::Shape(format!(
                "the model has no cluster of class {class}; leave that label out, or fit again"
            )));
        }
        Ok(self.statistics_of(&rows))
    }

    pub(crate) fn statistics_of(&self, rows: &Rows) -> Statistics {
        let assigned = self.assign(rows, Scoring::Bound);
        let mut totals = vec![
            assigned.ln_likelihood(rows) + rows.unit_change(),
            rows.weight * self.columns() as f64,
        ];
        totals.extend(assigned.tally(rows));
        let of_part = |index: usize| {
            let of_cluster = |(c, shares): (usize, &Vec<f64>)| {
                let shares =
                    part(index, rows).map(|t| (t, shares[t] * (1.0 - assigned.outlier[t])));
                let members = shares
                    .filter(|member| member.1 > NEGLIGIBLE)
                    .map(|(t, share)| (t, share * rows.list[t].weight));
                self.kind.sums(&self.context, &rows.select(members), c)
            };
            assigned
                .probabilities
                .iter()
                .enumerate()
                .map(of_cluster)
                .collect::<Vec<_>>()
        };
        let merge = |mut left: Vec<Vec<f64>>, right: Vec<Vec<f64>>| {
            left.iter_mut()
                .zip(&right)
                .for_each(|(own, other)| add_to(own, other));
            left
        };
        let clusters =
            math::ordered_reduce(rows.list.len().div_ceil(PART).max(1), 1, of_part, merge)
                .unwrap_or_default();
        Statistics {
            fingerprint: self.fingerprint(),
            totals,
            clusters,
        }
    }

    /// The next model to try, given this one's statistics.
    fn updated(&self, statistics: &Statistics, ascent: &mut Ascent) -> Option<Self> {
        let (kind, mut assignment) = (
            self.kind
                .updated(&self.context, &statistics.clusters, ascent)?,
            self.assignment.clone(),
        );
        assignment.update(&statistics.totals[2..]);
        Some(Self::in_order(self.context.clone(), kind, assignment).named_as(self))
    }
}

/// Raises a model's bound, keeping its counts, from statistics alone.
///
/// Until [`Self::step`] returns true: take the statistics of all the rows under
/// [`Self::candidate`], add them, and pass them to it. Then read [`Self::model`].
#[derive(Clone, Debug)]
pub struct Refinement {
    candidate: Model,
    best: Option<(Model, Statistics, f64)>,
    ascent: Ascent,
    tolerance: f64,
    /// That of the first model, so that it cannot make the bound fall.
    slack: f64,
}

impl Refinement {
    /// Starts from a model. Of the options, `tolerance` and `parts` count.
    pub fn new(model: Model, options: &Options) -> Self {
        Self {
            slack: model.kind.slack(&model.context),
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
        let (model, count) = (&self.candidate, self.candidate.clusters.len());
        if statistics.fingerprint != model.fingerprint()
            || statistics.clusters.len() != count
            || statistics.totals.len() < count + 3
        {
            return Err(other_model());
        }
        let cells = statistics.totals[1];
        if cells <= 0.0 {
            return Err(Error::Shape(
                "there are no rows with values and a weight above 0 to refine on".to_owned(),
            ));
        }
        let bound = statistics.totals[0] + self.slack
            - model.kind.divergence(&model.context)
            - model.assignment.divergence();
        let mut converged = false;
        match self.bound() {
            Some(best) if bound >= best => self.ascent.accept(bound - best),
            Some(_) => converged = !self.ascent.retreat(),
            None if !bound.is_finite() => return Err(Error::Breakdown),
            None => {}
        }
        if self.bound().is_none_or(|best| bound >= best) {
            self.best = Some((self.candidate.clone(), statistics.clone(), bound));
        }
        if let Some((best, statistics, _)) = &self.best {
            self.candidate = best
                .updated(statistics, &mut self.ascent)
                .ok_or(Error::Breakdown)?;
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
        Model::new(best.context.clone(), best.kind.as_ref(), &best.assignment).named_as(best)
    }
}
