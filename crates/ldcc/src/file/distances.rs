//! The arrays of `contrast`, of `domain` and of the calibrated probabilities.

use math::archive::{Reader, Writer};
use ndarray::{Array1, Array2, Ix1, aview1};

use super::{
    read_positive, read_projection, read_summaries, require, require_moderate, write_projection,
    write_summaries,
};
use crate::error::Result;
use crate::membership::{Confidence, Known};
use crate::projection::Projection;
use crate::summary::{
    COMPONENTS, Contrast, Domain, FixedDomain, SPREAD_COMPONENTS, Scaling, Spread, TunedDomain,
    Tuning, Validation, triangle,
};

pub(super) fn write_distances(file: &mut Writer, contrast: &Contrast, domain: &Domain) {
    write_projection(file, "geometry", &contrast.projection);
    if let Some(factors) = &contrast.factors {
        file.array("geometry_factors", factors.view());
    }
    file.array("geometry_damping", contrast.damping.view());
    file.number("geometry_variance", contrast.item_variance);
    file.number("geometry_deviation", contrast.task_deviation);
    let TunedDomain {
        scaling,
        spread,
        tuning,
    } = match domain {
        Domain::Tuned(tuned) => tuned,
        Domain::Fixed(fixed) => return write_summaries(file, "geometry", &fixed.summaries),
    };
    write_scaling(file, "domain", scaling);
    file.integer("domain_standardised", tuning.standardised.into());
    file.array(
        "domain_weights",
        aview1(&[tuning.offset, tuning.spread_weight]),
    );
    if let Some(validation) = tuning.validation {
        file.integer("domain_groups_held_out", validation.groups_held_out.into());
        file.array(
            "domain_auc",
            aview1(&[validation.auc, validation.cosine_auc]),
        );
    }
    if let Some(spread) = spread {
        file.array("domain_whitener", spread.whitener.basis());
        file.array("domain_moments", spread.usual.view());
    }
}

pub(super) fn read_distances(file: &mut Reader, features: usize) -> Result<(Contrast, Domain)> {
    let deviation = file.number("geometry_deviation")?;
    let contrast = read_contrast(file, features, deviation)?;
    let domain = match file.has("geometry_mean") {
        true => Domain::Fixed(read_fixed_domain(file, &contrast)?),
        false => Domain::Tuned(read_tuned_domain(file, features)?),
    };
    Ok((contrast, domain))
}

pub(super) fn read_contrast(
    file: &mut Reader,
    features: usize,
    task_deviation: f64,
) -> Result<Contrast> {
    let projection = read_projection(file, "geometry")?;
    let (rows, components) = projection.basis.dim();
    let fits = rows == features && components <= COMPONENTS;
    require("geometry_basis", fits, "does not match the features")?;
    let damping: Array1<f64> = file.shaped("geometry_damping", &[components])?;
    let in_range = damping.iter().all(|factor| (1e-6..=1.0).contains(factor));
    require("geometry_damping", in_range, "is not from 1e-6 to 1")?;
    let item_variance = read_positive(file, "geometry_variance")?;
    let factors = file
        .has("geometry_factors")
        .then(|| file.shaped("geometry_factors", &[features]))
        .transpose()?;
    Ok(Contrast {
        factors,
        projection,
        damping,
        item_variance,
        task_deviation,
    })
}

pub(super) fn read_fixed_domain(file: &mut Reader, contrast: &Contrast) -> Result<FixedDomain> {
    let length = FixedDomain::blocks(&contrast.projection)
        .iter()
        .sum::<usize>()
        + 1;
    Ok(FixedDomain {
        projection: contrast.projection.clone(),
        item_variance: contrast.item_variance,
        summaries: read_summaries(file, "geometry", length)?,
    })
}

