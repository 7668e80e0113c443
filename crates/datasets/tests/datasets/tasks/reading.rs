//! Labelled items from tables, archives and images.

use std::io::Cursor;

use datasets::tasks::{ItemOptions, Items, read_items, squeeze};
use image::{GrayImage, ImageFormat, Luma, Rgba, RgbaImage};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::files::{npy, saved, workbook, zipped};
use crate::mangled::{edits, mangle};

const TABLE: &str = "task,class,x,y\nt1,3,0.5,1\nt1,4,1.5,2\nt2,3,2.5,3\n";

fn try_read(bytes: impl AsRef<[u8]>) -> datasets::Result<Items> {
    read_items(
        saved(bytes).path(),
        &ItemOptions::default().with_image_side(Some(4)),
    )
}

#[track_caller]
fn refused(bytes: impl AsRef<[u8]>, words: &[&str]) {
    let message = try_read(bytes).unwrap_err().to_string();
    words
        .iter()
        .for_each(|word| assert!(message.contains(word), "no {word:?} in {message:?}"));
}

/// The items of [`TABLE`], with the first value replaced.
fn archive(first: f32, class_name: &str, classes: &[u8]) -> Vec<u8> {
    let features: Vec<u8> = [first, 1.0, 1.5, 2.0, 2.5, 3.0]
        .iter()
        .flat_map(|value| value.to_be_bytes())
        .collect();
    let tasks: Vec<u8> = "t1t1t2"
        .chars()
        .flat_map(|letter| u32::from(letter).to_le_bytes())
        .collect();
    zipped(&[
        ("features.npy", npy(">f4", false, "3, 2", &features)),
        ("Task.npy", npy("<U2", false, "3,", &tasks)),
        (
            class_name,
            npy("|u1", false, &format!("{},", classes.len()), classes),
        ),
    ])
}

fn png(width: u32, height: u32, light: u8) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    GrayImage::from_pixel(width, height, Luma([light]))
        .write_to(&mut bytes, ImageFormat::Png)
        .unwrap();
    bytes.into_inner()
}

fn pictures() -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("all/Greek/one/b.png", png(9, 9, 0)),
        ("all/Latin/one/a.PNG", png(20, 7, 204)),
        ("all/Greek/one/a.png", png(9, 9, 255)),
        ("all/README.txt", b"words".to_vec()),
        ("__MACOSX/all/Greek/one/._a.png", b"junk".to_vec()),
    ]
}

