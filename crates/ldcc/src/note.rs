//! What a user should know about a fit or a comparison.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Something that the user should know. Features and themes count from 0.
///
/// [`Note::worded`] gives it as a sentence with the features' names, and `Display` without them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Note {
    /// There are fewer distinct items than image themes.
    FewItems { items: usize, themes: usize },
    /// There are fewer classes than task themes.
    FewClasses { classes: usize, themes: usize },
    /// The items span fewer principal components than were asked for.
    FewComponents { found: usize, asked: usize },
    /// This feature holds nearly all the variance.
    DominantFeature(usize),
    /// These features look like the numbers of rows, shots or tasks.
    Counters(Vec<usize>),
    /// This many iterations, the limit, ended the fit.
    NotConverged(usize),
    /// Full covariances of so many features would be slow, so the themes model components.
    Reduced { features: usize, components: usize },
    /// The tasks have too few classes or shots for `contrast`, so `domain` stands in.
    ContrastReplaced,
    /// The tasks have too few classes or shots for `contrast`, which was asked for.
    ContrastUnsure,
    /// `kl` was asked of a model with one task theme.
    OneTaskTheme,
}

const CONTRAST_NEEDS: &str =
    "`contrast` needs labelled tasks of at least two classes and two shots";

impl Note {
    /// The note as a sentence, in which feature `n` is called `names[n]`.
    pub fn worded(&self, names: &[String]) -> String {
        match self {
            Self::FewItems { items, themes } => format!(
                "There are only {items} distinct items for {themes} image themes; lower `image_themes`."
            ),
            Self::FewClasses { classes, themes } => format!(
                "There are only {classes} classes for {themes} task themes; lower `task_themes`."
            ),
            Self::FewComponents { found, asked } => {
                format!("The items have only {found} principal components, not {asked}.")
            }
            Self::DominantFeature(feature) => format!(
                "Over 99.9% of the variance lies in {}, which will decide the themes \
                 alone; bring the features to comparable units, or leave it out.",
                listed(&[*feature], names)
            ),
            Self::Counters(features) => format!(
                "What looks like a counter of rows, shots or tasks is modelled: {}. If it is one, \
                 leave it out (--ignore), or name it as the task (--task).",
                listed(features, names)
            ),
            Self::NotConverged(limit) => format!(
                "The bound was still rising after {limit} iterations; raise `max_iterations`."
            ),
            Self::Reduced {
                features,
                components,
            } => format!(
                "The themes model {components} principal components of the {features} features, to be \
                 quick; `domain` and `contrast` are not affected. Set `components` to choose their \
                 number, or `auto_components` to false to model all features."
            ),
            Self::ContrastReplaced => {
                format!("{CONTRAST_NEEDS}, so tasks are compared by `domain`.")
            }
            Self::ContrastUnsure => {
                format!("{CONTRAST_NEEDS}; `domain` would be more reliable here.")
            }
            Self::OneTaskTheme => "The model has one task theme, so `kl` compares only the tasks' numbers of classes; use `domain`, or fit two or more `task_themes`.".to_owned(),
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.worded(&[]))
    }
}

/// The first few features, by name where they have one.
fn listed(features: &[usize], names: &[String]) -> String {
    const SHOWN: usize = 5;
    let name = |&feature: &usize| match names.get(feature) {
        Some(name) => format!("`{name}`"),
        None => format!("feature {feature}"),
    };
    let shown = features
        .iter()
        .take(SHOWN)
        .map(name)
        .collect::<Vec<_>>()
        .join(", ");
    match features.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
