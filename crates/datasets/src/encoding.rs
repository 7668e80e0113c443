//! Bytes to text, in the encodings that editors and spreadsheets write.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// The detector is slow, and has seen enough this far past the first byte that is not ASCII.
const DETECTED_BYTES: usize = 1 << 16;

/// Decodes UTF-8 or UTF-16, or else the older encoding that the bytes most resemble.
///
/// ```
/// assert_eq!(datasets::decode_text(b"\xFF\xFEa\0=\x001\0"), "a=1");
/// assert_eq!(datasets::decode_text(b"caf\xE9"), "café");
/// ```
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_of(bytes).decode(bytes).0
}

pub(crate) fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    let unicode = utf_16(bytes).or_else(|| str::from_utf8(bytes).ok().map(|_| UTF_8));
    unicode.unwrap_or_else(|| {
        let end = Encoding::ascii_valid_up_to(bytes) + DETECTED_BYTES;
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&bytes[..end.min(bytes.len())], end >= bytes.len());
        detector.guess(None, Utf8Detection::Allow)
    })
}

/// The kind of UTF-16 that starts with these bytes, if any. The detector does not know UTF-16.
pub(crate) fn utf_16(start: &[u8]) -> Option<&'static Encoding> {
    match start {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, 1..=0xFF, 0, ..] => Some(UTF_16LE),
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, 0, 1..=0xFF, ..] => Some(UTF_16BE),
        _ => None,
    }
}
