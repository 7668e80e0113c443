//! What can be said of a table before it is fitted.

use ndarray::ArrayView1;

use super::classes;
use super::note::Note;
use super::suspects::{Suspect, suspect};
use crate::{Data, Error};

/// Weights whose mean is below this are more likely shares than counts.
const LIGHT: f64 = 0.25;

/// The columns of a table that are not worth modelling, by the rows that have a weight.
///
/// ```
/// let rows = ndarray::array![[1.5, 7.0], [0.2, 7.0], [0.9, 7.0]];
/// let screening = vbica::Screening::of(vbica::Data::new(rows.view()))?;
/// assert_eq!(screening.constant, [1]);
/// # Ok::<(), vbica::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Screening {
    /// The columns that hold one value.
    pub constant: Vec<usize>,
    /// The columns that hold none.
    pub empty: Vec<usize>,
}

impl Screening {
    /// Screens a table, or refuses it as [`fit`](crate::fit) would.
    pub fn of(data: Data) -> Result<Self, Error> {
        data.check()?;
        let mut screening = Self::default();
        for (n, column) in data.values.columns().into_iter().enumerate() {
            let mut values = counted(column, data);
            let Some(first) = values.next() else {
                screening.empty.push(n);
                continue;
            };
            // A computed constant, such as a sum of shares, differs in its last bits.
            let rounding = 4.0 * f64::EPSILON * first.abs();
            if values.all(|value| (value - first).abs() <= rounding) {
                screening.constant.push(n);
            }
        }
        Ok(screening)
    }

    /// Doubts about a table's shape, columns and weights. A fit's notes begin with the same.
    ///
    /// The columns' `names` help to spot identifiers, and may be empty.
    pub fn doubts(data: Data, names: &[String]) -> Result<Vec<Note>, Error> {
        data.check()?;
        Ok(doubts(data, names))
    }

    /// Doubts about the known classes, whose `names` these are. `new_classes` is that option.
    pub fn class_doubts(
        data: Data,
        names: &[String],
        new_classes: bool,
    ) -> Result<Vec<Note>, Error> {
        data.check()?;
        Ok(classes::doubts(data, names, new_classes))
    }
}

fn counted(column: ArrayView1<f64>, data: Data) -> impl Iterator<Item = f64> {
    let counts = move |&(row, value): &(usize, &f64)| !value.is_nan() && data.weight(row) > 0.0;
    let cells = column.into_iter().enumerate().filter(counts);
    cells.map(|(_, value)| *value)
}

pub(super) fn doubts(data: Data, names: &[String]) -> Vec<Note> {
    let (rows, columns) = data.values.dim();
    let mut notes = Vec::from_iter((columns > rows).then_some(Note::Transposed { rows, columns }));

    let judge = |n| {
        suspect(
            names.get(n).map_or("", String::as_str),
            data.values.column(n),
        )
    };
    let judged: Vec<_> = (0..columns).map(judge).collect();
    let mut add = |kind, note: fn(Vec<usize>) -> Note| {
        let which: Vec<_> = (0..columns).filter(|&n| judged[n] == Some(kind)).collect();
        notes.extend((!which.is_empty()).then(|| note(which)));
    };
    add(Suspect::Counter, Note::Counters);
    add(Suspect::Identifier, Note::Identifiers);
    add(Suspect::Label, Note::FewValues);

    let weights = (0..rows).map(|row| data.weight(row));
    let (total, rows) = (
        weights.clone().sum::<f64>(),
        weights.filter(|&weight| weight > 0.0).count(),
    );
    notes.extend((total < LIGHT * rows as f64).then_some(Note::LightWeights { total, rows }));
    notes
}
