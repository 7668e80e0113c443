//! Panels that the report and the paper's figures share.

use math::linalg;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut1, Axis, s};
use report::{Colour, Panel, Series};

use super::positions::Positions;
use super::{Fitted, errors};
use crate::Result;

/// More points than this only blot a scatter plot.
const POINTS: usize = 3000;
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
pub(super) fn bulk(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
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
    fn shown_rows(&self, limit: usize, include: impl Fn(usize) -> bool) -> Vec<usize> {
        let counts = |&row: &usize| {
            include(row)
                && self.weight(row) > 0.0
                && self.data.row(row).iter().any(|value| !value.is_nan())
        };
        thinned((0..self.data.nrows()).filter(counts).collect(), limit)
    }

    /// The sources of a cluster's own rows.
    pub(super) fn sources_of(&self, cluster: usize) -> Array2<f64> {
        let rows = self.shown_rows(HISTOGRAM_ROWS, |row| {
            self.inference.cluster[row] == cluster && self.inference.outlier[row] < 0.5
        });
        self.inference.sources.select(Axis(0), &rows)
    }
}

/// A sample of the rows in a plane: the two columns, or the first two principal components.
pub(super) struct Plane {
    /// The sample, with its gaps filled.
    rows: Array2<f64>,
    origin: Array1<f64>,
    /// Columns × 2, or × 1 for a table of one column.
    axes: Array2<f64>,
    labels: Vec<String>,
    /// A measure of each column's spread that wild values do not move.
    pub spreads: Array1<f64>,
}

impl Plane {
    pub(super) fn new(fitted: &Fitted<'_>) -> Result<Self> {
        let sample = fitted
            .data
            .select(Axis(0), &fitted.shown_rows(POINTS, |_| true));
        let rows = fitted
            .fit
            .model
            .impute(sample.view())
            .map_err(|error| errors::under("model", error))?;
        let columns = rows.ncols();
        let mut tamed = rows.clone();
        let (mut origin, mut spreads) = (Array1::zeros(columns), Array1::ones(columns));
        for (n, mut column) in tamed.columns_mut().into_iter().enumerate() {
            let (low, high) = bulk(column.iter().copied());
            let width = if high > low { high - low } else { 1.0 };
            column.mapv_inplace(|value| (value.clamp(low, high) - low) / width);
            let mean = column.mean().unwrap_or(0.0);
            let spread = Some(column.pow2().mean().unwrap_or(0.0) - mean * mean)
                .filter(|&variance| variance > 0.0)
                .map_or(1.0, f64::sqrt);
            column.mapv_inplace(|value| (value - mean) / spread);
            (origin[n], spreads[n]) = (low + mean * width, spread * width);
        }
        if columns <= 2 {
            let (origin, axes) = (Array1::zeros(columns), Array2::eye(columns));
            return Ok(Self {
                rows,
                origin,
                axes,
                labels: fitted.names.clone(),
                spreads,
            });
        }
        let axes = leading_axes(tamed.view()) / spreads.view().insert_axis(Axis(1));
        let labels = ["first", "second"]
            .map(|rank| format!("{rank} principal component"))
            .to_vec();
        Ok(Self {
            rows,
            origin,
            axes,
            labels,
            spreads,
        })
    }

    fn place(&self, row: ArrayView1<f64>) -> (f64, f64) {
        let point = (&row - &self.origin).dot(&self.axes);
        (point[0], point.get(1).copied().unwrap_or(0.0))
    }