fn read_tuned_domain(file: &mut Reader, features: usize) -> Result<TunedDomain> {
    let scaling = read_scaling(file, "domain", features)?;
    let [offset, spread_weight] = read_pair(file, "domain_weights", 0.0)?;
    let mut tuning = Tuning {
        standardised: file.integer("domain_standardised")? != 0,
        offset,
        spread_weight,
        validation: None,
    };
    if file.has("domain_auc") {
        let [auc, cosine_auc] = read_pair(file, "domain_auc", 0.0)?;
        let groups_held_out = file.integer("domain_groups_held_out")? != 0;
        tuning.validation = Some(Validation {
            groups_held_out,
            auc,
            cosine_auc,
        });
    }
    let mut spread = None;
    if spread_weight > 0.0 {
        let basis: Array2<f64> = file.array("domain_whitener")?;
        let fits = basis.nrows() == features && (1..=SPREAD_COMPONENTS).contains(&basis.ncols());
        require("domain_whitener", fits, "does not match the features")?;
        let usual: Array1<f64> = file.shaped("domain_moments", &[triangle(basis.ncols() + 1)])?;
        require_moderate("domain_moments", usual.iter())?;
        spread = Some(Spread {
            whitener: Projection {
                centre: scaling.centre.clone(),
                basis,
            },
            usual,
        });
    }
    Ok(TunedDomain {
        scaling,
        spread,
        tuning,
    })
}

pub(super) fn write_confidence(file: &mut Writer, confidence: &Confidence) {
    file.array("theme_curve", aview1(&confidence.theme_curve));
    file.array("new_curve", aview1(&confidence.new_curve));
    write_scaling(file, "known", &confidence.known.scaling);
    file.array("known_means", confidence.known.means.view());
    let themes: Array1<f64> = confidence
        .known
        .themes
        .iter()
        .map(|&theme| theme as f64)
        .collect();
    file.array("known_themes", themes.view());
    file.array("known_noises", confidence.known.noises.view());
}

pub(super) fn read_confidence(
    file: &mut Reader,
    features: usize,
    task_themes: usize,
) -> Result<Confidence> {
    let noises = file.array::<Ix1>("known_noises")?;
    let is_usable = !noises.is_empty() && noises.iter().all(|noise| (0.0..1e9).contains(noise));
    require("known_noises", is_usable, "is empty or out of range")?;
    let means: Array2<f64> = file.shaped("known_means", &[noises.len(), features])?;
    require_moderate("known_means", means.iter())?;
    let themes = file.shaped::<Ix1>("known_themes", &[noises.len()])?;
    let are_themes = themes
        .iter()
        .all(|theme| (0.0..task_themes as f64).contains(theme));
    require("known_themes", are_themes, "does not match `alpha`")?;
    Ok(Confidence {
        theme_curve: read_pair(file, "theme_curve", -1e9)?,
        new_curve: read_pair(file, "new_curve", -1e9)?,
        known: Known {
            scaling: read_scaling(file, "known", features)?,
            means,
            noises,
            themes: themes.iter().map(|&theme| theme as usize).collect(),
        },
    })
}

fn write_scaling(file: &mut Writer, name: &str, scaling: &Scaling) {
    file.array(&format!("{name}_centre"), scaling.centre.view());
    file.array(&format!("{name}_factors"), scaling.factors.view());
    file.array(
        &format!("{name}_variances"),
        aview1(&[scaling.within, scaling.between]),
    );
}

fn read_scaling(file: &mut Reader, name: &str, features: usize) -> Result<Scaling> {
    let [centre, factors, variances] =
        ["centre", "factors", "variances"].map(|part| format!("{name}_{part}"));
    let [within, between] = read_pair(file, &variances, 0.0)?;
    require(&variances, between > 0.0, "is out of range")?;
    Ok(Scaling {
        centre: file.shaped(&centre, &[features])?,
        factors: file.shaped(&factors, &[features])?,
        within,
        between,
    })
}

fn read_pair(file: &mut Reader, name: &str, least: f64) -> Result<[f64; 2]> {
    let pair = file.shaped::<Ix1>(name, &[2])?;
    require(
        name,
        pair.iter().all(|value| (least..1e9).contains(value)),
        "is out of range",
    )?;
    Ok([pair[0], pair[1]])
}
