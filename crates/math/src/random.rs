//! Seeded random streams.

use ndarray_rand::rand::SeedableRng;

/// The one generator that the project uses. It is named, so its output outlives upgrades.
pub type Random = rand_chacha::ChaCha8Rng;

/// One of a seed's 2⁶⁴ independent streams. Give each parallel job its own.
pub fn random(seed: u64, stream: u64) -> Random {
    let mut generator = Random::seed_from_u64(seed);
    generator.set_stream(stream);
    generator
}
