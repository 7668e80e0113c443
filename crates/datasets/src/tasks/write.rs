//! Drawn tasks as an `.npz` file.

use std::io::{self, BufWriter, Write};

use ndarray::ArrayView2;
use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, ZipWriter};

use super::sampler::Sampler;

/// Writes the sampler's tasks with the arrays `features`, `task` and `class`, a task at a time.
/// The features are float32 where that loses nothing.
pub fn write_tasks(
    out: &mut dyn Write,
    features: ArrayView2<f64>,
    sampler: &Sampler,
) -> io::Result<()> {
    let mut items = Vec::new();
    for task in 0..sampler.count() {
        sampler.draw(task, |class, rows| {
            items.extend(rows.map(|row| (task, class, row)))
        });
    }
    let (mut zip, count) = (ZipWriter::new_stream(out), items.len());

    let is_single = features
        .iter()
        .all(|&value| f64::from(value as f32) == value);
    let shape = format!("{count}, {}", features.ncols());
    array(
        &mut zip,
        "features",
        if is_single { "<f4" } else { "<f8" },
        &shape,
        &|out| {
            let mut values = items.iter().flat_map(|&(.., row)| features.row(row));
            values.try_for_each(|&value| match is_single {
                true => out.write_all(&(value as f32).to_le_bytes()),
                false => out.write_all(&value.to_le_bytes()),
            })
        },
    )?;
    let shape = format!("{count},");
    array(&mut zip, "task", "<u8", &shape, &|out| {
        items
            .iter()
            .try_for_each(|&(task, ..)| out.write_all(&(task as u64).to_le_bytes()))
    })?;
    let classes = sampler.pool().classes();
    let letters = classes
        .iter()
        .map(|class| class.name.chars().count())
        .fold(1, usize::max);
    array(&mut zip, "class", &format!("<U{letters}"), &shape, &|out| {
        let padded = |class: usize| {
            classes[class]
                .name
                .chars()
                .chain(std::iter::repeat('\0'))
                .take(letters)
        };
        let mut all = items.iter().flat_map(|&(_, class, _)| padded(class));
        all.try_for_each(|letter| out.write_all(&u32::from(letter).to_le_bytes()))
    })?;
    zip.finish()?;
    Ok(())
}

/// ndarray-npy writes neither text nor a stream of unknown type, so the header is written here.
fn array(
    zip: &mut ZipWriter<StreamWriter<&mut dyn Write>>,
    name: &str,
    element: &str,
    shape: &str,
    values: &dyn Fn(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored);
    zip.start_file(format!("{name}.npy"), options)?;
    let mut out = BufWriter::with_capacity(1 << 16, zip);
    let header = format!("{{'descr': '{element}', 'fortran_order': False, 'shape': ({shape})}}");
    out.write_all(b"\x93NUMPY\x01\x00\x76\x00")?;
    writeln!(out, "{header:117}")?;
    values(&mut out)?;
    out.flush()
}
