//! Files as people save them. The readers' own tests, in `datasets`, cover many more forms.

use ndarray::{Array2, Array3, ShapeBuilder};
use ndarray_npy::{NpzWriter, WriteNpyExt};

use super::base::{base, csv, fit, npy, refused, with_column, without_header};
use crate::support::repository;

const QUICK: [&str; 2] = ["--restarts", "1"];

/// The base in 32nds, which even 16-bit floats hold exactly.
fn coarse() -> Array2<f64> {
    (base() * 32.0).round()
}

/// An `.npy` file of another element type with a name of the same length.
fn retyped(mut bytes: Vec<u8>, from: &str, to: &str) -> Vec<u8> {
    let at = bytes
        .windows(from.len())
        .position(|window| window == from.as_bytes())
        .unwrap();
    bytes[at..at + to.len()].copy_from_slice(to.as_bytes());
    bytes
}

#[test]
fn every_kind_of_array_gives_the_same_fit() {
    let expected = fit(without_header(&coarse()), &QUICK).rows;
    let mut fortran = Array2::zeros(coarse().dim().f());
    fortran.assign(&coarse());
    let half = |value: f64| {
        let bits = (value as f32).to_bits();
        let size = if value == 0.0 {
            0
        } else {
            ((bits & 0x7FFF_FFFF) >> 13) - (112 << 10)
        };
        (bits >> 16 & 0x8000 | size) as u16
    };
    let files = [
        npy(&fortran),
        retyped(
            npy(&coarse().mapv(|value| value.to_bits().swap_bytes())),
            "<u8",
            ">f8",
        ),
        npy(&coarse().mapv(|value| value as i16)),
        npy(&coarse().mapv(|value| value as f32)),
        retyped(npy(&coarse().mapv(half)), "<u2", "<f2"),
    ];
    for (index, file) in files.into_iter().enumerate() {
        assert!(fit(file, &QUICK).rows == expected, "file {index}");
    }
}

#[test]
fn other_arrays_are_refused_by_type_or_shape() {
    refused(
        retyped(npy(&base()), "<f8", "<c8"),
        &[],
        &["complex", "floats, integers"],
    );
    refused(
        retyped(npy(&base()), "<f8", "|O8"),
        &[],
        &["object", "floats, integers"],
    );
    let mut cube = Vec::new();
    Array3::<f64>::zeros((2, 3, 4))
        .write_npy(&mut cube)
        .unwrap();
    refused(cube, &[], &["(2, 3, 4)", "rows × columns"]);
    refused(&npy(&base())[..1000], &[], &["truncated"]);
}

#[test]
fn one_of_several_arrays_must_be_named() {
    let mut archive = NpzWriter::new(std::io::Cursor::new(Vec::new()));
    archive.add_array("signals", &base()).unwrap();
    archive.add_array("times", &base().column(0)).unwrap();
    let bytes = archive.finish().unwrap().into_inner();
    refused(&bytes, &[], &["`signals`, `times`", "--array"]);
    fit(&bytes, &["--array", "signals"]).finds_the_base();
}

#[test]
fn blank_lines_are_skipped_and_counted() {
    let table = csv(&base()).replacen('\n', "\n\n,,,\n", 2);
    fit(table, &QUICK)
        .finds_the_base()
        .says(&["300 rows", "4 blank lines skipped"]);
}

#[test]
fn codes_are_gaps_only_when_named() {
    let mut data = base();
    (data[[4, 1]], data[[9, 2]]) = (-99.0, 777.0);
    let table = csv(&data).replace(",777,", ",BDL,");
    refused(
        &table,
        &[],
        &["line 11", "column `c`", "`BDL`", "--missing"],
    );
    fit(&table, &["--missing", "-99", "--missing", "BDL"])
        .finds_the_base()
        .says(&["2 missing cells"]);
}

#[test]
fn a_marked_file_without_a_header_keeps_its_first_row() {
    let table = format!("\u{FEFF}{}", without_header(&base()).replace('\n', "\r\n"));
    assert_eq!(fit(table, &QUICK).finds_the_base().rows.rows.len(), 300);
}

#[test]
fn two_leading_tabs_are_two_missing_cells() {
    let mut data = base();
    (data[[0, 0]], data[[0, 1]]) = (f64::NAN, f64::NAN);
    let fitted = fit(csv(&data).replace(',', "\t"), &QUICK);
    fitted.says(&["2 missing cells"]);
    assert_eq!(
        fitted.sandbox.csv("fit/imputed.csv").numbers("c")[0],
        data[[0, 2]]
    );
}

#[test]
fn the_row_names_of_r_and_pandas_are_not_modelled() {
    let mut data = base();
    data[[2, 1]] = f64::NAN;
    let quoted = csv(&data)
        .replace("a,b,c,d", r#""a","b","c","d""#)
        .replace(",,", ",NA,");
    for table in [
        with_column(&quoted, r#""""#, |row| format!(r#""{}""#, row + 1)),
        with_column(&csv(&data), "", |row| row + 1),
    ] {
        let fitted = fit(table, &QUICK);
        assert_eq!(
            fitted.summary["columns"],
            serde_json::json!(["a", "b", "c", "d"])
        );
        assert_eq!(fitted.says(&["row names"]).rows.column("row_name")[2], "3");
    }
}

#[test]
fn a_file_that_trips_a_library_gets_only_our_message() {
    let path = repository("crates/datasets/tests/datasets/fixtures/zstd.parquet");
    let mut file = std::fs::read(path).unwrap();
    // With this byte of the footer changed, the Parquet library panics for want of a dictionary.
    file[279] = 147;
    refused(file, &[], &["damaged, or holds a type that cannot be read"]);
}

#[test]
fn a_model_reads_its_own_filled_table_whatever_the_names() {
    let mut data = base();
    data[[2, 1]] = f64::NAN;
    let sandbox = fit(csv(&data).replace("a,b,c,d", "-a,=b,c,d"), &QUICK).sandbox;
    assert_eq!(sandbox.csv("fit/imputed.csv").headers[..2], ["'-a", "'=b"]);
    let apply = [
        "vbica",
        "apply",
        "fit/model.npz",
        "fit/imputed.csv",
        "--out",
        "new",
    ];
    sandbox.run(&apply).succeeds();
    let clusters = |folder: &str| {
        sandbox
            .csv(&format!("{folder}/rows.csv"))
            .numbers("cluster")
    };
    assert_eq!(clusters("new"), clusters("fit"));
}
