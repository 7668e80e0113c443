//! Text as instruments, laboratories and spreadsheets write it.

use datasets::{Reason, Table};

use crate::files::{numbers, read, refused, try_read};

#[track_caller]
pub(crate) fn warns(table: &Table, words: &[&str]) {
    let has_words = |warning: &String| words.iter().all(|word| warning.contains(word));
    assert!(table.warnings.iter().any(has_words), "{:?}", table.warnings);
}

fn marks(table: &Table) -> Vec<i8> {
    table.censored().unwrap().iter().copied().collect()
}

#[test]
fn blanks_inside_dates_and_text_separate_nothing() {
    for cell in [
        "05 Mar 2021 10:00",
        "from 10 to 20 or 30 to 40",
        "1 2 3 4 x",
    ] {
        for header in ["", "when,a,b\n", "Day of the test,a,b\n"] {
            for separator in [",", ";", "\t", "|"] {
                let text = format!("{header}{cell},1,3\n{cell},4,2\n{cell},2,5\n");
                let table = read(text.replace(',', separator), "");
                assert_eq!(numbers(&table), "1 3; 4 2; 2 5", "{text}");
                assert_eq!(table.text[0].cells.get(0), cell);
            }
        }
    }
    let last = read("rule,x\nfrom 10 to 20,5\nfrom 10 to 30,6\n", "");
    assert_eq!(numbers(&last), "5; 6");
}

#[test]
fn commas_inside_numbers_and_prose_separate_nothing() {
    for text in [
        "1,5 2,5\n3,5 4,5\n",
        "Results, 2024\na b\n1.5 2.5\n3.5 4.5\n",
        "1,5 \"Doe, J\" 2,5\n3,5 \"Roe, K\" 4,5\n",
        "Weight, kg;Height, m\n1,5;2,5\n3,5;4,5\n",
    ] {
        assert_eq!(numbers(&read(text, "")), "1.5 2.5; 3.5 4.5", "{text}");
    }
}

#[test]
fn rows_of_statistics_at_the_end_are_left_out_with_a_warning() {
    let data = ",a,b\nx,1,2\nMax,3,4\nz,5,6\n";
    for end in [
        "Mean,3,4\nSD,2,2\n",
        "\nN,3,3\nAverage:,3,4\nStd. Dev.,2,2\n",
        "Total,9\n",
        "Mean (n = 3),3,4\nS.D.,2,2\n%CV,67,50\n",
    ] {
        let table = read(format!("{data}{end}"), "");
        assert_eq!(numbers(&table), "1 2; 3 4; 5 6", "{end}");
        warns(&table, &["summary", "--keep-rows"]);
    }
    assert_eq!(
        read(format!("{data}Mean,3,4\n"), "keep_rows = true").rows(),
        4
    );
    assert_eq!(read("state,a\nND,1\nSD,2\n", "").rows(), 2);
    assert_eq!(read("kind,a\nmean,1\nsd,2\nmean,3\nsd,4\n", "").rows(), 4);
}

#[test]
fn a_sum_or_mean_under_any_label_gets_a_warning() {
    let data = "id,a,b\np,10,7\nq,20,\nr,40,1\ns,30,9\nt,33,5\nu,1,80\n";
    let ending = |end| read(format!("{data}{end}"), "");
    warns(&ending("Summe,134,102\n"), &["line 8", "sum"]);
    warns(&ending(",22.33,20.4\nσ,15,33\n"), &["line 8", "mean"]);
    assert!(ending("v,22.33,25\n").warnings.is_empty());
}

#[test]
fn percentages_and_money_are_read_as_they_are_shown() {
    let table = read(
        "a,b,c\n55.5%,\"$5,554.80\",?\n-2 %,-$3,2\n0,($4.50),3\n7%,6,4\n",
        "",
    );
    assert_eq!(numbers(&table), "55.5 5554.8 NaN; -2 -3 2; 0 -4.5 3; 7 6 4");
    let euros = read("a;b\n1.234,50 €;5,5%\n2,00\u{A0}€;6%\n", "");
    assert_eq!(numbers(&euros), "1234.5 5.5; 2 6");
    assert_eq!(
        numbers(&read("a,b\n\"$5,554\",1\n\"$6,000\",2\n", "")),
        "5554 1; 6000 2"
    );
    refused("a,b\n50%,1\n0.4,2\n", "", &["line 3", "`0.4`", "percent"]);
    refused(
        "a,b\n$5,1\n6,1\n€4,2\n",
        "",
        &["line 4", "`€4`", "currency"],
    );
}

