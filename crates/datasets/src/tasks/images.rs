//! Folders and zips of images, one folder for each class, read as grey pixels.

use std::io::Cursor;
use std::path::Path;

use image::imageops::{self, FilterType};
use image::{ImageBuffer, ImageReader, Limits, Luma};
use ndarray::Array2;
use rayon::prelude::*;

use super::items::Items;
use super::store::{Entry, Store};
use crate::error::{Parsed, listed, quoted};
use crate::{Labels, limits};

/// The longest side of an image file, in pixels.
const LONGEST_SIDE: u32 = 16_384;
/// The most memory for one decoded image.
const LARGEST_DECODED: u64 = 1 << 30;
/// The most pixels after resizing, over all images: 8 GiB.
const MOST_PIXELS: usize = 1 << 30;
/// Files are decoded in parallel once this many bytes have been read.
const BYTES_AT_ONCE: usize = 16 << 20;

/// Reads `[group/]class/image` from a folder or zip, resizing each image to `side` × `side`.
///
/// Omniglot's `alphabet/character/drawing.png` has this layout. Folders that enclose everything
/// are dropped from the names, so that a zip and its unpacked folder give the same result.
/// Pixels run row after row, from 0 for white to 1 for black.
pub(super) fn read_images(path: &Path, side: usize) -> Parsed<Items> {
    let mut store = Store::open(path)?;
    let (mut entries, others): (Vec<_>, Vec<_>) = store
        .list()?
        .into_iter()
        .filter(Entry::is_visible)
        .partition(Entry::is_image);
    if entries.is_empty() {
        return Err("it holds no PNG or JPEG image; the layout expected is class/image.png".into());
    }
    if entries.len() * side * side > MOST_PIXELS {
        let images = entries.len();
        return Err(format!(
            "{images} images of {side} × {side} pass the limit of {MOST_PIXELS} pixels; lower `image_side`"
        ));
    }
    entries.sort_by(|a, b| a.parts.cmp(&b.parts));
    drop_enclosing_folders(&mut entries);
    let (mut class, mut group) = (Labels::default(), Labels::default());
    for entry in &entries {
        let [above @ .., folder, _] = &entry.parts[..] else {
            let name = quoted(&entry.name());
            return Err(format!(
                "{name} is in no class's folder; the layout expected is class/image.png"
            ));
        };
        class.push(folder);
        group.push(&above.join("/"));
    }
    let mut items = Items::new(
        decode_all(&mut store, &entries, side)?.into(),
        class.groups(),
    );
    items.group = Some(group.groups());
    items.files = entries.iter().map(Entry::name).collect();
    items.image_side = Some(side);
    items
        .notes
        .push(format!("images as {side} × {side} grey pixels"));
    if !others.is_empty() {
        let mut names: Vec<_> = others.iter().map(Entry::name).collect();
        names.sort();
        items.warnings.push(format!(
            "Files that are not PNG or JPEG were passed over: {}.",
            listed(&names)
        ));
    }
    Ok(items)
}

/// Resizes one image of `side` × `side` to `width` × `height`, centred on a blank of the old size.
pub fn squeeze(pixels: &[f64], side: usize, width: usize, height: usize) -> Vec<f64> {
    let (width, height) = (width.clamp(1, side), height.clamp(1, side));
    let picture = Ink::from_fn(side as u32, side as u32, |x, y| {
        Luma([pixels[y as usize * side + x as usize] as f32])
    });
    let small = imageops::resize(&picture, width as u32, height as u32, FilterType::Triangle);
    let mut canvas = Ink::new(side as u32, side as u32);
    imageops::replace(
        &mut canvas,
        &small,
        (side - width) as i64 / 2,
        (side - height) as i64 / 2,
    );
    canvas.iter().map(|&ink| f64::from(ink)).collect()
}

type Ink = ImageBuffer<Luma<f32>, Vec<f32>>;

/// Keeps at least the class folder of every image.
fn drop_enclosing_folders(entries: &mut [Entry]) {
    let encloses = |entries: &[Entry]| {
        entries
            .iter()
            .all(|entry| entry.parts.len() > 2 && entry.parts[0] == entries[0].parts[0])
    };
    while encloses(entries) {
        for entry in entries.iter_mut() {
            entry.parts.remove(0);
        }
    }
}

fn decode_all(store: &mut Store, entries: &[Entry], side: usize) -> Parsed<Array2<f64>> {
    let unreadable =
        |entry: &Entry, cause| format!("cannot read the image {}: {cause}", quoted(&entry.name()));
    let mut pixels = Vec::new();
    limits::reserve(&mut pixels, entries.len() * side * side)?;
    let (mut waiting, mut bytes) = (Vec::new(), 0);
    for (position, entry) in entries.iter().enumerate() {
        let file = store
            .read(entry.index)
            .map_err(|cause| unreadable(entry, cause))?;
        bytes += file.len();
        waiting.push((entry, file));
        if bytes >= BYTES_AT_ONCE || waiting.len() == 1024 || position + 1 == entries.len() {
            let decoded: Vec<_> = (waiting.par_drain(..))
                .map(|(entry, file)| decode(&file, side).map_err(|cause| unreadable(entry, cause)))
                .collect();
            for picture in decoded {
                pixels.extend(picture?.iter().map(|&ink| f64::from(ink)));
            }
            bytes = 0;
        }
    }
    Array2::from_shape_vec((entries.len(), side * side), pixels).map_err(|error| error.to_string())
}

fn decode(file: &[u8], side: usize) -> Parsed<Ink> {
    let mut reader = ImageReader::new(Cursor::new(file))
        .with_guessed_format()
        .map_err(|e| e.to_string())?;
    let mut limits = Limits::default();
    limits.max_image_width = Some(LONGEST_SIDE);
    limits.max_image_height = Some(LONGEST_SIDE);
    limits.max_alloc = Some(LARGEST_DECODED);
    reader.limits(limits);
    let decoded = reader.decode().map_err(|error| match error {
        image::ImageError::Limits(_) => {
            format!("it passes the limit of {LONGEST_SIDE} pixels a side or 1 GiB decoded")
        }
        other => other.to_string(),
    })?;
    let grey = decoded.into_luma_alpha16();
    if grey.is_empty() {
        return Err("it has no pixels".into());
    }
    // Transparent pixels show white paper.
    let full = f32::from(u16::MAX);
    let ink = Ink::from_fn(grey.width(), grey.height(), |x, y| {
        let [light, opacity] = grey.get_pixel(x, y).0.map(|value| f32::from(value) / full);
        Luma([(1.0 - light) * opacity])
    });
    Ok(imageops::resize(
        &ink,
        side as u32,
        side as u32,
        FilterType::Triangle,
    ))
}
