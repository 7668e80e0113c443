//! The `report.html` of a fit.

mod clusters;
mod evidence;
mod gallery;
mod sources;
mod time;

use report::Page;

pub(crate) use gallery::Gallery;

use super::figures::Captioned;
use super::fitted::Fitted;
use super::{alternatives, differences, figures};
use crate::{Result, Run};

/// Every figure of the report.
pub(crate) fn all_figures(fitted: &Fitted<'_>) -> Result<Vec<Captioned>> {
    let mut all = differences::all(fitted)?;
    let caption =
        "The best fit that was found with each number of clusters, against the chosen one.";
    let runners_up = alternatives::figure(fitted.fit);
    all.extend(runners_up.map(|figure| Captioned::new("alternatives", figure, caption)));
    all.extend(time::figures(fitted));
    all.extend(figures::all(fitted));
    Ok(all)
}

/// Writes `report.html` and `figures/`.
pub(crate) fn write_report(fitted: &Fitted<'_>, run: &Run) -> Result<()> {
    let gallery = Gallery::write(all_figures(fitted)?, run)?;
    let mut page = Page::new("Clusters and their independent sources");
    page.lead(fitted.answer());
    let cautions = fitted.fit.warnings();
    let mut about_input = run.warnings();
    about_input.retain(|warning| !cautions.contains(warning));
    for warning in about_input {
        page.warning(sentence(&warning));
    }
    let is_general = |note: &&vbica::Note| !clusters::has(note) && !sources::has(note);
    for note in fitted.fit.notes.iter().filter(is_general) {
        page.warning(note.worded(&fitted.names));
    }
    if let Some(description) = fitted.description {
        page.paragraph(description);
    }

    clusters::add(fitted, &gallery, &mut page);
    time::add(fitted, &gallery, &mut page);
    sources::add(fitted, &gallery, &mut page);
    evidence::add(fitted, &mut page);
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
