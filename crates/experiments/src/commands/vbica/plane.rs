//! Rows drawn in a plane, by cluster.

use math::linalg;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut1, Axis, s};
use report::{Colour, Panel, Series};

use super::panels::bulk;
use super::{Fitted, errors};
use crate::Result;

/// More points than this only blot a scatter plot.
const POINTS: usize = 3000;

/// A sample of the rows in a plane: the two columns, or the first two principal components.
pub(crate) struct Plane {
    /// The sample, with its gaps filled.
    rows: Array2<f64>,
    origin: Array1<f64>,
    /// Columns × 2, or × 1 for a table of one column.
    axes: Array2<f64>,
    labels: Vec<String>,
}

impl Plane {
    pub(crate) fn new(fitted: &Fitted<'_>) -> Result<Self> {
        let sample = fitted
            .data
            .select(Axis(0), &fitted.shown_rows(POINTS, |_| true));
        let rows = fitted
            .fit
            .model
            .impute(sample.view())
            .map_err(|error| errors::under("model", error))?;
        let columns = rows.ncols();
        // The axes come from a copy in which wild values are pulled in, so that they cannot turn them.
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
        })
    }

    fn place(&self, row: ArrayView1<f64>) -> (f64, f64) {
        let point = (&row - &self.origin).dot(&self.axes);
        (point[0], point.get(1).copied().unwrap_or(0.0))
    }

    /// The rows by their cluster under `model`. In two columns, lines show each source's direction.
    pub(crate) fn clusters(
        &self,
        title: &str,
        model: &vbica::Model,
        legend: bool,
    ) -> Result<Panel> {
        let found = model
            .apply(self.rows.view())
            .map_err(|error| errors::under("model", error))?;
        let label = |(&cluster, &outlier): (&usize, &f64)| (outlier <= 0.5).then_some(cluster);
        let labels: Vec<_> = found
            .cluster
            .iter()
            .zip(&found.outlier)
            .map(label)
            .collect();
        let points: Vec<_> = self.rows.outer_iter().map(|row| self.place(row)).collect();
        // The view takes in every cluster, however small, but not wild values.
        let range = |axis: fn(&(f64, f64)) -> f64| {
            let own = |c| {
                points
                    .iter()
                    .zip(&labels)
                    .filter(move |&(_, &label)| label == Some(c))
                    .map(|(point, _)| axis(point))
            };
            let present = (0..model.clusters().len()).filter(|&c| labels.contains(&Some(c)));
            let union = |a: (f64, f64), b: (f64, f64)| (a.0.min(b.0), a.1.max(b.1));
            present
                .map(|c| bulk(own(c)))
                .fold(bulk(points.iter().map(axis)), union)
        };
        let (x, y) = (range(|point| point.0), range(|point| point.1));
        let in_view =
            |point: &(f64, f64)| (x.0..=x.1).contains(&point.0) && (y.0..=y.1).contains(&point.1);
        let title = match points.iter().filter(|point| !in_view(point)).count() {
            0 => title.to_owned(),
            far => format!("{title} ({far} far out, not shown)"),
        };
        let mut panel = Panel::new(title)
            .x_label(&self.labels[0])
            .y_label(self.labels.get(1).map_or("density", String::as_str));
        let outliers = (labels.contains(&None) && self.labels.len() > 1).then_some(None);
        for c in (0..model.clusters().len()).map(Some).chain(outliers) {
            let own = points
                .iter()
                .zip(&labels)
                .filter(|&(point, &label)| label == c && in_view(point));
            let own = own.map(|(&point, _)| point);
            let series = match self.labels.len() {
                1 => Series::histogram(own.map(|point| point.0), 30),
                _ => Series::cloud(own),
            };
            let (series, name) = match c {
                Some(c) => (series.group(c), format!("cluster {c}")),
                None => (series.colour(Colour::GREY), "no cluster".to_owned()),
            };
            panel.add(if legend { series.label(name) } else { series });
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
