//! The `report.html` of a fit.

use report::{Cell, Page, Rendered, Table, row};

use super::Fitted;
use super::figures::{self, Captioned};
use super::words::{counts_in_words, joined};
use crate::{Result, Run};

/// Mixing tables stop at this many cells in all; `model.npz` has every number.
const MOST_MIXING_CELLS: usize = 50_000;

/// Figures that have been written to `figures/`, ready to be placed on a page.
pub(crate) struct Gallery(Vec<(String, Rendered, String)>);

impl Gallery {
    pub(crate) fn write(figures: Vec<Captioned>, run: &Run) -> Result<Self> {
        let split = |item: Captioned| ((item.name.clone(), item.figure), (item.name, item.caption));
        let (named, texts): (Vec<_>, Vec<_>) = figures.into_iter().map(split).unzip();
        let rendered = run.write_figures(named)?.into_iter().zip(texts);
        Ok(Self(
            rendered
                .map(|(drawing, (name, caption))| (name, drawing, caption))
                .collect(),
        ))
    }

    /// Adds the figures whose names start with `stem`.
    pub(crate) fn show(&self, stem: &str, page: &mut Page) {
        for (_, drawing, caption) in self.0.iter().filter(|(name, ..)| name.starts_with(stem)) {
            page.figure(drawing, caption);
        }
    }
}

/// Writes `report.html` and `figures/`.
pub(crate) fn write_report(fitted: &Fitted<'_>, run: &Run) -> Result<()> {
    let gallery = Gallery::write(figures::all(fitted)?, run)?;
    let mut page = Page::new("Clusters and their independent sources");
    page.lead(fitted.answer());
    let cautions = fitted.fit.warnings();
    let about_input = run
        .warnings()
        .into_iter()
        .filter(|warning| !cautions.contains(warning));
    for warning in about_input
        .map(|warning| sentence(&warning))
        .chain(cautions.iter().cloned())
    {
        page.warning(warning);
    }
    if let Some(description) = fitted.description {
        page.paragraph(description);
    }

    page.heading("Clusters").table(&fitted.cluster_table());
    if !fitted.fit.stability.is_empty() {
        page.paragraph(
            "Stability is how well the other restarts agree, from 0 to 1: for a cluster the overlap of \
             its rows with their best match, and for a source the correlation with its best match.",
        );
    }
    gallery.show("clusters", &mut page);

    page.heading("Sources").paragraph(
        "Within a cluster, each row is the centre, plus each source times its mixing column, plus noise. \
         Sources are independent of each other, with mean 0 and variance 1, and come strongest first.",
    );
    if fitted.source_counts().iter().any(|&count| count > 0) {
        page.table(&source_table(fitted));
    }
    for stem in ["strengths", "sources", "maps"] {
        gallery.show(stem, &mut page);
    }

    page.heading("Mixing")
        .paragraph(noise_sentence(&fitted.fit.model));
    gallery.show("mixing", &mut page);
    add_mixing_tables(fitted, &mut page);

    add_evidence(fitted, &mut page);
    gallery.show("evidence", &mut page);
    run.write_report(page)
}

/// A warning as a sentence of its own.
fn sentence(text: &str) -> String {
    let mut letters = text.trim_end_matches('.').chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .chain(['.'])
        .collect()
}

fn source_table(fitted: &Fitted<'_>) -> Table {
    const LEADING_COLUMNS: usize = 3;
    let mut table = Table::new([
        "cluster",
        "source",
        "strength",
        "stability",
        "near Gaussian",
        "most correlated columns",
    ]);
    for (c, cluster) in fitted.clusters().iter().enumerate() {
        let loadings = figures::loadings(cluster);
        for (m, source) in cluster.sources.iter().enumerate() {
            let mut entries: Vec<_> = loadings.column(m).into_iter().zip(&fitted.names).collect();
            entries.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
            let signed = |&(&entry, name): &(&f64, &String)| {
                format!("{name} ({})", if entry < 0.0 { '−' } else { '+' })
            };
            let largest = joined(entries.iter().take(LEADING_COLUMNS).map(signed));
            let stability = fitted
                .fit
                .stability
                .get(c)
                .map(|stability| Cell::fixed(stability.sources[m], 2));
            table.push(row![
                c,
                m,
                source.strength,
                stability,
                source.near_gaussian,
                largest
            ]);
        }
    }
    table
}

fn noise_sentence(model: &vbica::Model) -> String {
    use vbica::NoiseModel as N;
    let levels = match model.noise_model() {
        N::Single => "one level for all columns and clusters",
        N::SingleRelative => "one level, as a share of each column's spread",
        N::PerColumn => "a level for each column, shared by the clusters",
        _ => "a level for each column of each cluster",
    };
    let tails = match model.degrees_of_freedom() {
        Some(freedom) => {
            format!("has heavy tails (Student's t with {freedom:.1} degrees of freedom)")
        }
        None => "is Gaussian".to_owned(),
    };
    format!("The tables are in the data's own units. The noise {tails}, with {levels}.")
}

fn add_mixing_tables(fitted: &Fitted<'_>, page: &mut Page) {
    let mut cells = 0;
    for (c, cluster) in fitted.clusters().iter().enumerate() {
        cells += cluster.mixing.len() + 3 * fitted.names.len();
        if cells > MOST_MIXING_CELLS {
            page.paragraph(format!(
                "From cluster {c} on, the tables are too large for this page; model.npz has them."
            ));
            return;
        }
        let sources = (0..cluster.sources.len()).map(|m| format!("source {m}"));
        let headers = ["column", "centre", "noise"]
            .map(String::from)
            .into_iter()
            .chain(sources);
        let mut table = Table::new(headers).titled(format!("Cluster {c}"));
        for (n, name) in fitted.names.iter().enumerate() {
            let mixing = cluster
                .mixing
                .row(n)
                .into_iter()
                .map(|&entry| Cell::from(entry));
            table.push(
                row![name.as_str(), cluster.centre[n], cluster.noise[n]]
                    .into_iter()
                    .chain(mixing),
            );
        }
        page.table(&table);
    }
}

fn add_evidence(fitted: &Fitted<'_>, page: &mut Page) {
    let fit = fitted.fit;
    let at_least = if fitted.inference.exact {
        ""
    } else {
        "at least "
    };
    page.heading("Evidence");
    page.paragraph(format!(
        "Over these rows, a row's mean log density is {at_least}{:.2} nats.",
        fitted.mean_log_density()
    ));
    if let Some(held_out) = fitted.held_out {
        page.paragraph(held_out.sentence()).table(&held_out.table());
    }
    if fit.restarts.is_empty() {
        return;
    }
    page.paragraph(format!(
        "The lower bound on the log evidence is {:.1} nats; on the same data, higher is better. The fit {} after {} \
         iterations. The finishing steps give the sources more Gaussians, which sharpens the unmixing \
         but can lower the bound.",
        fit.evidence_bound,
        if fit.converged { "converged" } else { "was stopped, not yet converged," },
        fit.iterations
    ));
    let mut table = Table::new([
        "restart",
        "evidence bound",
        "clusters",
        "sources",
        "converged",
        "bimodal source",
        "chosen",
    ]);
    for (index, restart) in fit.restarts.iter().enumerate() {
        let (bound, sources) = (
            Cell::fixed(restart.evidence_bound, 1),
            counts_in_words(&restart.sources),
        );
        table.push(row![
            index,
            bound,
            restart.sources.len(),
            sources,
            restart.converged,
            restart.bimodal,
            restart.chosen
        ]);
    }
    page.table(&table);
}
