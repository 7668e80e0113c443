//! What can be said of how a table was recorded.

use super::note::Note;
use crate::data::{Cell, Sample, Scaling};

/// Repeats are worth a note from this share of the rows on.
const MANY_REPEATS: f64 = 0.1;

/// Notes on piled values, columns of two values, and repeated rows.
pub(crate) fn of_recording(sample: &Sample, scaling: &Scaling) -> Vec<Note> {
    let piles = |wanted: fn(Cell) -> bool| {
        let all = scaling
            .grains
            .iter()
            .enumerate()
            .flat_map(|(n, grain)| grain.piles.iter().map(move |pile| (n, pile)));
        Some(
            all.filter(|pile| wanted(pile.1.means))
                .map(|(n, pile)| (n, pile.value))
                .collect::<Vec<_>>(),
        )
        .filter(|piles| !piles.is_empty())
    };
    let has_two_values = |&n: &usize| {
        let mut values = sample
            .values
            .column(n)
            .into_iter()
            .filter(|value| !value.is_nan());
        let first = values.next();
        let mut others = values.filter(|&value| Some(value) != first);
        others
            .next()
            .is_some_and(|second| others.all(|value| value == second))
    };
    let binary: Vec<usize> = (0..scaling.columns()).filter(has_two_values).collect();
    let (rows, distinct) = (sample.drawn, sample.weights.len());
    let repeated = (rows - distinct) as f64 >= MANY_REPEATS * rows as f64
        && scaling.is_fine_for(sample.weights.sum());
    let notes = [
        piles(|cell| cell != Cell::Gap).map(Note::Censored),
        piles(|cell| cell == Cell::Gap).map(Note::Piled),
        (!binary.is_empty() && distinct > 2).then_some(Note::TwoValues(binary)),
        repeated.then_some(Note::Repeats { rows, distinct }),
    ];
    notes.into_iter().flatten().collect()
}
