//! Copies of the user's table with its numbers changed: gaps filled, or sources removed.

use std::collections::HashMap;
use std::io;

use datasets::{Labels, Table};
use ndarray::{Array2, Axis};
use ndarray_rand::rand::Rng;
use vbica::{Data, Model};

use super::annotations::Annotations;
use super::rows::{write_array_header, write_floats, write_header};
use crate::{Error, Result, Run};

/// A copy is made and written this many cells at a time.
const BLOCK_CELLS: usize = 1 << 20;
const MOST_DRAWS: usize = 1000;
const DRAW_STREAM: u64 = 0xD2A3 << 48;

/// Gives new numbers for a block of rows.
pub(crate) type Change<'a> = dyn FnMut(Data<'_>) -> Result<Array2<f64>, vbica::Error> + 'a;

pub(crate) fn check_draws(draws: Option<usize>) -> Result<()> {
    match draws {
        None | Some(1..=MOST_DRAWS) => Ok(()),
        Some(draws) => Err(Error::setting(
            "draws",
            format!("must be from 1 to {MOST_DRAWS}, not {draws}"),
        )),
    }
}

/// A table to make copies of.
pub(crate) struct Original<'a> {
    pub table: &'a Table,
    pub annotations: &'a Annotations,
}

impl Original<'_> {
    /// If the table has gaps: `imputed.csv`, `imputed_sd.csv` and any `draws`.
    pub(crate) fn write_imputed(
        &self,
        model: &Model,
        draws: Option<usize>,
        run: &Run,
    ) -> Result<()> {
        if !self.table.numbers.view().iter().any(|value| value.is_nan()) {
            if draws.is_some() {
                run.warn("The table has no gaps, so there is nothing to draw.");
            }
            return Ok(());
        }
        let expected = |block: Data<'_>| model.imputation(block, 0, 0);
        self.write("imputed.csv", &mut |block| Ok(expected(block)?.mean), run)?;
        let deviation: &mut Change<'_> = &mut |block| Ok(expected(block)?.deviation);
        self.write_cells("imputed_sd.csv", deviation, |_, _| String::new(), run)?;
        let mut seeds = math::random(run.seed(), DRAW_STREAM);
        let mut draw =
            |block: Data<'_>| Ok(model.imputation(block, 1, seeds.random())?.draws.remove(0));
        let mut names = (0..draws.unwrap_or(0)).map(|index| format!("draws/imputed_{index}.csv"));
        names.try_for_each(|name| self.write(&name, &mut draw, run))
    }

    /// Writes the changed table in its own order of columns. A limit such as `<0.05` stays one.
    pub(crate) fn write(&self, name: &str, change: &mut Change<'_>, run: &Run) -> Result<()> {
        self.write_cells(name, change, |sign, value| format!("{sign}{value}"), run)
    }

    /// `limit` gives the text of a censored cell from its `<` or `>` and its new number.
    fn write_cells(
        &self,
        name: &str,
        change: &mut Change<'_>,
        limit: fn(char, f64) -> String,
        run: &Run,
    ) -> Result<()> {
        let (table, marks) = (self.table, self.annotations.censored.as_ref());
        enum Column<'a> {
            Numbers(usize),
            Text(&'a Labels),
        }
        let numbers = table.names.iter().zip((0..).map(Column::Numbers));
        let text = table
            .text
            .iter()
            .map(|column| (&column.name, Column::Text(&column.cells)));
        let by_name: HashMap<_, _> = numbers.chain(text).collect();
        let columns: Vec<_> = table.order.iter().map(|name| &by_name[name]).collect();
        run.write_with(name, |file| {
            write_header(file, &table.order)?;
            self.for_each_block(change, &mut |start, block| {
                report::write_rows(file, block.nrows(), |row, line| {
                    for column in &columns {
                        match column {
                            &&Column::Numbers(n) => {
                                match marks.map_or(0, |marks| marks[[start + row, n]]) {
                                    0 => line.number(block[[row, n]]),
                                    ..0 => line.text(&limit('<', block[[row, n]])),
                                    1.. => line.text(&limit('>', block[[row, n]])),
                                }
                            }
                            Column::Text(cells) => line.text(cells.get(start + row)),
                        };
                    }
                })
            })
        })
    }

    /// Writes the changed numbers as an `.npy` file, in the table's own order of columns.
    pub(crate) fn write_array(&self, name: &str, change: &mut Change<'_>, run: &Run) -> Result<()> {
        let table = self.table;
        let index: HashMap<_, _> = table.names.iter().zip(0_usize..).collect();
        let order: Vec<_> = table
            .order
            .iter()
            .filter_map(|name| index.get(name).copied())
            .collect();
        run.write_with(name, |file| {
            write_array_header(file, table.numbers.view().dim())?;
            self.for_each_block(change, &mut |_, block| {
                write_floats(file, block.select(Axis(1), &order).view())
            })
        })
    }

    /// Rows in time order depend on each other, and so make one block.
    fn for_each_block(
        &self,
        change: &mut Change<'_>,
        write: &mut dyn FnMut(usize, Array2<f64>) -> io::Result<()>,
    ) -> io::Result<()> {
        let numbers = self.table.numbers.view();
        let size = match self.annotations.stretches {
            Some(_) => numbers.nrows(),
            None => BLOCK_CELLS.div_ceil(numbers.ncols()),
        };
        let mut blocks = numbers
            .axis_chunks_iter(Axis(0), size)
            .zip((0..).step_by(size));
        blocks.try_for_each(|(block, start)| {
            let known = self
                .annotations
                .select(&Vec::from_iter(start..start + block.nrows()));
            write(start, change(known.data(block)).map_err(io::Error::other)?)
        })
    }
}
