//! The embedded DejaVu Sans font (see LICENSE-DEJAVU), and the room that text needs.

use std::sync::LazyLock;

use ttf_parser::Face;

static FONT: LazyLock<Face<'static>> =
    LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the embedded font is valid"));

/// Whether the embedded font has every character of `text`.
pub(super) fn covers(text: &str) -> bool {
    text.chars().all(|c| FONT.glyph_index(c).is_some())
}

/// A character that the font lacks gets a whole em, as Chinese and Korean ones need.
pub(crate) fn width(text: &str, size: f64) -> f64 {
    let em = FONT.units_per_em();
    let advance = |c| FONT.glyph_hor_advance(FONT.glyph_index(c)?);
    let advances = text.chars().map(|c| f64::from(advance(c).unwrap_or(em)));
    advances.sum::<f64>() * size / f64::from(em)
}

/// `text`, cut short with an ellipsis if it is wider than `room`.
pub(crate) fn shorten(text: &str, size: f64, room: f64) -> String {
    if width(text, size) <= room {
        return text.to_owned();
    }
    let mut used = width("…", size);
    let fits = |c: &char| {
        used += width(c.encode_utf8(&mut [0; 4]), size);
        used <= room
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// `text` broken at blanks into lines no wider than `room`.
pub(crate) fn wrap(text: &str, size: f64, room: f64) -> Vec<String> {
    const MOST_LINES: usize = 3;
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        let full = lines.len() == MOST_LINES;
        match lines.last_mut() {
            Some(line) if full || width(&format!("{line} {word}"), size) <= room => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines.iter().map(|line| shorten(line, size, room)).collect()
}
