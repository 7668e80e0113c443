//! Figures of a fitted model.

use ldcc::{History, Model};
use ndarray::{ArrayView2, Axis};
use report::{Colour, Figure, Panel, Series, simplex_point};

/// More points than this hide each other and swell the page.
const MOST_POINTS: usize = 600;
/// More cells or panels than these cannot be read.
const MOST_LABELLED_COLUMNS: usize = 16;
const MOST_PICTURES: usize = 32;
const MOST_FEATURES: usize = 64;

pub(crate) const BOUND_LABEL: &str = "bound (nats per item)";

fn numbered(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|index| index.to_string())
}

/// The means as pictures if the features are pixels, and as a heat map otherwise.
pub(crate) fn image_themes(model: &Model, image_side: Option<usize>) -> Figure {
    let (means, shares) = (model.feature_means(), model.image_shares());
    let figure = Figure::new("Image themes");
    if let Some(side) = image_side {
        let picture = |k: usize| {
            Panel::image(
                format!("{k}: {:.0}% of items", 100.0 * shares[k]),
                side,
                means.row(k).to_vec(),
            )
        };
        return figure
            .columns(4)
            .panel_size(190, 190)
            .panels((0..means.nrows().min(MOST_PICTURES)).map(picture));
    }
    let shown = means.ncols().min(MOST_FEATURES);
    let offsets = &means - &shares.dot(&means);
    let title = if shown < means.ncols() {
        format!("The first {shown} of {} features", means.ncols())
    } else {
        String::new()
    };
    let mut panel = Panel::heat_map(
        title,
        shown,
        offsets.slice(ndarray::s![.., ..shown]).iter().copied(),
    )
    .diverging()
    .colour_label("mean, less the overall mean")
    .x_label("feature")
    .y_label("image theme")
    .y_categories(numbered(means.nrows()));
    panel = match model.feature_names() {
        [] => panel.x_categories(numbered(shown)),
        names => panel.x_categories(&names[..shown]),
    };
    figure.panel_size(720, 380).panel(panel)
}

pub(crate) fn alpha_panel(title: &str, alpha: ArrayView2<f64>) -> Panel {
    let panel = Panel::heat_map(title, alpha.ncols(), alpha.iter().copied())
        .colour_label("α")
        .x_label("image theme")
        .y_label("task theme")
        .x_categories(numbered(alpha.ncols()))
        .y_categories(numbered(alpha.nrows()));
    if alpha.ncols().max(alpha.nrows()) <= MOST_LABELLED_COLUMNS {
        panel.annotated()
    } else {
        panel
    }
}

pub(crate) fn alpha(model: &Model) -> Figure {
    Figure::new("Task themes")
        .panel_size(720, 340)
        .panel(alpha_panel("", model.alpha()))
}

/// Tasks at their expected shares λ / Σλ, for named sets of tasks. Past three task themes each
/// panel shows two of them against the sum of the rest.
pub(crate) fn simplex(sets: &[(&str, ArrayView2<f64>)]) -> Figure {
    const MOST_PANELS: usize = 4;
    let themes = sets.first().map_or(0, |(_, lambda)| lambda.ncols());
    if themes == 2 {
        return segment(sets);
    }
    let panel = |pair: usize| {
        let (left, right) = (2 * pair, (2 * pair + 1) % themes.max(2));
        let top = if themes == 3 { "theme 2" } else { "the rest" }.to_owned();
        let mut panel =
            Panel::simplex("", [format!("theme {left}"), format!("theme {right}"), top]);
        for (group, (name, lambda)) in sets.iter().enumerate() {
            let stride = (lambda.nrows() * sets.len()).div_ceil(MOST_POINTS).max(1);
            let points = lambda.axis_iter(Axis(0)).step_by(stride).map(|lambda| {
                let share =
                    |theme: usize| lambda.get(theme).map_or(0.0, |value| value / lambda.sum());
                simplex_point([
                    share(left),
                    share(right),
                    (1.0 - share(left) - share(right)).max(0.0),
                ])
            });
            let series = Series::scatter(points).group(group);
            panel.add(if sets.len() > 1 {
                series.label(*name)
            } else {
                series
            });
        }
        panel
    };
    let panels = if themes <= 3 {
        1
    } else {
        themes.div_ceil(2).min(MOST_PANELS)
    };
    Figure::new("Tasks on the simplex of task themes")
        .columns(2)
        .panel_size(430, 400)
        .panels((0..panels).map(panel))
}

/// The simplex of two task themes is a line, on which points would hide each other.
fn segment(sets: &[(&str, ArrayView2<f64>)]) -> Figure {
    let mut panel = Panel::new("")
        .x_label("expected share of task theme 1")
        .y_label("density of tasks")
        .x_range(0.0, 1.0);
    for (group, (name, lambda)) in sets.iter().enumerate() {
        let shares = lambda
            .rows()
            .into_iter()
            .map(|lambda| lambda[1] / lambda.sum());
        panel.add(Series::histogram(shares, 20).group(group).label(*name));
    }
    Figure::new("Tasks between the two task themes").panel(panel)
}

pub(crate) fn evidence(history: &History) -> Figure {
    let training = history
        .trace
        .iter()
        .map(|step| (step.iteration as f64, step.bound_per_item));
    let held_out: Vec<_> = history
        .trace
        .iter()
        .filter_map(|step| Some((step.iteration as f64, step.held_out_per_item?)))
        .collect();
    let panel = |title: &str| Panel::new(title).x_label("updates").y_label(BOUND_LABEL);
    let training = if history.trace.len() < 20 {
        Series::line(training).markers()
    } else {
        Series::line(training)
    };
    let mut figure = Figure::new("Evidence")
        .columns(2)
        .panel(panel("Training tasks").with(training));
    if !held_out.is_empty() {
        figure =
            figure.panel(panel("Held-out tasks").with(Series::line(held_out).markers().group(1)));
    }
    figure
}

pub(crate) fn floor(model: &Model, history: &History) -> Figure {
    // Far below the best floor the density falls by orders of magnitude, which would flatten the top.
    let trials = &history.floor_trials;
    let least = trials.last().map_or(f64::MIN, |largest| largest.held_out);
    let near = |floor: f64| (0.3..3.0).contains(&(floor / model.floor()));
    let shown = trials
        .iter()
        .filter(|trial| trial.held_out >= least || near(trial.floor));
    let panel = Panel::new("")
        .x_label("variance added to each covariance")
        .y_label("held-out log density (nats per item)")
        .log_x()
        .with(Series::line(shown.map(|trial| (trial.floor, trial.held_out))).markers())
        .with(
            Series::events([model.floor()])
                .colour(Colour::GREY)
                .dashed()
                .label("chosen"),
        );
    Figure::new("Covariance floor").panel(panel)
}
