//! Panels that the report and the paper's figures share.

use ndarray::{Array2, ArrayView1, Axis};
use report::{Colour, Panel, Series};

use super::Fitted;
use super::positions::Positions;

/// Enough values for a smooth histogram.
const HISTOGRAM_ROWS: usize = 20_000;
const CURVE_POINTS: usize = 160;

/// At most `limit` of `rows`, spread through them. Golden-ratio offsets keep the choice from
/// falling in step with a periodic signal.
fn thinned(rows: Vec<usize>, limit: usize) -> Vec<usize> {
    if rows.len() <= limit {
        return rows;
    }
    let stride = rows.len() as f64 / limit as f64;
    let pick =
        |i: usize| rows[((i as f64 + (i as f64 * 0.618_033_988_75).fract()) * stride) as usize];
    (0..limit).map(pick).collect()
}

/// The range of `values` without the few that lie far outside the rest.
pub(crate) fn bulk(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let mut values: Vec<_> = values
        .into_iter()
        .filter(|value| value.is_finite())
        .collect();
    values.sort_by(f64::total_cmp);
    let Some(last) = values.len().checked_sub(1) else {
        return (-1.0, 1.0);
    };
    let (low, high) = (values[last / 40], values[last - last / 40]);
    let near = |value: &&f64| low == high || (2.0 * low - high..=2.0 * high - low).contains(*value);
    let mut kept = values.iter().filter(near);
    let least = kept.next().copied().unwrap_or(low);
    (least, kept.next_back().copied().unwrap_or(high))
}

impl Fitted<'_> {
    /// The rows that took part in the fit, of those that `include` admits, thinned to `limit`.
    pub(crate) fn shown_rows(&self, limit: usize, include: impl Fn(usize) -> bool) -> Vec<usize> {
        let counts = |&row: &usize| {
            include(row)
                && self.weight(row) > 0.0
                && self.data.row(row).iter().any(|value| !value.is_nan())
        };
        thinned((0..self.data.nrows()).filter(counts).collect(), limit)
    }

    /// The sources of a cluster's own rows.
    pub(crate) fn sources_of(&self, cluster: usize) -> Array2<f64> {
        let rows = self.shown_rows(HISTOGRAM_ROWS, |row| {
            self.inference.cluster[row] == cluster && self.inference.outlier[row] < 0.5
        });
        self.inference.sources.select(Axis(0), &rows)
    }
}

/// A density across `range`.
pub(crate) fn curve((low, high): (f64, f64), density: impl Fn(f64) -> f64) -> Series {
    let xs = (0..=CURVE_POINTS).map(|i| low + (high - low) * i as f64 / CURVE_POINTS as f64);
    Series::line(xs.map(|x| (x, density(x))))
}

/// A source's histogram under its fitted density and that density's Gaussians, and the range shown.
/// With a `sign` of −1 it is mirrored.
pub(crate) fn source(
    title: String,
    values: ArrayView1<f64>,
    source: &vbica::Source,
    sign: f64,
) -> (Panel, (f64, f64)) {
    let values = values.mapv(|value| sign * value);
    let (low, high) = bulk(values.iter().copied());
    let range = (low.min(-1.0) - 0.4, high.max(1.0) + 0.4);
    let bins = ((values.len() as f64).sqrt() as usize * 3 / 2).clamp(8, 50);
    let shown = values
        .iter()
        .copied()
        .filter(|value| (low..=high).contains(value));
    let mut panel = Panel::new(title).x_label("source value").y_label("density");
    panel.add(
        Series::histogram(shown, bins)
            .colour(Colour::GREY)
            .label("recovered source"),
    );
    for gaussian in &source.gaussians {
        panel.add(
            curve(range, |x| gaussian.density(sign * x))
                .group(0)
                .dotted()
                .label("its Gaussians"),
        );
    }
    panel.add(
        curve(range, |x| source.density(sign * x))
            .group(0)
            .label("fitted density"),
    );
    (panel, range)
}

/// The bound at each step, with the changes of structure marked.
pub(crate) fn evidence(title: &str, fit: &vbica::Fit) -> Panel {
    use vbica::Event as E;
    let kinds = [
        "split or birth",
        "merge or death",
        "source dropped",
        "source added",
        "fresh start",
        "noise model",
        "finishing step",
    ];
    let kind = |event| match event {
        E::Split | E::SplitByJ | E::SplitToCount | E::Birth => 0,
        E::Merge | E::Death | E::Removal => 1,
        E::SourceDropped => 2,
        E::SourceAdded => 3,
        E::SourceReinitialised | E::ClusterRestarted => 4,
        E::NoiseModel | E::Tails => 5,
        _ => 6,
    };
    let point = |step: &vbica::Step| (step.iteration as f64, step.bound);
    let mut panel = Panel::new(title)
        .x_label("iteration")
        .y_label("evidence bound (nats)");
    panel.add(Series::line(fit.trace.iter().map(point)).colour(Colour::BLACK));
    for (index, name) in kinds.into_iter().enumerate().rev() {
        let steps = fit
            .trace
            .iter()
            .filter(|step| step.event.map(kind) == Some(index));
        let points: Vec<_> = steps.map(point).collect();
        if !points.is_empty() {
            panel.add(Series::scatter(points).group(index).size(1.2).label(name));
        }
    }
    panel
}

/// One value for each column, drawn at the column's position.
pub(crate) fn map(title: String, positions: &Positions, values: ArrayView1<f64>) -> Panel {
    let values: Vec<_> = positions
        .columns
        .iter()
        .map(|&column| values[column])
        .collect();
    let panel = Panel::map(title, &positions.points, &values);
    match positions.unit {
        Some(unit) => panel.x_label(unit).y_label(unit),
        None => panel,
    }
}