#[test]
fn every_way_of_saving_tasks_gives_the_same_items() {
    let utf16: Vec<u8> = format!("\u{feff}{}", TABLE.replace(',', "\t").replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let variants = [
        TABLE.into(),
        TABLE.replace("task,class", "TASK, Class").into(),
        format!("My tasks\n\n{}", TABLE.replace(',', ";").replace('.', ",")).into(),
        b"\"\",x,file,\"task\",y,class,\n1,0.5,a.png,t1,1,3,\n2,1.5,b.png,t1,2,4,\n3,2.5,c.png,t2,3,3,\n".to_vec(),
        utf16,
        workbook(&[("tasks", TABLE)]),
        archive(0.5, "class.npy", &[3, 4, 3]),
    ];
    for (index, bytes) in variants.iter().enumerate() {
        let items = try_read(bytes).unwrap();
        assert_eq!(
            items.features.view(),
            ndarray::array![[0.5, 1.0], [1.5, 2.0], [2.5, 3.0]],
            "variant {index}"
        );
        let task = items.task.unwrap();
        assert_eq!(
            (task.names, task.of_row),
            (vec!["t1".into(), "t2".into()], vec![0, 0, 1])
        );
        assert_eq!(
            (items.class.names, items.class.of_row),
            (vec!["3".into(), "4".into()], vec![0, 1, 0])
        );
    }
}

#[test]
fn faults_in_task_files_are_named() {
    refused(
        TABLE.replace("1.5", ""),
        &["line 3", "task `t1`", "column `x`", "missing"],
    );
    refused(TABLE.replace("1.5", "inf"), &["line 3", "infinite"]);
    refused(TABLE.replace("2.5,3", ","), &["task `t2` has no items"]);
    refused(TABLE.replace("t2", ""), &["line 4", "no `task` label"]);
    refused(
        TABLE.replace("class", "label"),
        &["no `class` column", "`label`"],
    );
    refused(TABLE.replace(",x", ",Task"), &["both `task` and `Task`"]);
    refused("task,class\nt1,a\nt1,b\n", &["numeric"]);
    refused(
        archive(f32::NAN, "class.npy", &[3, 4, 3]),
        &["row 0", "task `t1`", "feature 0", "NaN"],
    );
    refused(
        archive(0.5, "labels.npy", &[3, 4, 3]),
        &["no array `class`", "`labels`"],
    );
    refused(
        archive(0.5, "class.npy", &[3, 4]),
        &["`class` has 2 labels", "3 rows"],
    );
    refused(npy("|u1", false, "1, 1", &[0]), &["numpy.savez"]);
}

#[test]
fn a_zip_and_its_folder_give_the_same_ink_and_classes() {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in pictures() {
        std::fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let unpacked = read_items(
        folder.path(),
        &ItemOptions::default().with_image_side(Some(4)),
    )
    .unwrap();
    for items in [unpacked, try_read(zipped(&pictures())).unwrap()] {
        assert_eq!(
            items.files.iter().collect::<Vec<_>>(),
            ["Greek/one/a.png", "Greek/one/b.png", "Latin/one/a.PNG"]
        );
        for (row, ink) in items
            .features
            .view()
            .rows()
            .into_iter()
            .zip([0.0, 1.0, 0.2])
        {
            assert!(row.len() == 16 && row.iter().all(|pixel| (pixel - ink).abs() < 1e-5));
        }
        let pool = items.pool();
        assert_eq!(pool.groups(), [("Greek", vec![0]), ("Latin", vec![1])]);
        assert_eq!(
            (&pool.classes()[0].name[..], &pool.classes()[0].rows[..]),
            ("Greek/one", &[0, 1][..])
        );
        assert!(items.warnings[0].contains("README.txt") && !items.warnings[0].contains("MACOSX"));
    }
}

#[test]
fn transparent_pixels_are_paper() {
    let mut bytes = Cursor::new(Vec::new());
    RgbaImage::from_pixel(4, 4, Rgba([0, 0, 0, 0]))
        .write_to(&mut bytes, ImageFormat::Png)
        .unwrap();
    assert_eq!(
        try_read(zipped(&[("a/1.png", bytes.into_inner())]))
            .unwrap()
            .features
            .view()
            .sum(),
        0.0
    );
}

#[test]
fn faults_in_image_sets_are_named() {
    refused(zipped(&[("a/1.png", &png(9, 9, 0)[..40])]), &["`a/1.png`"]);
    refused(
        zipped(&[("a/1.png", png(20_000, 1, 0))]),
        &["`a/1.png`", "limit of 16384"],
    );
    refused(zipped(&[("1.png", png(9, 9, 0))]), &["no class's folder"]);
    refused(zipped(&[("a/1.gif", b"GIF")]), &["no PNG or JPEG"]);
    refused(&zipped(&pictures())[..200], &["truncated"]);

    // The directory entry's unpacked size, made 2 GB.
    let mut lying = zipped(&[("a/1.png", png(9, 9, 0))]);
    let entry = lying
        .windows(4)
        .position(|bytes| bytes == b"PK\x01\x02")
        .unwrap();
    lying[entry + 27] = 0x7f;
    refused(lying, &["`a/1.png`", "limit of 256 MiB"]);
}

#[test]
fn squeezing_centres_the_smaller_image() {
    let expected = [0.0, 1.0, 1.0, 0.0].repeat(4);
    assert!(
        squeeze(&[1.0; 16], 4, 2, 4)
            .iter()
            .zip(expected)
            .all(|(found, ink)| (found - ink).abs() < 1e-6)
    );
}

fn assert_sound(bytes: Vec<u8>) {
    if let Ok(items) = try_read(bytes) {
        let features = items.features.view();
        assert!(!features.is_empty() && features.iter().all(|value| value.is_finite()));
        assert_eq!(items.pool().rows().len(), features.nrows());
        assert!(
            items
                .task
                .is_none_or(|task| task.of_row.len() == features.nrows())
        );
    }
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn mangled_tables_never_panic(edits in edits()) {
        assert_sound(mangle(TABLE.into(), edits));
    }

    #[test]
    fn mangled_archives_never_panic(edits in edits()) {
        assert_sound(mangle(archive(0.5, "class.npy", &[3, 4, 3]), edits.clone()));
        assert_sound(mangle(zipped(&pictures()), edits));
    }

    #[test]
    fn mangled_images_never_panic(edits in edits()) {
        let mut jpeg = Cursor::new(Vec::new());
        GrayImage::from_fn(9, 9, |x, y| Luma([(x * y) as u8])).write_to(&mut jpeg, ImageFormat::Jpeg).unwrap();
        assert_sound(zipped(&[("a/1.jpg", mangle(jpeg.into_inner(), edits.clone()))]));
        assert_sound(zipped(&[("a/1.png", mangle(png(9, 9, 7), edits))]));
    }
}
