//! The polish of the sources.

use ndarray::{Array1, Array2, Axis, array};
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::Uniform;
use vbica::{Data, Event, Fit, Options};

use crate::{normal, skewed, stack};

/// A uniform and an exponential source, and three columns that mix them with little noise.
fn hard_edged(seed: u64) -> (Array2<f64>, Array2<f64>) {
    let (mut sources, flat) = (skewed(300, 2, seed), Uniform::new(-1.7, 1.7).unwrap());
    let uniform = Array1::random_using(300, flat, &mut math::random(seed, 102));
    sources.column_mut(0).assign(&uniform);
    let rows = sources.dot(&array![[1.0, 0.4, -0.7], [0.5, -1.0, 0.3]]);
    (sources, rows + normal((300, 3), seed) * 0.002)
}

fn one_cluster(data: Data, polish: bool) -> Fit {
    let mut options = Options::default();
    (options.clusters, options.sources, options.restarts) = (Some(1), Some(2), 1);
    options.parts.polish = polish;
    vbica::fit(data, &options, 0, &math::Silent).unwrap()
}

fn is_polished(fit: &Fit) -> bool {
    (fit.trace.iter()).any(|step| step.event == Some(Event::Polished))
}

/// The true sources' mean SNR in those that the saved unmixing gives.
fn decibels(fit: &Fit, sources: &Array2<f64>, rows: &Array2<f64>) -> f64 {
    let unit = |x: &Array2<f64>| (x - x.mean_axis(Axis(0)).unwrap()) / x.std_axis(Axis(0), 0.0);
    let found = rows.dot(&fit.model.clusters()[0].unmixing.t());
    let squares = (unit(sources).t().dot(&unit(&found)) / rows.nrows() as f64).pow2();
    let best = squares.fold_axis(Axis(1), 0.0, |best: &f64, square| best.max(*square));
    -10.0 * (1.0 - best).log10().mean().unwrap()
}

#[test]
fn sources_with_hard_edges_gain_with_and_without_gaps_and_weights() {
    let mut gains = [0.0; 3];
    for seed in 0..10 {
        let (sources, rows) = hard_edged(seed);
        let mut gappy = rows.clone();
        (0..100).for_each(|t| gappy[(t, t % 3)] = f64::NAN);
        let weights = Array1::from_shape_fn(300, |t| (1 + t % 3) as f64);
        let cases = [
            Data::new(rows.view()),
            Data::new(gappy.view()),
            Data::new(rows.view()).with_weights(weights.view()),
        ];
        for (gain, data) in gains.iter_mut().zip(cases) {
            let [with, without] =
                [true, false].map(|polish| decibels(&one_cluster(data, polish), &sources, &rows));
            *gain += (with - without) / 10.0;
        }
    }
    assert!(gains.iter().all(|&gain| gain > 2.0), "{gains:?}");
}

#[test]
fn the_saved_model_describes_the_polished_sources() {
    let (_, rows) = hard_edged(0);
    let fit = one_cluster(Data::new(rows.view()), true);
    assert!(is_polished(&fit));
    let cluster = &fit.model.clusters()[0];
    let sources = fit.model.apply(rows.view()).unwrap().sources;
    let unmixed = (&rows - &cluster.centre).dot(&cluster.unmixing.t());
    assert!((&sources - unmixed).iter().all(|gap| gap.abs() < 1e-3));
    for (source, values) in cluster.sources.iter().zip(sources.columns()) {
        // The density's mass in each of some bins is that of the values.
        for low in [-2.0, -1.0, 0.0, 1.0] {
            let inside = |value: &f64| f64::from((low..low + 1.0).contains(value));
            let at = |step| source.density(low + (f64::from(step) + 0.5) / 100.0);
            let mass = (0..100).map(at).sum::<f64>() / 100.0;
            assert!((values.map(inside).mean().unwrap() - mass).abs() < 0.06);
        }
    }
}

#[test]
fn ties_are_left_alone_but_repeated_rows_are_weights() {
    let (_, rows) = hard_edged(1);
    let floored = rows.mapv(|cell| cell.max(-1.0));
    let two = ndarray::s![.., ..2];
    assert!(!is_polished(&one_cluster(
        Data::new(floored.slice(two)),
        true
    )));
    let twice = stack(&[rows.clone(), rows]);
    assert!(is_polished(&one_cluster(Data::new(twice.view()), true)));
}
