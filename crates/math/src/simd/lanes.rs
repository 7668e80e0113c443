//! The eight-lane number type and its arithmetic.

use std::ops::{Add, Div, Mul, Neg, Sub};

use pulp::Simd;

/// How many numbers are computed on at once, whatever the width of the registers.
pub const LANES: usize = 8;

/// Eight stored numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub struct Pack(pub [f64; LANES]);

impl Pack {
    /// All zeros.
    pub const ZERO: Self = Self([0.0; LANES]);

    /// The first eight values, with zeros for any that are lacking.
    #[inline(always)]
    pub fn padded(values: &[f64]) -> Self {
        Self(values.first_chunk().copied().unwrap_or_else(|| {
            std::array::from_fn(|lane| values.get(lane).copied().unwrap_or(0.0))
        }))
    }

    /// Writes as many lanes as `values` has room for.
    #[inline(always)]
    pub fn store(self, values: &mut [f64]) {
        match values.first_chunk_mut() {
            Some(whole) => *whole = self.0,
            None => values.copy_from_slice(&self.0[..values.len()]),
        }
    }

    /// The sum of the lanes, in a fixed order.
    #[inline(always)]
    pub fn sum(&self) -> f64 {
        let v = &self.0;
        ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]))
    }
}

/// Eight numbers in registers. The right operand may be lanes, a [`Pack`] or one `f64`.
#[derive(Clone, Copy, Debug)]
pub struct Lanes<S> {
    pub(super) isa: S,
    pub(super) pack: Pack,
}

impl From<f64> for Pack {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self([value; LANES])
    }
}

impl<S> From<Lanes<S>> for Pack {
    #[inline(always)]
    fn from(lanes: Lanes<S>) -> Self {
        lanes.pack
    }
}

/// Evaluates an expression of registers on each of the one, two or eight that make up a pack.
macro_rules! by_register {
    ($isa:expr, |$($input:ident),+| $body:expr) => {{
        let mut pack = Pack::ZERO;
        $(let $input = Pack::from($input);)+
        let out = S::as_mut_simd_f64s(&mut pack.0).0;
        let mut i = 0;
        while i < out.len() {
            $(let $input = S::as_simd_f64s(&$input.0).0[i];)+
            out[i] = $body;
            i += 1;
        }
        Lanes { isa: $isa, pack }
    }};
}
pub(super) use by_register;

macro_rules! operator {
    ($operator:ident, $method:ident, $instruction:ident) => {
        impl<S: Simd, R: Into<Pack>> $operator<R> for Lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: R) -> Self {
                let (a, b): (Pack, Pack) = (self.pack, other.into());
                by_register!(self.isa, |a, b| self.isa.$instruction(a, b))
            }
        }
    };
}

operator!(Add, add, add_f64s);
operator!(Sub, sub, sub_f64s);
operator!(Mul, mul, mul_f64s);
operator!(Div, div, div_f64s);

impl<S: Simd> Neg for Lanes<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        let a = self.pack;
        by_register!(self.isa, |a| self.isa.neg_f64s(a))
    }
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub(super) fn all(isa: S, value: f64) -> Self {
        // By registers: a loop that fills packs with scalars gets vectorised the wrong way, into scatters.
        let mut pack = Pack::ZERO;
        S::as_mut_simd_f64s(&mut pack.0)
            .0
            .fill(isa.splat_f64s(value));
        Self { isa, pack }
    }

    /// The numbers, to store.
    #[inline(always)]
    pub fn pack(self) -> Pack {
        self.pack
    }

    /// self · factor + term, fused where the processor can.
    #[inline(always)]
    pub fn mul_add(self, factor: impl Into<Pack>, term: impl Into<Pack>) -> Self {
        let (a, b, c): (Pack, Pack, Pack) = (self.pack, factor.into(), term.into());
        by_register!(self.isa, |a, b, c| self.isa.mul_add_e_f64s(a, b, c))
    }

    /// total += self · factor.
    #[inline(always)]
    pub fn add_times_to(self, factor: impl Into<Pack>, total: &mut Pack) {
        *total = self.mul_add(factor, *total).pack;
    }

    /// The larger of each pair; neither may be NaN.
    #[inline(always)]
    pub fn max(self, other: impl Into<Pack>) -> Self {
        let other: Pack = other.into();
        self.if_less(other, other, self)
    }

    /// The smaller of each pair; neither may be NaN.
    #[inline(always)]
    pub fn min(self, other: impl Into<Pack>) -> Self {
        let other: Pack = other.into();
        self.if_less(other, self, other)
    }

    /// Absolute values.
    #[inline(always)]
    pub fn abs(self) -> Self {
        let a = self.pack;
        by_register!(self.isa, |a| self.isa.abs_f64s(a))
    }

    /// Square roots.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        let a = self.pack;
        by_register!(self.isa, |a| self.isa.sqrt_f64s(a))
    }

    /// 1 / self.
    #[inline(always)]
    pub fn recip(self) -> Self {
        Self::all(self.isa, 1.0) / self
    }

    /// `yes` in the lanes where self < limit, and `no` in the rest (those with a NaN too).
    #[inline(always)]
    pub fn if_less(
        self,
        limit: impl Into<Pack>,
        yes: impl Into<Pack>,
        no: impl Into<Pack>,
    ) -> Self {
        let (a, b, yes, no): (Pack, Pack, Pack, Pack) =
            (self.pack, limit.into(), yes.into(), no.into());
        by_register!(self.isa, |a, b, yes, no| self.isa.select_f64s(
            self.isa.less_than_f64s(a, b),
            yes,
            no
        ))
    }
}
