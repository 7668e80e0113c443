//! Damaged files are refused or read into a sound table; none causes a panic.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::files::{npy, try_read, workbook_parts, zipped, zipped_parts};

const TEXT: &str =
    "Title\n# note\n,id,a,b\n1,\"x, y\",1.5,NA\n2,z,-2e3,\"1,234.5\"\n3,é,4,5\n\nTotal,,1,2\n";
const OPTIONS: &[&str] = &[
    "",
    "",
    "",
    "transpose = true",
    "header = true",
    "header = false",
    "skip = 2",
    "missing = [1]",
];
const PIECES: &[&str] = &[
    "",
    ",",
    ";",
    "\t",
    " ",
    "\"",
    "\n",
    "\r",
    "#",
    "\0",
    "−",
    "9999999999",
    "(",
    "inf",
    "<",
    ".",
];

/// Each edit replaces a few bytes somewhere by a troublesome piece, or by one arbitrary byte.
pub(crate) fn edits() -> impl Strategy<Value = Vec<(Index, usize, Vec<u8>)>> {
    let piece = prop_oneof![
        select(PIECES).prop_map(|piece| piece.as_bytes().to_vec()),
        any::<u8>().prop_map(|byte| vec![byte]),
    ];
    let removed = prop_oneof![4 => Just(1), 3 => 0..4_usize, 1 => 0..400_usize];
    prop::collection::vec((any::<Index>(), removed, piece), 1..5)
}

pub(crate) fn mangle(mut bytes: Vec<u8>, edits: Vec<(Index, usize, Vec<u8>)>) -> Vec<u8> {
    for (place, removed, piece) in edits {
        let start = place.index(bytes.len() + 1);
        bytes.splice(start..bytes.len().min(start + removed), piece);
    }
    bytes
}

fn assert_sound(bytes: Vec<u8>, options: &str) {
    if let Ok(table) = try_read(bytes, options) {
        assert_eq!(table.numbers.view().ncols(), table.names.len());
        assert_eq!(table.order.len(), table.names.len() + table.text.len());
        assert!(
            table
                .text
                .iter()
                .all(|column| column.cells.len() == table.rows())
        );
        assert!(
            table
                .numbers
                .view()
                .iter()
                .all(|value| !value.is_infinite())
        );
    }
}

fn array() -> Vec<u8> {
    npy("<f4", true, "3, 2", &[0x40; 24])
}

proptest! {
    #![proptest_config(Config {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn text(edits in edits(), separator in select(&[",", ";", "\t", " "][..]), options in select(OPTIONS)) {
        assert_sound(mangle(TEXT.replace(',', separator).into_bytes(), edits), options);
    }

    #[test]
    fn text_of_odd_pieces(pieces in prop::collection::vec(select(&["1", "2.5", "a", ",", ",", " ", "\n", "\n", "\"", "#"][..]), 0..30), options in select(OPTIONS)) {
        assert_sound(pieces.concat().into_bytes(), options);
    }

    #[test]
    fn arrays(edits in edits(), options in select(OPTIONS)) {
        assert_sound(mangle(array(), edits), options);
    }

    #[test]
    fn archives(edits in edits()) {
        assert_sound(mangle(zipped(&[("x.npy", array())]), edits), "");
    }

    #[test]
    fn workbooks(edits in edits(), part in any::<Index>()) {
        let mut parts = workbook_parts(&[("Data", "day,a,b\n@45322,1.5,2\n@45323,#N/A,4\n@45324,5,6")]);
        let xml = &mut part.get_mut(&mut parts).1;
        *xml = mangle(std::mem::take(xml), edits);
        assert_sound(zipped_parts(&parts), "");
    }

    #[test]
    fn any_finite_numbers_come_back_exactly(
        values in prop::collection::vec([prop::num::f64::NORMAL; 3], 1..6),
        separator in select(&[";", "\t", " "][..]),
        mark in select(&[".", ","][..]),
    ) {
        let line = |row: &[f64; 3]| row.map(|x| format!("{x:e}").replace('.', mark)).join(separator);
        let text = values.iter().map(line).collect::<Vec<_>>().join("\n");
        let table = try_read(text, "").unwrap();
        prop_assert!(table.numbers.view().iter().eq(values.as_flattened()));
    }
}
