//! Small tables of numbers in a model file.

use math::archive::{self, Reader};
use ndarray::{Array2, Ix2};

use crate::Error;

pub(crate) fn table<T, const WIDTH: usize>(
    items: impl IntoIterator<Item = T>,
    line: impl Fn(T) -> [f64; WIDTH],
) -> Array2<f64> {
    Array2::from(items.into_iter().map(line).collect::<Vec<_>>())
}

pub(crate) fn damaged(name: &str, problem: &str) -> Error {
    archive::Error::damaged(name, problem).into()
}

/// A table of this width, and height if given, in which some columns are positive.
pub(crate) fn positive_table(
    file: &mut Reader,
    name: &str,
    height: Option<usize>,
    width: usize,
    positive: &[usize],
) -> Result<Array2<f64>, Error> {
    let table = file.array::<Ix2>(name)?;
    if table.ncols() != width || height.is_some_and(|height| height != table.nrows()) {
        return Err(damaged(name, "has the wrong shape"));
    } else if positive
        .iter()
        .any(|&column| table.column(column).iter().any(|&value| value <= 0.0))
    {
        return Err(damaged(name, "has a value that is not positive"));
    }
    Ok(table)
}

/// A number that the file may lack, and that is at least `least`.
pub(crate) fn optional(file: &mut Reader, name: &str, least: f64) -> Result<Option<f64>, Error> {
    match file.has(name).then(|| file.number(name)).transpose()? {
        Some(value) if value < least => Err(damaged(name, "is out of range")),
        value => Ok(value),
    }
}
