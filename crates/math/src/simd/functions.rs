//! exp, ln and digamma across lanes, and over slices.

use std::f64::consts::{LOG2_E, SQRT_2};

use super::lanes::by_register;
use super::{Isa, Kernel, LANES, Lanes, Pack, dispatch};

/// ln 2 in two parts; the first has so few digits that its whole multiples are exact.
const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
/// Adding and subtracting this rounds to a whole number.
const ROUNDER: f64 = 6_755_399_441_055_744.0;
/// Adding this puts a small whole number in the low bits of a float's upper word, from where a
/// 32-bit shift by `WORD_SHIFT` (the only shift common to all instruction sets) reaches the exponent.
const UPPER_WORD: f64 = 1_048_576.0;
const WORD_SHIFT: u32 = 20;
const EXPONENT_BIAS: f64 = 1023.0;
const EXPONENT_BITS: u64 = 0x7ff << 52;
/// Below this, exp gives 0. Its results stay so far from the subnormal range, which is slow on
/// some processors, that their products do too.
const EXP_FLOOR: f64 = -300.0;
const EXP_CEILING: f64 = 709.0;

/// Shifts the upper word of each float, whose lower word is zero, left or right.
#[inline(always)]
fn shift_words<S: Isa, const LEFT: bool>(isa: S, floats: S::f64s) -> S::f64s {
    use pulp::bytemuck::cast;
    if size_of::<S::f64s>() == size_of::<u64>() {
        let bits: u64 = cast(floats);
        return cast(if LEFT {
            bits << WORD_SHIFT
        } else {
            bits >> WORD_SHIFT
        });
    }
    let (words, shift) = (cast(floats), isa.splat_u32s(WORD_SHIFT));
    cast(if LEFT {
        isa.wrapping_dyn_shl_u32s(words, shift)
    } else {
        isa.wrapping_dyn_shr_u32s(words, shift)
    })
}

impl<S: Isa> Lanes<S> {
    /// The polynomial with these coefficients, highest power first.
    #[inline(always)]
    fn polynomial<const N: usize>(self, coefficients: [f64; N]) -> Self {
        let mut sum = self.isa.all(coefficients[0]);
        for &coefficient in &coefficients[1..] {
            sum = sum.mul_add(self, coefficient);
        }
        sum
    }

    /// eˣ, to 1e-15 of its value, for x up to 709; 0 for x below −300.
    #[inline(always)]
    pub fn exp(self) -> Self {
        const TAYLOR: [f64; 13] = {
            let (mut terms, mut n) = ([1.0; 13], 1);
            while n < 13 {
                terms[12 - n] = terms[13 - n] / n as f64;
                n += 1;
            }
            terms
        };
        let isa = self.isa;
        let x = self.max(EXP_FLOOR).min(EXP_CEILING);
        let power = x.mul_add(LOG2_E, ROUNDER) - ROUNDER;
        let rest = power.mul_add(-LN_2_LOW, power.mul_add(-LN_2_HIGH, x));
        let biased = power + (UPPER_WORD + EXPONENT_BIAS);
        let scale = by_register!(isa, |biased| shift_words::<S, true>(isa, biased));
        self.if_less(EXP_FLOOR, 0.0, rest.polynomial(TAYLOR) * scale)
    }

    /// ln x, to rounding, for finite x of 2.3e-308 or more.
    #[inline(always)]
    pub fn ln(self) -> Self {
        const ATANH: [f64; 10] = {
            let (mut terms, mut n) = ([0.0; 10], 0);
            while n < 10 {
                terms[9 - n] = 2.0 / (2 * n + 1) as f64;
                n += 1;
            }
            terms
        };
        let (isa, x) = (self.isa, self);
        let exponent_mask = isa.splat_f64s(f64::from_bits(EXPONENT_BITS));
        let fraction_mask = isa.splat_f64s(f64::from_bits(!EXPONENT_BITS));
        let biased = by_register!(isa, |x| {
            let field = shift_words::<S, false>(isa, isa.and_f64s(x, exponent_mask));
            isa.or_f64s(field, isa.splat_f64s(UPPER_WORD))
        });
        let fraction = by_register!(isa, |x| isa
            .or_f64s(isa.and_f64s(x, fraction_mask), isa.splat_f64s(1.0)));
        let power = biased - (UPPER_WORD + EXPONENT_BIAS) + fraction.if_less(SQRT_2, 0.0, 1.0);
        let fraction = fraction.if_less(SQRT_2, fraction, fraction * 0.5);
        let z = (fraction - 1.0) / (fraction + 1.0);
        power.mul_add(
            LN_2_HIGH,
            power.mul_add(LN_2_LOW, z * (z * z).polynomial(ATANH)),
        )
    }

