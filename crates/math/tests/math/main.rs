//! The crate's routines against references computed another way.

mod archive;
mod discrete;
mod distributions;
mod linalg;
mod simd;
mod special;

/// Few cases from a fixed seed, so that every run is the same.
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases: 48,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
