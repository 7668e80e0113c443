//! Matrix products in which each lane is one row of the data.

use super::{Isa, Kernel, Pack, packed_row};

/// out[j] = Σᵢ input[i] · table[i][j], for a row-major table of inputs × outputs.
#[inline(always)]
pub fn multiply<S: Isa>(isa: S, table: &[f64], input: &[Pack], out: &mut [Pack]) {
    isa.call(Multiply {
        table,
        input,
        out,
        is_lower: false,
    });
}

/// The same for a square table that is 0 above its diagonal: about half the work.
#[inline(always)]
pub fn multiply_lower<S: Isa>(isa: S, table: &[f64], input: &[Pack], out: &mut [Pack]) {
    isa.call(Multiply {
        table,
        input,
        out,
        is_lower: true,
    });
}

struct Multiply<'a> {
    table: &'a [f64],
    input: &'a [Pack],
    out: &'a mut [Pack],
    is_lower: bool,
}

impl Multiply<'_> {
    /// `WIDTH` outputs from `first` on, summed in registers.
    #[inline(always)]
    fn block<S: Isa, const WIDTH: usize>(&mut self, isa: S, first: usize) -> usize {
        let mut sums = [isa.all(0.0); WIDTH];
        let skipped = if self.is_lower { first } else { 0 };
        let mut at = first + skipped * self.out.len();
        for input in &self.input[skipped..] {
            let (input, factors) = (isa.load(*input), &self.table[at..at + WIDTH]);
            for j in 0..WIDTH {
                sums[j] = input.mul_add(factors[j], sums[j]);
            }
            at += self.out.len();
        }
        for (out, sum) in self.out[first..first + WIDTH].iter_mut().zip(&sums) {
            *out = sum.pack();
        }
        WIDTH
    }
}

impl Kernel for Multiply<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Isa>(mut self, isa: S) {
        let mut done = 0;
        while done < self.out.len() {
            done += match self.out.len() - done {
                8.. if S::REGISTER_COUNT >= 32 => self.block::<S, 8>(isa, done),
                6.. => self.block::<S, 6>(isa, done),
                4.. => self.block::<S, 4>(isa, done),
                3 => self.block::<S, 3>(isa, done),
                2 => self.block::<S, 2>(isa, done),
                _ => self.block::<S, 1>(isa, done),
            };
        }
    }
}

/// Σⱼ a[j] · b[j]. Out of line, its sum stays in registers.
#[inline(always)]
pub fn dot<S: Isa>(isa: S, a: &[Pack], b: &[impl Into<Pack> + Copy]) -> Pack {
    struct Dot<'a, T>(&'a [Pack], &'a [T]);

    impl<T: Into<Pack> + Copy> Kernel for Dot<'_, T> {
        type Output = Pack;

        #[inline(always)]
        fn run<S: Isa>(self, isa: S) -> Pack {
            let mut sum = isa.all(0.0);
            for (a, b) in self.0.iter().zip(self.1) {
                sum = isa.load(*a).mul_add(*b, sum);
            }
            sum.pack()
        }
    }

    isa.call(Dot(a, b))
}

/// out = matrix · input, where each lane has its own packed symmetric matrix.
#[inline(always)]
pub fn multiply_symmetric<S: Isa>(isa: S, matrix: &[Pack], input: &[Pack], out: &mut [Pack]) {
    for i in 0..input.len() {
        let (row, own) = (&matrix[packed_row(i)], isa.load(input[i]));
        let mut sum = own * row[i];
        for ((entry, other), out) in row.iter().zip(input).zip(&mut out[..i]) {
            sum = isa.load(*entry).mul_add(*other, sum);
            own.add_times_to(*entry, out);
        }
        out[i] = sum.pack();
    }
}

/// Vectors of `len` packs that start `stride` packs apart.
#[derive(Clone, Copy, Debug)]
pub struct Strided<'a> {
    /// The packs, from the first vector's first on.
    pub packs: &'a [Pack],
    /// The length of each vector.
    pub len: usize,
    /// The distance from one vector to the next.
    pub stride: usize,
}

/// out[i][j] += Σ a[i] · b[j], over the first `count` pairs of vectors and over their lanes.
#[inline(always)]
pub fn add_outer_products<S: Isa>(isa: S, count: usize, a: Strided, b: Strided, out: &mut [f64]) {
    isa.call(Outer {
        count,
        a,
        b,
        out,
        is_lower: false,
    });
}

/// The same for each vector with itself. Only the lower triangle is right: about half the work.
#[inline(always)]
pub fn add_squares_lower<S: Isa>(isa: S, count: usize, a: Strided, out: &mut [f64]) {
    isa.call(Outer {
        count,
        a,
        b: a,
        out,
        is_lower: true,
    });
}

struct Outer<'a> {
    count: usize,
    a: Strided<'a>,
    b: Strided<'a>,
    out: &'a mut [f64],
    is_lower: bool,
}

impl Outer<'_> {
    #[inline(always)]
    fn block<S: Isa, const ROWS: usize, const WIDTH: usize>(
        &mut self,
        isa: S,
        top: usize,
        left: usize,
    ) -> usize {
        let mut sums = [[isa.all(0.0); WIDTH]; ROWS];
        for vector in 0..self.count {
            let a = &self.a.packs[vector * self.a.stride + top..][..ROWS];
            let b = &self.b.packs[vector * self.b.stride + left..][..WIDTH];
            for i in 0..ROWS {
                for j in 0..WIDTH {
                    sums[i][j] = isa.load(a[i]).mul_add(b[j], sums[i][j]);
                }
            }
        }
        // Through memory, so that the sums across lanes don't break up the vectors of the loop above.
        let sums = std::hint::black_box(sums);
        for (i, sums) in sums.iter().enumerate() {
            for (out, sum) in self.out[(top + i) * self.b.len + left..]
                .iter_mut()
                .zip(sums)
            {
                *out += sum.pack.sum();
            }
        }
        WIDTH
    }

    #[inline(always)]
    fn band<S: Isa, const ROWS: usize>(&mut self, isa: S, top: usize) -> usize {
        let (mut done, end) = (
            0,
            if self.is_lower {
                top + ROWS
            } else {
                self.b.len
            },
        );
        while done < end {
            done += match end - done {
                4.. if S::REGISTER_COUNT >= 32 => self.block::<S, ROWS, 4>(isa, top, done),
                2.. => self.block::<S, ROWS, 2>(isa, top, done),
                _ => self.block::<S, ROWS, 1>(isa, top, done),
            };
        }
        ROWS
    }
}

impl Kernel for Outer<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Isa>(mut self, isa: S) {
        let mut done = 0;
        while done < self.a.len {
            done += match self.a.len - done {
                4.. if S::REGISTER_COUNT >= 32 => self.band::<S, 4>(isa, done),
                2.. => self.band::<S, 2>(isa, done),
                _ => self.band::<S, 1>(isa, done),
            };
        }
    }
}
