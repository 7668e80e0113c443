//! Scoring and summing rows in one cluster, eight at a time.
//!
//! With r = x − ⟨μ⟩, 0 in the gaps H, and with g = ⟨Λ⟩ r, the plain forms are:
//!
//! ```text
//! ⟨r_H⟩    = −Λ_HH⁻¹ g_H
//! distance = rᵀ g − g_Hᵀ Λ_HH⁻¹ g_H + Σⱼ Λⱼⱼ blurⱼ + doubt
//! ⟨u r rᵀ⟩ = ⟨u⟩ (⟨r⟩ ⟨r⟩ᵀ + diag blur) + Λ_HH⁻¹
//! ```

use math::simd::{self, Isa, Kernel, LANES, Pack, Strided, packed_len, packed_row};
use ndarray::{Array2, aview1};

use super::law::{Distances, Law};
use super::points::Points;

/// A row with less than this share of the mean weight in a cluster is left out of its sums.
const NEGLIGIBLE: f64 = 2e-4;
/// A record with this many rows that count is summed whole, which is quicker than picking them out.
const WORTH_WHOLE: usize = 3;
/// Records summed at a time: few enough to stay in the processor's cache.
const BATCH: usize = 32;

/// One cluster's sums over weighted rows. Sums over separate rows, under one law, add.
pub(super) struct Sums {
    pub(super) rows: f64,
    /// Σ ⟨u z zᵀ⟩, with z = (x − ⟨μ⟩, 1).
    pub(super) products: Array2<f64>,
}

impl Law {
    pub(super) fn distances(&self, points: &Points) -> Distances {
        simd::dispatch(Measure { law: self, points })
    }

    pub(super) fn sums(&self, points: &Points, distances: &Distances, weights: &[f64]) -> Sums {
        simd::dispatch(Sum {
            law: self,
            points,
            distances,
            weights,
        })
    }

    #[inline(always)]
    pub(super) fn flat(&self) -> &[f64] {
        self.precision
            .as_slice()
            .expect("the precision is row-major")
    }
}

/// The gaps of eight rows. Lanes with fewer than the most are padded with an identity.
struct Gaps {
    /// Λ_HH and then its inverse, packed.
    covariance: Vec<Pack>,
    /// g_H, and Λ_HH⁻¹ g_H.
    pulls: Vec<Pack>,
    shifts: Vec<Pack>,
}

impl Gaps {
    fn new() -> Self {
        Self {
            covariance: Vec::new(),
            pulls: Vec::new(),
            shifts: Vec::new(),
        }
    }

    /// Takes Λ_HH and g_H.
    #[inline(always)]
    fn gather(&mut self, law: &Law, gaps: &[&[usize]; LANES], pulls: &[Pack]) {
        let (most, precision) = (
            gaps.iter().map(|gaps| gaps.len()).max().unwrap_or(0),
            law.flat(),
        );
        for (packs, len) in [
            (&mut self.covariance, packed_len(most)),
            (&mut self.pulls, most),
            (&mut self.shifts, most),
        ] {
            packs.clear();
            packs.resize(len, Pack::ZERO);
        }
        for (lane, gaps) in gaps.iter().enumerate() {
            for (i, &own) in gaps.iter().enumerate() {
                let line = &precision[own * pulls.len()..][..pulls.len()];
                for (entry, &other) in self.covariance[packed_len(i)..].iter_mut().zip(&gaps[..=i])
                {
                    entry.0[lane] = line[other];
                }
                self.pulls[i].0[lane] = pulls[own].0[lane];
            }
            for i in gaps.len()..most {
                self.covariance[packed_len(i) + i].0[lane] = 1.0;
            }
        }
    }

    /// Turns Λ_HH into its inverse, and finds the shifts.
    #[inline(always)]
    fn solve<S: Isa>(&mut self, isa: S) {
        simd::invert_packed(
            isa,
            self.pulls.len(),
            &mut self.covariance,
            &mut self.shifts,
        );
        simd::multiply_symmetric(isa, &self.covariance, &self.pulls, &mut self.shifts);
    }

