//! The files that have one line for each row of the input.

use std::collections::HashMap;
use std::io;

use datasets::{Labels, Table};
use ndarray::{Array2, ArrayView2, Axis};
use report::CsvWriter;
use vbica::{Inference, Model};

use crate::{Result, Run};

/// Filled and rebuilt tables are made and written this many cells at a time.
const BLOCK_CELLS: usize = 1 << 20;

/// `rows.csv`: the columns that were set aside, then what the model says of each row.
pub(crate) fn write_rows(
    table: &Table,
    model: &Model,
    inference: &Inference,
    run: &Run,
) -> Result<()> {
    let copied: Vec<_> = table
        .text
        .iter()
        .map(|column| column.name.clone())
        .collect();
    let mut names = datasets::unique_names(&copied, &is_output_name);
    for (own, name) in copied.iter().zip(&names).filter(|(own, name)| own != name) {
        run.note(format!(
            "Your column `{own}` is called `{name}` in rows.csv."
        ));
    }
    names.push("cluster".into());
    names.extend((0..inference.probabilities.ncols()).map(|c| format!("probability_{c}")));
    names.push("log_density".into());
    names.extend((0..inference.sources.ncols()).map(|m| format!("source_{m}")));
    let has_outliers = model.outlier_share().is_some();
    names.extend(has_outliers.then(|| "outlier".into()));
    run.write_with("rows.csv", |file| {
        write_header(file, &names)?;
        report::write_rows(file, table.rows(), |row, line| {
            for column in &table.text {
                line.text(column.cells.get(row));
            }
            line.integer(inference.cluster[row]);
            let (probabilities, sources) =
                (inference.probabilities.row(row), inference.sources.row(row));
            let outlier = has_outliers.then(|| &inference.outlier[row]);
            for &value in probabilities
                .iter()
                .chain([&inference.log_density[row]])
                .chain(sources)
                .chain(outlier)
            {
                line.number(value);
            }
        })
    })
}

/// Whether a copied column of this name could be taken for one of the model's.
fn is_output_name(name: &str) -> bool {
    let name = name.to_lowercase();
    let index = ["probability_", "source_"]
        .iter()
        .find_map(|stem| name.strip_prefix(stem));
    ["cluster", "log_density", "outlier"].contains(&name.as_str())
        || index.is_some_and(|index| index.parse::<usize>().is_ok())
}

/// `imputed.csv`, if the table has gaps.
pub(crate) fn write_imputed(table: &Table, model: &Model, run: &Run) -> Result<()> {
    if !table.numbers.view().iter().any(|value| value.is_nan()) {
        return Ok(());
    }
    write_changed("imputed.csv", table, &|block| model.impute(block), run)
}

/// Gives new numbers for a block of rows.
pub(crate) type Change<'a> = dyn Fn(ArrayView2<f64>) -> Result<Array2<f64>, vbica::Error> + 'a;

/// Writes the table in its own order of columns, with its numbers changed.
pub(crate) fn write_changed(
    name: &str,
    table: &Table,
    change: &Change<'_>,
    run: &Run,
) -> Result<()> {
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
        for_each_block(table, change, &mut |start, block| {
            report::write_rows(file, block.nrows(), |row, line| {
                for column in &columns {
                    match column {
                        Column::Numbers(n) => line.number(block[[row, *n]]),
                        Column::Text(cells) => line.text(cells.get(start + row)),
                    };
                }
            })
        })
    })
}

/// Writes the table's changed numbers as an `.npy` file, in the file's own order of columns.
pub(crate) fn write_changed_array(
    name: &str,
    table: &Table,
    change: &Change<'_>,
    run: &Run,
) -> Result<()> {
    let index: HashMap<_, _> = table.names.iter().zip(0_usize..).collect();
    let order: Vec<_> = table
        .order
        .iter()
        .filter_map(|name| index.get(name).copied())
        .collect();
    run.write_with(name, |file| {
        write_array_header(file, table.numbers.view().dim())?;
        for_each_block(table, change, &mut |_, block| {
            write_floats(file, block.select(Axis(1), &order).view())
        })
    })
}

pub(crate) fn write_array(name: &str, array: ArrayView2<f64>, run: &Run) -> Result<()> {
    run.write_with(name, |file| {
        write_array_header(file, array.dim()).and_then(|()| write_floats(file, array))
    })
}

fn write_array_header(file: &mut dyn io::Write, (rows, columns): (usize, usize)) -> io::Result<()> {
    use ndarray_npy::npy::header::{Header, Layout};
    let type_descriptor = <f64 as ndarray_npy::WritableElement>::type_descriptor();
    let header = Header {
        type_descriptor,
        layout: Layout::Standard,
        shape: vec![rows, columns],
    };
    file.write_all(&header.to_bytes().map_err(io::Error::other)?)
}

fn write_floats(file: &mut dyn io::Write, array: ArrayView2<f64>) -> io::Result<()> {
    let mut blocks = array.axis_chunks_iter(Axis(0), 1024);
    blocks.try_for_each(|block| {
        file.write_all(&Vec::from_iter(
            block.iter().flat_map(|value| value.to_ne_bytes()),
        ))
    })
}

fn for_each_block(
    table: &Table,
    change: &Change<'_>,
    write: &mut dyn FnMut(usize, Array2<f64>) -> io::Result<()>,
) -> io::Result<()> {
    let (numbers, size) = (
        table.numbers.view(),
        BLOCK_CELLS.div_ceil(table.names.len()),
    );
    let mut blocks = numbers.axis_chunks_iter(Axis(0), size).enumerate();
    blocks.try_for_each(|(index, block)| {
        write(index * size, change(block).map_err(io::Error::other)?)
    })
}

fn write_header(file: &mut dyn io::Write, names: &[String]) -> io::Result<()> {
    let mut writer = CsvWriter::new(file);
    writer.header(names)?;
    writer.finish()
}
