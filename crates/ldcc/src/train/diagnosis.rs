//! The cautions of a fit.

use ndarray::{ArrayView1, ArrayView2, Axis, s};

use super::sample::Sample;
use crate::note::Note;
use crate::options::Options;
use crate::parameters::Parameters;

/// Counters are looked for in this many rows at the top of the features.
const COUNTED_ROWS: usize = 20_000;

/// Themes with a smaller share of the data are not worth a caution.
const SLIGHT_SHARE: f64 = 1e-3;

/// What can be told from the features as the user gave them.
pub(super) fn of_input(sample: &Sample, options: &Options) -> Vec<Note> {
    let mut notes = Vec::new();
    let (items, themes) = (sample.items.nrows(), options.image_themes);
    if items < themes {
        notes.push(Note::FewItems { items, themes });
    }
    let (classes, themes) = (sample.classes.len(), options.task_themes);
    if classes < themes {
        notes.push(Note::FewClasses { classes, themes });
    }
    let variances = sample.items.var_axis(Axis(0), 0.0);
    let nearly_all = 0.999 * variances.sum();
    if variances.len() > 1 {
        let dominant = variances.iter().position(|&variance| variance > nearly_all);
        notes.extend(dominant.map(Note::DominantFeature));
    }
    let counters = counters(sample.tasks.features);
    if !counters.is_empty() {
        notes.push(Note::Counters(counters));
    }
    notes
}

fn counters(features: ArrayView2<f64>) -> Vec<usize> {
    let top = features.slice(s![..features.nrows().min(COUNTED_ROWS), ..]);
    (0..top.ncols())
        .filter(|&feature| counts_up(top.column(feature)))
        .collect()
}

/// Whether the values are whole numbers that mostly change by going up one.
fn counts_up(values: ArrayView1<f64>) -> bool {
    if values.len() < 10 || values.iter().any(|value| value.fract() != 0.0) {
        return false;
    }
    let steps = || {
        values
            .iter()
            .zip(values.iter().skip(1))
            .map(|(above, below)| below - above)
    };
    let rises = steps().filter(|&step| step == 1.0).count();
    rises > 1 && 4 * rises > 3 * steps().filter(|&step| step != 0.0).count()
}

/// The least gap between two values of each feature, or 0 where values hardly ever repeat.
pub(super) fn steps(items: ArrayView2<f64>) -> Vec<f64> {
    const FIRST_LOOK: usize = 256;
    let distinct = |values: ArrayView1<f64>| {
        let mut values = values.to_vec();
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        values
    };
    let step = |values: ArrayView1<f64>| {
        let first = values.slice(s![..values.len().min(FIRST_LOOK)]);
        if 2 * distinct(first).len() > first.len() {
            return 0.0;
        }
        let gaps = distinct(values)
            .windows(2)
            .map(|pair| pair[1] - pair[0])
            .reduce(f64::min);
        gaps.unwrap_or(0.0)
    };
    items.columns().into_iter().map(step).collect()
}

/// Rounding to a step h alone has the variance h²/12. A theme far narrower than that sits on one value.
pub(super) fn collapsed(parameters: &Parameters, steps: &[f64]) -> Option<Note> {
    const FAR_NARROWER: f64 = 0.03;
    let rounding = |feature: usize| steps[feature].powi(2) / 12.0;
    let is_collapsed = |&feature: &usize| {
        let mut themes = parameters.image_themes.iter().zip(&parameters.image_shares);
        themes.any(|(theme, &share)| {
            share > SLIGHT_SHARE && theme.variances()[feature] < FAR_NARROWER * rounding(feature)
        })
    };
    let features: Vec<usize> = (0..steps.len()).filter(is_collapsed).collect();
    let floor = features
        .iter()
        .map(|&feature| rounding(feature))
        .reduce(f64::max)?;
    Some(Note::Collapsed { features, floor })
}

/// Σα is a number of imagined items. Once it is many times the `shots` of a class, the class's own
/// items no longer move its shares, and the data cannot tell it from infinity.
pub(super) fn runaway_alpha(parameters: &Parameters, shots: f64) -> Option<Note> {
    let (sums, limit) = (
        parameters.alpha.sum_axis(Axis(1)),
        (10.0 * shots).max(100.0),
    );
    let themes: Vec<usize> = (0..sums.len())
        .filter(|&theme| sums[theme] > limit && parameters.task_shares[theme] > SLIGHT_SHARE)
        .collect();
    let largest = themes.iter().map(|&theme| sums[theme]).reduce(f64::max)?;
    Some(Note::RunawayAlpha { themes, largest })
}
