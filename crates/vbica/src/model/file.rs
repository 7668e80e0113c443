//! `model.npz`. `docs/vbica.md` describes its arrays.

use std::sync::Arc;

use math::archive::{Reader, Writer};
use ndarray::{Array1, Array2, Ix1, Ix2, aview1};

use super::fitted::Model;
use super::readable;
use crate::arrays::{damaged, optional, positive_table, table};
use crate::assignment::Assignment;
use crate::data::{Cell, Grain, MOST_COLUMNS, Pile, Scaling};
use crate::elliptical::Elliptical;
use crate::independent::kind::Independent;
use crate::kind::Kind;
use crate::options::MOST_CLUSTERS;
use crate::plan::Context;
use crate::priors::{HYPERPARAMETERS, Prior};
use crate::square::Noiseless;
use crate::{Error, Shape, independent};

const KIND: &str = "vbica";
/// Format 1 holds independent clusters of independent rows, with no steps, piles or classes.
const FORMAT_VERSION: i64 = 2;

impl Model {
    /// The bytes of `model.npz`.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut file = Writer::new(KIND, FORMAT_VERSION);
        readable::write(&self.clusters, &mut file);
        write_names(&mut file, "column", self.column_names.as_deref());
        write_names(&mut file, "class", self.class_names.as_deref());
        file.text("shape", self.shape().name());
        file.text("noise_model", self.noise_model().name());
        write_context(&self.context, &mut file);
        write_assignment(&self.assignment, &mut file);
        self.kind.write(&mut file);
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
        }
        let (context, shown) = (
            read_context(file, columns)?,
            readable::read(file, count, columns)?,
        );
        let (kind, assignment): (Arc<dyn Kind>, _) = if file.version() == 1 {
            let posterior = independent::file::read(file, count, columns)?;
            let assignment = posterior.assignment(&context.prior);
            (Arc::new(Independent { posterior }), assignment)
        } else {
            let name = file.text("shape")?;
            let shapes = [Shape::Independent, Shape::Square, Shape::Elliptical];
            let kind: Arc<dyn Kind> = match shapes.into_iter().find(|shape| shape.name() == name) {
                Some(Shape::Elliptical) => {
                    Arc::new(Elliptical::read(file, &context.scaling, shown.clone())?)
                }
                Some(Shape::Square) => Arc::new(Noiseless::new(independent::file::read(
                    file, count, columns,
                )?)),
                Some(_) => Arc::new(Independent {
                    posterior: independent::file::read(file, count, columns)?,
                }),
                None => return Err(damaged("shape", "is unknown")),
            };
            (kind, read_assignment(file, count)?)
        };
        let mut model = Self::in_order(context, kind, assignment);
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

fn write_context(Context { prior, scaling }: &Context, file: &mut Writer) {
    let columns = 0..scaling.columns();
    file.array("priors", table(prior.values, |value| [value]).view());
    file.array(
        "scaling",
        table(columns.clone(), |n| {
            [scaling.offset[n], scaling.scale[n], scaling.ceiling[n]]
        })
        .view(),
    );
    file.array("dependences", scaling.dependences.view());
    file.array("steps", table(&scaling.grains, |grain| [grain.step]).view());
    let piles = columns.flat_map(|n| scaling.grains[n].piles.iter().map(move |pile| (n, pile)));
    file.array(
        "piles",
        table(piles, |(n, pile)| {
            [n as f64, pile.value, pile.means.side().unwrap_or(0.0)]
        })
        .view(),
    );
}

fn read_context(file: &mut Reader, columns: usize) -> Result<Context, Error> {
    let values = positive_table(file, "priors", Some(HYPERPARAMETERS), 1, &[0])?;
    let scales = positive_table(file, "scaling", Some(columns), 3, &[1, 2])?;
    let dependences = file.array::<Ix2>("dependences")?;
    if dependences.ncols() != columns || dependences.nrows() >= columns {
        return Err(damaged("dependences", "does not fit the columns"));
    }
    let mut grains = vec![Grain::default(); columns];
    if file.version() > 1 {
        let steps = positive_table(file, "steps", Some(columns), 1, &[])?;
        grains
            .iter_mut()
            .zip(steps)
            .for_each(|(grain, step)| grain.step = step);
        for line in positive_table(file, "piles", None, 3, &[])?.rows() {
            let means = [Cell::Below, Cell::Above]
                .into_iter()
                .find(|cell| cell.side() == Some(line[2]));
            let grain = grains
                .get_mut(line[0] as usize)
                .ok_or(damaged("piles", "does not fit the columns"))?;
            grain.piles.push(Pile {
                value: line[1],
                means: means.unwrap_or(Cell::Gap),
            });
        }
    }
    let [offset, scale, ceiling] = [0, 1, 2].map(|part| scales.column(part).to_owned());
    Ok(Context {
        prior: Prior::from_values(std::array::from_fn(|at| values[(at, 0)])),
        scaling: Scaling {
            offset,
            scale,
            ceiling,
            dependences,
            rounded: false,
            grains,
        },
    })
}

fn write_assignment(assignment: &Assignment, file: &mut Writer) {
    file.number("concentration", assignment.concentration);
    file.array("cluster_rows", aview1(&assignment.rows));
    if let Some(rows) = assignment.background {
        file.number("background_rows", rows);
    }
    if let Some(steps) = &assignment.steps {
        file.array("cluster_steps", steps.view());
    }
    if !assignment.classes.is_empty() {
        let number = |class: &Option<usize>| class.map_or(-1.0, |class| class as f64);
        file.array(
            "cluster_classes",
            assignment
                .classes
                .iter()
                .map(number)
                .collect::<Array1<f64>>()
                .view(),
        );
    }
}

fn read_assignment(file: &mut Reader, count: usize) -> Result<Assignment, Error> {
    let rows = file.shaped::<Ix1>("cluster_rows", &[count])?.to_vec();
    let steps: Option<Array2<f64>> = file
        .has("cluster_steps")
        .then(|| file.shaped("cluster_steps", &[count, count]))
        .transpose()?;
    let classes: Option<Array1<f64>> = file
        .has("cluster_classes")
        .then(|| file.shaped("cluster_classes", &[count]))
        .transpose()?;
    if rows
        .iter()
        .chain(steps.iter().flatten())
        .any(|&rows| rows < 0.0)
    {
        return Err(damaged(
            "cluster_rows",
            "or `cluster_steps` has a negative count",
        ));
    } else if classes
        .iter()
        .flatten()
        .any(|&class| class >= MOST_CLUSTERS as f64)
    {
        return Err(damaged("cluster_classes", "is out of range"));
    }
    Ok(Assignment {
        concentration: optional(file, "concentration", f64::MIN_POSITIVE)?
            .ok_or(damaged("concentration", "is missing"))?,
        background: optional(file, "background_rows", 0.0)?,
        classes: classes
            .iter()
            .flatten()
            .map(|&class| (class >= 0.0).then_some(class as usize))
            .collect(),
        rows,
        steps,
    })
}
