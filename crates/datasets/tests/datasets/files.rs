//! Builds small files in each format, and reads them.

use std::io::{Cursor, Write};

use datasets::{ReadOptions, Table};
use zip::write::SimpleFileOptions;

/// Reads `bytes` from a file, with options given as TOML.
pub(crate) fn try_read(bytes: impl AsRef<[u8]>, options: &str) -> datasets::Result<Table> {
    let file = saved(bytes);
    let options: ReadOptions = toml::from_str(options).unwrap();
    datasets::read_table(file.path(), &options, &|name| name == "label")
}

pub(crate) fn saved(bytes: impl AsRef<[u8]>) -> tempfile::NamedTempFile {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

#[track_caller]
pub(crate) fn read(bytes: impl AsRef<[u8]>, options: &str) -> Table {
    try_read(bytes, options).unwrap()
}

/// Asserts that the file is refused with a message that has all of `words`.
#[track_caller]
pub(crate) fn refused(bytes: impl AsRef<[u8]>, options: &str, words: &[&str]) {
    let message = try_read(bytes, options).unwrap_err().to_string();
    for word in words {
        assert!(message.contains(word), "no {word:?} in {message:?}");
    }
}

/// The numbers as "1 2; 3 NaN".
pub(crate) fn numbers(table: &Table) -> String {
    let line = |row: ndarray::ArrayView1<f64>| {
        row.iter().map(f64::to_string).collect::<Vec<_>>().join(" ")
    };
    table
        .numbers
        .view()
        .outer_iter()
        .map(line)
        .collect::<Vec<_>>()
        .join("; ")
}

pub(crate) fn npy(code: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let code = if code.starts_with('[') {
        code.to_owned()
    } else {
        format!("'{code}'")
    };
    let header = format!("{{'descr': {code}, 'fortran_order': {order}, 'shape': ({shape}), }}");
    [
        b"\x93NUMPY\x01\x00\x76\x00",
        format!("{header:<117}\n").as_bytes(),
        data,
    ]
    .concat()
}

pub(crate) fn zipped(members: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive
            .start_file(*name, SimpleFileOptions::default())
            .unwrap();
        archive.write_all(bytes.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// The parts of a workbook whose sheets are given as CSV. `@45322` is a date, `#N/A` an error.
pub(crate) fn workbook_parts(sheets: &[(&str, &str)]) -> Vec<(String, Vec<u8>)> {
    const KINDS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let (mut listed, mut links, mut parts) = (String::new(), String::new(), Vec::new());
    for (i, (name, csv)) in sheets.iter().enumerate() {
        listed += &format!(r#"<sheet name="{name}" sheetId="{i}" r:id="s{i}"/>"#);
        links += &format!(
            r#"<Relationship Id="s{i}" Type="{KINDS}/worksheet" Target="worksheets/{i}.xml"/>"#
        );
        let mut rows = String::new();
        for (line, row) in csv.lines().zip(1..) {
            rows += &format!(r#"<row r="{row}">"#);
            for (cell, column) in line
                .split(',')
                .zip('A'..)
                .filter(|(cell, _)| !cell.is_empty())
            {
                let content = match cell.strip_prefix('@') {
                    Some(day) => format!(r#"s="1"><v>{day}</v>"#),
                    None if cell.starts_with('#') => format!(r#"t="e"><v>{cell}</v>"#),
                    None if cell.parse::<f64>().is_ok() => format!("><v>{cell}</v>"),
                    None => format!(r#"t="inlineStr"><is><t>{cell}</t></is>"#),
                };
                rows += &format!(r#"<c r="{column}{row}" {content}</c>"#);
            }
            rows += "</row>";
        }
        parts.push((
            format!("xl/worksheets/{i}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ));
    }
    let root =
        format!(r#"<Relationship Id="w" Type="{KINDS}/officeDocument" Target="xl/workbook.xml"/>"#);
    let styles =
        r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>"#;
    parts.extend([
        (
            "_rels/.rels".into(),
            format!("<Relationships>{root}</Relationships>"),
        ),
        (
            "xl/workbook.xml".into(),
            format!(r#"<workbook xmlns:r="{KINDS}"><sheets>{listed}</sheets></workbook>"#),
        ),
        (
            "xl/_rels/workbook.xml.rels".into(),
            format!("<Relationships>{links}</Relationships>"),
        ),
        ("xl/styles.xml".into(), styles.into()),
    ]);
    parts
        .into_iter()
        .map(|(name, xml)| (name, xml.into_bytes()))
        .collect()
}

pub(crate) fn zipped_parts(parts: &[(String, Vec<u8>)]) -> Vec<u8> {
    zipped(
        &parts
            .iter()
            .map(|(name, xml)| (name.as_str(), xml))
            .collect::<Vec<_>>(),
    )
}

pub(crate) fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    zipped_parts(&workbook_parts(sheets))
}
