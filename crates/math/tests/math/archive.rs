use math::archive::{Error, Reader, Writer};
use ndarray::{Ix2, array};

fn sample(version: i64) -> Vec<u8> {
    let mut writer = Writer::new("vbica", version);
    writer.array("matrix", array![[1.0, 2.0], [3.0, 0.1]].t());
    writer.number("bad", f64::NAN);
    writer.text("names", "größe");
    writer.finish()
}

#[test]
fn arrays_and_text_come_back_exactly() {
    let bytes = sample(1);
    let mut reader = Reader::open(&bytes, "vbica", 1).unwrap();
    assert_eq!(
        reader.array::<Ix2>("matrix").unwrap(),
        array![[1.0, 3.0], [2.0, 0.1]]
    );
    assert_eq!(reader.text("names").unwrap(), "größe");
    assert!(reader.shaped::<Ix2>("matrix", &[2, 3]).is_err());
    assert!(reader.number("bad").is_err());
    assert_eq!(
        reader.number("absent"),
        Err(Error::damaged("absent", "is missing"))
    );
}

#[test]
fn other_newer_and_truncated_files_are_refused_by_name() {
    assert!(matches!(
        Reader::open(&sample(1), "ldcc", 1),
        Err(Error::OtherModel { .. })
    ));
    assert!(matches!(
        Reader::open(&sample(2), "vbica", 1),
        Err(Error::Newer { found: 2, .. })
    ));
    let bytes = sample(1);
    for length in 0..bytes.len() {
        assert!(matches!(
            Reader::open(&bytes[..length], "vbica", 1),
            Err(Error::Unreadable(_))
        ));
    }
}
