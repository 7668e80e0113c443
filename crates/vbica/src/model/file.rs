//! `model.npz`. `docs/vbica.md` describes its arrays.

use math::archive::{self, Reader, Writer};
use math::simd::packed_len;
use math::{Gamma, Normal};
use ndarray::{Array1, Array2, ArrayView1, Ix1, Ix2, aview1};

use super::fitted::Model;
use crate::data::Scaling;
use crate::independent::posterior::{
    Analyser, Component, Mixing, Posterior, SourceDensity, Student,
};
use crate::options::MOST_GAUSSIANS;
use crate::plan::Context;
use crate::priors::{HYPERPARAMETERS, Prior};
use crate::{Error, NoiseModel};

const KIND: &str = "vbica";
const FORMAT_VERSION: i64 = 1;

fn table<T, const WIDTH: usize>(
    items: impl IntoIterator<Item = T>,
    line: impl Fn(T) -> [f64; WIDTH],
) -> Array2<f64> {
    Array2::from(items.into_iter().map(line).collect::<Vec<_>>())
}

impl Model {
    /// The bytes of `model.npz`.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut file = Writer::new(KIND, FORMAT_VERSION);
        let shape = (self.clusters.len(), self.columns());
        file.array(
            "weights",
            self.clusters
                .iter()
                .map(|cluster| cluster.weight)
                .collect::<Array1<f64>>()
                .view(),
        );
        file.array(
            "centres",
            Array2::from_shape_fn(shape, |(c, n)| self.clusters[c].centre[n]).view(),
        );
        file.array(
            "noise",
            Array2::from_shape_fn(shape, |(c, n)| self.clusters[c].noise[n]).view(),
        );
        for (c, cluster) in self.clusters.iter().enumerate() {
            file.array(&format!("mixing_{c}"), cluster.mixing.view());
            file.array(&format!("unmixing_{c}"), cluster.unmixing.view());
            let gaussians =
                cluster.sources.iter().enumerate().flat_map(|(m, source)| {
                    source.gaussians.iter().map(move |gaussian| (m, gaussian))
                });
            file.array(
                &format!("gaussians_{c}"),
                table(gaussians, |(m, g)| {
                    [m as f64, g.weight, g.mean, g.deviation]
                })
                .view(),
            );
        }
        if let Some(names) = &self.column_names {
            file.text("column_names", &names.concat());
            file.array(
                "column_name_lengths",
                names
                    .iter()
                    .map(|name| name.len() as f64)
                    .collect::<Array1<f64>>()
                    .view(),
            );
        }
        file.text("noise_model", self.posterior.noise_model.name());
        if let Some(student) = self.posterior.student {
            file.number("degrees_of_freedom", student.freedom);
        }
        if let Some(rows) = self.posterior.background {
            file.number("background_rows", rows);
        }
        let Context { prior, scaling } = &self.context;
        file.array("priors", table(prior.values, |value| [value]).view());
        file.array(
            "scaling",
            table(0..shape.1, |n| {
                [scaling.offset[n], scaling.scale[n], scaling.ceiling[n]]
            })
            .view(),
        );
        file.array("dependences", scaling.dependences.view());
        for (c, cluster) in self.posterior.clusters.iter().enumerate() {
            write_cluster(&mut file, c, cluster);
        }
        file.finish()
    }

    /// Reads `model.npz`. The model that results is the saved one, to the last bit.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let file = &mut Reader::open(bytes, KIND, FORMAT_VERSION)?;
        let (count, columns) = file.array::<Ix2>("centres")?.dim();
        if count == 0 || !(1..=crate::data::MOST_COLUMNS).contains(&columns) {
            return Err(damaged("centres", "has no clusters or too many columns"));
        }
        let values = positive_table(file, "priors", Some(HYPERPARAMETERS), 1, &[0])?;
        let prior = Prior::from_values(std::array::from_fn(|at| values[(at, 0)]));
        let scales = positive_table(file, "scaling", Some(columns), 3, &[1, 2])?;
        let dependences = file.array::<Ix2>("dependences")?;
        if dependences.ncols() != columns || dependences.nrows() >= columns {
            return Err(damaged("dependences", "does not fit the columns"));
        }
        let [offset, scale, ceiling] = [0, 1, 2].map(|part| scales.column(part).to_owned());
        let name = file.text("noise_model")?;
        let mut optional =
            |name: &str, least: f64| match file.has(name).then(|| file.number(name)).transpose()? {
                Some(value) if value < least => Err(damaged(name, "is out of range")),
                value => Ok(value),
            };
        let posterior = Posterior {
            noise_model: NoiseModel::CHOICES
                .into_iter()
                .find(|model| model.name() == name)
                .ok_or(damaged("noise_model", "is unknown"))?,
            student: optional("degrees_of_freedom", 1.0)?.map(|freedom| Student { freedom }),
            background: optional("background_rows", 0.0)?,
            is_part: false,
            clusters: (0..count)
                .map(|c| read_cluster(file, c, columns))
                .collect::<Result<_, _>>()?,
        };
        let model = Self::in_order(
            Context {
                prior,
                scaling: Scaling {
                    offset,
                    scale,
                    ceiling,
                    dependences,
                },
            },
            posterior,
        );
        Ok(Self {
            column_names: file
                .has("column_names")
                .then(|| read_names(file, columns))
                .transpose()?,
            ..model
        })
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