#[test]
fn limits_are_numbers_with_a_mark() {
    let text = "id,As,Cd\np,0.31,<0.2\nq,< 0.05,0.9\nr,≤0.1,>=12\n";
    let mut table = read(text, "");
    assert_eq!(numbers(&table), "0.31 0.2; 0.05 0.9; 0.1 12");
    assert_eq!(marks(&table), [0, -1, -1, 0, -1, 1]);
    assert_eq!(
        marks(&read(text, "transpose = true")),
        [0, -1, -1, -1, 0, 1]
    );
    table.select(&[1]);
    assert_eq!(marks(&table), [-1, 0, 1]);
    assert!(table.text[1].cells.iter().eq(["0.31", "<0.05", "<0.1"]));
    assert_eq!(marks(&read("a;b\n<0,5;1\n2,5;2\n", "")), [-1, 0, 0, 0]);
    assert!(
        read("a,b\n<0,1\n2,3\n", "missing = ['<0']")
            .censored()
            .is_none()
    );
}

#[test]
fn brackets_of_values_are_categories() {
    for [low, high] in [["<=50K", ">50K"], ["<5", ">5"], ["<5", "5-10"]] {
        let table = read(format!("a,b\n1,{low}\n2,{high}\n3,{low}\n4,{high}\n"), "");
        assert_eq!(table.names, ["a"]);
    }
}

#[test]
fn all_unknown_codes_are_named_in_one_message() {
    let text = "As,Cd\nBDL,1\nND,2\nBDL,n.d.\n4.96,4\nND,5\n12.06,6\nND,7\n0.5,8\n";
    refused(
        text,
        "",
        &["line 2", "'BDL'", "'ND'", "'n.d.'", "line 4, column `Cd`"],
    );
    let table = read(text, "missing = ['BDL', 'As=ND', 'n.d.']");
    assert_eq!(table.names, ["As", "Cd"]);
    let few = read("As,Cd\nBDL,1\nND,2\n4.96,4\nND,5\n", "");
    warns(&few, &["`As`", "`BDL`, `ND`", "--missing"]);
}

#[test]
fn a_code_can_belong_to_one_column() {
    let text = "pulse,answer\n94,99\n99,1\n100,99.0\n";
    for codes in ["['answer=99']", "['Answer = 99']"] {
        let table = read(text, &format!("missing = {codes}"));
        assert_eq!(numbers(&table), "94 NaN; 99 1; 100 NaN");
    }
    let note = "99 is a gap in 1 cell of `pulse`, 2 cells of `answer`";
    assert!(read(text, "missing = [99]").notes.contains(&note.into()));
    assert_eq!(
        numbers(&read("7,7\n8,9\n", "missing = ['1=7']")),
        "7 NaN; 8 9"
    );
    warns(
        &read(text, "missing = ['anser=99']"),
        &["no column `anser`"],
    );
    refused(
        "a,b\nx,1\n2,x\n3,4\n",
        "missing = ['a=x']",
        &["line 3", "`b`"],
    );
}

#[test]
fn a_last_cell_may_be_optional() {
    let rows = "t1,1,2\nt2,3,4\nt3,5,6\n";
    for (text, values) in [
        (format!("{rows}t4,,,blink\n"), "1 2; 3 4; 5 6; NaN NaN"),
        (format!("t0,,,blink\n{rows}"), "NaN NaN; 1 2; 3 4; 5 6"),
        ("t1,1,2,x\nt2,3,4\nt3,5,6,y\n".into(), "1 2; 3 4; 5 6"),
        (
            format!("{rows}t4,7,8,1\n"),
            "1 2 NaN; 3 4 NaN; 5 6 NaN; 7 8 1",
        ),
    ] {
        let table = read(format!("time,a,b,event\n{text}"), "");
        assert_eq!(numbers(&table), values);
        assert_eq!(table.order, ["time", "a", "b", "event"]);
        assert!(table.warnings.is_empty(), "{:?}", table.warnings);
    }
    warns(
        &read(format!("time,a,b,event\n{rows}"), ""),
        &["4 names", "`event`"],
    );
}

#[test]
fn rows_that_outgrow_the_header_are_named() {
    let ragged = "t,a\n1,5\n2,6\n3,7,0\n4,8,0\n5,9,0\n";
    refused(ragged, "", &["line 4", "3 cells"]);
    let shifted = read("sample,Fz\n0,24.5,1\n1,11.8,0\n2,21.7,0\n", "");
    warns(
        &shifted,
        &["one name fewer", "`sample` names the second column"],
    );
}

