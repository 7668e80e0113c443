//! A parallel reduction whose result does not depend on the threads.

use std::ops::Range;

/// Merges `map(0)`, `map(1)`, … `map(count − 1)` along a fixed binary tree. `None` for no items.
///
/// Spans of at most `grain` items stay on one thread; that changes the speed alone. Only a few
/// partial results per thread are alive at once.
pub fn ordered_reduce<T: Send>(
    count: usize,
    grain: usize,
    map: impl Fn(usize) -> T + Sync,
    merge: impl Fn(T, T) -> T + Sync,
) -> Option<T> {
    (count > 0).then(|| reduce_span(0..count, grain, &map, &merge))
}

fn reduce_span<T: Send>(
    span: Range<usize>,
    grain: usize,
    map: &(dyn Fn(usize) -> T + Sync),
    merge: &(dyn Fn(T, T) -> T + Sync),
) -> T {
    if span.len() == 1 {
        return map(span.start);
    }
    let middle = span.start + span.len() / 2;
    let left = || reduce_span(span.start..middle, grain, map, merge);
    let right = || reduce_span(middle..span.end, grain, map, merge);
    let (left, right) = if span.len() > grain {
        rayon::join(left, right)
    } else {
        (left(), right())
    };
    merge(left, right)
}
