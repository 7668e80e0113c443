//! The report's sections on the clusters: what they are, how sure they are, and how they differ.

use report::{Cell, Page, Table, format_number};
use vbica::Note;

use super::gallery::Gallery;
use crate::commands::vbica::alternatives;
use crate::commands::vbica::classes::CrossTable;
use crate::commands::vbica::differences::PROFILE_COLUMNS;
use crate::commands::vbica::fitted::Fitted;
use crate::commands::vbica::words::percent;

/// A row with this probability of its cluster is called clear.
const CLEAR: f64 = 0.9;

/// Whether a note belongs in these sections, and not at the top of the page.
pub(super) fn has(note: &Note) -> bool {
    matches!(
        note,
        Note::CloseChoice { .. } | Note::Overruled { by_j: false, .. }
    )
}

pub(super) fn add(fitted: &Fitted<'_>, gallery: &Gallery, page: &mut Page) {
    page.heading("The clusters").paragraph(
        "A cluster is a group of rows that are alike. Its weight is its share of the rows. Its stability is 1 if every search gave it the same rows. Its sources are explained further down.",
    );
    page.table(&fitted.cluster_table());
    gallery.show("clusters", page);
    add_labels(fitted, gallery, page);
    if let Some(compared) = fitted.comparison() {
        page.heading(format!("Compared with `{}`", compared.clusters.column))
            .paragraph("The fit did not see this column.");
        for (words, table) in compared.findings() {
            page.paragraph(words).table(&table);
        }
        gallery.show("compare", page);
    }
    add_certainty(fitted, gallery, page);
    if fitted.clusters().len() > 1 {
        page.heading("How the clusters differ");
        gallery.show("centres", page);
        gallery.show("profiles", page);
        page.paragraph(
            "The table gives each cluster's middle value, and in brackets the range that holds 80% of its rows. The most telling columns come first; `profiles.csv` has them all.",
        );
        page.table(&profile_table(fitted));
        gallery.show("pairs", page);
    }
}

fn add_labels(fitted: &Fitted<'_>, gallery: &Gallery, page: &mut Page) {
    let Some(labels) = &fitted.annotations.labels else {
        return;
    };
    page.heading("The known classes").paragraph(format!(
        "{} A class may hold several clusters. `rows.csv` predicts every row's class from its measurements alone.",
        labels.description()
    ));
    let on_fitted_rows = || {
        let weight = |row| fitted.weight(row);
        let own = CrossTable::of_model(labels, &fitted.fit.model, &fitted.inference, &weight);
        let words = format!(
            "Of the labelled rows, {} are given their own class. The model learned from these rows, so expect less on new ones; `--folds` measures that. Each line of the table is a known class, and each column a prediction.",
            percent(own.accuracy())
        );
        (words, own.table())
    };
    let held_out = fitted.held_out.and_then(|held_out| held_out.predictions());
    let (words, table) = held_out.unwrap_or_else(on_fitted_rows);
    page.paragraph(words).table(&table);
    gallery.show("labels", page);
}

fn add_certainty(fitted: &Fitted<'_>, gallery: &Gallery, page: &mut Page) {
    let mut findings = Vec::from_iter(alternatives::sentence(fitted.fit));
    if fitted.clusters().len() > 1 {
        let (inference, sample) = (&fitted.inference, fitted.sample());
        let is_clear = |row: usize| inference.probabilities[[row, inference.cluster[row]]] >= CLEAR;
        let rows = sample.rows.iter().zip(&sample.weights);
        let clear: f64 = rows
            .filter(|&(&row, _)| is_clear(row))
            .map(|row| row.1)
            .sum();
        findings.push(format!(
            "{} of the rows belong clearly to one cluster, with a probability of at least {}.",
            percent(clear / sample.weights.iter().sum::<f64>()),
            percent(CLEAR)
        ));
    }
    findings.extend(fitted.restarts_in_words());
    if !findings.is_empty() {
        page.heading("How sure this is").list(findings);
    }
    if let Some(table) = alternatives::table(fitted.fit) {
        gallery.show("alternatives", page);
        page.paragraph(
            "The evidence bound says how well a fit explains the rows, after paying for its own complexity. The score also makes each extra cluster earn its place, and is shown against the chosen fit's.",
        );
        page.table(&table);
    }
    // The first of the findings has told of a close choice.
    let is_new = |note: &&Note| has(note) && !matches!(note, Note::CloseChoice { .. });
    for note in fitted.fit.notes.iter().filter(is_new) {
        page.paragraph(note.worded(&fitted.names));
    }
}

fn profile_table(fitted: &Fitted<'_>) -> Table {
    let clusters = (0..fitted.clusters().len()).map(|c| format!("cluster {c}"));
    let mut table = Table::new(["column".to_owned()].into_iter().chain(clusters));
    for n in fitted.profiles().separating(PROFILE_COLUMNS) {
        let cells = fitted.profiles().of_column[n].iter().map(|profile| {
            let [low, middle, high] = profile.usual.map(short);
            match profile.usual[1].is_nan() {
                true => Cell::blank(),
                false => Cell::quantity(format!("{middle} ({low} to {high})")),
            }
        });
        table.push([Cell::from(&fitted.names[n])].into_iter().chain(cells));
    }
    table
}

/// A value as the user recorded it, or rounded if that is shorter.
fn short(value: f64) -> String {
    std::cmp::min_by_key(format_number(value), value.to_string(), String::len)
}
