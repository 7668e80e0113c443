//! The thresholds of the default method's search for independent components.

use crate::NoiseModel;

// Judging a move

/// While searching, a fit ends when a step gains less than this, in nats a row.
pub(super) const SEARCH_TOLERANCE: f64 = 2e-4;
/// The most steps that a trial gets, on its own rows and then on all.
pub(super) const TRIAL_STEPS: usize = 60;
pub(super) const CONFIRMING_STEPS: usize = 25;
/// The most steps between two moves.
pub(super) const SETTLING_STEPS: usize = 100;
/// A move changes a cluster or two, so the whole model settles after one move for every so many.
pub(super) const CLUSTERS_PER_MOVE: usize = 6;
/// A move must gain this many nats, and what this many more plain steps might have gained.
pub(super) const LEAST_GAIN: f64 = 0.5;
pub(super) const STEPS_OF_DOUBT: f64 = 5.0;
/// The background is for a few wild rows. With little data it is cheaper than any cluster, so no
/// move may take it past this share of the rows.
pub(super) const FEW_OUTLIERS: f64 = 0.1;

// The schedule

/// The restarts' starts, in turn: how many groups the rows are sorted into before close ones are
/// joined, and the noise model if there are few columns.
pub(super) const STARTS: [(usize, NoiseModel); 4] = [
    (8, NoiseModel::Single),
    (12, NoiseModel::PerCluster),
    (5, NoiseModel::SingleRelative),
    (16, NoiseModel::PerCluster),
];
/// Past this many components, mending such a start one move at a time is far slower than starting
/// from the groups of elliptical ones.
pub(super) const MANY_CLUSTERS: usize = 8;
/// Moves may lift independent components above their first fit: by this many nats, for the spare
/// sources that they drop, and by this many a row.
pub(super) const GAIN_OF_MOVES: (f64, f64) = (120.0, 0.05);
/// A start is given up if its first step leaves it this many nats a row behind another kind.
pub(super) const HOPELESS: f64 = 1.0;
/// It first gets Student-t noise if its background holds this share of the rows.
pub(super) const MANY_WILD: f64 = 0.02;
/// Up to this many columns, a noise level for each can stand in for sources from the first step.
pub(super) const FEW_COLUMNS: usize = 3;
/// Moves can undo one another when J and the bound disagree, so a search makes at most this many
/// for each cluster allowed.
pub(super) const MOVES_PER_CLUSTER: usize = 6;
/// A move on all the rows needs copies of them, so it is tried only up to this many cells.
pub(super) const MOST_CELLS_FOR_MOVES: usize = 4_000_000;

// Moves on clusters

/// Clusters that are this many nats a row apart as Gaussians would merge only into a bimodal one.
pub(super) const FAR_APART: f64 = 1.0;
/// The fewest of the background's rows that may become a cluster.
pub(super) const FEWEST_ROWS: f64 = 5.0;
/// Partners tried for each cluster.
pub(super) const PARTNERS: usize = 2;

// Valleys

/// A Gaussian has real weight from this share of its cluster and this many rows.
pub(super) const REAL_SHARE: f64 = 0.05;
pub(super) const REAL_ROWS: f64 = 10.0;
/// A valley is real if the density falls to this share of the lower peak. Equal Gaussians at
/// J = 5 fall to 0.09.
pub(super) const REAL_VALLEY: f64 = 0.2;
pub(super) const VALLEY_STEPS: usize = 24;

// Moves on sources

/// A source with this signal-to-noise ratio is not worth trying to drop, unless it lies mostly in
/// one column or leaves too few dimensions to measure the noise in.
pub(super) const CLEARLY_REAL: f64 = 100.0;

// Noise

/// A cluster is rebuilt for a shared noise level only if that takes at most this many more sources.
pub(super) const MOST_EXTRA_SOURCES: usize = 2;
/// About what one parameter costs in the bound, in nats. A noise model that trails by less than a
/// source per cluster may still win once sources are dropped.
pub(super) const COST_OF_A_PARAMETER: f64 = 8.0;

// Tails

/// The degrees of freedom are a point estimate, which the bound does not charge for. Student-t
/// noise must gain this many nats instead, about what any other parameter costs.
pub(super) const PRICE_OF_FREEDOM: f64 = 10.0;
/// Student-t noise is tried only where the sources leave this share of the dimensions to the
/// noise. Otherwise a wild cell cannot be told from a wild source.
pub(super) const VISIBLE_NOISE: f64 = 0.25;
/// The weight in rows that the background starts with.
pub(super) const FIRST_BACKGROUND: f64 = 1.0;
