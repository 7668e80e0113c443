//! Every kernel, on every instruction set that this processor has, against scalar code.

use math::linalg;
use math::simd::{self, Isa, Kernel, LANES, Level, Pack, Strided};
use ndarray::Array2;
use ndarray_rand::{RandomExt, rand_distr::StandardNormal};
use proptest::prelude::*;

struct Functions(Pack);

impl Kernel for Functions {
    type Output = [Pack; 3];

    #[inline(always)]
    fn run<S: Isa>(self, isa: S) -> [Pack; 3] {
        let exp = isa.load(self.0).exp();
        [exp.pack(), exp.ln().pack(), exp.min(1e20).digamma().pack()]
    }
}

struct Inverse<'a>(&'a mut [Pack], &'a [Pack]);

impl Kernel for Inverse<'_> {
    type Output = (Pack, Vec<Pack>);

    #[inline(always)]
    fn run<S: Isa>(self, isa: S) -> Self::Output {
        let mut solution = self.1.to_vec();
        let ln_determinant = simd::invert_packed(isa, self.1.len(), self.0, &mut solution);
        simd::multiply_symmetric(isa, self.0, self.1, &mut solution);
        (ln_determinant.pack(), solution)
    }
}

struct Products<'a>(&'a Array2<f64>, &'a [Pack]);

impl Kernel for Products<'_> {
    type Output = Vec<f64>;

    /// Xᵀ (X table), for the eight rows X.
    #[inline(always)]
    fn run<S: Isa>(self, isa: S) -> Vec<f64> {
        let (mut mapped, mut out) = (vec![Pack::ZERO; self.0.ncols()], vec![0.0; self.0.len()]);
        simd::multiply(isa, self.0.as_slice().unwrap(), self.1, &mut mapped);
        let [a, b] = [self.1, &mapped].map(|packs| Strided {
            packs,
            len: packs.len(),
            stride: 0,
        });
        simd::add_outer_products(isa, 1, a, b, &mut out);
        out
    }
}

fn random_rows(columns: usize, seed: u64) -> (Array2<f64>, Vec<Pack>) {
    let rows =
        Array2::<f64>::random_using((LANES, columns), StandardNormal, &mut math::random(seed, 1));
    let packs = (0..columns)
        .map(|n| Pack(std::array::from_fn(|lane| rows[(lane, n)])))
        .collect();
    (rows, packs)
}

fn close(found: f64, expected: f64, tolerance: f64) -> bool {
    (found - expected).abs() <= tolerance * (1.0 + expected.abs())
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn functions_match_scalar_ones(unit in prop::array::uniform8(-0.42..1.0), scale in prop::sample::select(vec![1.0, 30.0, 700.0])) {
        let x = unit.map(|v: f64| v * scale);
        for level in Level::available() {
            let [exp, ln, digamma] = level.run(Functions(Pack(x)));
            for (lane, x) in x.iter().enumerate() {
                prop_assert!(close(exp.0[lane] / x.exp(), 1.0, 1e-15), "{}", level.name());
                prop_assert!(close(ln.0[lane], exp.0[lane].ln(), 1e-15), "{}", level.name());
                prop_assert!(close(digamma.0[lane], math::digamma(x.exp().min(1e20)), 1e-11), "{}", level.name());
            }
        }
    }

    #[test]
    fn batched_inverses_match_dense_ones(size in 1..20usize, seed: u32) {
        let matrices: [_; LANES] = std::array::from_fn(|lane| crate::linalg::positive_definite(size, u64::from(seed) + lane as u64));
        let (rows, sides) = random_rows(size, seed.into());
        for level in Level::available() {
            let entries = (0..size).flat_map(|i| (0..=i).map(move |j| (i, j)));
            let mut packed: Vec<Pack> = entries.map(|at| Pack(std::array::from_fn(|lane| matrices[lane][at]))).collect();
            let (ln_determinant, solution) = level.run(Inverse(&mut packed, &sides));
            for (lane, matrix) in matrices.iter().enumerate() {
                let lower = linalg::cholesky(matrix.view()).unwrap();
                prop_assert!(close(ln_determinant.0[lane], 2.0 * lower.diag().mapv(f64::ln).sum(), 1e-10));
                let expected = linalg::inverse(matrix.view()).unwrap().dot(&rows.row(lane));
                prop_assert!((0..size).all(|m| close(solution[m].0[lane], expected[m], 1e-9)));
            }
        }
    }

    #[test]
    fn products_match_ndarray(inputs in 0..20usize, outputs in 0..20usize, seed: u64) {
        let table = Array2::<f64>::random_using((inputs, outputs), StandardNormal, &mut math::random(seed, 0));
        let (rows, packs) = random_rows(inputs, seed);
        let expected = rows.t().dot(&rows.dot(&table));
        for level in Level::available() {
            let found = level.run(Products(&table, &packs));
            prop_assert!(found.iter().zip(&expected).all(|(found, expected)| close(*found, *expected, 1e-11)));
        }
    }
}

#[test]
fn softmax_covers_its_tail_and_takes_impossible_lines() {
    let places = || (1..=11).map(f64::from);
    let mut lines = [
        vec![800.0; 11],
        places().map(|odds| 800.0 + odds.ln()).collect(),
        vec![f64::NEG_INFINITY; 11],
    ];
    let totals = simd::softmax_across(&mut lines);
    assert_eq!((totals.len(), &lines[2][..]), (11, &[0.0; 11][..]));
    for (t, odds) in places().enumerate() {
        assert!(close(lines[1][t], odds / (1.0 + odds), 1e-12));
        assert!(close(totals[t], 800.0 + odds.ln_1p(), 1e-12));
    }
}

#[test]
fn exp_of_a_slice_covers_its_tail_and_flushes_tiny_results() {
    let mut values = [0.0; 11];
    values[8..].copy_from_slice(&[f64::NEG_INFINITY, -400.0, 1.0]);
    simd::exp_in_place(&mut values);
    assert_eq!(values[6..10], [1.0, 1.0, 0.0, 0.0]);
    assert!(close(values[10], std::f64::consts::E, 1e-15));
}
