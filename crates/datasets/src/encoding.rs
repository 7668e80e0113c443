//! Bytes to text, in the encodings that editors and spreadsheets write.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// The byte-order mark as UTF-8.
pub(crate) const UTF_8_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark, or failing those Windows-1252.
///
/// ```
/// assert_eq!(datasets::decode_text(b"\xFF\xFEa\0=\x001\0"), "a=1");
/// assert_eq!(datasets::decode_text(b"caf\xE9"), "café");
/// ```
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    match utf_16(bytes) {
        Some(encoding) => encoding.decode_with_bom_removal(bytes).0,
        None => decode_narrow(bytes.strip_prefix(UTF_8_MARK).unwrap_or(bytes)),
    }
}

/// Decodes UTF-8 where the bytes are valid as that, and otherwise Windows-1252.
pub(crate) fn decode_narrow(bytes: &[u8]) -> Cow<'_, str> {
    match std::str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => WINDOWS_1252.decode_without_bom_handling(bytes).0,
    }
}

/// The kind of UTF-16 that starts with these bytes, if any. Without a mark it shows in the zero
/// half of most characters, since tables and settings are mostly ASCII.
pub(crate) fn utf_16(start: &[u8]) -> Option<&'static Encoding> {
    let start = &start[..start.len().min(1024)];
    let pairs = start.as_chunks::<2>().0;
    let mostly_zero = |half: usize| {
        let is_ascii = |pair: &&[u8; 2]| pair[half] == 0 && pair[1 - half] != 0;
        2 * pairs.iter().filter(is_ascii).count() > pairs.len()
    };
    match start {
        [0xFF, 0xFE, ..] => Some(UTF_16LE),
        [0xFE, 0xFF, ..] => Some(UTF_16BE),
        _ if mostly_zero(1) => Some(UTF_16LE),
        _ if mostly_zero(0) => Some(UTF_16BE),
        _ => None,
    }
}
