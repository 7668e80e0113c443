//! The last touch to a fit: its sources are turned by their [spacings](crate::ica::spacings), and the
//! mixing and the densities follow.
//!
//! The polished posterior's own bound is a few nats lower, since its Gaussians cannot see what the
//! spacings see. Both bound the same evidence, so the run keeps the higher.

use math::linalg;
use ndarray::Array1;
use rayon::prelude::*;

use crate::Event;
use crate::analyser::pass::{Reach, Tables};
use crate::analyser::posterior::{Analyser, Stride};
use crate::engine::Run;
use crate::gating::Parameters;
use crate::ica::spacings;

/// A source's error of mixing has a variance near 1/n. Where its noise is this many times larger,
/// the noise hides both that error and the edges that would show it.
const LOUDEST_NOISE: f64 = 10.0;
/// Plain updates after the turn. They refit the densities and barely turn the sources back.
const UPDATES: usize = 10;
/// A turn within a pair's error costs the bound about a nat. A polish that costs this many for each
/// pair has been misled, and is given up.
const DEAREST_TURN: f64 = 5.0;

/// Polishes every cluster that can gain by it.
pub(super) fn polish(run: &mut Run) {
    let clusters = &run.posterior.clusters;
    let polished: Vec<Option<Analyser>> = (0..clusters.len())
        .into_par_iter()
        .map(|c| polished(run, c))
        .collect();
    if polished.iter().all(Option::is_none) {
        return;
    }
    let mut posterior = run.posterior.clone();
    let mut least = run.bound;
    for (cluster, polished) in posterior.clusters.iter_mut().zip(polished) {
        if let Some(polished) = polished {
            *cluster = polished;
            let count = cluster.sources.len();
            least -= DEAREST_TURN * (count * (count - 1) / 2) as f64;
        }
    }
    let mut trial = run.afresh(posterior);
    for _ in 0..UPDATES {
        let mut next = trial.posterior.clone();
        next.update(&trial.pass.sums, run.plan.context, Stride::default());
        trial.step_to(next, Reach::Members, trial.bound);
    }
    if trial.bound >= least {
        trial.bound = trial.bound.max(run.bound);
        run.adopt(trial, Event::Polished);
    }
}

fn polished(run: &Run, c: usize) -> Option<Analyser> {
    let (cluster, shares) = (&run.posterior.clusters[c], run.pass.shares(run.rows, c));
    let count = cluster.sources.len();
    // A row with fewer cells than sources does not fix them.
    let own: Vec<usize> = (0..shares.len())
        .filter(|&t| shares[t] > 0.5 && usize::from(run.rows.list[t].observed) >= count)
        .collect();
    let quiet: Vec<bool> = (cluster.signal_to_noise().iter())
        .map(|ratio| own.len() as f64 / ratio < LOUDEST_NOISE)
        .collect();
    let pairs: Vec<(usize, usize)> = (0..count)
        .flat_map(|a| (0..a).map(move |b| (a, b)))
        .filter(|&(a, b)| quiet[a] || quiet[b])
        .collect();
    // Rows beyond a limit would leave an edge that is not a source's.
    let is_cut = |t: usize| shares[t] > 0.5 && run.rows.list[t].censored;
    if !spacings::suit(own.len(), pairs.len())
        || (0..shares.len()).any(is_cut)
        || run.plan.monitor.cancelled()
    {
        return None;
    }
    let rows = (run.rows).select(own.iter().map(|&t| (t, run.rows.list[t].weight)));
    if rows
        .standardised()
        .columns()
        .into_iter()
        .any(|cells| is_tied(cells.to_vec()))
    {
        return None;
    }

    let tables = Tables::new(&run.posterior, run.plan.context, Parameters::AtMeans, true);
    let mut sources = tables.sources(&rows, c);
    let weights = Array1::from(rows.weights()) / rows.weight;
    let means = weights.dot(&sources);
    sources -= &means;
    let deviations = weights.dot(&sources.pow2()).sqrt();
    let turn = spacings::turn(
        (sources / &deviations).reversed_axes(),
        weights.view(),
        &pairs,
    );

    // The sources keep their means and scales, so that their densities stay nearly right.
    let back = linalg::inverse(turn.view())?;
    let mut cluster = cluster.clone();
    let mixing =
        linalg::product((&cluster.mixing.mean * &deviations).view(), back.view()) / deviations;
    let shifts = (&cluster.mixing.mean - &mixing).dot(&means);
    for (centre, shift) in cluster.mixing.centre.iter_mut().zip(shifts) {
        centre.mean += shift;
    }
    cluster.mixing.mean.assign(&mixing);
    Some(cluster)
}

/// Whether some of a column's cells, but not all, fill half a spacing with one value. The spacings
/// would then turn a source towards that column, for the sake of its ties.
fn is_tied(mut cells: Vec<f64>) -> bool {
    cells.retain(|cell| !cell.is_nan());
    cells.sort_unstable_by(f64::total_cmp);
    let tied = |run: &[f64]| (spacings::window(cells.len())..cells.len()).contains(&run.len());
    cells.chunk_by(|a, b| a == b).any(tied)
}