    /// ln |Λ_HH| and g_Hᵀ Λ_HH⁻¹ g_H, by factorising Λ_HH as L D Lᵀ: a third of the work of inverting it.
    #[inline(always)]
    fn measure<S: Isa>(&mut self, isa: S) -> (Pack, Pack) {
        let (mut ln_determinant, mut square) = (isa.all(0.0), isa.all(0.0));
        for i in 0..self.pulls.len() {
            let (above, row) = self.covariance[..packed_len(i + 1)].split_at_mut(packed_len(i));
            let (mut pivot, mut pull) = (isa.load(row[i]), isa.load(self.pulls[i]));
            // `shifts` holds this row of L D, and the diagonal holds 1/D.
            for j in 0..i {
                let earlier = &above[packed_row(j)];
                let mut known = isa.all(0.0);
                for (factor, entry) in earlier[..j].iter().zip(&self.shifts) {
                    known = isa.load(*factor).mul_add(*entry, known);
                }
                let entry = isa.load(row[j]) - known;
                let factor = entry * earlier[j];
                (self.shifts[j], row[j]) = (entry.pack(), factor.pack());
                (pivot, pull) = (pivot - factor * entry, pull - factor * self.pulls[j]);
            }
            let inverse = isa.all(1.0) / pivot;
            (row[i], self.pulls[i]) = (inverse.pack(), pull.pack());
            (ln_determinant, square) = (
                ln_determinant + pivot.ln(),
                (pull * pull).mul_add(inverse, square),
            );
        }
        (ln_determinant.pack(), square.pack())
    }
}

/// Subtracts the mean from a record, and puts 0 in its gaps.
#[inline(always)]
fn centre<S: Isa>(isa: S, law: &Law, values: &[Pack], offsets: &mut [Pack]) {
    let means = law.mean.as_slice().expect("the mean is contiguous");
    for ((offset, value), &mean) in offsets.iter_mut().zip(values).zip(means) {
        let centred = isa.load(*value) - mean;
        *offset = centred.if_less(f64::INFINITY, centred, 0.0).pack();
    }
}

struct Measure<'a> {
    law: &'a Law,
    points: &'a Points,
}

impl Kernel for Measure<'_> {
    type Output = Distances;

    #[inline(always)]
    fn run<S: Isa>(self, isa: S) -> Distances {
        let Self { law, points } = self;
        let (size, diagonal) = (points.size, law.precision.diag().to_vec());
        let (mut offsets, mut pulls, mut gaps) =
            (vec![Pack::ZERO; size], vec![Pack::ZERO; size], Gaps::new());
        let (mut squares, mut ln_gaps) = (Vec::with_capacity(points.len() + LANES), Vec::new());
        // rᵀ Λ r needs only one triangle, if the entries off the diagonal count twice.
        let fold = |((i, j), entry): ((usize, usize), &f64)| {
            entry * [0.0, 1.0, 2.0][usize::from(i >= j) + usize::from(i > j)]
        };
        let folded: Vec<f64> = law.precision.indexed_iter().map(fold).collect();
        let records = points
            .values
            .chunks_exact(size)
            .zip(points.blurs.chunks_exact(size));
        for (record, (values, blurs)) in records.enumerate() {
            centre(isa, law, values, &mut offsets);
            let has_missing = points.has_missing_among(record * LANES..(record + 1) * LANES);
            if has_missing {
                simd::multiply(isa, law.flat(), &offsets, &mut pulls);
            } else {
                simd::multiply_lower(isa, &folded, &offsets, &mut pulls);
            }
            let mut square = isa.load(simd::dot(isa, &offsets, &pulls));
            if has_missing {
                let lanes = std::array::from_fn(|lane| {
                    points.missing((record * LANES + lane).min(points.len() - 1))
                });
                gaps.gather(law, &lanes, &pulls);
                let (ln_determinant, hidden) = gaps.measure(isa);
                ln_gaps.resize(record * LANES, 0.0);
                ln_gaps.extend(ln_determinant.0);
                square = square - hidden;
            }
            squares.extend(
                (square.max(0.0) + simd::dot(isa, blurs, &diagonal) + law.doubt)
                    .pack()
                    .0,
            );
        }
        squares.truncate(points.len());
        ln_gaps.resize(
            if points.has_missing() {
                points.len()
            } else {
                0
            },
            0.0,
        );
        Distances { squares, ln_gaps }
    }
}

struct Sum<'a> {
    law: &'a Law,
    points: &'a Points,
    distances: &'a Distances,
    weights: &'a [f64],
}

