//! The files of a folder or a zip, listed and read within limits.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use crate::error::Parsed;

/// The largest image file, after unzipping.
const LARGEST_FILE: u64 = 256 << 20;
/// The most files and folders in one folder or zip.
const MOST_ENTRIES: usize = 2_000_000;
/// The deepest nesting of folders, which also ends cycles of links.
const DEEPEST: usize = 16;

pub(super) struct Entry {
    pub(super) parts: Vec<String>,
    /// The entry's number in its store.
    pub(super) index: usize,
}

impl Entry {
    pub(super) fn name(&self) -> String {
        self.parts.join("/")
    }

    /// Leaves out what macOS and editors add: `__MACOSX/`, `._name.png`, `.DS_Store`.
    pub(super) fn is_visible(&self) -> bool {
        !self
            .parts
            .iter()
            .any(|part| part.starts_with('.') || part == "__MACOSX")
    }

    pub(super) fn is_image(&self) -> bool {
        let name = self
            .parts
            .last()
            .map_or(String::new(), |name| name.to_lowercase());
        [".png", ".jpg", ".jpeg"]
            .iter()
            .any(|end| name.ends_with(end))
    }
}

pub(super) enum Store {
    Folder { root: PathBuf, files: Vec<PathBuf> },
    Zip(zip::ZipArchive<BufReader<File>>),
}

impl Store {
    pub(super) fn open(path: &Path) -> Parsed<Self> {
        if path.is_dir() {
            let mut files = Vec::new();
            walk(path, 0, &mut files, &mut 0)?;
            return Ok(Self::Folder {
                root: path.into(),
                files,
            });
        }
        let file = File::open(path).map_err(|error| error.to_string())?;
        let archive = zip::ZipArchive::new(BufReader::new(file))
            .map_err(|error| format!("is not a complete zip ({error}); fetch or pack it again"))?;
        if archive.len() > MOST_ENTRIES {
            return Err(too_many_entries());
        }
        Ok(Self::Zip(archive))
    }

    pub(super) fn list(&mut self) -> Parsed<Vec<Entry>> {
        let entry = |index, name: &str| {
            let parts = name
                .split(['/', '\\'])
                .filter(|part| !matches!(*part, "" | "."));
            Entry {
                parts: parts.map(String::from).collect(),
                index,
            }
        };
        match self {
            Self::Folder { root, files } => Ok((files.iter().enumerate())
                .map(|(i, file)| {
                    entry(
                        i,
                        &file.strip_prefix(&root).unwrap_or(file).to_string_lossy(),
                    )
                })
                .collect()),
            Self::Zip(archive) => {
                let mut entries = Vec::new();
                for (index, name) in archive.file_names().enumerate() {
                    let name = name.map_err(|error| format!("has an unreadable name: {error}"))?;
                    if !name.ends_with(['/', '\\']) {
                        entries.push(entry(index, &name));
                    }
                }
                Ok(entries)
            }
        }
    }

    pub(super) fn read(&mut self, index: usize) -> Parsed<Vec<u8>> {
        match self {
            Self::Folder { files, .. } => {
                let file = File::open(&files[index]).map_err(|error| error.to_string())?;
                let size = file.metadata().map_err(|error| error.to_string())?.len();
                read_within_limit(file, size)
            }
            Self::Zip(archive) => {
                let file = archive
                    .by_index_with_options(index, crate::input::leniently())
                    .map_err(|error| error.to_string())?;
                let size = file.size();
                read_within_limit(file, size)
            }
        }
    }
}

fn too_many_entries() -> String {
    format!("holds more than the limit of {MOST_ENTRIES} files")
}

/// Reads no further than the stated size, so that a zip cannot hold more than it says.
fn read_within_limit(file: impl Read, stated: u64) -> Parsed<Vec<u8>> {
    if stated > LARGEST_FILE {
        return Err(format!(
            "its {stated} bytes pass the limit of {} MiB",
            LARGEST_FILE >> 20
        ));
    }
    let mut bytes = Vec::new();
    file.take(stated + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| error.to_string())?;
    match bytes.len() as u64 == stated {
        true => Ok(bytes),
        false => Err(format!(
            "it does not hold the {stated} bytes that it states"
        )),
    }
}

fn walk(folder: &Path, depth: usize, files: &mut Vec<PathBuf>, seen: &mut usize) -> Parsed<()> {
    if depth > DEEPEST {
        return Err(format!(
            "{} is nested more than {DEEPEST} folders deep",
            folder.display()
        ));
    }
    let unreadable = |error| format!("cannot list {}: {error}", folder.display());
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        *seen += 1;
        if *seen > MOST_ENTRIES {
            return Err(too_many_entries());
        }
        let path = entry.path();
        if path.is_dir() {
            if !entry.file_name().to_string_lossy().starts_with('.') {
                walk(&path, depth + 1, files, seen)?;
            }
        } else if path.is_file() || !path.exists() {
            // A broken link is kept, so that it is reported rather than lost.
            files.push(path);
        }
    }
    Ok(())
}
