//! Models of earlier formats, brought up to date once as they are read.

use math::archive::Reader;
use math::{Silent, linalg};
use ndarray::{Array2, Axis};
use ndarray_rand::rand::Rng;
use ndarray_rand::rand_distr::StandardNormal;

use super::distances::{read_contrast, read_fixed_domain};
use crate::census::Census;
use crate::error::{Error, Result};
use crate::parameters::Parameters;
use crate::projection::Projection;
use crate::summary::{Contrast, Domain, TunedDomain};
use crate::tasks::Tasks;

/// Items that stand in for the training data of a model of format 1.
const DRAWN_ITEMS: usize = 2000;

/// Format 1 kept nothing for `contrast` and `domain`, so they learn from items drawn from the themes.
pub(super) fn distances_of_format_1(
    parameters: &Parameters,
    projection: Option<&Projection>,
) -> Result<(Contrast, Domain)> {
    let mut random = math::random(0, 0);
    let mut items = Array2::zeros((0, parameters.features()));
    for (theme, share) in parameters.image_themes.iter().zip(&parameters.image_shares) {
        let count = ((share * DRAWN_ITEMS as f64).ceil() as usize).max(1);
        let noise = Array2::from_shape_simple_fn((count, items.ncols()), || {
            random.sample::<f64, _>(StandardNormal)
        });
        let offsets = match theme.spread.nrows() {
            1 => noise * theme.spread.sqrt(),
            _ => linalg::product(
                noise.view(),
                linalg::cholesky(theme.spread.view())
                    .ok_or(Error::NoSpread)?
                    .t(),
            ),
        };
        items
            .append(Axis(0), (offsets + &theme.mean).view())
            .expect("one width");
    }
    if let Some(map) = projection {
        items = linalg::product(items.view(), map.basis.t()) + &map.centre;
    }
    let tasks = Tasks::drawn(items.view(), 1, |_, task| {
        task.push_class(0, 0..items.nrows())
    })?;
    let contrast = Contrast::learn_unscaled(items.view(), &tasks, &Silent)?;
    let mut census = Census::of(&tasks, &Silent)?;
    // Nothing says which items were of one class, so each stands for a class of its own.
    census.classes = census.classes[0].chunks(1).map(<[usize]>::to_vec).collect();
    Ok((
        contrast,
        Domain::Tuned(TunedDomain::learn(&census, 0, &Silent)?),
    ))
}

/// Format 2 kept the deviation of a task's items as the last of the summaries of `domain`.
pub(super) fn distances_of_format_2(
    file: &mut Reader,
    features: usize,
) -> Result<(Contrast, Domain)> {
    let mut contrast = read_contrast(file, features, 0.0)?;
    let fixed = read_fixed_domain(file, &contrast)?;
    contrast.task_deviation = fixed.summaries.mean[fixed.summaries.mean.len() - 1];
    Ok((contrast, Domain::Fixed(fixed)))
}
