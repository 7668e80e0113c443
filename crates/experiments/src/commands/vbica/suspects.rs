//! Warnings about numbers that are probably not measurements.

use datasets::Table;
use ndarray::ArrayView1;

use super::words::named;

/// With fewer rows, any column can look like anything.
const FEWEST_ROWS: usize = 12;
/// A label has at most this many values, each on several rows.
const FEW_VALUES: usize = 10;
const IDENTIFIER_WORDS: &[&str] = &[
    "id",
    "index",
    "subject",
    "participant",
    "patient",
    "no",
    "nr",
    "date",
    "timestamp",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Suspect {
    Counter,
    Identifier,
    Label,
}

pub(crate) fn warnings(table: &Table) -> Vec<String> {
    let numbers = table.numbers.view();
    let (rows, columns) = numbers.dim();
    let mut warnings = Vec::new();
    if columns > rows {
        warnings.push(format!(
            "with {columns} columns and only {rows} rows the table looks transposed; \
             if each column is one observation or sample, pass --transpose"
        ));
    }
    let judged = table
        .names
        .iter()
        .zip(numbers.columns())
        .map(|(name, column)| (name, suspect(name, column)));
    let judged: Vec<_> = judged.collect();
    let kinds = [
        (Suspect::Counter, "a row counter or a clock"),
        (Suspect::Identifier, "an identifier or a date"),
        (Suspect::Label, "a label of few values"),
    ];
    for (kind, what) in kinds {
        let names: Vec<_> = judged
            .iter()
            .filter(|(_, found)| *found == Some(kind))
            .map(|(name, _)| name)
            .collect();
        match names[..] {
            [] => {}
            [name] => warnings.push(format!(
                "column `{name}` looks like {what}; unless it is a measurement, leave it out with --ignore '{name}'"
            )),
            _ => warnings.push(format!(
                "columns {} each look like {what}; leave out any that is not a measurement with --ignore",
                named(names)
            )),
        }
    }
    warnings
}

fn suspect(name: &str, column: ArrayView1<f64>) -> Option<Suspect> {
    let values = || column.iter().copied().filter(|value| !value.is_nan());
    let steps = || {
        values()
            .zip(values().skip(1))
            .map(|(before, after)| after - before)
    };
    values().nth(FEWEST_ROWS - 1)?;
    let first_step = steps().next()?;
    if steps().all(|step| (step / first_step - 1.0).abs() < 0.01) {
        return Some(Suspect::Counter);
    }
    let mut seen = Vec::new();
    let has_few_values = values().all(|value| {
        seen.extend((!seen.contains(&value)).then_some(value));
        seen.len() <= FEW_VALUES
    });
    if has_few_values && values().nth(4 * seen.len()).is_some() {
        return Some(Suspect::Label);
    }
    if !values().all(|value| value.fract() == 0.0) {
        return None;
    }
    let mut words = name.split(|c: char| !c.is_alphanumeric());
    let is_named_so = name.ends_with("ID")
        || name.ends_with("Id")
        || words
            .next_back()
            .is_some_and(|word| IDENTIFIER_WORDS.contains(&word.to_lowercase().as_str()));
    // Whole-number measurements repeat; serial numbers and codes of one length do not.
    let is_serial = || {
        let mut seen = std::collections::HashSet::new();
        let (least, most) = values().fold((f64::MAX, f64::MIN), |(a, b), x| (a.min(x), b.max(x)));
        let is_code = least >= 1e4 && least.log10().floor() == most.log10().floor();
        let rows = column.len() as f64;
        (is_code || most - least < rows * rows / 10.0)
            && values().all(|value| seen.insert(value.to_bits()))
    };
    (is_named_so || steps().all(|step| step >= 0.0) || is_serial()).then_some(Suspect::Identifier)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(name: &str, value: impl Fn(f64) -> f64) -> Option<Suspect> {
        suspect(
            name,
            ndarray::Array1::range(0.0, 101.0, 1.0).mapv(value).view(),
        )
    }

    #[test]
    fn counters_identifiers_and_labels_are_told_from_measurements() {
        let age = |t: f64| (50.0 + 20.0 * t.sin()).round();
        assert_eq!(judge("t", |t| 5.0 + t / 256.0), Some(Suspect::Counter));
        assert_eq!(judge("x", |t| t * 37.0 % 101.0), Some(Suspect::Identifier));
        assert_eq!(judge("x", |t| (t / 3.0).floor()), Some(Suspect::Identifier));
        assert_eq!(judge("donor_id", age), Some(Suspect::Identifier));
        assert_eq!(judge("x", |t| t % 3.0), Some(Suspect::Label));
        assert_eq!(judge("lipid", age), None);
        assert_eq!(judge("x", f64::sin), None);
    }
}
