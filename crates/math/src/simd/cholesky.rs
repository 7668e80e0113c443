//! Inverting eight small symmetric matrices at once, one per lane.
//!
//! A symmetric matrix is *packed*: its lower triangle, row by row.

use super::{Isa, Kernel, Lanes, Pack};

/// How many entries a packed matrix of this size has.
#[inline(always)]
pub const fn packed_len(size: usize) -> usize {
    size * (size + 1) / 2
}

/// Where row `i` of a packed matrix lies. Its last entry is on the diagonal.
#[inline(always)]
pub const fn packed_row(i: usize) -> std::ops::Range<usize> {
    packed_len(i)..packed_len(i + 1)
}

/// A pivot is kept above this share of its diagonal entry, where rounding has swamped it anyway.
const SMALLEST_PIVOT: f64 = 1e-15;
/// Pivots are multiplied this many at a time before a logarithm, too few to overflow.
const PIVOTS_PER_LN: usize = 4;

/// Replaces packed positive definite matrices by their inverses, and returns the log determinants
/// of the originals. `work` needs `size` packs.
#[inline(always)]
pub fn invert_packed<S: Isa>(
    isa: S,
    size: usize,
    matrix: &mut [Pack],
    work: &mut [Pack],
) -> Lanes<S> {
    isa.load(isa.call(Invert { size, matrix, work }))
}

struct Invert<'a> {
    size: usize,
    matrix: &'a mut [Pack],
    work: &'a mut [Pack],
}

impl Kernel for Invert<'_> {
    type Output = Pack;

    #[inline(always)]
    fn run<S: Isa>(self, isa: S) -> Pack {
        // With the size known, the smallest cases unroll into straight code.
        match self.size {
            1 => invert(isa, 1, self.matrix, self.work),
            2 => invert(isa, 2, self.matrix, self.work),
            3 => invert(isa, 3, self.matrix, self.work),
            4 => invert(isa, 4, self.matrix, self.work),
            size => invert(isa, size, self.matrix, self.work),
        }
    }
}

/// Builds W = L⁻¹ of the factorisation L D Lᵀ row by row, keeping 1/D on its diagonal, and then
/// the inverse Wᵀ D⁻¹ W.
#[inline(always)]
fn invert<S: Isa>(isa: S, size: usize, matrix: &mut [Pack], work: &mut [Pack]) -> Pack {
    let (matrix, work) = (&mut matrix[..packed_len(size)], &mut work[..size]);
    let (mut ln_determinant, mut product) = (isa.all(0.0), isa.all(1.0));
    for i in 0..size {
        let (above, row) = matrix[..packed_len(i + 1)].split_at_mut(packed_len(i));
        let mut pivot = isa.load(row[i]);
        for j in 0..i {
            let earlier = &above[packed_row(j)];
            let entry = dot(isa, &earlier[..j], &row[..j]) + row[j];
            let factor = -(entry * earlier[j]);
            pivot = factor.mul_add(entry, pivot);
            work[j] = factor.pack();
        }
        for j in 0..i {
            row[j] = work[j];
            add_multiple(isa.load(work[j]), &above[packed_row(j)][..j], &mut row[..j]);
        }
        pivot = pivot.max(isa.load(row[i]) * SMALLEST_PIVOT);
        row[i] = pivot.recip().pack();
        product = product * pivot;
        if (i + 1) % PIVOTS_PER_LN == 0 || i + 1 == size {
            (ln_determinant, product) = (ln_determinant + product.ln(), isa.all(1.0));
        }
    }
    for k in 1..size {
        let (above, row) = matrix[..packed_len(k + 1)].split_at_mut(packed_len(k));
        for i in 0..k {
            work[i] = (isa.load(row[i]) * row[k]).pack();
            add_multiple(isa.load(work[i]), &row[..=i], &mut above[packed_row(i)]);
        }
        row[..k].copy_from_slice(&work[..k]);
    }
    ln_determinant.pack()
}

#[inline(always)]
fn dot<S: Isa>(isa: S, a: &[Pack], b: &[Pack]) -> Lanes<S> {
    // Two running sums hide half the latency of each addition.
    let (mut even, mut odd) = (isa.all(0.0), isa.all(0.0));
    for (a, b) in a.iter().zip(b) {
        (even, odd) = (odd, isa.load(*a).mul_add(*b, even));
    }
    even + odd
}

#[inline(always)]
fn add_multiple<S: Isa>(factor: Lanes<S>, terms: &[Pack], totals: &mut [Pack]) {
    for (total, term) in totals.iter_mut().zip(terms) {
        factor.add_times_to(*term, total);
    }
}
