//! `.xlsx` files.

use crate::files::{numbers, read, refused, workbook};

const TABLE: &str = "day,a,b\n@45322,1.5,2\n@45323,#N/A,4\n@45324,5,\n";

#[test]
fn a_table_is_found_under_a_title_and_beside_a_margin() {
    let moved: String = TABLE.lines().map(|line| format!(",,{line}\n")).collect();
    for sheet in [TABLE.to_owned(), format!("Report\n\n{moved}")] {
        let table = read(workbook(&[("Cover", "Made in,2024"), ("Data", &sheet)]), "");
        assert_eq!(numbers(&table), "1.5 2; NaN 4; 5 NaN");
        assert_eq!(table.order, ["day", "a", "b"]);
        assert_eq!(table.text[0].cells.get(0), "2024-01-31");
    }
}

#[test]
fn one_of_several_tables_must_be_named() {
    let file = workbook(&[("First", TABLE), ("Second", "x\n1\n2\n3")]);
    refused(&file, "", &["`First`, `Second`", "--sheet"]);
    refused(&file, "sheet = 'Third'", &["`Third`", "`First`"]);
    assert_eq!(numbers(&read(&file, "sheet = 'second'")), "1; 2; 3");
}

#[test]
fn a_failed_formula_is_named() {
    let file = workbook(&[("Data", &TABLE.replace("#N/A", "#DIV/0!"))]);
    refused(file, "", &["`Data`", "row 3", "`a`", "#DIV/0!"]);
}
