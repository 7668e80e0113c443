//! Sharing a pass's chunks between threads, and merging their sums.

use super::chunk::{Chunk, Scratch};
use super::infer::{BRIEF, BRIEF_STUDENT, Rounds, THOROUGH};
use super::members::Members;
use super::tables::Tables;
use crate::analyser::posterior::Posterior;
use crate::analyser::sums::Sums;
use crate::data::Rows;
use crate::gating::Parameters;
use crate::plan::Context;

/// The multiplications that are worth handing to another thread.
const THREAD_WORTH: usize = 1_500_000;

/// A row with this share in the background is in reach of every cluster.
const UNCLAIMED: f64 = 0.01;

/// Which rows each cluster scores.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// Those that had a share in it.
    Members,
    /// Those that were not far from it. For a new cluster that is all of them.
    Near,
}

/// The sums of a pass, and each chunk's members of each cluster.
#[derive(Clone, Debug)]
pub(crate) struct Pass {
    pub(crate) sums: Sums,
    chunks: Vec<Vec<Members>>,
}

impl Pass {
    /// A pass that knows nothing of the rows.
    pub(crate) fn first(posterior: &Posterior, context: &Context, rows: &Rows) -> Self {
        Self::run(
            posterior,
            context,
            rows,
            None,
            Reach::Near,
            brief(posterior),
        )
    }

    /// A pass that goes on from this one, under a posterior of the same structure.
    pub(crate) fn next(
        &self,
        posterior: &Posterior,
        context: &Context,
        rows: &Rows,
        reach: Reach,
    ) -> Self {
        Self::run(
            posterior,
            context,
            rows,
            Some(self),
            reach,
            brief(posterior),
        )
    }

    /// The sums of rows that each settle on their own, and keep nothing.
    pub(crate) fn settled(posterior: &Posterior, context: &Context, rows: &Rows) -> Sums {
        Self::run(posterior, context, rows, None, Reach::Near, THOROUGH).sums
    }

    fn run(
        posterior: &Posterior,
        context: &Context,
        rows: &Rows,
        last: Option<&Self>,
        reach: Reach,
        cold: Rounds,
    ) -> Self {
        let tables = Tables::new(posterior, context, Parameters::Averaged, rows.has_missing);
        let nobody = Members::default();
        let one = |index: usize| {
            let (chunk, mut sums) = (Chunk::new(rows, index), posterior.zero_sums());
            let members = Scratch::with(tables.clusters.len(), |scratch| {
                let infer = |(c, tables)| {
                    let before = last.map_or(&nobody, |last| &last.chunks[index][c]);
                    match reach {
                        Reach::Members => chunk.infer_members(c, tables, before, scratch),
                        Reach::Near => chunk.infer_near(c, tables, before, cold, scratch),
                    }
                };
                let mut members: Vec<Members> =
                    tables.clusters.iter().enumerate().map(infer).collect();
                let background;
                (background, sums.ln_normalisers) = chunk.assign(&tables, &mut members, scratch);
                sums.background = (chunk.list.iter().zip(&background))
                    .map(|(row, share)| row.weight * share)
                    .sum();
                let unclaimed = Vec::from_iter(
                    (0..)
                        .zip(&background)
                        .filter(|own| *own.1 > UNCLAIMED)
                        .map(|own| own.0),
                );
                for (c, sums) in sums.clusters.iter_mut().enumerate() {
                    chunk.accumulate(c, &tables.clusters[c], &members[c], scratch, sums);
                }
                for ((members, sheet), tables) in members
                    .iter_mut()
                    .zip(&scratch.sheets)
                    .zip(&tables.clusters)
                {
                    match reach {
                        Reach::Members => members.store(&sheet.state),
                        Reach::Near => members.narrow(&sheet.state, tables.state_len(), &unclaimed),
                    }
                }
                members
            });
            Self {
                sums,
                chunks: vec![members],
            }
        };
        let merge = |mut left: Self, right: Self| {
            left.sums.add(&right.sums);
            left.chunks.extend(right.chunks);
            left
        };
        let cost = tables
            .clusters
            .iter()
            .map(|tables| tables.cost())
            .max()
            .unwrap_or(1);
        let grain = THREAD_WORTH / (cost * Chunk::size(rows));
        math::ordered_reduce(Chunk::count(rows), grain, one, merge).unwrap_or_else(|| Self {
            sums: posterior.zero_sums(),
            chunks: Vec::new(),
        })
    }

    /// Each row's Q(c) for one cluster.
    pub(crate) fn shares(&self, rows: &Rows, cluster: usize) -> Vec<f64> {
        let mut shares = vec![0.0; rows.list.len()];
        for (shares, chunk) in shares.chunks_mut(Chunk::size(rows)).zip(&self.chunks) {
            let members = &chunk[cluster];
            members
                .places
                .iter()
                .zip(&members.shares)
                .for_each(|(&place, &share)| shares[usize::from(place)] = share);
        }
        shares
    }

    /// Prepares for a posterior in which each cluster is the `kept` one of this pass, or is new.
    /// The rows of those that are gone come into reach of all.
    pub(crate) fn rearranged(&self, kept: &[Option<usize>]) -> Self {
        self.mapped(|chunk| {
            let gone = (0..chunk.len()).filter(|&c| !kept.contains(&Some(c)));
            let freed = Vec::from_iter(gone.flat_map(|c| &chunk[c].places).copied());
            let pick =
                |c: &Option<usize>| c.map_or_else(Members::default, |c| chunk[c].reaching(&freed));
            kept.iter().map(pick).collect()
        })
    }

    /// Prepares for a posterior whose clusters lie where these do, but may differ in any other way.
    pub(crate) fn forgotten(&self) -> Self {
        self.mapped(|chunk| chunk.iter().map(|own| own.unscored(Vec::new())).collect())
    }

    fn mapped(&self, of: impl Fn(&Vec<Members>) -> Vec<Members>) -> Self {
        Self {
            sums: self.sums.clone(),
            chunks: self.chunks.iter().map(of).collect(),
        }
    }
}

fn brief(posterior: &Posterior) -> Rounds {
    if posterior.student.is_some() {
        BRIEF_STUDENT
    } else {
        BRIEF
    }
}
