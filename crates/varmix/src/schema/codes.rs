//! Numbers such as −999 that stand for "not measured".

use super::values::Values;

/// What a column's extreme values seem to be.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Codes {
    /// These cannot be measurements, and are taken as gaps.
    pub certain: Vec<f64>,
    /// These could be either, and are kept.
    pub doubtful: Vec<f64>,
}

/// Whether a number is one that codebooks use: a run of nines, eights or sevens, or of nines that
/// ends in 8 or 7; with a minus, also a single digit.
pub(super) fn is_customary(value: f64) -> bool {
    let digits = format!("{}", value.abs()).replace('.', "");
    let (last, start) = digits.as_bytes().split_last().expect("a number has digits");
    let is_run = start.iter().all(|digit| digit == last || *digit == b'9') && *last >= b'7';
    let is_whole = value.fract() == 0.0;
    is_run && digits.len() < 10 && (is_whole || value.abs() > 99.0)
        || is_whole && (-9.0..0.0).contains(&value)
}

/// A code lies beyond every real value. It is certain if the empty space before it is wider than the
/// real values' whole range, or if it is −9 or less where nothing real is negative.
pub(super) fn find(values: &Values) -> Codes {
    let low = values
        .iter()
        .take_while(|&value| value < 0.0 && is_customary(value));
    let high = values
        .iter()
        .rev()
        .take_while(|&value| value > 0.0 && is_customary(value));
    let mut codes = Codes::default();
    let mut candidates: Vec<_> = low.chain(high).collect();
    // A scale may end at a customary number, as 1 to 7 does. Those that touch it are real.
    while !candidates.is_empty() && values.len() >= candidates.len() + 2 {
        let real = values.without(&candidates);
        let (least, most) = real.range();
        let spacing = (most - least) / (real.len() - 1) as f64;
        let distance = |code: f64| (least - code).max(code - most);
        let before = candidates.len();
        candidates.retain(|&code| distance(code) > 1.5 * spacing);
        if candidates.len() < before {
            continue;
        }
        for &(code, cells) in &values.distinct {
            if !candidates.contains(&code) {
                continue;
            }
            // One high value may be the tail of a skewed measurement, and short numbers are hit by chance.
            let reach = if code > 0.0 && cells == 1 { 4.0 } else { 1.0 };
            let is_far = distance(code) > reach * (most - least) && !(0.0..10.0).contains(&code);
            if is_far || code <= -9.0 && least >= 0.0 {
                codes.certain.push(code);
            } else if cells > 2 && distance(code) > 2.5 * spacing {
                codes.doubtful.push(code);
            }
        }
        break;
    }
    codes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn among(real: impl IntoIterator<Item = i32>, more: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let cells = real.into_iter().map(f64::from).chain(more.iter().copied());
        let codes = find(&Values::new(cells));
        (codes.certain, codes.doubtful)
    }

    #[test]
    fn customary_numbers_far_from_the_rest_are_codes() {
        assert_eq!(among(-40..50, &[-999.0]).0, [-999.0]);
        assert_eq!(among(0..2000, &[-99.0, -98.0]).0, [-99.0, -98.0]);
        assert_eq!(among(1..8, &[98.0, 98.0, 99.0, 99.0]).0, [98.0, 99.0]);
        assert_eq!(among(50..90, &[-1.0, 999.9]).0, [-1.0, 999.9]);
    }

    #[test]
    fn real_values_are_kept_and_unclear_ones_are_only_doubted() {
        let nothing = (vec![], vec![]);
        assert_eq!(among(0..100, &[]), nothing);
        assert_eq!(among(-3..4, &[]), nothing);
        assert_eq!(among(0..30, &[99.0, 500.0]), nothing);
        assert_eq!(among(0..30, &[99.0]), nothing);
        assert_eq!(among(1..6, &[9.0; 5]), (vec![], vec![9.0]));
        assert_eq!(among(18..80, &[99.0; 5]), (vec![], vec![99.0]));
    }
}
