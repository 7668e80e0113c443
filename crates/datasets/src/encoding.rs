//! Bytes to text, where no option can name the encoding.

use std::borrow::Cow;

use encoding_rs::{UTF_8, WINDOWS_1252};

/// Decodes UTF-8, UTF-16 with a byte-order mark, or else Windows-1252.
///
/// ```
/// assert_eq!(datasets::decode_text(b"\xFF\xFEa\0=\x001\0"), "a=1");
/// assert_eq!(datasets::decode_text(b"dose \xB5g"), "dose µg");
/// ```
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    let unmarked = str::from_utf8(bytes).map_or(WINDOWS_1252, |_| UTF_8);
    unmarked.decode(bytes).0
}