#[test]
fn rows_that_are_left_out_are_told_of_and_can_be_kept() {
    for (text, kept) in [
        ("id,a\nx,1\n,\n\ny,2\n", "1; NaN; 2"),
        ("id,a\n,\nx,1\ny,2\n", "NaN; 1; 2"),
        ("id,a\nx,1\n# 7,5\n# a note\ny,2\n", "1; 5; 2"),
        ("a\n1\n\"\"\n2\n", "1; NaN; 2"),
    ] {
        let table = read(text, "");
        assert_eq!(numbers(&table), "1; 2");
        warns(&table, &["1 line ", "line up", "--keep-rows"]);
        assert_eq!(numbers(&read(text, "keep_rows = true")), kept);
    }
    assert!(
        read("id,a\nx,1\n\n# note\ny,2\n,\n", "")
            .warnings
            .is_empty()
    );
}

#[test]
fn a_header_of_two_levels_adds_no_row() {
    let rows = "0,1.5,2,3,4\n1,5.5,6,7,8\n2,9.5,1,2,3\n";
    for (top, second) in [
        (",A,A,B,B\n,x,y,x,y\n", "A y"),
        (",A,A,B,B\n,x,y,x,y\nsample,,,,\n", "A y"),
        ("upper,A,A,B,B\nlower,x,y,x,y\nsample,,,,\n", "A y"),
        (",A,A,B,B\n,2020,2021,2020,2021\nsample,,,,\n", "A 2021"),
        (",A,A,B,B\n,p,q,r,s\nsample,,,,\n", "q"),
    ] {
        let table = read(format!("{top}{rows}"), "");
        assert_eq!(numbers(&table), "1.5 2 3 4; 5.5 6 7 8; 9.5 1 2 3", "{top}");
        assert_eq!(table.names[1], second);
        assert_eq!(table.text[0].reason, Reason::RowNames);
    }
}

#[test]
fn leading_zeros_are_reported() {
    let table = read("sample,a,b\n0622,0.5,0\n1248,05.5,10\n", "");
    assert_eq!(table.zero_padded, ["sample"]);
}

#[test]
fn text_that_was_guarded_against_spreadsheets_comes_back_whole() {
    let table = read("'-x,'=y,'s\n1,2,'@home\n3,4,b\n", "");
    assert_eq!(table.order, ["-x", "=y", "'s"]);
    assert_eq!(table.text[0].cells.get(0), "@home");
}

#[test]
fn older_encodings_are_refused_by_name_and_read_when_named() {
    use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1250, WINDOWS_1251};
    for (encoding, names) in [
        (WINDOWS_1250, "Długość ciała,Szerokość źrenicy"),
        (WINDOWS_1251, "Длина тела,Ширина головы"),
        (SHIFT_JIS, "体の長さ,頭のはば"),
        (GBK, "样品的长度,样品的重量和体积"),
    ] {
        let bytes = [&encoding.encode(names).0, &b"\n1,2\n3,4\n"[..]].concat();
        let (name, words) = (encoding.name(), names.replace(',', "`, `"));
        let advice = format!("--encoding {name} gives `{words}` on line 1");
        refused(&bytes, "", &[&advice]);
        let table = read(&bytes, &format!("encoding = '{}'", encoding.name()));
        assert_eq!(table.names.join(","), names);
        assert!(table.warnings.is_empty());
    }
    assert_eq!(
        read(b"caf\x8E\n1\n", "encoding = 'macintosh'").names,
        ["café"]
    );
    assert_eq!(
        read(b"caf\xE9\n1\n", "encoding = 'latin-1'").names,
        ["café"]
    );
    refused(b"a\n1\n\xE9\n", "encoding = 'utf-8'", &["line 3", "UTF-8"]);
    refused(b"a\n1\n2\n\x81\x7C3.5\n", "", &["line 4", "--encoding"]);
    refused("a\n1\n", "encoding = 'ansi'", &["`ansi`", "windows-1250"]);
}

#[test]
fn western_names_and_units_keep_the_letters_that_the_release_gave_them() {
    let names = "café|Größe|Länge|Höhe|año|âge|durée|T (°C)|Area m²|Price €|\
                 Ångström|São Paulo|população|Nº|‰|größe|età|“x”|a–b|½ life";
    let misread = |name: &&str| {
        let text = format!("id,{name},b\n1,2,3\n4,5,6\n");
        read(encoding_rs::WINDOWS_1252.encode(&text).0, "").names[1] != *name
    };
    assert_eq!(Vec::from_iter(names.split('|').filter(misread)), [""; 0]);
}

