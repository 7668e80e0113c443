//! The moves of the search, in the order in which they are tried.

use super::state::Search;
use crate::Options;

/// A change of structure that the search may try.
struct Move {
    /// Whether the options allow it on a model of this many clusters.
    allowed: fn(&Options, usize) -> bool,
    /// Tries it. Returns whether the model changed.
    attempt: fn(&mut Search) -> bool,
}

const CLUSTER_MOVES: [Move; 5] = [
    Move {
        allowed: has_room,
        attempt: |search| on_any(search, Search::split_by_j),
    },
    Move {
        allowed: may_grow,
        attempt: |search| search.birth(),
    },
    Move {
        allowed: may_change,
        attempt: |search| search.merge(),
    },
    Move {
        allowed: may_grow,
        attempt: |search| on_any(search, Search::split),
    },
    Move {
        allowed: may_change,
        attempt: |search| search.remove(),
    },
];

const SOURCE_MOVES: [Move; 1] = [Move {
    allowed: |options, _| options.parts.source_moves && options.sources.is_none(),
    attempt: |search| {
        on_any(search, |search, c| {
            search.drop_source(c) || search.add_source(c)
        })
    },
}];

fn has_room(options: &Options, clusters: usize) -> bool {
    clusters < options.max_clusters
}

fn may_change(options: &Options, _clusters: usize) -> bool {
    options.parts.cluster_moves
}

fn may_grow(options: &Options, clusters: usize) -> bool {
    may_change(options, clusters) && has_room(options, clusters)
}

/// Tries a move on each cluster, until it succeeds on one.
fn on_any<'a>(search: &mut Search<'a>, attempt: fn(&mut Search<'a>, usize) -> bool) -> bool {
    (0..search.clusters().len()).any(|c| attempt(search, c))
}

impl Search<'_> {
    fn make_one(&mut self, moves: &[Move]) -> bool {
        let (options, count) = (&self.run.plan.options, self.clusters().len());
        moves
            .iter()
            .any(|one| (one.allowed)(options, count) && (one.attempt)(self))
    }

    /// Makes one move on the clusters. Returns false if none gains.
    pub(super) fn move_clusters(&mut self) -> bool {
        self.make_one(&CLUSTER_MOVES)
    }

    /// Drops and adds sources until no cluster gains by it.
    pub(super) fn move_sources(&mut self) {
        while self.make_one(&SOURCE_MOVES) {}
        self.catch_up();
    }
}
