//! NumPy's `.npy` and `.npz` files.

mod element;
mod npy;

use std::path::{Path, PathBuf};

use crate::error::{Error, Parsed, Result, listed, quoted};
use crate::input::{Input, damaged_archive, leniently};
use crate::{Labels, Matrix};
pub(crate) use npy::Npy;

/// DEFLATE cannot expand its input by more than this, so a larger claim is false.
const MAX_EXPANSION: u64 = 1032;

/// An `.npz` file: arrays by name.
pub struct Archive {
    path: PathBuf,
    input: Input,
    names: Vec<String>,
}

impl Archive {
    /// Reads the archive's list of arrays.
    pub fn open(path: &Path) -> Result<Self> {
        let input = Input::open(path)?;
        let names = array_names(&input).map_err(|message| Error::content(path, message))?;
        let path = path.to_owned();
        Ok(Self { path, input, names })
    }

    /// The arrays' names, without `.npy`.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// An array of any real type with two axes, or with one as a single column. The values are
    /// not checked: they may be NaN or infinite.
    pub fn matrix(&self, name: &str) -> Result<Matrix> {
        self.read(name, |array| array.matrix())
    }

    /// An array of text or numbers with one label for each row. Whole numbers have no decimals.
    pub fn labels(&self, name: &str) -> Result<Labels> {
        self.read(name, |array| array.labels())
    }

    fn read<T>(&self, name: &str, convert: fn(Npy<'_>) -> Parsed<T>) -> Result<T> {
        read_member(&self.input, name, convert).map_err(|text| Error::content(&self.path, text))
    }
}

pub(crate) fn array_names(input: &Input) -> Parsed<Vec<String>> {
    let archive = input.zip()?;
    let names = archive.file_names().filter_map(Result::ok);
    let arrays = names.filter_map(|name| name.strip_suffix(".npy").map(str::to_owned));
    Ok(arrays.collect())
}

/// Opens the array `name` of an `.npz` file and hands it to `convert`.
pub(crate) fn read_member<T>(
    input: &Input,
    name: &str,
    convert: fn(Npy<'_>) -> Parsed<T>,
) -> Parsed<T> {
    let names = array_names(input)?;
    if !names.iter().any(|known| known == name) {
        let (name, names) = (quoted(name), listed(&names));
        return Err(format!("there is no array {name}; the file holds {names}"));
    }
    let file_bytes = input.len()?;
    let mut archive = input.zip()?;
    let mut member = archive
        .by_name_with_options(&format!("{name}.npy"), leniently())
        .map_err(damaged_archive)?;
    let stored = member.compressed_size().min(file_bytes);
    let bytes = member.size().min(stored.saturating_mul(MAX_EXPANSION));
    let converted = Npy::open(&mut member, bytes).and_then(convert);
    converted.map_err(|message| format!("array {}: {message}", quoted(name)))
}
