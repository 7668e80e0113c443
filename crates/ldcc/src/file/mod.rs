//! Models and statistics as bytes. `docs/ldcc.md` describes the model file.

mod distances;
mod migrate;

use math::archive::{self, Reader, Writer};
use ndarray::{Array1, Array2, Array3, ArrayView2, Axis, Ix1, Ix2, Ix3};

use crate::bound::Bound;
use crate::error::Result;
use crate::image_theme::{ImageTheme, Moments};
use crate::metric::Metric;
use crate::model::Model;
use crate::options::{Covariance, MOST_THEMES};
use crate::parameters::Parameters;
use crate::projection::Projection;
use crate::statistics::Statistics;
use crate::summary::Calibration;
use crate::task_theme::ALPHA_RANGE;
use distances::{read_confidence, read_distances, write_confidence, write_distances};

/// The version of the model files that this release writes. It reads all earlier ones.
pub const FORMAT_VERSION: i64 = 3;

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
        file.array("floors", parameters.floors.view());
        if let Some(limit) = parameters.alpha_limit {
            file.number("alpha_limit", limit);
        }
        file.integer("steps", parameters.steps as i64);
        if let Some(projection) = &self.projection {
            write_projection(&mut file, "projection", projection);
        }
        let calibration = &self.calibration;
        write_projection(&mut file, "summary", &calibration.projection);
        file.number("item_variance", calibration.item_variance);
        write_summaries(&mut file, "summary", &calibration.summaries);
        write_distances(&mut file, &self.contrast, &self.domain);
        if let Some(metric) = self.default_metric {
            file.text("default_metric", &metric.to_string());
        }
        if let Some(confidence) = &self.confidence {
            write_confidence(&mut file, confidence);
        }
        file.text("optional_arrays", &self.optional_arrays().join(" "));
        file.integer("fingerprint", self.fingerprint.cast_signed());
        if !self.feature_names.is_empty() {
            file.text("feature_names", &self.feature_names.join("\0"));
        }
        file.finish()
    }

    /// One array of each part that only some models have. The file lists them, since a zip has no
    /// checksum of its names, and a damaged name would pass for a model without that part.
    fn optional_arrays(&self) -> Vec<&'static str> {
        let validation = self.tuning().and_then(|tuning| tuning.validation);
        let parts = [
            ("alpha_limit", self.parameters.alpha_limit.is_some()),
            ("default_metric", self.default_metric.is_some()),
            ("domain_auc", validation.is_some()),
            ("geometry_factors", self.contrast.factors.is_some()),
            ("theme_curve", self.confidence.is_some()),
        ];
        let present = parts.into_iter().filter(|(_, is_there)| *is_there);
        present.map(|(name, _)| name).collect()
    }

    /// Reads `model.npz`. A file that is truncated, damaged, of the other model or of a newer
    /// version is refused as such.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut file = Reader::open(bytes, MODEL, FORMAT_VERSION)?;
        if file.version() >= 3 {
            for name in file.text("optional_arrays")?.split_whitespace() {
                require(name, file.has(name), "is missing")?;
            }
        }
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
        let features = projection
            .as_ref()
            .map_or(dimensions, |map| map.centre.len());
        let (contrast, domain) = match file.version() {
            1 => migrate::distances_of_format_1(&parameters, projection.as_ref())?,
            2 => migrate::distances_of_format_2(&mut file, features)?,
            _ => read_distances(&mut file, features)?,
        };
        let task_themes = parameters.alpha.nrows();
        let mut model = Self {
            parameters,
            projection,
            calibration,
            contrast,
            domain,
            default_metric: file
                .has("default_metric")
                .then(|| file.text("default_metric")?.parse())
                .transpose()?,
            confidence: file
                .has("theme_curve")
                .then(|| read_confidence(&mut file, features, task_themes))
                .transpose()?,
            fingerprint: 0,
            feature_names: Vec::new(),
        };
        match file.version() {
            1 => {
                (model.default_metric, model.fingerprint) =
                    (Some(Metric::Moments), model.fingerprint_with(&[]))
            }
            2 => model = model.fingerprinted(),
            _ => model.fingerprint = file.integer("fingerprint")?.cast_unsigned(),
        }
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

