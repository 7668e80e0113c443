//! Columns of numbers that are probably not measurements.

use ndarray::ArrayView1;

/// With fewer rows, any column can look like anything.
const FEWEST_ROWS: usize = 12;
/// A label has at most this many values, each on several rows.
const FEW_VALUES: usize = 10;
/// A clock is judged by at most this many of its steps.
const CLOCK_STEPS: usize = 1000;
/// Last words of a name that mark whole numbers as identifiers.
const IDENTIFIER_WORDS: &[&str] = &[
    "id",
    "index",
    "subject",
    "participant",
    "patient",
    "no",
    "nr",
    "code",
    "barcode",
    "date",
    "timestamp",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Suspect {
    Counter,
    Identifier,
    Label,
}

/// Whether most steps are one and the same. A clock may start again, as it does in each epoch, or
/// pause; so a quarter of its steps may differ.
fn is_clock(steps: impl Iterator<Item = f64>) -> bool {
    let mut steps: Vec<_> = steps.take(CLOCK_STEPS).collect();
    steps.sort_by(f64::total_cmp);
    let usual = steps[steps.len() / 2];
    let regular = steps
        .iter()
        .filter(|&step| (step / usual - 1.0).abs() < 0.01);
    4 * regular.count() >= 3 * steps.len()
}

pub(super) fn suspect(name: &str, column: ArrayView1<f64>) -> Option<Suspect> {
    let values = || column.iter().copied().filter(|value| !value.is_nan());
    let steps = || {
        values()
            .zip(values().skip(1))
            .map(|(before, after)| after - before)
    };
    values().nth(FEWEST_ROWS - 1)?;
    if is_clock(steps()) {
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
    let is_named_so = name.eq_ignore_ascii_case("sample")
        || name.ends_with("ID")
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
        let in_epochs = |t: f64| t % 12.0 * 3.9062 - 20.0;
        assert_eq!(judge("t", in_epochs), Some(Suspect::Counter));
        assert_eq!(judge("x", |t| t * 37.0 % 101.0), Some(Suspect::Identifier));
        assert_eq!(judge("x", |t| (t / 3.0).floor()), Some(Suspect::Identifier));
        assert_eq!(judge("donor_id", age), Some(Suspect::Identifier));
        assert_eq!(judge("x", |t| t % 3.0), Some(Suspect::Label));
        assert_eq!(judge("lipid", age), None);
        assert_eq!(judge("x", f64::sin), None);
    }
}
