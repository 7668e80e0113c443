//! The runners-up: how the other counts of clusters compare with the chosen one.

use report::{Cell, Colour, Figure, Panel, Series, Table, row};
use vbica::{Alternative, Fit, Restart};

use super::words::counted;

/// A count that scores within this many nats of the chosen one is as good.
const AS_GOOD: f64 = 3.0;
/// Within this many, other rows from the same population could well prefer it.
const CLOSE: f64 = 10.0;

/// Each alternative, with how far its score lies above the chosen one's. Empty without rivals.
fn margins(fit: &Fit) -> Vec<(&Alternative, f64)> {
    let all = &fit.alternatives;
    let Some(chosen) = all.iter().find(|own| own.chosen && all.len() > 1) else {
        return Vec::new();
    };
    all.iter()
        .map(|own| (own, own.score - chosen.score))
        .collect()
}

fn verdict(margin: f64) -> &'static str {
    match -margin {
        CLOSE.. => "clearly worse",
        AS_GOOD.. => "a little worse",
        behind if behind > -AS_GOOD => "about as good",
        _ => "better",
    }
}

/// How sure the number of clusters is, if other numbers were tried.
pub(crate) fn sentence(fit: &Fit) -> Option<String> {
    let rivals = margins(fit).into_iter().filter(|(own, _)| !own.chosen);
    let (rival, margin) = rivals.max_by(|a, b| a.1.total_cmp(&b.1))?;
    let agrees = |restart: &&Restart| restart.sources.len() == fit.model.clusters().len();
    let (agreeing, all) = (
        fit.restarts.iter().filter(agrees).count(),
        fit.restarts.len(),
    );
    let opening = match -margin {
        CLOSE.. if 2 * agreeing < all => {
            return Some(format!(
                "That number of clusters is uncertain: it scores clearly best, but only {agreeing} of {all} searches found it."
            ));
        }
        CLOSE.. => "That number of clusters is a clear choice",
        behind if behind > -AS_GOOD => "That number of clusters was a close choice",
        _ => "The evidence alone would choose another number of clusters",
    };
    let rival = counted(rival.clusters, "cluster");
    Some(format!(
        "{opening}: the best alternative, {rival}, is {}.",
        verdict(margin)
    ))
}

pub(crate) fn table(fit: &Fit) -> Option<Table> {
    let mut table = Table::new(["clusters", "evidence bound", "score", "verdict"]);
    let margins = Some(margins(fit)).filter(|margins| !margins.is_empty())?;
    for (own, margin) in margins {
        let [bound, score] = [own.evidence_bound, margin].map(|nats| Cell::fixed(nats, 1));
        let verdict = if own.chosen {
            "chosen"
        } else {
            verdict(margin)
        };
        table.push(row![own.clusters, bound, score, verdict]);
    }
    Some(table)
}

pub(crate) fn figure(fit: &Fit) -> Option<Figure> {
    let margins = margins(fit);
    let point = |&(own, margin): &(&Alternative, f64)| (own.clusters as f64, margin);
    let (first, last) = (
        point(margins.first()?).0 - 0.4,
        point(margins.last()?).0 + 0.4,
    );
    let close = Series::band([first, last].map(|x| (x, -CLOSE, 0.0)));
    let chosen = margins.iter().filter(|(own, _)| own.chosen).map(point);
    let panel = Panel::new("")
        .x_label("number of clusters")
        .y_label("score (higher is better)")
        .x_range(first, last)
        .whole_x()
        .with(close.colour(Colour::GREY).label("a close choice"))
        .with(
            Series::line(margins.iter().map(point))
                .markers()
                .label("tried"),
        )
        .with(Series::scatter(chosen).group(1).size(1.8).label("chosen"));
    Some(Figure::new("").panel_size(480, 260).panel(panel))
}