fn damaged(name: &str, problem: &str) -> Error {
    archive::Error::damaged(name, problem).into()
}

/// A table of this width, and height if given, in which some columns are positive.
fn positive_table(
    file: &mut Reader,
    name: &str,
    height: Option<usize>,
    width: usize,
    positive: &[usize],
) -> Result<Array2<f64>, Error> {
    let table = file.array::<Ix2>(name)?;
    if table.ncols() != width || height.is_some_and(|height| height != table.nrows()) {
        return Err(damaged(name, "has the wrong shape"));
    } else if positive
        .iter()
        .any(|&column| table.column(column).iter().any(|&value| value <= 0.0))
    {
        return Err(damaged(name, "has a value that is not positive"));
    }
    Ok(table)
}

fn read_names(file: &mut Reader, columns: usize) -> Result<Vec<String>, Error> {
    let (text, lengths) = (
        file.text("column_names")?,
        file.shaped::<Ix1>("column_name_lengths", &[columns])?,
    );
    let mut rest = text.as_str();
    let next = |&length: &f64| {
        let name;
        (name, rest) = rest
            .split_at_checked(length as usize)
            .ok_or(damaged("column_name_lengths", "does not fit the names"))?;
        Ok(name.to_owned())
    };
    lengths.iter().map(next).collect()
}

fn write_cluster(file: &mut Writer, c: usize, cluster: &Analyser) {
    let name = |part: &str| format!("posterior_{c}_{part}");
    let mixing = &cluster.mixing;
    file.array(
        &name("scalars"),
        aview1(&[
            cluster.rows,
            mixing.ln_determinant,
            f64::from(cluster.shares_covariance),
        ]),
    );
    file.array(&name("mixing"), mixing.mean.view());
    file.array(&name("covariance"), mixing.covariance.view());
    let columns = mixing.centre.iter().zip(&cluster.noise);
    file.array(
        &name("columns"),
        table(columns, |(centre, noise)| {
            [centre.mean, centre.precision, noise.shape, noise.rate]
        })
        .view(),
    );
    let sources = cluster.sources.iter().zip(&mixing.relevance);
    let line = |(source, relevance): (&SourceDensity, &Gamma)| {
        [
            source.mean,
            source.variance,
            relevance.shape,
            relevance.rate,
            source.components.len() as f64,
        ]
    };
    file.array(&name("sources"), table(sources, line).view());
    let components = cluster.sources.iter().flat_map(|source| &source.components);
    let line = |c: &Component| {
        [
            c.concentration,
            c.mean.mean,
            c.mean.precision,
            c.precision.shape,
            c.precision.rate,
        ]
    };
    file.array(&name("gaussians"), table(components, line).view());
}

fn read_cluster(file: &mut Reader, c: usize, columns: usize) -> Result<Analyser, Error> {
    let name = |part: &str| format!("posterior_{c}_{part}");
    let gamma = |line: ArrayView1<f64>, at: usize| Gamma {
        shape: line[at],
        rate: line[at + 1],
    };
    let normal = |line: ArrayView1<f64>, at: usize| Normal {
        mean: line[at],
        precision: line[at + 1],
    };
    let scalars = file.shaped::<Ix1>(&name("scalars"), &[3])?;
    let by_column = positive_table(file, &name("columns"), Some(columns), 4, &[1, 2, 3])?;
    let by_source = positive_table(file, &name("sources"), None, 5, &[1, 2, 3, 4])?;
    let count = by_source.nrows();
    if scalars[0] < 0.0
        || count > columns
        || by_source
            .column(4)
            .iter()
            .any(|gaussians| !(1.0..=MOST_GAUSSIANS as f64).contains(gaussians))
    {
        return Err(damaged(
            &name("sources"),
            "has a count that is out of range",
        ));
    }
    let total = by_source
        .column(4)
        .iter()
        .map(|&gaussians| gaussians as usize)
        .sum();
    let by_gaussian = positive_table(file, &name("gaussians"), Some(total), 5, &[0, 2, 3, 4])?;
    let mut components = by_gaussian.rows().into_iter().map(|line| Component {
        concentration: line[0],
        mean: normal(line, 1),
        precision: gamma(line, 3),
    });
    let source = |line: ArrayView1<f64>| SourceDensity {
        mean: line[0],
        variance: line[1],
        components: components.by_ref().take(line[4] as usize).collect(),
    };
    Ok(Analyser {
        rows: scalars[0],
        mixing: Mixing {
            mean: file.shaped::<Ix2>(&name("mixing"), &[columns, count])?,
            covariance: file.shaped::<Ix2>(&name("covariance"), &[columns, packed_len(count)])?,
            ln_determinant: scalars[1],
            relevance: by_source
                .rows()
                .into_iter()
                .map(|line| gamma(line, 2))
                .collect(),
            centre: by_column
                .rows()
                .into_iter()
                .map(|line| normal(line, 0))
                .collect(),
        },
        sources: by_source.rows().into_iter().map(source).collect(),
        noise: by_column
            .rows()
            .into_iter()
            .map(|line| gamma(line, 2))
            .collect(),
        shares_covariance: scalars[2] != 0.0,
    })
}
