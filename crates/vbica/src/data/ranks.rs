//! The order of weighted values.

/// Sorts pairs of a value and its weight, and returns the value below which this share lies.
pub(crate) fn quantile(cells: &mut [(f64, f64)], share: f64) -> f64 {
    cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = share * cells.iter().map(|cell| cell.1).sum::<f64>();
    let reached = |cell: &&(f64, f64)| {
        left -= cell.1;
        left <= 0.0
    };
    cells
        .iter()
        .find(reached)
        .unwrap_or(&cells[cells.len() - 1])
        .0
}

/// The places of the cells that have a value, by rising value, each with its mid-rank: the share of
/// the weight below it, and half of that which ties with it.
pub(crate) fn mid_ranks(cells: &[f64], weights: &[f64]) -> Vec<(usize, f64)> {
    let mut seen: Vec<usize> = (0..cells.len()).filter(|&t| !cells[t].is_nan()).collect();
    seen.sort_unstable_by(|&a, &b| cells[a].total_cmp(&cells[b]));
    let weigh = |places: &[usize]| places.iter().map(|&t| weights[t]).sum::<f64>();
    let (total, mut below, mut ranks) = (weigh(&seen), 0.0, Vec::with_capacity(seen.len()));
    for ties in seen.chunk_by(|&a, &b| cells[a] == cells[b]) {
        let weight = weigh(ties);
        ranks.extend(ties.iter().map(|&t| (t, (below + 0.5 * weight) / total)));
        below += weight;
    }
    ranks
}

#[cfg(test)]
mod tests {
    use super::mid_ranks;

    #[test]
    fn ties_share_the_middle_of_their_weight() {
        let mut ranks = mid_ranks(&[5.0, f64::NAN, 1.0, 5.0], &[1.0, 9.0, 2.0, 1.0]);
        ranks.sort_by_key(|own| own.0);
        assert_eq!(ranks, [(0, 0.75), (2, 0.25), (3, 0.75)]);
    }
}
