//! What a chunk's rows keep between passes, for one cluster.

use std::sync::Arc;

use math::simd::{LANES, Pack};

/// A row whose Q(c) is below this is skipped in that cluster until the next wider pass.
const NEGLIGIBLE_SHARE: f64 = 1e-9;
/// Below this, about 90 nats behind, it is skipped there too. A cluster moves only as its members
/// pull it, so it does not come from that far to take a row that another explains.
const DISTANT_SHARE: f64 = 1e-40;

/// The rows that have a share in the cluster.
#[derive(Clone, Debug, Default)]
pub(super) struct Members {
    /// Their places in the chunk, rising.
    pub(super) places: Vec<u16>,
    /// Their Q(c).
    pub(super) shares: Vec<f64>,
    /// Their Q(k) and ⟨u⟩, eight rows at a time. This is most of a large fit's memory, and only
    /// the start of the next pass, so single precision costs the bound nothing that shows.
    state: Vec<[f32; LANES]>,
    /// The places of the members and of the rows that may yet become ones, rising. `None` stands for all.
    pub(super) near: Option<Arc<[u16]>>,
}

fn union(some: &[u16], others: &[u16]) -> Arc<[u16]> {
    let mut places = [some, others].concat();
    places.sort();
    places.dedup();
    places.into()
}

impl Members {
    /// The rows at these places, not yet scored, with the same ones in reach.
    pub(super) fn unscored(&self, places: Vec<u16>) -> Self {
        Self {
            places,
            near: self.near.clone(),
            ..Self::default()
        }
    }

    /// The same with some more rows in reach.
    pub(super) fn reaching(&self, more: &[u16]) -> Self {
        Self {
            near: self.near.as_ref().map(|near| union(near, more)),
            ..self.clone()
        }
    }

    /// Replaces `state` by the members' own.
    pub(super) fn load(&self, state: &mut Vec<Pack>) {
        state.clear();
        state.extend(self.state.iter().map(|lanes| Pack(lanes.map(f64::from))));
    }

    /// Writes the members' state into that of the rows at `places`, which include them. A row has
    /// `width` numbers.
    pub(super) fn load_among(&self, places: &[u16], state: &mut [Pack], width: usize) {
        let mut place = 0;
        for (member, own) in self.places.iter().enumerate() {
            place += places[place..]
                .iter()
                .take_while(|&other| other < own)
                .count();
            let own = &self.state[member / LANES * width..][..width];
            for (pack, own) in state[place / LANES * width..].iter_mut().zip(own) {
                pack.0[place % LANES] = own[member % LANES].into();
            }
        }
    }

    /// Keeps their state.
    pub(super) fn store(&mut self, state: &[Pack]) {
        self.state = state
            .iter()
            .map(|pack| pack.0.map(|value| value as f32))
            .collect();
    }

    /// Drops the rows whose share is negligible, and keeps the state of the rest. The `unclaimed`
    /// rows, which no cluster explains, stay in reach.
    pub(super) fn narrow(&mut self, state: &[Pack], width: usize, unclaimed: &[u16]) {
        let above = |least: f64| {
            Vec::from_iter((0..self.places.len()).filter(|&at| self.shares[at] > least))
        };
        let kept = above(NEGLIGIBLE_SHARE);
        if kept.len().div_ceil(LANES) == self.places.len().div_ceil(LANES) {
            self.near = Some(union(&self.places, unclaimed));
            return self.store(state);
        }
        let near = Vec::from_iter(above(DISTANT_SHARE).into_iter().map(|at| self.places[at]));
        self.near = Some(union(&near, unclaimed));
        self.places = kept.iter().map(|&member| self.places[member]).collect();
        self.shares = kept.iter().map(|&member| self.shares[member]).collect();
        self.state = Vec::with_capacity(kept.len().div_ceil(LANES) * width);
        for group in kept.chunks(LANES) {
            let from: [usize; LANES] = std::array::from_fn(|lane| group[lane.min(group.len() - 1)]);
            self.state.extend((0..width).map(|item| {
                from.map(|from| state[from / LANES * width + item].0[from % LANES] as f32)
            }));
        }
    }
}