impl Sum<'_> {
    /// The rows to sum: some whole records, and then the rows that count in the others.
    fn members(&self) -> Vec<usize> {
        let least = NEGLIGIBLE * aview1(self.weights).sum() / self.weights.len() as f64;
        let (mut whole, mut rest) = (Vec::with_capacity(self.weights.len()), Vec::new());
        for (first, weights) in (0..).step_by(LANES).zip(self.weights.chunks(LANES)) {
            let (rows, count) = (
                first..first + weights.len(),
                weights.iter().filter(|&&own| own > least).count(),
            );
            if count >= WORTH_WHOLE
                && rows.len() == LANES
                && !self.points.has_missing_among(rows.clone())
            {
                whole.extend(rows);
            } else if count > 0 {
                rest.extend(rows.filter(|&t| self.weights[t] > least));
            }
        }
        whole.extend(rest);
        whole
    }

    /// Copies some rows' values and blurs into a record. Returns their weights times ⟨u⟩.
    #[inline(always)]
    fn gather<S: Isa>(
        &self,
        isa: S,
        members: &[usize],
        values: &mut [Pack],
        blurs: &mut [Pack],
    ) -> Pack {
        let (
            Self {
                law,
                points,
                weights,
                distances,
            },
            first,
        ) = (self, members[0]);
        if first % LANES == 0
            && members.iter().copied().eq(first..first + LANES)
            && !points.has_missing_among(first..first + LANES)
        {
            let record = first / LANES * points.size..(first / LANES + 1) * points.size;
            values.copy_from_slice(&points.values[record.clone()]);
            blurs.copy_from_slice(&points.blurs[record]);
            let scales = isa.all(law.freedom + points.size as f64)
                / (isa.load(Pack::padded(&distances.squares[first..])) + law.freedom);
            return (scales * Pack::padded(&weights[first..])).pack();
        }
        let mut masses = Pack::ZERO;
        for (lane, &t) in members.iter().enumerate() {
            masses.0[lane] = weights[t] * law.scale(points, t, distances.squares[t]);
            for (to, from) in [(&mut *values, &points.values), (&mut *blurs, &points.blurs)] {
                (to.iter_mut().zip(points.lane(from, t))).for_each(|(to, cell)| to.0[lane] = cell);
            }
        }
        masses
    }

    /// Puts the members' expected values in their gaps, and adds the gaps' covariances to `products`.
    #[inline(always)]
    fn fill<S: Isa>(
        &self,
        isa: S,
        members: &[usize],
        offsets: &mut [Pack],
        (gaps, pulls): (&mut Gaps, &mut [Pack]),
        products: &mut [f64],
    ) {
        let width = offsets.len() + 1;
        let lanes = std::array::from_fn(|lane| {
            members
                .get(lane)
                .map_or(&[][..], |&t| self.points.missing(t))
        });
        simd::multiply(isa, self.law.flat(), offsets, pulls);
        gaps.gather(self.law, &lanes, pulls);
        gaps.solve(isa);
        for (lane, (dimensions, &t)) in lanes.iter().zip(members).enumerate() {
            for (i, &own) in dimensions.iter().enumerate() {
                offsets[own].0[lane] = -gaps.shifts[i].0[lane];
                for (entry, &other) in gaps.covariance[packed_len(i)..]
                    .iter()
                    .zip(&dimensions[..=i])
                {
                    products[own * width + other] += self.weights[t] * entry.0[lane];
                }
            }
        }
    }
}

impl Kernel for Sum<'_> {
    type Output = Sums;

    #[inline(always)]
    fn run<S: Isa>(self, isa: S) -> Sums {
        let Self {
            law,
            points,
            weights,
            ..
        } = self;
        let (size, width) = (points.size, points.size + 1);
        let (members, mut products) = (self.members(), vec![0.0; width * width]);
        let [mut values, mut blurs, mut own_blurs] = [(); 3].map(|_| vec![Pack::ZERO; size]);
        let (mut batch, mut pulls, mut gaps) = (
            vec![Pack::ZERO; BATCH.min(members.len().div_ceil(LANES)) * width],
            vec![Pack::ZERO; size],
            Gaps::new(),
        );
        for members in members.chunks(BATCH * LANES) {
            for (record, members) in batch.chunks_exact_mut(width).zip(members.chunks(LANES)) {
                let offsets = &mut record[..size];
                let masses = isa.load(self.gather(isa, members, &mut values, &mut own_blurs));
                for (total, blur) in blurs.iter_mut().zip(&own_blurs) {
                    masses.add_times_to(*blur, total);
                }
                centre(isa, law, &values, offsets);
                if members.iter().any(|&t| !points.missing(t).is_empty()) {
                    self.fill(
                        isa,
                        members,
                        offsets,
                        (&mut gaps, &mut pulls),
                        &mut products,
                    );
                }
                let roots = masses.sqrt();
                for offset in offsets {
                    *offset = (roots * *offset).pack();
                }
                record[size] = roots.pack();
            }
            let records = Strided {
                packs: &batch,
                len: width,
                stride: width,
            };
            simd::add_squares_lower(isa, members.len().div_ceil(LANES), records, &mut products);
        }
        let entry = |(i, j): (usize, usize)| {
            products[i.max(j) * width + i.min(j)]
                + if i == j && i < size {
                    blurs[i].sum()
                } else {
                    0.0
                }
        };
        Sums {
            rows: members.iter().map(|&t| weights[t]).sum(),
            products: Array2::from_shape_fn((width, width), entry),
        }
    }
}
