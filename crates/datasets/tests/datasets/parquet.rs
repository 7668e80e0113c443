//! Parquet files, which `fixtures/write.py` made with pandas.

use datasets::Reason;

use crate::files::{numbers, read, refused};

pub(crate) const TYPES: &[u8] = include_bytes!("fixtures/types.parquet");

#[test]
fn numbers_are_exact_and_times_and_the_index_are_text() {
    let table = read(TYPES, "missing = [-99.9]");
    assert_eq!(table.names, ["double", "single", "count", "price", "lead"]);
    assert_eq!(
        numbers(&table),
        "0.1 0.5 1 1.25 0.05; NaN NaN 2 -0.5 0.2; 3 2 NaN 3 0.3"
    );
    assert_eq!(table.censored().unwrap()[[0, 4]], -1);
    let first = Vec::from_iter(table.text.iter().map(|column| column.cells.get(0)));
    assert_eq!(
        first,
        [
            "#1",
            "2021-03-05 10:00:01.250000",
            "2021-03-05",
            "10:00:01.000000",
            "[1.0]",
            "7"
        ]
    );
    assert_eq!(table.text[5].reason, Reason::RowNames);
}

#[test]
fn the_usual_compressions_are_read_and_others_are_named() {
    let gzip: &[u8] = include_bytes!("fixtures/gzip.parquet");
    for file in [gzip, include_bytes!("fixtures/zstd.parquet")] {
        assert_eq!(numbers(&read(file, "")), "0.1; NaN; 3");
    }
    refused(
        include_bytes!("fixtures/brotli.parquet"),
        "",
        &["compression", "zstd"],
    );
    refused(&gzip[..gzip.len() - 9], "", &["truncated"]);
}
