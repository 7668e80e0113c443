//! The spread of some rows, held so that its axes are cheap even if the columns far outnumber them.

use math::linalg::{self, Eigen};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use super::moments::{Moments, centred};
use crate::options::MOST_SOURCES;

/// An axis with less than this share of the largest variance is lost in rounding.
const LOST: f64 = 1e-12;

#[derive(Clone)]
enum Form {
    Covariance(Array2<f64>),
    /// R, with fewer rows than columns, such that Rᵀ R is the covariance.
    Root(Array2<f64>),
}

#[derive(Clone)]
pub(crate) struct Scatter {
    pub(crate) weight: f64,
    pub(crate) mean: Array1<f64>,
    form: Form,
}

impl Scatter {
    pub(crate) fn of(rows: ArrayView2<f64>, weights: &[f64]) -> Self {
        let (weight, mean, root) = centred(rows, weights);
        let form = if (1..root.ncols()).contains(&root.nrows()) {
            Form::Root(root)
        } else {
            Form::Covariance(linalg::product(root.t(), root.view()))
        };
        Self { weight, mean, form }
    }

    pub(crate) fn covariance(&self) -> Array2<f64> {
        match &self.form {
            Form::Covariance(covariance) => covariance.clone(),
            Form::Root(root) => linalg::product(root.t(), root.view()),
        }
    }

    pub(crate) fn variances(&self) -> Array1<f64> {
        match &self.form {
            Form::Covariance(covariance) => covariance.diag().to_owned(),
            Form::Root(root) => root.pow2().sum_axis(Axis(0)),
        }
    }

    pub(crate) fn moments(&self) -> Moments {
        Moments {
            weight: self.weight,
            mean: self.mean.clone(),
            covariance: self.covariance(),
        }
    }

    /// The spread that is left once `mixing` × `unmixing` × row is taken from each centred row.
    pub(crate) fn outside(self, mixing: ArrayView2<f64>, unmixing: ArrayView2<f64>) -> Self {
        let rest = |lines: ArrayView2<f64>| {
            &lines - &linalg::product(linalg::product(lines, unmixing.t()).view(), mixing.t())
        };
        let form = match &self.form {
            Form::Covariance(covariance) => Form::Covariance(rest(rest(covariance.view()).t())),
            Form::Root(root) => Form::Root(rest(root.view())),
        };
        Self { form, ..self }
    }

    /// The principal axes, with each column measured in one of these units. There is a variance for
    /// every column, and an axis for as many sources as a cluster can have.
    pub(crate) fn axes(&self, units: ArrayView1<f64>) -> Option<Eigen> {
        let root = match &self.form {
            Form::Covariance(covariance) => {
                return linalg::eigen((covariance / &units / units.insert_axis(Axis(1))).view());
            }
            Form::Root(root) => root / &units,
        };
        let (dual, columns) = (
            linalg::eigen(linalg::product(root.view(), root.t()).view())?,
            root.ncols(),
        );
        let seen = dual
            .values
            .iter()
            .filter(|&&value| value > LOST * dual.values[0])
            .count();
        let variances = dual.values.slice(s![..seen]);
        let mut values = Array1::zeros(columns);
        values.slice_mut(s![..seen]).assign(&variances);
        // Where the rows do not vary, any direction will do.
        let mut vectors = Array2::zeros((columns, seen.max(MOST_SOURCES).min(columns)));
        vectors.diag_mut().fill(1.0);
        let axes = linalg::product(root.t(), dual.vectors.slice(s![.., ..seen])) / variances.sqrt();
        vectors.slice_mut(s![.., ..seen]).assign(&axes);
        Some(Eigen { values, vectors })
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use ndarray_rand::{RandomExt, rand_distr::StandardNormal};

    use super::*;

    #[test]
    fn few_rows_have_the_axes_of_their_covariance() {
        let draw = |shape, stream| {
            Array2::random_using(shape, StandardNormal, &mut math::random(0, stream))
        };
        let (rows, weights) = (draw((5, 9), 0), [1.0, 2.0, 0.5, 1.0, 3.0]);
        let (mixing, unmixing, units) = (
            draw((9, 2), 1),
            draw((2, 9), 2),
            Array1::linspace(0.5, 2.0, 9),
        );
        let map = (Array2::eye(9) - mixing.dot(&unmixing)) / units.view().insert_axis(Axis(1));
        let expected = map
            .dot(&Moments::of(rows.view(), &weights).covariance)
            .dot(&map.t());
        let thin = Scatter::of(rows.view(), &weights);
        let full = Scatter {
            form: Form::Covariance(thin.covariance()),
            ..thin.clone()
        };
        for scatter in [thin, full] {
            let Eigen { values, vectors } = scatter
                .outside(mixing.view(), unmixing.view())
                .axes(units.view())
                .unwrap();
            let rebuilt = (&vectors * &values).dot(&vectors.t());
            assert_abs_diff_eq!((rebuilt - &expected).abs().sum(), 0.0, epsilon = 1e-8);
        }
    }
}
