//! TOML values, addressed by dotted keys.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use serde::Serialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub(crate) type Table = BTreeMap<String, Value>;

/// Unlike `toml::Value`, this holds integers up to 2⁶⁴, as seeds need.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub(crate) enum Value {
    Boolean(bool),
    Integer(i64),
    Large(u64),
    Float(f64),
    Text(String),
    List(Vec<Value>),
    Table(Table),
}

impl Value {
    pub(crate) fn unsigned(value: u64) -> Self {
        i64::try_from(value).map_or(Self::Large(value), Self::Integer)
    }

    /// Any value that TOML can hold.
    pub(crate) fn of(value: &impl Serialize) -> Result<Self, toml::ser::Error> {
        let mut text = String::new();
        value.serialize(toml::ser::ValueSerializer::new(&mut text))?;
        Ok(Self::typed(&text))
    }

    /// What someone typed after `=`: a TOML value, or else plain text.
    pub(crate) fn typed(text: &str) -> Self {
        let text = text.trim();
        match DeValue::parse(text) {
            Ok(parsed) => Self::from_parsed(parsed.get_ref()),
            // A shell takes the quotes off the words in `[paper,default]`.
            Err(_) => match text
                .strip_prefix('[')
                .and_then(|rest| rest.strip_suffix(']'))
            {
                Some(items) if !items.contains(['[', '{', '"', '\'']) => {
                    Self::List(items.split(',').map(Self::typed).collect())
                }
                _ => Self::Text(text.to_owned()),
            },
        }
    }

    fn from_parsed(parsed: &DeValue) -> Self {
        match parsed {
            DeValue::Boolean(value) => Self::Boolean(*value),
            DeValue::String(text) => Self::Text(text.to_string()),
            DeValue::Datetime(time) => Self::Text(time.to_string()),
            DeValue::Float(number) => Self::Float(number.as_str().parse().unwrap_or(f64::NAN)),
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
                .map(Self::Integer)
                .or_else(|_| u64::from_str_radix(number.as_str(), number.radix()).map(Self::Large))
                .unwrap_or_else(|_| Self::Text(number.to_string())),
            DeValue::Array(items) => Self::List(
                items
                    .iter()
                    .map(|item| Self::from_parsed(item.get_ref()))
                    .collect(),
            ),
            DeValue::Table(table) => Self::Table(Self::table_from(table)),
        }
    }

    pub(super) fn table_from(table: &DeTable) -> Table {
        let entries = table.iter();
        entries
            .map(|(k, v)| (k.get_ref().to_string(), Self::from_parsed(v.get_ref())))
            .collect()
    }

    pub(crate) fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Integer(value) => Some(value as f64),
            Self::Large(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        }
    }

    pub(crate) fn as_unsigned(&self) -> Option<u64> {
        match *self {
            Self::Integer(value) => value.try_into().ok(),
            Self::Large(value) => Some(value),
            _ => None,
        }
    }

    /// Replaces the text at the dotted `key` below this value, or this value for an empty key.
    pub(crate) fn replace_text(&mut self, key: &str, from: &str, to: &str) {
        let (first, rest) = key.split_once('.').unwrap_or((key, ""));
        let child = match self {
            Self::Text(text) if key.is_empty() && text == from => return to.clone_into(text),
            Self::Table(table) => table.get_mut(first),
            Self::List(items) => first
                .parse()
                .ok()
                .and_then(|index: usize| items.get_mut(index)),
            _ => None,
        };
        if let Some(child) = child {
            child.replace_text(rest, from, to);
        }
    }

    /// The place of the dotted `key` below this value, with tables made on the way to it.
    pub(super) fn place(&mut self, key: &str) -> Result<&mut Self, String> {
        let mut place = self;
        for part in key.split('.') {
            place = match place {
                Self::Table(table) => table
                    .entry(part.to_owned())
                    .or_insert(Self::Table(Table::new())),
                Self::List(items) => {
                    let count = items.len();
                    let item = part
                        .parse()
                        .ok()
                        .and_then(|index: usize| items.get_mut(index));
                    item.ok_or(format!(
                        "`{part}` is not an index, from 0, into a list of {count}"
                    ))?
                }
                other => return Err(format!("the value {other} has no key `{part}`")),
            };
        }
        Ok(place)
    }
}

/// Text as it is, and everything else as inline TOML.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => formatter.write_str(text),
            Self::Float(number) => write!(formatter, "{number:?}"),
            _ => formatter.write_str(&self.to_toml()),
        }
    }
}

impl Value {
    pub(crate) fn to_toml(&self) -> String {
        let mut text = String::new();
        self.serialize(toml::ser::ValueSerializer::new(&mut text))
            .expect("a TOML value is valid TOML");
        text
    }
}

/// Where a dotted key and its value stand in a text.
pub(super) struct Span {
    pub key: String,
    pub name: Range<usize>,
    pub value: Range<usize>,
}

/// Every key of a parsed document, parents before their children. Items of lists count as keys.
pub(super) fn spans(table: &DeTable) -> Vec<Span> {
    fn visit(key: String, name: Range<usize>, value: &Spanned<DeValue>, all: &mut Vec<Span>) {
        all.push(Span {
            key: key.clone(),
            name,
            value: value.span(),
        });
        match value.get_ref() {
            DeValue::Table(table) => {
                for (name, value) in table {
                    visit(format!("{key}.{}", name.get_ref()), name.span(), value, all);
                }
            }
            DeValue::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    visit(format!("{key}.{index}"), item.span(), item, all);
                }
            }
            _ => {}
        }
    }
    let mut all = Vec::new();
    for (name, value) in table {
        visit(name.get_ref().to_string(), name.span(), value, &mut all);
    }
    all
}

/// Whether the dotted `key` is `parent` or lies below it.
pub(crate) fn is_within(key: &str, parent: &str) -> bool {
    key.strip_prefix(parent)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
