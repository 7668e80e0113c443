//! The restarts of a search, which are also its resamples.
//!
//! The first restart searches all the rows, in every family. Each other one searches four fifths of
//! them, in the families that came near the leader, with groups and warps of its own. Their winners
//! are then moved to all the rows, and the best of all is improved. So the same work finds the best
//! fit and measures how well it holds.

use rayon::prelude::*;

use super::candidate::{Candidate, Problem, Start, leader};
use super::family::{FAMILIES, Family, Lead, family_of};
use crate::data::resample;
use crate::plan::Stream;
use crate::{Error, Method, Shape};

/// A family is searched again if its first fit is within this many nats a row of the leader.
const REACH: f64 = 0.1;

/// The winner of one restart, on its own rows.
pub(super) struct Winner {
    pub(super) candidate: Candidate,
    /// Each component's cluster.
    pub(super) clusters: Vec<usize>,
    /// The places and weights of its rows.
    pub(super) rows: Vec<(usize, f64)>,
    /// The log evidence that it reached on all the rows of the search.
    pub(super) evidence: f64,
}

pub(super) struct Searched {
    /// Every fit to all the rows of the search.
    pub(super) candidates: Vec<Candidate>,
    pub(super) winners: Vec<Winner>,
}

/// One restart in some families. `given` groups take the place of those that the first would find.
pub(super) fn restart(
    problem: &Problem,
    families: &[&dyn Family],
    given: Option<&Start>,
    restart: usize,
    earlier: &[Candidate],
) -> Vec<Candidate> {
    let (first, known) = (FAMILIES[0], leader(earlier).map_or(0, Candidate::count));
    let has_first = families.iter().any(|own| own.shape() == first.shape());
    let mut lead = Lead {
        restart,
        known,
        earlier,
        for_groups: !has_first,
        rival: None,
        starts: &[],
        likeliest: &[],
    };
    let is_needed = has_first
        || (given.is_none() && families.iter().any(|own| own.needs_groups(problem, known)));
    let mut found = if is_needed {
        first.search(problem, lead)
    } else {
        Vec::new()
    };
    let (starts, mut likeliest) = (
        Vec::from_iter(
            given
                .cloned()
                .into_iter()
                .chain(found.iter().map(Candidate::start)),
        ),
        vec![0],
    );
    if let Some(best) = leader(&found) {
        // Sources can follow a skewed group that took several ellipses, so the count of groups that
        // lie apart is tried too.
        let counts = [problem.score.islands(&best.weights), best.count()];
        likeliest = counts
            .map(|count| {
                found
                    .iter()
                    .rposition(|own| own.count() <= count)
                    .unwrap_or(0)
            })
            .into();
        likeliest.dedup();
    }
    (lead.starts, lead.likeliest) = (&starts, &likeliest[..likeliest.len().min(starts.len())]);
    found.retain(|_| has_first);
    for family in families
        .iter()
        .filter(|own| own.shape() != first.shape() && !problem.plan.monitor.cancelled())
    {
        let more = family.search(
            problem,
            Lead {
                rival: leader(&found),
                ..lead
            },
        );
        found.extend(more);
    }
    found
        .into_iter()
        .map(|candidate| Candidate {
            restart,
            ..candidate
        })
        .collect()
}

pub(super) fn allowed(problem: &Problem) -> Vec<&'static dyn Family> {
    FAMILIES
        .into_iter()
        .filter(|family| family.is_allowed(problem))
        .collect()
}

pub(super) fn search(problem: &Problem, given: Option<&Start>) -> Result<Searched, Error> {
    let (plan, mut families) = (problem.plan, allowed(problem));
    let all_rows = || Vec::from_iter(problem.rows().weights().into_iter().enumerate());
    let winner = |own: &Problem, candidate: &Candidate, rows: Vec<(usize, f64)>| Winner {
        clusters: own.clusters(&candidate.mixture, &candidate.weights),
        evidence: candidate.evidence,
        candidate: candidate.clone(),
        rows,
    };
    let mut candidates = restart(problem, &families, given, 0, &[]);
    plan.monitor.advance(1);
    let first = leader(&candidates)
        .cloned()
        .ok_or_else(|| failure(problem))?;
    let in_reach = |family: &&dyn Family| {
        let least = first.score - REACH * problem.rows().weight;
        candidates
            .iter()
            .any(|own| own.shape() == family.shape() && own.score >= least)
    };
    families.retain(in_reach);

    // With one component for each class, a resample can only find the same fit again.
    let may_differ = plan.options.max_clusters > problem.rows().data.classes().len();
    let another = |number: usize| {
        // The paper's restarts all have all the rows.
        let is_resampled = plan.options.method == Method::Default;
        let rows = match is_resampled {
            true => resample(problem.rows(), plan.options.sequence, number - 1, |set| {
                plan.random(Stream::Resample, set)
            }),
            false => all_rows(),
        };
        let own = (rows.len() > 1 && !plan.monitor.cancelled()).then(|| problem.select(&rows))?;
        let found = restart(&own, &families, None, number, &candidates);
        let best = leader(&found)?;
        let moved = match is_resampled {
            true => (best.converged && may_differ)
                .then(|| family_of(best).adopt(problem, best, first.score))
                .flatten()
                .map(|moved| moved.after(best)),
            false => Some(best.clone()),
        };
        plan.monitor.advance(1);
        let evidence = moved.as_ref().map_or(
            best.evidence * problem.rows().weight / own.rows().weight,
            |moved| moved.evidence,
        );
        Some((
            Winner {
                evidence,
                ..winner(&own, best, rows)
            },
            moved,
        ))
    };
    let others: Vec<_> = (1..plan.options.restarts)
        .into_par_iter()
        .with_max_len(1)
        .filter_map(another)
        .collect();
    let mut winners = vec![winner(problem, &first, all_rows())];
    for (winner, moved) in others {
        winners.push(winner);
        candidates.extend(moved);
    }
    let leading = leader(&candidates).map(Candidate::shape);
    for family in families
        .iter()
        .filter(|own| leading == Some(own.shape()) || own.shape() == FAMILIES[0].shape())
    {
        let pool: Vec<&Candidate> = candidates
            .iter()
            .filter(|own| own.shape() == family.shape())
            .collect();
        if let Some(best) = leader(pool.iter().copied()).filter(|best| best.converged) {
            let better: Vec<_> = family
                .improve(problem, &pool)
                .into_iter()
                .map(|own| own.after(best))
                .collect();
            candidates.extend(better);
        }
    }
    if plan.monitor.cancelled() {
        return Err(Error::Cancelled);
    }
    Ok(Searched {
        candidates,
        winners,
    })
}

/// Why a search found nothing.
pub(super) fn failure(problem: &Problem) -> Error {
    if problem.plan.monitor.cancelled() {
        Error::Cancelled
    } else if problem.plan.options.shape == Shape::Square {
        Error::setting(
            "shape",
            "is `square`, which needs a source for every column and about 20 rows a column in each cluster; leave it out",
        )
    } else if problem.rows().data.subjects.is_some() {
        Error::Shape("every fit had a cluster of one subject; give more subjects, or an exact number of clusters".to_owned())
    } else {
        Error::Breakdown
    }
}
