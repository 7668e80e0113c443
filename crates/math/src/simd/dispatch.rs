//! Choosing the instruction set.

use std::sync::LazyLock;

use super::{Lanes, Pack};

/// Proof that the processor has an instruction set; kernels are generic over it.
pub trait Isa: pulp::Simd {
    /// Brings stored numbers into registers.
    #[inline(always)]
    fn load(self, pack: Pack) -> Lanes<Self> {
        Lanes { isa: self, pack }
    }

    /// One number in every lane.
    #[inline(always)]
    fn all(self, value: f64) -> Lanes<Self> {
        Lanes::all(self, value)
    }

    /// Runs another kernel with this instruction set, as a call rather than inline.
    #[inline(always)]
    fn call<K: Kernel>(self, kernel: K) -> K::Output {
        out_of_line(self, kernel)
    }
}

impl<S: pulp::Simd> Isa for S {}

#[inline(never)]
fn out_of_line<S: Isa, K: Kernel>(isa: S, kernel: K) -> K::Output {
    isa.vectorize(Adapter(kernel))
}

/// A computation written once for all instruction sets.
pub trait Kernel {
    /// What it returns.
    type Output;

    /// The computation. Mark it `#[inline(always)]`.
    fn run<S: Isa>(self, isa: S) -> Self::Output;
}

struct Adapter<K>(K);

impl<K: Kernel> pulp::WithSimd for Adapter<K> {
    type Output = K::Output;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, isa: S) -> Self::Output {
        self.0.run(isa)
    }
}

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    name: &'static str,
    arch: pulp::Arch,
}

impl Level {
    /// All of them, slowest first: `scalar`, then `avx2` and `avx512`, or `native` off x86.
    pub fn available() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        let wider = [
            ("avx2", pulp::x86::V3::try_new().map(pulp::Arch::V3)),
            ("avx512", pulp::x86::V4::try_new().map(pulp::Arch::V4)),
        ];
        #[cfg(not(target_arch = "x86_64"))]
        let wider = [("native", Some(pulp::Arch::new()))];
        let all = [("scalar", Some(pulp::Arch::Scalar))]
            .into_iter()
            .chain(wider);
        all.filter_map(|(name, arch)| Some(Self { name, arch: arch? }))
            .collect()
    }

    /// The one in use: the fastest, unless the variable `VARMIX_SIMD` names another available one.
    pub fn current() -> Self {
        static CURRENT: LazyLock<Level> = LazyLock::new(|| {
            let (levels, wanted) = (
                Level::available(),
                std::env::var("VARMIX_SIMD").unwrap_or_default(),
            );
            *levels
                .iter()
                .find(|level| level.name == wanted)
                .unwrap_or(&levels[levels.len() - 1])
        });
        *CURRENT
    }

    /// Its name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Runs a kernel with this instruction set.
    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        self.arch.dispatch(Adapter(kernel))
    }
}

/// Runs a kernel with the instruction set in use.
pub fn dispatch<K: Kernel>(kernel: K) -> K::Output {
    Level::current().run(kernel)
}
