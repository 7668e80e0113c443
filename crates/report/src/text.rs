//! Numbers as people read them, and text that stays text.

/// Significant digits shown in tables meant for reading.
const DIGITS: i32 = 4;

/// `value` to four significant digits (whole numbers below a billion in full).
pub fn format_number(value: f64) -> String {
    let size = value.abs();
    if !value.is_finite() {
        value.to_string()
    } else if size == 0.0 {
        "0".to_owned()
    } else if !(1e-4..1e9).contains(&size) {
        scientific(value, DIGITS as usize - 1)
    } else if value.fract() == 0.0 {
        format!("{value:.0}")
    } else {
        fixed(
            value,
            (DIGITS - 1 - size.log10().floor() as i32).max(0) as usize,
        )
    }
}

/// `value` with `decimals` places, and no minus sign on a zero.
pub(crate) fn fixed(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$}");
    match text.strip_prefix('-') {
        Some(rest) if rest.bytes().all(|byte| matches!(byte, b'0' | b'.')) => rest.to_owned(),
        _ => text,
    }
}

/// `value` as `1.5e-7`, with at most `decimals` places and no trailing zeros.
pub(crate) fn scientific(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$e}");
    match text.split_once('e') {
        Some((digits, power)) if digits.contains('.') => {
            format!(
                "{}e{power}",
                digits.trim_end_matches('0').trim_end_matches('.')
            )
        }
        _ => text,
    }
}

/// `text` without the characters that move a terminal's cursor or that XML forbids.
pub(crate) fn one_line(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'),
        " ",
    )
}

/// `text` made safe inside an HTML element or a quoted attribute.
pub(crate) fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

/// `text` made safe inside a cell of a Markdown table.
pub(crate) fn escape_markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in one_line(text).chars() {
        if r"\|<*`[&_~$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
