//! Labelled classes, from which tasks are drawn.

use std::collections::HashMap;

/// A class: its items, as rows of a feature matrix that is kept elsewhere.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Class {
    /// Unique in its pool.
    pub name: String,
    /// What the class belongs to, such as its alphabet. Empty where there are no groups.
    pub group: String,
    /// Its items.
    pub rows: Vec<usize>,
}

/// A list of classes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pool {
    classes: Vec<Class>,
}

impl Pool {
    /// A pool of those `classes` that have items.
    pub fn new(mut classes: Vec<Class>) -> Self {
        classes.retain(|class| !class.rows.is_empty());
        Self { classes }
    }

    /// Sorts rows into classes, in order of first appearance, by each row's group and class.
    pub fn from_labels<'a>(labels: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut known = HashMap::new();
        let mut classes: Vec<Class> = Vec::new();
        for (row, (group, class)) in labels.into_iter().enumerate() {
            let position = *known.entry((group, class)).or_insert_with(|| {
                let name = if group.is_empty() {
                    class.into()
                } else {
                    format!("{group}/{class}")
                };
                classes.push(Class {
                    name,
                    group: group.into(),
                    rows: Vec::new(),
                });
                classes.len() - 1
            });
            classes[position].rows.push(row);
        }
        Self { classes }
    }

    /// The classes, numbered by their position.
    pub fn classes(&self) -> &[Class] {
        &self.classes
    }

    /// Each group's name and the numbers of its classes, in order of first appearance.
    pub fn groups(&self) -> Vec<(&str, Vec<usize>)> {
        let mut known = HashMap::new();
        let mut groups: Vec<(&str, Vec<usize>)> = Vec::new();
        for (number, class) in self.classes.iter().enumerate() {
            let position = *known.entry(&class.group).or_insert_with(|| {
                groups.push((&class.group, Vec::new()));
                groups.len() - 1
            });
            groups[position].1.push(number);
        }
        groups
    }

    /// The classes for which `keep(number, class)` holds.
    pub fn filter(&self, mut keep: impl FnMut(usize, &Class) -> bool) -> Self {
        let kept = self
            .classes
            .iter()
            .enumerate()
            .filter(|(number, class)| keep(*number, class));
        Self {
            classes: kept.map(|(_, class)| class.clone()).collect(),
        }
    }

    /// The rows of all classes.
    pub fn rows(&self) -> Vec<usize> {
        self.classes
            .iter()
            .flat_map(|class| class.rows.iter().copied())
            .collect()
    }
}
