//! Scoring one chunk of rows in every cluster.

use std::cell::RefCell;

use math::simd::{self, LANES, Pack};

use super::accumulate::Accumulate;
use super::exact::Enumerate;
use super::infer::{Infer, ONCE, Rounds};
use super::members::Members;
use super::prime::Prime;
use super::record::{Layout, Part, Records, Scalars, Work};
use super::tables::{ClusterTables, Tables};
use crate::analyser::sums::ClusterSums;
use crate::data::{Cell, Row, Rows};

/// One cluster's records.
#[derive(Default)]
pub(super) struct Sheet {
    layout: Layout,
    /// How many of `packs` are in use. The rest are kept, so that they need not be cleared again.
    used: usize,
    packs: Vec<Pack>,
    /// Each record's state: see [`ClusterTables::state_len`].
    pub(super) state: Vec<Pack>,
}

impl Sheet {
    fn records<'a>(
        &'a mut self,
        tables: &'a ClusterTables,
        space: &'a mut Vec<Pack>,
    ) -> Records<'a> {
        Records {
            tables,
            layout: self.layout,
            packs: &mut self.packs[..self.used],
            state: &mut self.state,
            work: Work::new(tables, space),
        }
    }

    /// One number of the `member`-th row.
    pub(super) fn get(&self, member: usize, part: Part, item: usize) -> f64 {
        let (pack, lane) = self.layout.place(member, part, item);
        self.packs[pack].0[lane]
    }
}

/// A thread's working space.
#[derive(Default)]
pub(super) struct Scratch {
    pub(super) sheets: Vec<Sheet>,
    work: Vec<Pack>,
}

