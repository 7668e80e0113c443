//! Models and statistics as bytes. `docs/ldcc.md` describes the model file.

use math::archive::{self, Reader, Writer};
use ndarray::{Array1, Array2, Array3, ArrayView2, Axis, Ix1, Ix2, Ix3};

use crate::bound::Bound;
use crate::error::Result;
use crate::image_theme::{ImageTheme, Moments};
use crate::model::Model;
use crate::options::{Covariance, MOST_THEMES};
use crate::parameters::Parameters;
use crate::projection::Projection;
use crate::statistics::Statistics;
use crate::summary::Calibration;
use crate::task_theme::ALPHA_RANGE;

/// The version of the model files that this release writes. It reads all earlier ones.
pub const FORMAT_VERSION: i64 = 1;

const MODEL: &str = "ldcc";
const STATISTICS: &str = "ldcc statistics";

impl Model {
    /// The bytes of `model.npz`. Equal models give equal bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let parameters = &self.parameters;
        let mut file = Writer::new(MODEL, FORMAT_VERSION);
        file.array("means", self.means().view());
        match self.covariances() {
            Some(covariances) => file.array("covariances", stack(&covariances).view()),
            None => file.array("variances", self.variances().view()),
        }
        file.array("alpha", self.alpha());
        file.array("image_shares", self.image_shares());
        file.array("task_shares", self.task_shares());
        file.number("delta", parameters.delta);
        file.number("floor", parameters.floor);
        file.integer("steps", parameters.steps as i64);
        if let Some(projection) = &self.projection {
            write_projection(&mut file, "projection", projection);
        }
        let calibration = &self.calibration;
        write_projection(&mut file, "summary", &calibration.projection);
        file.number("item_variance", calibration.item_variance);
        file.number("summary_tasks", calibration.summaries.weight);
        file.array("summary_mean", calibration.summaries.mean.view());
        file.array("summary_scatter", calibration.summaries.scatter.row(0));
        if !self.feature_names.is_empty() {
            file.text("feature_names", &self.feature_names.join("\0"));
        }
        file.finish()
    }

    /// Reads `model.npz`. A file that is truncated, damaged, of the other model or of a newer
    /// version is refused as such.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut file = Reader::open(bytes, MODEL, FORMAT_VERSION)?;
        let parameters = read_parameters(&mut file)?;
        let (themes, dimensions) = (parameters.image_themes.len(), parameters.features());
        let projection = match file.has("projection_basis") || file.has("projection_centre") {
            true => Some(read_projection(&mut file, "projection")?),
            false => None,
        };
        let fits = projection
            .as_ref()
            .is_none_or(|map| map.basis.ncols() == dimensions);
        require("projection_basis", fits, "does not match the means")?;
        let calibration = read_calibration(&mut file, themes, dimensions)?;
        let mut model = Self {
            parameters,
            projection,
            calibration,
            feature_names: Vec::new(),
        };
        if file.has("feature_names") {
            model.feature_names = file
                .text("feature_names")?
                .split('\0')
                .map(String::from)
                .collect();
            require(
                "feature_names",
                model.feature_names.len() == model.features(),
                "has the wrong length",
            )?;
        }
        Ok(model)
    }
}

impl Statistics {
    /// Bytes to send to another process that runs the same release.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut file = Writer::new(STATISTICS, FORMAT_VERSION);
        let means: Vec<_> = self
            .items
            .iter()
            .map(|theme| theme.mean.view().insert_axis(Axis(0)))
            .collect();
        let scatters: Vec<_> = self
            .items
            .iter()
            .map(|theme| theme.scatter.view())
            .collect();
        file.array(
            "weights",
            Array1::from_iter(self.items.iter().map(|theme| theme.weight)).view(),
        );
        file.array("means", stack(&means).index_axis(Axis(1), 0));
        file.array("scatters", stack(&scatters).view());
        file.array("classes", self.classes.view());
        file.array("ln_shares", self.ln_shares.view());
        file.array(
            "bound",
            Array1::from_iter({ self.bound }.terms().map(|term| *term)).view(),
        );
        file.integer("items", self.bound.items as i64);
        file.finish()
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut file = Reader::open(bytes, STATISTICS, FORMAT_VERSION)?;
        let scatters = file.array::<Ix3>("scatters")?;
        require("scatters", !scatters.is_empty(), "is empty")?;
        let (themes, _, features) = scatters.dim();
        let weights = read_weights(&mut file, "weights", themes)?;
        let means = file.shaped::<Ix2>("means", &[themes, features])?;
        let task_themes = file.array::<Ix1>("classes")?.len();
        let classes = read_weights(&mut file, "classes", task_themes)?;
        let ln_shares = file.shaped("ln_shares", &[task_themes, themes])?;
        let mut bound = Bound {
            items: read_count(&mut file, "items")?,
            ..Bound::default()
        };
        let terms = file.shaped::<Ix1>("bound", &[9])?;
        bound
            .terms()
            .into_iter()
            .zip(terms)
            .for_each(|(term, value)| *term = value);
        let moments = |(k, scatter): (usize, ArrayView2<f64>)| Moments {
            weight: weights[k],
            mean: means.row(k).to_owned(),
            scatter: scatter.to_owned(),
        };
        Ok(Self {
            bound,
            items: scatters.outer_iter().enumerate().map(moments).collect(),
            classes,
            ln_shares,
        })
    }
}

