//! The type of a column of numbers.
//!
//! Only counts, angles and codes depend on the column's unit. A yes-or-no column or a scale is one in
//! any unit.

use ndarray::ArrayView1;

use super::field::{Coding, Field, Level, Reason, Type};
use super::infer::{Asked, Guess, MOST_LEVELS, names_a_category};
use super::values::Values;
use super::{angle, codes, identifiers, zeros};
use crate::names::words;

/// A scale has at most the steps of one from 0 to 10.
const MOST_STEPS: f64 = 10.0;
/// With fewer cells to each value, a measurement could have so few values by chance.
const CELLS_A_LEVEL: usize = 4;
/// Whole numbers are counts if their median is at most this. Larger ones are as often measurements
/// without decimals, and a count that large is near enough to continuous.
const MEDIAN_COUNT: f64 = 12.0;
/// Words that make larger whole numbers counts.
const COUNTED: &[&str] = &["count", "counts", "n", "num", "number", "visits", "reads"];
/// The last level of a scale is used. The largest of some counts has under this share of the cells.
const TAIL: f64 = 0.02;
/// So many rows show that a column is a plain measurement. Any other is judged by all its rows.
const FIRST_ROWS: usize = 1 << 12;

/// `counts` tells the rows that have a weight.
pub(super) fn guess(
    name: &str,
    cells: ArrayView1<f64>,
    counts: &dyn Fn(usize) -> bool,
    asked: Asked<'_>,
) -> Result<Guess, String> {
    let known = || {
        (0..cells.len())
            .filter(|&row| counts(row))
            .map(|row| cells[row])
    };
    if cells.len() > 2 * FIRST_ROWS && asked.kind.is_none() {
        let ends = known().fold([f64::NAN; 2], |[low, high], x| [low.min(x), high.max(x)]);
        let first = Values::new(known().take(FIRST_ROWS).chain(ends));
        let is_fine = !first.are_whole() && first.len() > MOST_LEVELS;
        if is_fine && ends[0] != 0.0 && !ends.into_iter().any(codes::is_customary) {
            let first = Values::new(first.iter());
            let guess = of_values(name, &first, asked)?;
            if guess.field == Field::number(name.to_owned()) {
                return Ok(guess);
            }
        }
    }
    of_values(name, &Values::new(known()), asked)
}

fn of_values(name: &str, values: &Values, asked: Asked<'_>) -> Result<Guess, String> {
    let mut field = Field::number(name.to_owned());
    let mut found = codes::find(values);
    if asked.kind.is_some() {
        found.doubtful.append(&mut found.certain);
    }
    let values = &values.without(&found.certain);
    field.codes = found.certain;
    let field = match (values.len(), asked.kind) {
        (0, _) => field.set_aside(Reason::Empty),
        _ if values.is_constant() => {
            let constant = Coding::Constant(values.range().1);
            field
                .typed(Type::Number, constant)
                .set_aside(Reason::Constant)
        }
        (_, Some(given)) => as_type(field, values, given.kind, given.period)?,
        (_, None) => {
            let (kind, period) = inferred(name, values);
            let field = as_type(field, values, kind, period)?;
            match identifiers::suspect(name, values, asked.columns) {
                Some(reason) if !asked.is_used => field.set_aside(reason),
                _ => field,
            }
        }
    };
    Ok(Guess {
        field,
        distinct: values.len(),
        cells: values.cells,
        is_counts: values.are_whole() && values.range().0 >= 0.0,
        doubtful: found.doubtful,
        zeros: zeros::of(values).filter(|_| asked.kind.is_none()),
    })
}

/// The type, and an angle's full turn.
fn inferred(name: &str, values: &Values) -> (Type, Option<f64>) {
    let is_few = values.cells >= CELLS_A_LEVEL * values.len();
    let (low, _) = values.range();
    let is_year = ["year", "yr"].contains(&words(name).concat().as_str()) && low > 1800.0;
    let is_coded = values.are_whole() && values.len() <= MOST_LEVELS;
    if is_few && (values.len() == 2 || is_coded && (names_a_category(name) || is_year)) {
        return (Type::Category, None);
    } else if let Some(period) = angle::recognise(name, values) {
        return (Type::Angle, Some(period));
    }
    let is_counted = words(name)
        .iter()
        .any(|word| COUNTED.contains(&word.as_str()));
    let is_count =
        values.are_whole() && low >= 0.0 && (values.quantile(0.5) <= MEDIAN_COUNT || is_counted);
    let last = values.distinct[values.len() - 1].1 as f64 / values.cells as f64;
    let tails_off = is_count && low == 0.0 && values.len() > 4 && last < TAIL;
    let is_short = |steps: Vec<f64>| steps.iter().sum::<f64>() <= MOST_STEPS;
    match is_few && !tails_off && values.steps().is_some_and(is_short) {
        true => (Type::Ordinal, None),
        false if is_count => (Type::Count, None),
        false => (Type::Number, None),
    }
}

fn as_type(
    field: Field,
    values: &Values,
    kind: Type,
    period: Option<f64>,
) -> Result<Field, String> {
    let coding = match kind {
        Type::Number | Type::Text => Coding::Plain,
        Type::Count => match values.iter().find(|x| *x < 0.0 || x.fract() != 0.0) {
            Some(value) => {
                return Err(format!("holds {value}, and a count is whole and 0 or more"));
            }
            None => Coding::Plain,
        },
        Type::Ordinal | Type::Category if values.len() > MOST_LEVELS => {
            let count = values.len();
            return Err(format!("has {count} levels, and the most is {MOST_LEVELS}"));
        }
        Type::Ordinal => Coding::Scale(with_absent_levels(values)),
        Type::Category => Coding::Levels(values.iter().map(Level::new).collect()),
        Type::Angle => {
            let period = period.unwrap_or_else(|| angle::period(values));
            let start = if values.range().0 < 0.0 {
                -period / 2.0
            } else {
                0.0
            };
            Coding::Angle { period, start }
        }
    };
    Ok(field.typed(kind, coding))
}

/// A short scale's values, with those between them that no row happens to have.
fn with_absent_levels(values: &Values) -> Vec<f64> {
    let is_short = |steps: &Vec<f64>| steps.iter().sum::<f64>() <= MOST_STEPS;
    let Some(steps) = values.steps().filter(is_short) else {
        return values.iter().collect();
    };
    let between = |(pair, steps): (&[(f64, usize)], f64)| {
        let (from, step) = (pair[0].0, (pair[1].0 - pair[0].0) / steps);
        (0..steps as u32).map(move |place| from + f64::from(place) * step)
    };
    let levels = values.distinct.windows(2).zip(steps).flat_map(between);
    levels.chain([values.range().1]).collect()
}
