//! A table's rows on their way to VB-ICA: what is known of them, and which columns are modelled.

use experiments::{Annotations, Classes};
use ndarray::ArrayView2;
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use vbica::{Note, Screening};

use crate::work::refuse;

/// What the classes are called, their names, and each row's class, negative where it is unknown.
type Known<'py> = (String, Vec<String>, PyReadonlyArray1<'py, isize>);

/// `varmix._rows.Rows`.
#[derive(FromPyObject)]
pub(crate) struct Rows<'py> {
    values: PyReadonlyArray2<'py, f64>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    labels: Option<Known<'py>>,
    compared: Option<Known<'py>>,
    stretches: Option<PyReadonlyArray1<'py, isize>>,
    censored: Option<PyReadonlyArray2<'py, i8>>,
}

impl Rows<'_> {
    /// The rows in a form that other threads can read. The values are not copied.
    pub(crate) fn parts(&self) -> (ArrayView2<'_, f64>, Annotations) {
        let classes = |(column, names, of_row): &Known| Classes {
            column: column.clone(),
            names: names.clone(),
            of_row: Vec::from_iter(of_row.as_array().iter().map(|&k| k.try_into().ok())),
        };
        let numbers =
            |ids: &PyReadonlyArray1<isize>| ids.as_array().mapv(isize::cast_unsigned).to_vec();
        let mut known = Annotations::default();
        known.weights = self.weights.as_ref().map(|own| own.as_array().to_vec());
        known.labels = self.labels.as_ref().map(classes);
        known.compared = self.compared.as_ref().map(classes);
        known.stretches = self.stretches.as_ref().map(numbers);
        known.censored = self.censored.as_ref().map(|own| own.as_array().to_owned());
        (self.values.as_array(), known)
    }
}

/// The constant and the empty columns, and the command's warnings on them and on `text` columns.
#[pyfunction]
pub(crate) fn screen(
    py: Python,
    rows: Rows,
    names: Vec<String>,
    text: Vec<String>,
) -> PyResult<(Vec<usize>, Vec<usize>, Vec<String>)> {
    let (values, known) = rows.parts();
    let found = py.detach(|| Screening::of(known.data(values)));
    let Screening {
        constant, empty, ..
    } = found.map_err(refuse)?;
    let notes = [
        (!text.is_empty()).then(|| Note::TextColumns((0..text.len()).collect()).worded(&text)),
        (!constant.is_empty()).then(|| Note::ConstantColumns(constant.clone()).worded(&names)),
        (!empty.is_empty()).then(|| Note::EmptyColumns(empty.clone()).worded(&names)),
    ];
    Ok((constant, empty, notes.into_iter().flatten().collect()))
}

type Column<'py> = (Bound<'py, PyArray1<f64>>, Option<Bound<'py, PyArray1<i8>>>);

/// Reads a column of strings as the command would: its numbers and censored cells, or None for text.
#[pyfunction]
pub(crate) fn read_column(
    py: Python<'_>,
    name: String,
    cells: Vec<String>,
) -> PyResult<Option<Column<'_>>> {
    let table = datasets::table_from_text(&[name], &[cells.iter().collect()]).map_err(refuse)?;
    Ok((!table.names.is_empty()).then(|| {
        (
            PyArray1::from_iter(py, table.numbers.view().iter().copied()),
            (table.censored()).map(|marks| PyArray1::from_iter(py, marks.iter().copied())),
        )
    }))
}
