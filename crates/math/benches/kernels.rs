//! Each SIMD kernel on every instruction set, `scalar` included, beside faer's matrix product.
//!
//!     cargo bench --bench kernels
//!
//! An item is one floating-point operation of the kernel as written, so a rate over that of
//! `matrix_product` is the kernel's share of what the machine can do.

use divan::Bencher;
use divan::counter::ItemsCount;
use math::simd::{self, Isa, Kernel, LANES, Level, Pack, Strided, packed_len};
use ndarray::Array2;

/// Rows in a chunk of a pass, in packs; and the sizes of a 32-channel recording.
const GROUPS: usize = 32;
const COLUMNS: usize = 32;
const SOURCES: usize = 16;

fn main() {
    divan::main();
}

fn levels() -> Vec<&'static str> {
    Level::available().iter().map(Level::name).collect()
}

#[derive(Clone, Copy)]
enum Work {
    Exp,
    Ln,
    Digamma,
    Multiply,
    Outer,
    Invert,
}

struct Job<'a> {
    work: Work,
    input: &'a [Pack],
    output: &'a mut [Pack],
    table: &'a mut [f64],
}

impl Kernel for Job<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Isa>(self, isa: S) {
        let pairs = self.input.iter().zip(self.output.iter_mut());
        match self.work {
            Work::Exp => {
                for (input, output) in pairs {
                    *output = isa.load(*input).exp().pack();
                }
            }
            Work::Ln => {
                for (input, output) in pairs {
                    *output = isa.load(*input).ln().pack();
                }
            }
            Work::Digamma => {
                for (input, output) in pairs {
                    *output = isa.load(*input).digamma().pack();
                }
            }
            Work::Multiply => {
                for (input, output) in self
                    .input
                    .chunks(COLUMNS)
                    .zip(self.output.chunks_mut(SOURCES))
                {
                    simd::multiply(isa, self.table, input, output);
                }
            }
            Work::Outer => {
                let [a, b] = [COLUMNS, SOURCES].map(|len| Strided {
                    packs: self.input,
                    len,
                    stride: COLUMNS,
                });
                simd::add_outer_products(isa, GROUPS, a, b, self.table);
            }
            Work::Invert => {
                let (matrix, work) = self.output.split_at_mut(packed_len(SOURCES));
                matrix.copy_from_slice(&self.input[..matrix.len()]);
                for i in 0..SOURCES {
                    matrix[packed_len(i) + i] = Pack::from(4.0 * SOURCES as f64);
                }
                simd::invert_packed(isa, SOURCES, matrix, work);
            }
        }
    }
}

fn time(bencher: Bencher, level: &str, work: Work, operations: usize) {
    let level = Level::available()
        .into_iter()
        .find(|known| known.name() == level)
        .expect("a listed level");
    let input: Vec<Pack> = (0..GROUPS * COLUMNS)
        .map(|i| Pack::from(0.5 + (i % 7) as f64 / 7.0))
        .collect();
    let (mut output, mut table) = (input.clone(), vec![0.5; COLUMNS * SOURCES]);
    bencher
        .counter(ItemsCount::new(operations * LANES))
        .bench_local(|| {
            level.run(Job {
                work,
                input: divan::black_box(&input),
                output: &mut output,
                table: &mut table,
            });
            divan::black_box((&output, &table));
        });
}

#[divan::bench]
fn matrix_product(bencher: Bencher) {
    let (factor, mut out) = (
        Array2::from_elem((512, 512), 0.5),
        Array2::zeros((512, 512)),
    );
    bencher
        .counter(ItemsCount::new(2 * 512usize.pow(3)))
        .bench_local(|| math::linalg::product_into(out.view_mut(), factor.view(), factor.view()));
}

#[divan::bench(args = levels())]
fn exp(bencher: Bencher, level: &str) {
    time(bencher, level, Work::Exp, 36 * GROUPS * COLUMNS);
}

#[divan::bench(args = levels())]
fn ln(bencher: Bencher, level: &str) {
    time(bencher, level, Work::Ln, 32 * GROUPS * COLUMNS);
}

#[divan::bench(args = levels())]
fn digamma(bencher: Bencher, level: &str) {
    time(bencher, level, Work::Digamma, 82 * GROUPS * COLUMNS);
}

#[divan::bench(args = levels())]
fn multiply(bencher: Bencher, level: &str) {
    time(
        bencher,
        level,
        Work::Multiply,
        2 * GROUPS * COLUMNS * SOURCES,
    );
}

#[divan::bench(args = levels())]
fn outer_products(bencher: Bencher, level: &str) {
    time(bencher, level, Work::Outer, 2 * GROUPS * COLUMNS * SOURCES);
}

#[divan::bench(args = levels())]
fn invert(bencher: Bencher, level: &str) {
    time(bencher, level, Work::Invert, SOURCES.pow(3));
}