    /// ψ(x), to about 1e-14, for x from 1e-300 to 1e30.
    #[inline(always)]
    pub fn digamma(self) -> Self {
        // ψ(x) = ψ(x + 8) − Σ 1/(x + i), with the sum over one common denominator.
        let (mut numerator, mut denominator) = (self.isa.all(1.0), self);
        for i in 1..8 {
            let next = self + f64::from(i);
            numerator = numerator.mul_add(next, denominator);
            denominator = denominator * next;
        }
        let shifted = self + 8.0;
        let inverse = shifted.recip();
        // Abramowitz and Stegun 6.3.18.
        const SERIES: [f64; 8] = [
            1.0 / 12.0,
            -691.0 / 32760.0,
            1.0 / 132.0,
            -1.0 / 240.0,
            1.0 / 252.0,
            -1.0 / 120.0,
            1.0 / 12.0,
            0.0,
        ];
        shifted.ln()
            - inverse * 0.5
            - (inverse * inverse).polynomial(SERIES)
            - numerator / denominator
    }
}

macro_rules! over_slices {
    ($name:ident, $method:ident) => {
        #[doc = concat!("[`Lanes::", stringify!($method), "`] of every value.")]
        pub fn $name(values: &mut [f64]) {
            struct Apply<'a>(&'a mut [f64]);

            impl Kernel for Apply<'_> {
                type Output = ();

                #[inline(always)]
                fn run<S: Isa>(self, isa: S) {
                    let (whole, rest) = self.0.as_chunks_mut::<LANES>();
                    for chunk in whole {
                        *chunk = isa.load(Pack(*chunk)).$method().pack.0;
                    }
                    if !rest.is_empty() {
                        let mut last = Pack::from(1.0);
                        last.0[..rest.len()].copy_from_slice(rest);
                        rest.copy_from_slice(&isa.load(last).$method().pack.0[..rest.len()]);
                    }
                }
            }

            dispatch(Apply(values));
        }
    };
}

over_slices!(exp_in_place, exp);
over_slices!(ln_in_place, ln);
over_slices!(digamma_in_place, digamma);

/// Turns lines of log weights into probabilities that sum to 1 at each place, across the lines.
/// Returns the log-sum-exp at each place. There must be a line, and a finite value at each place.
pub fn softmax_across(lines: &mut [Vec<f64>]) -> Vec<f64> {
    dispatch(Softmax(lines))
}

struct Softmax<'a>(&'a mut [Vec<f64>]);

impl Kernel for Softmax<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn run<S: Isa>(self, isa: S) -> Vec<f64> {
        let (len, lines) = (self.0[0].len(), self.0);
        let mut largest = vec![Pack::from(f64::NEG_INFINITY); len.div_ceil(LANES)];
        let mut totals = vec![Pack::ZERO; largest.len()];
        for line in lines.iter() {
            for (largest, values) in largest.iter_mut().zip(line.chunks(LANES)) {
                *largest = isa.load(*largest).max(Pack::padded(values)).pack();
            }
        }
        for line in lines.iter_mut() {
            for ((values, largest), total) in line.chunks_mut(LANES).zip(&largest).zip(&mut totals)
            {
                let odds = (isa.load(Pack::padded(values)) - *largest).exp();
                *total = (odds + *total).pack();
                odds.pack().store(values);
            }
        }
        for (largest, total) in largest.iter_mut().zip(&mut totals) {
            (*largest, *total) = (
                (isa.load(*total).ln() + *largest).pack(),
                isa.load(*total).recip().pack(),
            );
        }
        for line in lines {
            for (values, inverse) in line.chunks_mut(LANES).zip(&totals) {
                (isa.load(Pack::padded(values)) * *inverse)
                    .pack()
                    .store(values);
            }
        }
        let mut ln_totals = Vec::from_iter(largest.into_iter().flat_map(|pack| pack.0));
        ln_totals.truncate(len);
        ln_totals
    }
}
