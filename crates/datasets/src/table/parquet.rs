//! A Parquet file, as rows of text cells.

use bytes::Bytes;
use parquet::basic::{LogicalType, TimeUnit};
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;

use super::layout::Layout;
use super::rows::{More, Row, Rows};
use crate::error::Parsed;
use crate::input::Input;
use crate::{Labels, limits};

pub(super) struct Parquet {
    reader: Box<dyn FileReader>,
    types: Vec<Option<LogicalType>>,
}

impl Parquet {
    pub(super) fn open(input: Input, transpose: bool) -> Parsed<(Self, Layout)> {
        let reader: Box<dyn FileReader> = match input {
            Input::Disk(file) => Box::new(SerializedFileReader::new(file).map_err(damaged)?),
            Input::Memory(bytes) => {
                Box::new(SerializedFileReader::new(Bytes::from(bytes)).map_err(damaged)?)
            }
        };
        let fields = reader.metadata().file_metadata().schema().get_fields();
        let groups = reader.metadata().row_groups().iter();
        let rows = groups.fold(0, |rows, group| {
            (group.num_rows() as usize).saturating_add(rows)
        });
        match transpose {
            true => limits::check_shape(fields.len(), rows)?,
            false => limits::check_shape(rows, fields.len())?,
        }
        // This is what pandas calls an index that has no name.
        let is_index = |n: &usize| fields[*n].name().starts_with("__index_level_");
        let name = |n| if is_index(&n) { "" } else { fields[n].name() }.to_owned();
        let layout = Layout {
            row_names: (0..fields.len()).filter(is_index).collect(),
            text: (0..fields.len())
                .filter(|&n| fields[n].is_group())
                .collect(),
            ..Layout::declared((0..fields.len()).map(name).collect())
        };
        let types = fields
            .iter()
            .map(|field| field.get_basic_info().logical_type_ref().cloned());
        let types = types.collect();
        Ok((Self { reader, types }, layout))
    }
}

impl Rows for Parquet {
    fn scan(&self, visit: &mut dyn FnMut(&Row) -> Parsed<More>) -> Parsed<()> {
        let mut row = Row::default();
        for record in self.reader.get_row_iter(None).map_err(damaged)? {
            row.cells.clear();
            for ((_, field), kind) in record.map_err(damaged)?.get_column_iter().zip(&self.types) {
                push(field, kind.as_ref(), &mut row.cells);
            }
            if !visit(&row)? {
                break;
            }
            row.line += 1;
        }
        Ok(())
    }

    fn unit(&self) -> &'static str {
        "row index"
    }
}

fn push(field: &Field, kind: Option<&LogicalType>, cells: &mut Labels) {
    let micros = |value: i64, unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => value.saturating_mul(1000),
        TimeUnit::MICROS => value,
        TimeUnit::NANOS => value.div_euclid(1000),
    };
    match (field, kind) {
        (Field::Null, _) => cells.push(""),
        (Field::Double(value), _) => cells.push_number(*value),
        (Field::Float(value), _) => cells.push_number(f64::from(*value)),
        (Field::Float16(value), _) => cells.push_number(value.to_f64()),
        (Field::Str(text), _) => cells.push(text.trim()),
        (Field::Bytes(bytes), _) => cells.push(String::from_utf8_lossy(bytes.data()).trim()),
        // The library hands over nanoseconds and local times as plain integers.
        (Field::Long(value), Some(LogicalType::Timestamp(time))) => {
            push(
                &Field::TimestampMicros(micros(*value, &time.unit)),
                None,
                cells,
            );
        }
        (Field::Long(value), Some(LogicalType::Time(time))) => {
            push(&Field::TimeMicros(micros(*value, &time.unit)), None, cells);
        }
        _ => cells.push(field.to_string().trim_end_matches(" +00:00")),
    }
}

fn damaged(cause: ParquetError) -> String {
    match cause.to_string() {
        text if text.contains("isabled feature") => {
            "the Parquet file's compression is not read; save it with snappy, gzip or zstd".into()
        }
        text => format!("the Parquet file is truncated or damaged ({text})"),
    }
}
