use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use report::{Cell, CsvWriter, Page, Table, format_number, row, write_rows};

fn first_column(bytes: &[u8]) -> Vec<String> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(bytes);
    reader
        .into_records()
        .map(|record| record.unwrap()[0].to_owned())
        .collect()
}

fn through_csv(text: &str) -> String {
    let mut bytes = Vec::new();
    let mut writer = CsvWriter::new(&mut bytes);
    writer.header([text]).unwrap();
    writer.finish().unwrap();
    first_column(&bytes).remove(0)
}

#[test]
fn formulas_are_disarmed_and_other_text_is_untouched() {
    for formula in ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1"] {
        assert_eq!(through_csv(formula), format!("'{formula}"));
    }
    for text in ["-3.5", "+1e3", "-1,5", "-", "", "a,\"b\"\nc", "é"] {
        assert_eq!(through_csv(text), text);
    }
}

#[test]
fn text_stays_text_in_markdown() {
    let markdown = Table::new(["_a_ ~b~ $c$ *d*"]).to_markdown();
    assert!(markdown.contains(r"\_a\_ \~b\~ \$c\$ \*d\*"), "{markdown}");
}

#[test]
fn a_table_reads_well_in_each_form() {
    let mut table = Table::new(["name", "value"]);
    table.push(row!["a|b", 1.0 / 3.0]);
    table.push(row!["c", Cell::fixed(-0.001, 1)]);
    table.push(row!["d", f64::NAN]);
    assert_eq!(
        table.to_text(),
        "name   value\n----  ------\na|b   0.3333\nc        0.0\nd\n"
    );
    assert_eq!(
        table.to_csv(),
        "name,value\na|b,0.3333333333333333\nc,-0.001\nd,\n"
    );
    assert!(
        table
            .to_markdown()
            .contains("| ---- | -----: |\n| a\\|b | 0.3333 |")
    );
    assert_eq!(
        [1.5e-13, 12.0, -1234.56, 2e15].map(format_number),
        ["1.5e-13", "12", "-1235", "2e15"]
    );
}

#[test]
fn markup_in_text_stays_text_on_a_page() {
    let text = "<b>bold</b>";
    let mut table = Table::new([text]).titled(text);
    table.push([Cell::link(text, text)]);
    let mut page = Page::new(text);
    page.lead(text)
        .heading(text)
        .paragraph(text)
        .warning(text)
        .code(text)
        .list([text])
        .table(&table);
    assert!(
        page.paragraph("see `<b>`")
            .to_html()
            .contains("see <code>&lt;b&gt;</code>")
    );
    assert!(!page.to_html().contains("<b>"));
    assert_eq!(page.to_html().matches("&lt;b&gt;bold").count(), 12);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn numbers_come_back_exactly_and_in_order(values in prop::collection::vec(any::<f64>(), 1..5000)) {
        let mut bytes = Vec::new();
        write_rows(&mut bytes, values.len(), |row, line| { line.number(values[row]); }).unwrap();
        let read: Vec<f64> = first_column(&bytes).iter().map(|cell| cell.parse().unwrap()).collect();
        prop_assert_eq!(read, values);
    }
}