pub(crate) fn require(name: &str, holds: bool, problem: &str) -> Result<()> {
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

fn read_shares(file: &mut Reader, name: &str, length: usize) -> Result<Array1<f64>> {
    let shares = read_weights(file, name, length)?;
    require(name, (shares.sum() - 1.0).abs() < 1e-6, "does not sum to 1")?;
    Ok(shares)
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
    require_moderate("means", means.iter())?;
    let (form, name, spreads) = if file.has("variances") {
        require(
            "variances",
            !file.has("covariances"),
            "stands beside `covariances`",
        )?;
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
    let floor = read_positive(file, "floor")?;
    for spread in spreads.outer_iter() {
        check_spread(name, spread, floor)?;
    }
    let floors = match file.version() >= 3 {
        true => file.shaped("floors", &[dimensions])?,
        false => Array1::from_elem(dimensions, floor),
    };
    require(
        "floors",
        floors.iter().all(|&own| own >= floor),
        "is below `floor`",
    )?;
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
        image_shares: read_shares(file, "image_shares", themes)?,
        task_shares: read_shares(file, "task_shares", task_themes)?,
        delta,
        floor,
        floors,
        alpha_limit: file
            .has("alpha_limit")
            .then(|| read_positive(file, "alpha_limit"))
            .transpose()?,
        form,
        steps: read_count(file, "steps")?,
    })
}

/// A fit gives nothing else, and only the lower triangle is used, so an edit could go unnoticed.
fn check_spread(name: &str, spread: ArrayView2<f64>, floor: f64) -> Result<()> {
    let is_full = spread.nrows() > 1;
    let variances = if is_full {
        spread.diag()
    } else {
        spread.row(0)
    };
    let in_range = variances
        .iter()
        .all(|variance| (0.999 * floor..1e210).contains(variance));
    require(
        name,
        in_range,
        "has a variance below `floor`, or an absurdly large one",
    )?;
    let is_mirrored = |((i, j), entry): ((usize, usize), &f64)| {
        (entry - spread[[j, i]]).abs() <= 1e-9 * variances[i].max(variances[j])
    };
    require(
        name,
        !is_full || spread.indexed_iter().all(is_mirrored),
        "is not symmetric",
    )
}

/// Features are at most 1e100, which bounds whatever is averaged from them.
fn require_moderate<'a>(name: &str, mut values: impl Iterator<Item = &'a f64>) -> Result<()> {
    require(
        name,
        values.all(|value| value.abs() < 1e105),
        "has an absurdly large value",
    )
}

fn write_summaries(file: &mut Writer, name: &str, summaries: &Moments) {
    file.number(&format!("{name}_tasks"), summaries.weight);
    file.array(&format!("{name}_mean"), summaries.mean.view());
    file.array(&format!("{name}_scatter"), summaries.scatter.row(0));
}

fn read_summaries(file: &mut Reader, name: &str, length: usize) -> Result<Moments> {
    let [tasks, mean, scatter] = ["tasks", "mean", "scatter"].map(|part| format!("{name}_{part}"));
    let summaries = Moments {
        weight: file.number(&tasks)?,
        mean: file.shaped(&mean, &[length])?,
        scatter: file
            .shaped::<Ix1>(&scatter, &[length])?
            .insert_axis(Axis(0)),
    };
    require(
        &tasks,
        (1.0..1e15).contains(&summaries.weight),
        "is not a number of tasks",
    )?;
    require_moderate(&mean, summaries.mean.iter())?;
    require(
        &scatter,
        summaries
            .scatter
            .iter()
            .all(|value| (0.0..1e250).contains(value)),
        "is negative or absurdly large",
    )?;
    Ok(summaries)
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
    let centre_name = format!("{name}_centre");
    let centre: Array1<f64> = file.shaped(&centre_name, &[basis.nrows()])?;
    require_moderate(&centre_name, centre.iter())?;
    Ok(Projection { centre, basis })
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
    Ok(Calibration {
        projection,
        item_variance: read_positive(file, "item_variance")?,
        summaries: read_summaries(file, "summary", length)?,
    })
}
