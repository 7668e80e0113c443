//! `model.npz`. `docs/vbica-model-file.md` describes its arrays.

use std::sync::Arc;

use math::archive::{Reader, Writer};
use ndarray::{Array1, Array2, Ix1, Ix2, aview1};

use super::fitted::Model;
use super::{migrate, readable};
use crate::arrays::{damaged, positive_table};
use crate::data::MOST_COLUMNS;
use crate::engine::{read_mixture, write_mixture};
use crate::options::MOST_CLUSTERS;
use crate::prediction::{Predictor, Regression, Support};
use crate::{Column, ColumnType, Data, Error};

pub(super) const KIND: &str = "vbica";
const FORMAT_VERSION: i64 = 3;

impl Model {
    /// The bytes of `model.npz`.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut file = Writer::new(KIND, FORMAT_VERSION);
        readable::write(&self.clusters, &mut file);
        write_names(&mut file, "column", self.column_names.as_deref());
        write_names(&mut file, "class", self.class_names.as_deref());
        self.schema
            .iter()
            .for_each(|schema| file.text("schema", schema));
        write_types(&self.column_types, &mut file);
        file.array(
            "component_clusters",
            Array1::from_iter(self.membership.iter().map(|&own| own as f64)).view(),
        );
        Support::write(&self.predictor.supports, &mut file);
        self.predictor
            .regression
            .iter()
            .for_each(|own| own.write(&mut file));
        write_mixture(&self.mixture, "", self.columns(), &mut file);
        for (number, member) in self.predictor.committee.iter().enumerate() {
            write_mixture(
                member,
                &format!("member_{number}_"),
                self.columns(),
                &mut file,
            );
        }
        file.finish()
    }

    /// Reads `model.npz`. The model that results is the saved one, to the last bit.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let file = &mut Reader::open(bytes, KIND, FORMAT_VERSION)?;
        let (count, columns) = file.array::<Ix2>("centres")?.dim();
        if !(1..=MOST_CLUSTERS).contains(&count) || !(1..=MOST_COLUMNS).contains(&columns) {
            return Err(damaged(
                "centres",
                "has no clusters, or too many clusters or columns",
            ));
        } else if file.version() < FORMAT_VERSION {
            return Self::from_bytes(&migrate::next(file)?);
        }
        let (shown, column_types) = (
            readable::read(file, count, columns)?,
            read_types(file, columns)?,
        );
        let membership: Vec<usize> = file
            .array::<Ix1>("component_clusters")?
            .iter()
            .map(|&own| own as usize)
            .collect();
        let is_in_order = membership.is_sorted()
            && membership
                .chunk_by(|a, b| a == b)
                .map(|own| own[0])
                .eq(0..count);
        if !is_in_order {
            return Err(damaged("component_clusters", "does not fit the clusters"));
        }
        let mixture = read_mixture(file, "", &column_types)?;
        if mixture.count() != membership.len()
            || (membership.len() > count && mixture.assignment.steps.is_some())
        {
            return Err(damaged("component_clusters", "does not fit the components"));
        }
        let mut committee = Vec::new();
        while file.has(&format!("member_{}_cluster_rows", committee.len())) {
            committee.push(read_mixture(
                file,
                &format!("member_{}_", committee.len()),
                &column_types,
            )?);
        }
        let (supports, regression) = (
            Support::read(file, columns)?,
            Regression::read(file, &column_types)?,
        );
        let predictor = Arc::new(Predictor {
            supports,
            regression,
            committee,
        });
        let schema = file
            .has("schema")
            .then(|| file.text("schema"))
            .transpose()?;
        let mut model = Self {
            mixture,
            membership,
            clusters: shown.clone(),
            column_types,
            column_names: None,
            class_names: None,
            schema,
            predictor,
        }
        .described();
        readable::check(&shown, &model)?;
        model.column_names = read_names(file, "column")?;
        model.class_names = read_names(file, "class")?;
        if model
            .column_names
            .as_ref()
            .is_some_and(|names| names.len() != columns)
        {
            return Err(damaged("column_name_lengths", "does not fit the columns"));
        } else if model
            .class_names
            .as_ref()
            .is_some_and(|names| names.len() < model.class_count())
        {
            return Err(damaged("class_name_lengths", "does not fit the classes"));
        }
        Ok(model)
    }
}

/// As the bytes of `model.npz`.
impl serde::Serialize for Model {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_bytes().serialize(serializer)
    }
}

impl<'de> serde::Deserialize<'de> for Model {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_bytes(&Vec::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

fn write_names(file: &mut Writer, of: &str, names: Option<&[String]>) {
    if let Some(names) = names {
        let lengths: Array1<f64> = names.iter().map(|name| name.len() as f64).collect();
        file.text(&format!("{of}_names"), &names.concat());
        file.array(&format!("{of}_name_lengths"), lengths.view());
    }
}

fn read_names(file: &mut Reader, of: &str) -> Result<Option<Vec<String>>, Error> {
    let (names, lengths) = (format!("{of}_names"), format!("{of}_name_lengths"));
    if !file.has(&names) {
        return Ok(None);
    }
    let text = file.text(&names)?;
    let mut rest = text.as_str();
    let next = |&length: &f64| {
        let name;
        (name, rest) = rest
            .split_at_checked(length as usize)
            .ok_or(damaged(&lengths, "does not fit the names"))?;
        Ok(name.to_owned())
    };
    file.array::<Ix1>(&lengths)?
        .iter()
        .map(next)
        .collect::<Result<_, _>>()
        .map(Some)
}

fn write_types(columns: &[Column], file: &mut Writer) {
    let mut levels = Vec::new();
    let mut line = |Column { kind, shapes }: &Column| {
        let (code, size) = match kind {
            ColumnType::Number => (0.0, 0.0),
            ColumnType::Count => (1.0, 0.0),
            ColumnType::Ordinal(own) => {
                levels.extend_from_slice(own);
                (2.0, own.len() as f64)
            }
            ColumnType::Category(count) => (3.0, *count as f64),
            ColumnType::Angle(period) => (4.0, *period),
        };
        [code, size, f64::from(*shapes)]
    };
    file.array(
        "column_types",
        Array2::from(Vec::from_iter(columns.iter().map(&mut line))).view(),
    );
    file.array("ordinal_levels", aview1(&levels));
}

fn read_types(file: &mut Reader, count: usize) -> Result<Vec<Column>, Error> {
    let (lines, wrong) = (
        positive_table(file, "column_types", Some(count), 3, &[])?,
        || damaged("column_types", "has an unknown type"),
    );
    let mut levels = file.array::<Ix1>("ordinal_levels")?.into_iter();
    let column = |line: ndarray::ArrayView1<f64>| {
        let kind = match line[0] {
            0.0 => ColumnType::Number,
            1.0 => ColumnType::Count,
            2.0 => ColumnType::Ordinal(levels.by_ref().take(line[1] as usize).collect()),
            3.0 => ColumnType::Category(line[1] as usize),
            4.0 => ColumnType::Angle(line[1]),
            _ => return None,
        };
        Some(Column {
            kind,
            shapes: line[2] != 0.0,
        })
    };
    let columns: Vec<Column> = lines
        .rows()
        .into_iter()
        .map(column)
        .collect::<Option<_>>()
        .ok_or_else(wrong)?;
    Data::new(Array2::zeros((0, count)).view())
        .with_columns(&columns)
        .check()
        .map_err(|_| wrong())?;
    Ok(columns)
}