    /// The rows by their cluster under `model`. In two columns, lines show each source's direction.
    pub(super) fn clusters(
        &self,
        title: &str,
        model: &vbica::Model,
        legend: bool,
    ) -> Result<Panel> {
        let labels = model
            .apply(self.rows.view())
            .map_err(|error| errors::under("model", error))?
            .cluster;
        let points: Vec<_> = self.rows.outer_iter().map(|row| self.place(row)).collect();
        let (x, y) = (
            bulk(points.iter().map(|point| point.0)),
            bulk(points.iter().map(|point| point.1)),
        );
        let in_view =
            |point: &(f64, f64)| (x.0..=x.1).contains(&point.0) && (y.0..=y.1).contains(&point.1);
        let title = match points.iter().filter(|point| !in_view(point)).count() {
            0 => title.to_owned(),
            far => format!("{title} ({far} far out, not shown)"),
        };
        let mut panel = Panel::new(title)
            .x_label(&self.labels[0])
            .y_label(self.labels.get(1).map_or("density", String::as_str));
        for c in 0..model.clusters().len() {
            let own = points
                .iter()
                .zip(&labels)
                .filter(|&(point, &label)| label == c && in_view(point));
            let own = own.map(|(&point, _)| point);
            let series = match self.labels.len() {
                1 => Series::histogram(own.map(|point| point.0), 30).group(c),
                _ => Series::scatter(own).group(c).size(0.8),
            };
            panel.add(if legend {
                series.label(format!("cluster {c}"))
            } else {
                series
            });
        }
        for cluster in model.clusters().iter().filter(|_| self.rows.ncols() == 2) {
            for direction in cluster.mixing.columns() {
                let ends = [-2.0, 2.0].map(|deviations| {
                    self.place((&direction * deviations + &cluster.centre).view())
                });
                let is_near = |value: f64, (low, high): (f64, f64)| {
                    (2.0 * low - high..=2.0 * high - low).contains(&value)
                };
                if ends
                    .iter()
                    .all(|end| is_near(end.0, x) && is_near(end.1, y))
                {
                    panel.add(Series::line(ends).colour(Colour::BLACK));
                }
            }
        }
        Ok(panel)
    }
}

/// The two leading principal axes of centred rows, by subspace iteration, which stays cheap for
/// thousands of columns.
fn leading_axes(rows: ArrayView2<f64>) -> Array2<f64> {
    const PASSES: usize = 30;
    let mut axes =
        Array2::from_shape_fn((rows.ncols(), 2), |(n, k)| ((1 + n * (k + 2)) as f64).sin());
    for _ in 0..PASSES {
        axes = linalg::product(rows.t(), linalg::product(rows, axes.view()).view());
        let (mut first, mut second): (ArrayViewMut1<f64>, ArrayViewMut1<f64>) =
            axes.multi_slice_mut((s![.., 0], s![.., 1]));
        first /= first.dot(&first).sqrt().max(f64::MIN_POSITIVE);
        let overlap = first.dot(&second);
        second.scaled_add(-overlap, &first);
        second /= second.dot(&second).sqrt().max(f64::MIN_POSITIVE);
    }
    axes
}

/// A density across `range`.
pub(super) fn curve((low, high): (f64, f64), density: impl Fn(f64) -> f64) -> Series {
    let xs = (0..=CURVE_POINTS).map(|i| low + (high - low) * i as f64 / CURVE_POINTS as f64);
    Series::line(xs.map(|x| (x, density(x))))
}

/// A source's histogram under its fitted density and that density's Gaussians, and the range shown.
/// With a `sign` of −1 it is mirrored.
pub(super) fn source(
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
pub(super) fn evidence(title: &str, fit: &vbica::Fit) -> Panel {
    use vbica::Event as E;
    let kinds = [
        "cluster split",
        "cluster merged or gone",
        "source dropped",
        "source added",
        "other change",
    ];
    let kind = |event| match event {
        E::Split | E::SplitByJ | E::SplitToCount => 0,
        E::Merge | E::Death | E::Removal => 1,
        E::SourceDropped => 2,
        E::SourceAdded => 3,
        _ => 4,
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
            panel.add(Series::scatter(points).group(index).size(1.8).label(name));
        }
    }
    panel
}

/// One value for each column, drawn at the column's position.
pub(super) fn map(title: String, positions: &Positions, values: ArrayView1<f64>) -> Panel {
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