#[test]
fn signs_of_units_and_money_need_no_flag() {
    for name in [
        "dose µg",
        "µV",
        "cells/mm³",
        "cost £",
        "mean ± SD (°C)",
        "Größe µm",
    ] {
        let file = format!("{name},b\n1,2\n3,4\n");
        let table = read(&encoding_rs::WINDOWS_1252.encode(&file).0, "");
        assert_eq!(table.names[0], name);
        warns(&table, &[name, "windows-1252"]);
    }
}

/// These bytes are letters in other encodings, however often they occur.
#[test]
fn western_letters_are_never_read_as_those_of_another_encoding() {
    for name in ["Ø mm", "naïve"] {
        for lines in [1, 50] {
            let text = format!("label,b\n{}", format!("{name},2\n").repeat(lines));
            let file = encoding_rs::WINDOWS_1252.encode(&text).0;
            let advice = format!("--encoding windows-1252 gives `{name}` on line 2");
            match try_read(&file, "") {
                Ok(table) => assert_eq!(table.text[0].cells.get(0), name),
                Err(error) => assert!(error.to_string().contains(&advice), "{error}"),
            }
            let named = read(&file, "encoding = 'windows-1252'");
            assert_eq!(named.text[0].cells.get(0), name);
            assert_eq!(datasets::decode_text(&file), text);
        }
    }
}

#[test]
fn recordings_are_named_with_the_way_to_use_them() {
    let edf = format!("{:<168}05.03.2110.00.00{:<600}", "0", "768");
    let files: [(&[u8], _); 5] = [
        (edf.as_bytes(), "EDF"),
        (b"\xFFBIOSEMI  ", "BDF"),
        (b"\0\0\0\x64\0\0\0\x1F\0\0\0\x14", "FIF"),
        (
            b"Brain Vision Data Exchange Header File Version 1.0\nCh1=Fp1,,0.5\n",
            "BrainVision",
        ),
        (
            b"\xEF\xBB\xBFBrainVision Data Exchange Marker File, Version 2.0\r\n",
            "BrainVision",
        ),
    ];
    for (bytes, format) in files {
        refused(bytes, "", &[format, "varmix.mne.fit_ica"]);
    }
    assert_eq!(read("0       1.5\n".repeat(40), "").rows(), 40);
}

#[test]
fn files_of_other_programs_are_named_with_the_lines_that_read_them() {
    let sas = [&[0; 12][..], b"\xC2\xEA\x81\x60\xB3\x14\x11\xCF"].concat();
    let files: [(&[u8], _); 7] = [
        (b"{\"x\":1,\"y\":2}\n", ["JSON", "read_json", "Parquet"]),
        (
            b"FCS3.1         256    1927",
            ["FCS", "fcsparser", "read.FCS"],
        ),
        (b"$FL2@(#) IBM SPSS", ["SPSS", "read_spss", "read_sav"]),
        (b"<stata_dta><header>", ["Stata", "read_stata", "read_dta"]),
        (
            b"\x72\x02\x01\x00\x02\x00",
            ["Stata", "read_stata", "read_dta"],
        ),
        (&sas, ["SAS", "pandas.read_sas", "haven::read_sas"]),
        (
            b"HEADER RECORD*******LIBRARY HEADER",
            ["SAS", "read_sas", "read_xpt"],
        ),
    ];
    for (bytes, words) in files {
        refused(bytes, "", &words);
    }
    assert_eq!(read("FCS3.1,X\n1,2\n", "").rows(), 1);
}

#[test]
fn arff_files_are_read_dense_or_sparse() {
    let top = "% by hand\n@RELATION r\n@attribute 'leaf width' REAL\n@attribute y numeric\n\
               @attribute class{1, 2}\n@attribute note string\n\n@data\n";
    for rows in [
        "1.5,0,1,'it\\'s, so'\n% skipped\n?, 4, 2, total % why\n",
        "{0 1.5, 3 \"it's, so\"}\n{0 ?,1 4,2 2,3 total}\n",
    ] {
        let table = read(format!("{top}{rows}"), "");
        assert_eq!(numbers(&table), "1.5 0; NaN 4");
        assert_eq!(table.order, ["leaf width", "y", "class", "note"]);
        assert!(table.text[0].cells.iter().eq(["1", "2"]));
        assert!(table.text[1].cells.iter().eq(["it's, so", "total"]));
    }
    refused(format!("{top}1,2,1\n"), "", &["line 9", "4 attributes"]);
    refused(format!("{top}{{7 1}}\n"), "", &["line 9"]);
    refused(
        "@relation r\n@attribute bag relational\n",
        "",
        &["line 2", "numeric"],
    );
}
