//! Bytes to text, by encoding_rs.
//!
//! The encoding is UTF-8, or what a byte-order mark or the user says. Two others are accepted
//! unasked only because release 0.1.0 did so: Windows-1252, and UTF-16 without a mark.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark, or failing those Windows-1252.
///
/// ```
/// assert_eq!(datasets::decode_text(b"\xFF\xFEa\0=\x001\0"), "a=1");
/// assert_eq!(datasets::decode_text(b"caf\xE9"), "café");
/// ```
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    utf_16(bytes).unwrap_or(narrow(bytes)).decode(bytes).0
}

/// The encoding of text that is not UTF-16.
pub(crate) fn narrow(bytes: &[u8]) -> &'static Encoding {
    str::from_utf8(bytes).map_or(WINDOWS_1252, |_| UTF_8)
}

/// The kind of UTF-16 that starts with these bytes, if any.
pub(crate) fn utf_16(start: &[u8]) -> Option<&'static Encoding> {
    if let Some((marked, _)) = Encoding::for_bom(start) {
        return (marked != UTF_8).then_some(marked);
    }
    let pairs = start[..start.len().min(1024)].as_chunks::<2>().0;
    let is_mostly_ascii = |&(high, _): &(usize, _)| {
        let is_ascii = |pair: &&[u8; 2]| pair[high] == 0 && pair[1 - high] != 0;
        2 * pairs.iter().filter(is_ascii).count() > pairs.len()
    };
    let mut orders = [(1, UTF_16LE), (0, UTF_16BE)].into_iter();
    orders.find(is_mostly_ascii).map(|(_, encoding)| encoding)
}
