//! What the data allow of the options.

use crate::data::{Sample, Scaling};
use crate::options::MOST_CLUSTERS;
use crate::{Data, Error, Method, Note, Options, Shape};

/// A cluster needs at least this many distinct rows.
const ROWS_PER_CLUSTER: usize = 3;
/// Elliptical clusters take time as the cube of the columns. They are tried unasked up to the first
/// number, and allowed up to the second.
pub(crate) const USUAL_WIDTH: usize = 256;
const GREATEST_WIDTH: usize = 1024;
/// A sample has this many rows for each column: enough for five square clusters.
const ROWS_PER_COLUMN: usize = 100;

/// The most rows in the sample. It grows with the table's width, unless a small one was asked for.
pub(crate) fn sample_size(options: &Options, columns: usize) -> usize {
    let needed = ROWS_PER_COLUMN * columns;
    let may_grow = options.search_rows >= Options::default().search_rows && columns <= USUAL_WIDTH;
    options.search_rows.max(if may_grow { needed } else { 0 })
}

/// Refuses labels, sequences and shapes that cannot go with the data or with each other.
pub(crate) fn check(data: Data, options: &Options) -> Result<(), Error> {
    let (rows, columns) = data.values.dim();
    let what = if options.sequence {
        "a sequence"
    } else {
        "labels"
    };
    let needs_full = options.sequence || data.labels.is_some();
    if needs_full && options.method == Method::Paper {
        return Err(Error::setting(
            "method",
            format!("cannot be `paper` with {what}; leave it out"),
        ));
    } else if needs_full && options.shape == Shape::Independent {
        return Err(Error::setting(
            "shape",
            format!("cannot be `independent` with {what}; leave it out"),
        ));
    } else if columns > GREATEST_WIDTH
        && (needs_full || matches!(options.shape, Shape::Elliptical | Shape::Square))
    {
        return Err(Error::Shape(format!(
            "the table has {columns} columns, but labels, sequences and the shapes `elliptical` and `square` take up to {GREATEST_WIDTH}; keep fewer, or its first principal components"
        )));
    }
    if let Some(row) =
        (0..rows).find(|&row| options.sequence && ![0.0, 1.0].contains(&data.weight(row)))
    {
        return Err(Error::setting(
            "sequence",
            format!(
                "takes each row once, but row {row} has weight {}; use only weights of 0 and 1",
                data.weight(row)
            ),
        ));
    }
    match data.labels.map(|labels| labels.iter().flatten().max()) {
        Some(Some(&last)) if last >= MOST_CLUSTERS => Err(Error::Shape(format!(
            "there are {} classes, but the model takes up to {MOST_CLUSTERS}; join some, or check that the labels are not measurements",
            last.saturating_add(1)
        ))),
        Some(_) if data.counted().iter().all(|&row| data.label(row).is_none()) => {
            Err(Error::Shape(
                "no row with values has a known class; give some labels, or fit without them"
                    .to_owned(),
            ))
        }
        _ => Ok(()),
    }
}

/// The options with the caps that the data can bear. Exact counts that they cannot are refused.
pub(crate) fn within_reach(
    options: &Options,
    sample: &Sample,
    scaling: &Scaling,
    notes: &mut Vec<Note>,
) -> Result<Options, Error> {
    let (distinct, rank) = (sample.weights.len(), scaling.rank());
    if rank == 0 {
        return Err(Error::Shape(
            "every column is constant; a fit needs values that differ".to_owned(),
        ));
    }
    match (scaling.columns(), scaling.rounded) {
        (columns, true) => notes.push(Note::RoundedRank { rank, columns }),
        (columns, false) if rank < columns => notes.push(Note::Rank { rank, columns }),
        _ => {}
    }
    let classes = sample.data().classes().len();
    if let Some(count) = options.clusters.filter(|&count| count < classes) {
        return Err(Error::setting(
            "clusters",
            format!("is {count}, but each of the {classes} classes needs one"),
        ));
    }
    let (clusters, sources) = (
        (distinct / ROWS_PER_CLUSTER).max(1).max(classes),
        distinct.saturating_sub(2).max(1),
    );
    let exact = [
        ("clusters", options.clusters, clusters),
        ("sources", options.sources, sources.min(rank)),
    ];
    for (key, count, most) in exact {
        if let Some(count) = count.filter(|&count| count > most) {
            let problem = format!(
                "is {count}, but {distinct} distinct rows in {rank} independent columns allow at most {most}"
            );
            return Err(Error::setting(key, problem));
        }
    }
    let mut options = options.clone();
    // With labels, the cap is on the clusters beyond one for each class.
    options.max_clusters = options
        .clusters
        .unwrap_or((options.max_clusters + classes.saturating_sub(1)).min(MOST_CLUSTERS));
    options.max_sources = options.sources.unwrap_or(options.max_sources.min(rank));
    for (key, cap, most) in [
        ("max_clusters", &mut options.max_clusters, clusters),
        ("max_sources", &mut options.max_sources, sources),
    ] {
        if *cap > most {
            *cap = most;
            notes.push(Note::CapLowered {
                key: key.to_owned(),
                to: most,
            });
        }
    }
    options.initial_clusters = options
        .initial_clusters
        .map(|count| count.min(options.max_clusters));
    Ok(options)
}
