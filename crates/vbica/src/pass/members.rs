//! What a chunk's rows keep between passes, for one cluster.

use math::simd::{LANES, Pack};

use super::tables::ClusterTables;

/// A row whose Q(c) is below this is skipped in that cluster until the next full pass.
const NEGLIGIBLE_SHARE: f64 = 1e-9;

/// The rows that have a share in the cluster.
#[derive(Clone, Debug, Default)]
pub(super) struct Members {
    /// Their places in the chunk, rising.
    pub(super) places: Vec<u16>,
    /// Their Q(c).
    pub(super) shares: Vec<f64>,
    /// Their state (see [`ClusterTables::state_len`]), eight rows at a time.
    pub(super) state: Vec<Pack>,
}

impl Members {
    /// Rows at these places, of which nothing is known.
    pub(super) fn cold(places: Vec<u16>, tables: &ClusterTables) -> Self {
        let one: Vec<Pack> = tables.cold_state().map(Pack::from).collect();
        Self {
            state: one.repeat(places.len().div_ceil(LANES)),
            places,
            shares: Vec::new(),
        }
    }

    fn copy_state(&mut self, to: usize, other: &Self, from: usize, width: usize) {
        let own = &mut self.state[to / LANES * width..][..width];
        for (own, other) in own.iter_mut().zip(&other.state[from / LANES * width..]) {
            own.0[to % LANES] = other.0[from % LANES];
        }
    }

    /// Takes over the state of earlier members. These must be all the chunk's rows.
    pub(super) fn resume(&mut self, earlier: &Self, tables: &ClusterTables) {
        for (member, &place) in earlier.places.iter().enumerate() {
            self.copy_state(place.into(), earlier, member, tables.state_len());
        }
    }

    /// Without the rows whose share is negligible.
    pub(super) fn narrowed(self, tables: &ClusterTables) -> Self {
        let kept: Vec<usize> = (0..self.places.len())
            .filter(|&member| self.shares[member] > NEGLIGIBLE_SHARE)
            .collect();
        if kept.len().div_ceil(LANES) == self.places.len().div_ceil(LANES) {
            return self;
        }
        let mut fewer = Self::cold(
            kept.iter().map(|&member| self.places[member]).collect(),
            tables,
        );
        fewer.shares = kept.iter().map(|&member| self.shares[member]).collect();
        for (to, &from) in kept.iter().enumerate() {
            fewer.copy_state(to, &self, from, tables.state_len());
        }
        fewer
    }
}