fn stack(matrices: &[ArrayView2<f64>]) -> Array3<f64> {
    ndarray::stack(Axis(0), matrices).expect("one or more themes of one shape")
}

fn require(name: &str, holds: bool, problem: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(archive::Error::damaged(name, problem).into())
    }
}

fn read_count(file: &mut Reader, name: &str) -> Result<usize> {
    let count = file.integer(name)?;
    require(name, (0..1 << 53).contains(&count), "is out of range")?;
    Ok(count as usize)
}

fn read_positive(file: &mut Reader, name: &str) -> Result<f64> {
    let value = file.number(name)?;
    require(name, value.is_normal() && value > 0.0, "is not positive")?;
    Ok(value)
}

fn read_weights(file: &mut Reader, name: &str, length: usize) -> Result<Array1<f64>> {
    let weights = file.shaped::<Ix1>(name, &[length])?;
    require(
        name,
        weights.iter().all(|&w| w >= 0.0) && weights.sum().is_normal(),
        "is negative or all zero",
    )?;
    Ok(weights)
}

fn read_parameters(file: &mut Reader) -> Result<Parameters> {
    let (means, alpha) = (file.array::<Ix2>("means")?, file.array::<Ix2>("alpha")?);
    let ((themes, dimensions), task_themes) = (means.dim(), alpha.nrows());
    require(
        "means",
        !means.is_empty() && themes <= MOST_THEMES,
        "has no themes, or too many",
    )?;
    let matches = alpha.ncols() == themes && (1..=MOST_THEMES).contains(&task_themes);
    require("alpha", matches, "does not match the means")?;
    require(
        "alpha",
        alpha.iter().all(|a| ALPHA_RANGE.contains(a)),
        "is not from 1e-10 to 1e10",
    )?;
    let (form, name, spreads) = if file.has("variances") {
        let variances = file.shaped::<Ix2>("variances", &[themes, dimensions])?;
        (
            Covariance::Diagonal,
            "variances",
            variances.insert_axis(Axis(1)),
        )
    } else {
        (
            Covariance::Full,
            "covariances",
            file.shaped("covariances", &[themes, dimensions, dimensions])?,
        )
    };
    let theme = |(k, spread): (usize, ArrayView2<f64>)| {
        ImageTheme::new(means.row(k).to_owned(), spread.to_owned())
    };
    let image_themes = spreads
        .outer_iter()
        .enumerate()
        .map(theme)
        .collect::<Option<_>>();
    let delta = file.number("delta")?;
    require(
        "delta",
        (1e-6..=1e6).contains(&delta),
        "is not from 1e-6 to 1e6",
    )?;
    Ok(Parameters {
        image_themes: image_themes
            .ok_or(archive::Error::damaged(name, "is not positive definite"))?,
        alpha,
        image_shares: read_weights(file, "image_shares", themes)?,
        task_shares: read_weights(file, "task_shares", task_themes)?,
        delta,
        floor: read_positive(file, "floor")?,
        form,
        steps: read_count(file, "steps")?,
    })
}

fn write_projection(file: &mut Writer, name: &str, projection: &Projection) {
    file.array(&format!("{name}_centre"), projection.centre());
    file.array(&format!("{name}_basis"), projection.basis());
}

fn read_projection(file: &mut Reader, name: &str) -> Result<Projection> {
    let basis_name = format!("{name}_basis");
    let basis: Array2<f64> = file.array(&basis_name)?;
    let is_unit = basis
        .columns()
        .into_iter()
        .all(|column| (column.dot(&column) - 1.0).abs() < 1e-2);
    require(&basis_name, !basis.is_empty() && is_unit, "is not a basis")?;
    Ok(Projection {
        centre: file.shaped(&format!("{name}_centre"), &[basis.nrows()])?,
        basis,
    })
}

fn read_calibration(file: &mut Reader, themes: usize, dimensions: usize) -> Result<Calibration> {
    let projection = read_projection(file, "summary")?;
    require(
        "summary_basis",
        projection.basis.nrows() == dimensions,
        "does not match the means",
    )?;
    let length = Calibration::blocks(themes, projection.basis.ncols())
        .iter()
        .sum();
    let scatter = file.shaped::<Ix1>("summary_scatter", &[length])?;
    require(
        "summary_scatter",
        scatter.iter().all(|&value| value >= 0.0),
        "is negative",
    )?;
    let summaries = Moments {
        weight: read_positive(file, "summary_tasks")?,
        mean: file.shaped("summary_mean", &[length])?,
        scatter: scatter.insert_axis(Axis(0)),
    };
    Ok(Calibration {
        projection,
        item_variance: read_positive(file, "item_variance")?,
        summaries,
    })
}
