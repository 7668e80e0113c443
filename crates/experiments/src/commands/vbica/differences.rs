//! The figures that show how the clusters differ.

use report::{Colour, Figure, Panel};

use super::classes::Classes;
use super::contrast::Shape;
use super::figures::{Captioned, MOST_CLUSTER_PANELS};
use super::fitted::Fitted;
use super::panels;
use super::plane::Plane;
use crate::Result;

/// The columns of the profiles, in the figure and in the table.
pub(crate) const PROFILE_COLUMNS: usize = 16;
/// Four columns make six pairs.
const PAIRED_COLUMNS: usize = 4;
/// More classes than this cannot be told apart by colour and shape.
const MOST_DRAWN_CLASSES: usize = 24;

pub(crate) fn all(fitted: &Fitted<'_>) -> Result<Vec<Captioned>> {
    let plane = Plane::new(fitted)?;
    let shapes: Vec<_> = fitted.clusters().iter().map(Shape::new).collect();
    let mut figures = vec![clusters(fitted, &plane, &shapes)];
    if shapes.len() > 1 && fitted.names.len() > 2 {
        figures.extend([profiles(fitted), pairs(fitted, &shapes)]);
        figures.extend(centres(fitted));
    }
    let known = fitted.annotations;
    for (name, classes) in [("labels", &known.labels), ("compare", &known.compared)] {
        let figure = |classes| by_class(name, fitted, &plane, &shapes, classes);
        figures.extend(classes.as_ref().and_then(figure));
    }
    Ok(figures)
}

fn clusters(fitted: &Fitted<'_>, plane: &Plane<'_>, shapes: &[Shape<'_>]) -> Captioned {
    let panel = plane.with_sources(plane.outlined("Clusters", shapes), &fitted.fit.model);
    let outline = "Each outline holds 90% of its cluster, according to the model.";
    let caption = match (fitted.names.len(), shapes.len()) {
        (1, _) => "The rows of each cluster.".to_owned(),
        (2, _) => format!(
            "Each point is a row. {outline} Each black line spans ±2 standard deviations of a source."
        ),
        (_, 1) => format!(
            "Each point is a row, seen along the two directions in which the rows vary most. {outline}"
        ),
        _ => format!(
            "Each point is a row, seen from where the clusters look furthest apart. Each axis is a blend of all the columns, named after the two that follow it most closely. {outline}"
        ),
    };
    let figure = Figure::new("").panel_size(620, 460).panel(panel);
    Captioned::new("clusters", figure, caption)
}

fn profiles(fitted: &Fitted<'_>) -> Captioned {
    let (profiles, clusters) = (fitted.profiles(), fitted.clusters().len());
    let columns = profiles.separating(PROFILE_COLUMNS);
    let cells = columns.iter().flat_map(|&n| &profiles.of_column[n]);
    let panel = Panel::heat_map("", clusters, cells.map(|profile| profile.higher))
        .x_label("cluster")
        .y_categories(columns.iter().map(|&n| &fitted.names[n]))
        .diverging()
        .colour_range(-1.0, 1.0)
        .colour_label("lower ← → higher")
        .annotated();
    let width = (260 + 56 * clusters as u32).min(1000);
    let figure = Figure::new("").panel_size(width, 110 + 18 * columns.len() as u32);
    let caption = "Red means that a cluster's values are higher than those of the other rows, and blue that they are lower. At 1 or −1 they do not overlap at all.";
    Captioned::new("profiles", figure.panel(panel), caption)
}

fn pairs(fitted: &Fitted<'_>, shapes: &[Shape<'_>]) -> Captioned {
    let columns = fitted.profiles().separating(PAIRED_COLUMNS);
    let mut figure = Figure::new("").panel_size(310, 240);
    for (index, &up) in columns.iter().enumerate() {
        for &across in &columns[..index] {
            figure = figure.panel(Plane::of_columns(fitted, [across, up]).outlined("", shapes));
        }
    }
    let caption = "The columns that best tell the clusters apart, two at a time. Each outline holds 90% of its cluster, according to the model.";
    Captioned::new("pairs", figure, caption)
}

/// Each cluster's centre as a map, if the columns have positions.
fn centres(fitted: &Fitted<'_>) -> Option<Captioned> {
    let positions = fitted.positions?;
    let clusters = || fitted.clusters().iter().take(MOST_CLUSTER_PANELS);
    let values =
        clusters().flat_map(|cluster| positions.columns.iter().map(|&n| cluster.centre[n]));
    let (low, high) = values.fold((f64::MAX, f64::MIN), |(a, b), x| (a.min(x), b.max(x)));
    let map = |(c, cluster): (usize, &vbica::Cluster)| {
        panels::map(format!("Cluster {c}"), positions, cluster.centre.view())
            .colour_range(low, high)
    };
    let figure = Figure::new("").columns(4).panel_size(255, 215);
    let figure = figure.panels(clusters().enumerate().map(map));
    let caption = "The average row of each cluster, on one colour scale.";
    Some(Captioned::new("centres", figure, caption))
}

/// The rows by class, in the plane of the clusters' figure.
fn by_class(
    name: &str,
    fitted: &Fitted<'_>,
    plane: &Plane<'_>,
    shapes: &[Shape<'_>],
    classes: &Classes,
) -> Option<Captioned> {
    if classes.names.len() > MOST_DRAWN_CLASSES {
        return None;
    }
    let rows = fitted.sample().rows.iter();
    let groups: Vec<_> = rows.map(|&row| classes.of_row[row]).collect();
    let names = [&classes.names[..], &["unknown".to_owned()]].concat();
    let panel = plane.grouped(&classes.column, &groups, Some(&names));
    let contours = plane.contours(shapes).map(|line| line.colour(Colour::GREY));
    let panel = contours.fold(panel, Panel::with);
    let caption = format!(
        "The same view of the rows as above, coloured by `{}` instead of by cluster. The outlines are the clusters'.",
        classes.column
    );
    let figure = Figure::new("").panel_size(620, 460).panel(panel);
    Some(Captioned::new(name, figure, caption))
}