impl Scratch {
    /// Lends this thread's space. `job` must not wait on other threads' work.
    pub(super) fn with<T>(clusters: usize, job: impl FnOnce(&mut Self) -> T) -> T {
        thread_local!(static SCRATCH: RefCell<Scratch> = RefCell::default());
        SCRATCH.with_borrow_mut(|scratch| {
            scratch
                .sheets
                .resize_with(scratch.sheets.len().max(clusters), Sheet::default);
            job(scratch)
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Chunk<'a> {
    rows: &'a Rows<'a>,
    pub(super) list: &'a [Row],
    gaps: bool,
}

impl<'a> Chunk<'a> {
    /// Rows in a chunk: as many as keep its records in the processor's cache.
    pub(super) fn size(rows: &Rows) -> usize {
        match rows.columns() {
            ..=8 => 1024,
            9..=24 => 512,
            _ => 256,
        }
    }

    pub(super) fn count(rows: &Rows) -> usize {
        rows.list.len().div_ceil(Self::size(rows))
    }

    pub(super) fn new(rows: &'a Rows<'a>, index: usize) -> Self {
        let size = Self::size(rows);
        let list = &rows.list[index * size..rows.list.len().min((index + 1) * size)];
        Self {
            rows,
            list,
            gaps: rows.has_missing
                && list
                    .iter()
                    .any(|row| usize::from(row.observed) < rows.columns()),
        }
    }

    /// Copies the members' cells into lanes. The last record is padded with its last row, at no weight.
    fn gather(&self, tables: &ClusterTables, places: &[u16], may_share: bool, sheet: &mut Sheet) {
        sheet.layout = Layout::new(tables, self.gaps, may_share);
        sheet.used = places.len().div_ceil(LANES) * sheet.layout.len();
        sheet
            .packs
            .resize(sheet.packs.len().max(sheet.used), Pack::ZERO);
        let scaling = self.rows.scaling;
        for (packs, places) in sheet
            .packs
            .chunks_exact_mut(sheet.layout.len())
            .zip(places.chunks(LANES))
        {
            let record = sheet.layout.split(packs);
            for lane in 0..LANES {
                let row = &self.list[usize::from(places[lane.min(places.len() - 1)])];
                record.scalars[Scalars::DEPENDENT].0[lane] = f64::from(row.dependent);
                let cells = self.rows.cells(row);
                match cells.as_slice() {
                    Some(cells) => record
                        .centred
                        .iter_mut()
                        .zip(cells)
                        .for_each(|(pack, &cell)| pack.0[lane] = cell),
                    None => record
                        .centred
                        .iter_mut()
                        .zip(cells)
                        .for_each(|(pack, &cell)| pack.0[lane] = cell),
                }
                if row.censored {
                    let hidden =
                        (0..cells.len()).filter(|&n| self.rows.read(row, n) != Cell::Exact);
                    hidden.for_each(|n| record.centred[n].0[lane] = f64::NAN);
                }
            }
            record.scalars[Scalars::WEIGHT] = Pack::ZERO;
        }
        let (offsets, scales) = (scaling.offset.view(), scaling.scale.view());
        simd::dispatch(Centre {
            layout: sheet.layout,
            records: &mut sheet.packs[..sheet.used],
            offsets,
            scales,
            centre: &tables.centre,
        });
    }

    /// Fills cluster `c`'s records for its members, and returns those.
    pub(super) fn infer_members(
        &self,
        c: usize,
        tables: &ClusterTables,
        before: &Members,
        scratch: &mut Scratch,
    ) -> Members {
        self.gather(tables, &before.places, true, &mut scratch.sheets[c]);
        before.load(&mut scratch.sheets[c].state);
        simd::dispatch(Infer(
            scratch.sheets[c].records(tables, &mut scratch.work),
            ONCE,
        ));
        before.unscored(before.places.clone())
    }

    /// The same for all the rows in reach. Those that were not members start cold.
    pub(super) fn infer_near(
        &self,
        c: usize,
        tables: &ClusterTables,
        before: &Members,
        rounds: Rounds,
        scratch: &mut Scratch,
    ) -> Members {
        let every = || (0..self.list.len() as u16).collect();
        let all = before.unscored(before.near.as_deref().map_or_else(every, Vec::from));
        if before.places.len() == all.places.len() {
            return self.infer_members(c, tables, before, scratch);
        }
        let sheet = &mut scratch.sheets[c];
        self.gather(tables, &all.places, true, sheet);
        let cold: Vec<Pack> = tables.cold_state().map(Pack::from).collect();
        sheet.state.clear();
        all.places
            .chunks(LANES)
            .for_each(|_| sheet.state.extend_from_slice(&cold));
        if tables.needs_priming {
            simd::dispatch(Prime(sheet.records(tables, &mut scratch.work)));
        }
        before.load_among(&all.places, &mut sheet.state, tables.state_len());
        simd::dispatch(Infer(sheet.records(tables, &mut scratch.work), rounds));
        all
    }

    /// Fills cluster `c`'s records with the exact scores of the rows at these places.
    pub(super) fn enumerate(
        &self,
        c: usize,
        tables: &ClusterTables,
        places: &[u16],
        scratch: &mut Scratch,
    ) {
        let sheet = &mut scratch.sheets[c];
        self.gather(tables, places, false, sheet);
        simd::dispatch(Enumerate(sheet.records(tables, &mut scratch.work)));
    }

    /// Normalises Eq. 23 over the clusters, and gives the members their shares. Returns each row's
    /// share in the background, and Σ ln Z.
    pub(super) fn assign(
        &self,
        tables: &Tables,
        members: &mut [Members],
        scratch: &Scratch,
    ) -> (Vec<f64>, f64) {
        let mut background: Vec<f64> = self
            .list
            .iter()
            .map(|row| tables.ln_background + row.background)
            .collect();
        let mut largest = background.clone();
        for (members, sheet) in members.iter_mut().zip(&scratch.sheets) {
            members.shares = (0..members.places.len())
                .map(|member| sheet.get(member, Part::Scalars, Scalars::SCORE))
                .collect();
            for (&place, &score) in members.places.iter().zip(&members.shares) {
                let largest = &mut largest[usize::from(place)];
                *largest = if score < *largest { *largest } else { score };
            }
        }
        background
            .iter_mut()
            .zip(&largest)
            .for_each(|(score, largest)| *score -= largest);
        simd::exp_in_place(&mut background);
        let mut totals = background.clone();
        for Members { places, shares, .. } in members.iter_mut() {
            shares
                .iter_mut()
                .zip(places.iter())
                .for_each(|(score, &place)| *score -= largest[usize::from(place)]);
            simd::exp_in_place(shares);
            shares
                .iter()
                .zip(places.iter())
                .for_each(|(odds, &place)| totals[usize::from(place)] += odds);
        }
        for Members { places, shares, .. } in members {
            for (share, &place) in shares.iter_mut().zip(places.iter()) {
                *share /= totals[usize::from(place)];
            }
        }
        (background.iter_mut().zip(&totals)).for_each(|(odds, total)| *odds /= total);
        simd::ln_in_place(&mut totals);
        let ln_normalisers = self
            .list
            .iter()
            .zip(largest.iter().zip(&totals))
            .map(|(row, (largest, ln))| row.weight * (largest + ln))
            .sum();
        (background, ln_normalisers)
    }

    /// Adds up cluster `c`'s records, each weighted by its member's share.
    pub(super) fn accumulate(
        &self,
        c: usize,
        tables: &ClusterTables,
        members: &Members,
        scratch: &mut Scratch,
        sums: &mut ClusterSums,
    ) {
        let sheet = &mut scratch.sheets[c];
        for (member, (share, &place)) in members.shares.iter().zip(&members.places).enumerate() {
            let (pack, lane) = sheet.layout.place(member, Part::Scalars, Scalars::WEIGHT);
            sheet.packs[pack].0[lane] = share * self.list[usize::from(place)].weight;
        }
        if sheet.used > 0 {
            simd::dispatch(Accumulate {
                tables,
                layout: sheet.layout,
                records: &mut sheet.packs[..sheet.used],
                state: &sheet.state,
                space: &mut scratch.work,
                sums,
            });
        }
    }
}

/// Standardises gathered cells, subtracts the cluster's centre and marks the gaps.
struct Centre<'a> {
    layout: Layout,
    records: &'a mut [Pack],
    offsets: ndarray::ArrayView1<'a, f64>,
    scales: ndarray::ArrayView1<'a, f64>,
    centre: &'a [f64],
}

impl simd::Kernel for Centre<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: simd::Isa>(self, isa: S) {
        for packs in self.records.chunks_exact_mut(self.layout.len()) {
            let record = self.layout.split(packs);
            for (n, cell) in record.centred.iter_mut().enumerate() {
                let mut centred = (isa.load(*cell) - self.offsets[n])
                    .mul_add(1.0 / self.scales[n], -self.centre[n]);
                if self.layout.uneven {
                    record.observed[n] = centred.if_less(f64::INFINITY, 1.0, 0.0).pack();
                    centred = centred.if_less(f64::INFINITY, centred, 0.0);
                }
                *cell = centred.pack();
            }
        }
    }
}
