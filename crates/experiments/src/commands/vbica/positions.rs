//! Where each column was measured, for drawing sources as maps.

use std::path::Path;

use super::input::could_mean;
use super::words::named;
use crate::{Error, Result};

/// The name under which the built-in visual field is asked for.
pub(crate) const VISUAL_FIELD: &str = "24-2";
const BLIND_SPOT: [usize; 2] = [26, 35];

/// The modelled columns that have a position.
pub(crate) struct Positions {
    pub columns: Vec<usize>,
    pub points: Vec<(f64, f64)>,
    /// What the coordinates are in, if known.
    pub unit: Option<&'static str>,
}

impl Positions {
    /// The positions that the user asked for; or else the visual field, if the names are its points.
    pub(crate) fn find(asked: Option<&Path>, names: &[String]) -> Result<Option<Self>> {
        let by_name = || {
            let number = |name: &String| name.strip_prefix(['l', 'L'])?.parse::<usize>().ok();
            let field = Self::visual_field(names.iter().map(number));
            let has_more = names.iter().filter_map(number).any(|number| number > 54);
            (field.columns.len() >= 52 && !has_more).then_some(field)
        };
        match asked {
            None => Ok(by_name()),
            Some(path) if path != Path::new(VISUAL_FIELD) => Self::read(path, names).map(Some),
            Some(_) => {
                let numbers =
                    (1..=54).filter(|number| names.len() == 54 || !BLIND_SPOT.contains(number));
                let by_order =
                    matches!(names.len(), 52 | 54).then(|| Self::visual_field(numbers.map(Some)));
                let problem = "the 24-2 field needs columns named l1 to l54, or exactly 52 or 54 columns in that order";
                by_name()
                    .or(by_order)
                    .map(Some)
                    .ok_or_else(|| Error::setting("positions", problem))
            }
        }
    }

    /// The Humphrey 24-2 field of a right eye. Its points are 6° apart and numbered from 1, left to
    /// right and top to bottom.
    fn visual_field(numbers: impl Iterator<Item = Option<usize>>) -> Self {
        let spans = [
            (-9, 9),
            (-15, 15),
            (-21, 21),
            (-27, 21),
            (-27, 21),
            (-21, 21),
            (-15, 15),
            (-9, 9),
        ];
        let line = |((from, to), row): ((i32, i32), i32)| {
            (from..=to)
                .step_by(6)
                .map(move |x| (f64::from(x), f64::from(21 - 6 * row)))
        };
        let all: Vec<_> = spans.into_iter().zip(0..).flat_map(line).collect();
        let place = |(column, number): (usize, Option<usize>)| {
            Some((column, *all.get(number?.checked_sub(1)?)?))
        };
        let (columns, points) = numbers.enumerate().filter_map(place).unzip();
        Self {
            columns,
            points,
            unit: Some("degrees"),
        }
    }

    /// Reads a table whose first column names a column of the data, with `x` and `y` beside it.
    fn read(path: &Path, names: &[String]) -> Result<Self> {
        let refuse = |problem: String| Error::input(format!("{}: {problem}", path.display()));
        let is_axis = |name: &str| could_mean("x", name) || could_mean("y", name);
        let table = datasets::read_table(path, &Default::default(), &|name| !is_axis(name))?;
        let axis = |axis| table.names.iter().position(|name| could_mean(axis, name));
        let (Some(x), Some(y), Some(labels)) = (axis("x"), axis("y"), table.text.first()) else {
            return Err(refuse(
                "positions need a header and three columns: a column's name, `x` and `y`".into(),
            ));
        };
        let place = |(column, name): (usize, &String)| {
            let exact = labels.cells.iter().position(|label| label == name);
            let row = exact.or_else(|| {
                labels
                    .cells
                    .iter()
                    .position(|label| could_mean(label, name))
            })?;
            let point = (
                table.numbers.view()[[row, x]],
                table.numbers.view()[[row, y]],
            );
            (!point.0.is_nan() && !point.1.is_nan()).then_some((column, point))
        };
        let (columns, points): (Vec<_>, _) = names.iter().enumerate().filter_map(place).unzip();
        if columns.len() < 2 {
            return Err(refuse(format!(
                "it gives positions for fewer than two of the modelled columns, {}",
                named(names)
            )));
        }
        Ok(Self {
            columns,
            points,
            unit: None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_visual_field_is_recognised_and_has_its_blind_spot_at_15_degrees() {
        let names: Vec<_> = (0..=54).map(|number| format!("L{number}")).collect();
        let field = Positions::find(None, &names).unwrap().unwrap();
        assert_eq!(field.columns[0], 1);
        let corners = [1, 26, 35, 54].map(|number| field.points[number - 1]);
        assert_eq!(
            corners,
            [(-9.0, 21.0), (15.0, 3.0), (15.0, -3.0), (9.0, -21.0)]
        );
        assert!(Positions::find(None, &names[..20]).unwrap().is_none());
    }
}
