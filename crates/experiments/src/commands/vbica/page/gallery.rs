//! A run's figures.

use report::{Page, Rendered};

use crate::commands::vbica::figures::Captioned;
use crate::{Result, Run};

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
