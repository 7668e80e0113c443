//! Arithmetic on eight numbers at once, with the instructions chosen at run time.
//!
//! Numbers are stored as [`Pack`]s and computed on as [`Lanes`], inside a [`Kernel`] that
//! [`dispatch`] compiles once per instruction set. Everything that a kernel calls with lanes must
//! be `#[inline(always)]` and no closure, or it is compiled without those instructions and runs
//! many times slower. To keep a large piece out of line, make it a kernel and [`Isa::call`] it.

mod cholesky;
mod dispatch;
mod functions;
mod lanes;
mod products;

pub use cholesky::{invert_packed, packed_len, packed_row};
pub use dispatch::{Isa, Kernel, Level, dispatch};
pub use functions::{digamma_in_place, exp_in_place, ln_in_place, softmax_across};
pub use lanes::{LANES, Lanes, Pack};
pub use products::{
    Strided, add_outer_products, add_squares_lower, dot, multiply, multiply_lower,
    multiply_symmetric,
};
