//! NumPy's element types.

use half::f16;

use crate::Labels;
use crate::encoding::decode_text;
use crate::error::{Parsed, quoted};

const ACCEPTED: &str = "the types accepted are floats, integers and booleans";
/// NumPy writes the first spelling, and reads the others too.
const OTHER_NAMES: &[(&str, &str)] = &[
    ("f2", "e float16 half"),
    ("f4", "f float32 single"),
    ("f8", "d float64 double float"),
    ("i1", "b int8 byte"),
    ("i2", "h int16 short"),
    ("i4", "i int32 intc"),
    ("i8", "q l int64 int long longlong"),
    ("u1", "B uint8 ubyte"),
    ("u2", "H uint16 ushort"),
    ("u4", "I uint32 uintc"),
    ("u8", "Q L uint64 uint ulong ulonglong"),
    ("b1", "? bool"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    Float,
    Signed,
    Unsigned,
    Unicode,
    Bytes,
}

/// The type and byte order of an array's elements.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Element {
    class: Class,
    pub(crate) bytes: usize,
    big_endian: bool,
}

impl Element {
    /// Parses a type string such as `<f8`.
    pub(crate) fn parse(code: &str) -> Parsed<Self> {
        let name = code.trim_start_matches(['<', '>', '|', '=']);
        let known = OTHER_NAMES
            .iter()
            .find(|(_, names)| names.split(' ').any(|other| other == name));
        let mut rest = known.map_or(name, |&(usual, _)| usual).chars();
        let (letter, size) = (rest.next(), rest.as_str().parse::<u16>().unwrap_or(0));
        let (class, bytes) = match (letter, usize::from(size)) {
            (Some('f'), size @ (2 | 4 | 8)) => (Class::Float, size),
            // Like NumPy, take a long double to be this machine's.
            (Some('f'), 16) if cfg!(target_arch = "x86_64") => (Class::Float, 16),
            (Some('i'), size @ (1 | 2 | 4 | 8)) => (Class::Signed, size),
            (Some('u' | 'b'), size @ (1 | 2 | 4 | 8)) => (Class::Unsigned, size),
            (Some('U'), size @ 1..) => (Class::Unicode, 4 * size),
            (Some('S'), size @ 1..) => (Class::Bytes, size),
            _ => {
                let (name, remedy) = match letter {
                    Some('c') => ("complex", "save the real part or the magnitude"),
                    Some('O') => (
                        "object",
                        "save numpy.asarray(values, dtype=float), or for labels numpy.asarray(labels, dtype=str)",
                    ),
                    Some('M' | 'm') => ("date or time", "convert it with .astype(float)"),
                    _ => ("unknown", "convert it with .astype(float)"),
                };
                let code = quoted(code);
                return Err(format!(
                    "the type is {name} ({code}), but {ACCEPTED}; {remedy}"
                ));
            }
        };
        let big_endian = code.starts_with('>');
        Ok(Self {
            class,
            bytes,
            big_endian,
        })
    }

    pub(crate) fn structured() -> String {
        format!(
            "the type is structured (named fields), but {ACCEPTED}; save a plain array or a CSV file"
        )
    }

    pub(crate) fn require_number(self) -> Parsed<()> {
        match self.class {
            Class::Unicode | Class::Bytes => Err(format!("the type is text, but {ACCEPTED}")),
            _ => Ok(()),
        }
    }

    /// `value` as an array of this type would store it, so that a code such as -99.9 can be found.
    pub(crate) fn rounded(self, value: f64) -> f64 {
        match (self.class, self.bytes) {
            (Class::Float, 2) => f16::from_f64(value).to_f64(),
            (Class::Float, 4) => f64::from(value as f32),
            _ => value,
        }
    }

    /// Appends the numbers that `raw` holds.
    pub(crate) fn extend_numbers(self, raw: &[u8], numbers: &mut Vec<f64>) {
        // A size known at compile time turns each conversion into a few instructions.
        fn sized<const N: usize>(element: Element, raw: &[u8], numbers: &mut Vec<f64>) {
            numbers.extend(raw.as_chunks::<N>().0.iter().map(|one| element.number(one)));
        }
        match self.bytes {
            8 if self.class == Class::Float && !self.big_endian => {
                numbers.extend(raw.as_chunks().0.iter().map(|one| f64::from_le_bytes(*one)));
            }
            1 => sized::<1>(self, raw, numbers),
            2 => sized::<2>(self, raw, numbers),
            4 => sized::<4>(self, raw, numbers),
            8 => sized::<8>(self, raw, numbers),
            _ => sized::<16>(self, raw, numbers),
        }
    }

    /// Appends one element as a label. Integers keep all their digits.
    pub(crate) fn push_label(self, raw: &[u8], labels: &mut Labels) {
        match self.class {
            Class::Float => labels.push_number(self.number(raw)),
            Class::Signed => labels.push(&self.signed(raw).to_string()),
            Class::Unsigned => labels.push(&self.bits(raw).to_string()),
            Class::Bytes => {
                let text = decode_text(raw);
                labels.push(text.trim_end_matches('\0'));
            }
            Class::Unicode => {
                let letter = |raw| char::from_u32(self.bits(raw) as u32).unwrap_or('\u{FFFD}');
                let text: String = raw.chunks(4).map(letter).collect();
                labels.push(text.trim_end_matches('\0'));
            }
        }
    }

    #[inline(always)]
    fn bits(self, raw: &[u8]) -> u128 {
        let mut wide = [0; 16];
        wide[..raw.len()].copy_from_slice(raw);
        if self.big_endian {
            wide[..raw.len()].reverse();
        }
        u128::from_le_bytes(wide)
    }

    #[inline(always)]
    fn signed(self, raw: &[u8]) -> i64 {
        let unused = 64 - 8 * raw.len().min(8);
        ((self.bits(raw) as i64) << unused) >> unused
    }

    #[inline(always)]
    fn number(self, raw: &[u8]) -> f64 {
        let bits = self.bits(raw);
        match (self.class, raw.len()) {
            (Class::Float, 2) => f16::from_bits(bits as u16).to_f64(),
            (Class::Float, 4) => f64::from(f32::from_bits(bits as u32)),
            (Class::Float, 8) => f64::from_bits(bits as u64),
            (Class::Float, _) => extended(bits),
            (Class::Signed, _) => self.signed(raw) as f64,
            _ => bits as u64 as f64,
        }
    }
}

/// The x87 80-bit float in the low bits: a sign, a 15-bit exponent and a 64-bit significand.
fn extended(bits: u128) -> f64 {
    let (significand, exponent) = (bits as u64, (bits >> 64) as i32 & 0x7FFF);
    let size = match exponent {
        0x7FFF if significand << 1 != 0 => f64::NAN,
        _ => significand as f64 * 2f64.powi(-63) * 2f64.powi(exponent - 16383),
    };
    if bits >> 79 & 1 == 1 { -size } else { size }
}
