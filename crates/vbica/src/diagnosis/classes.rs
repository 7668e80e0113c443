//! What can be said of the known classes before a fit.

use super::note::Note;
use crate::Data;

/// A class with no more labelled rows than this has no spread to learn.
const TINY: f64 = 2.0;

pub(super) fn doubts(data: Data, names: &[String], new_classes: bool) -> Vec<Note> {
    let mut sizes = vec![0.0; names.len()];
    for row in 0..data.values.nrows() {
        if let Some(size) = data.label(row).and_then(|class| sizes.get_mut(class)) {
            *size += data.weight(row);
        }
    }
    let mut notes = Vec::new();
    if let ([name], false) = (names, new_classes) {
        notes.push(Note::OneClass(name.clone()));
    }
    let keys: Vec<_> = names.iter().map(|name| essence(name)).collect();
    for (first, key) in keys.iter().enumerate() {
        let alike = (0..names.len()).filter(|&k| keys[k] == *key);
        if alike.clone().count() > 1 && !keys[..first].contains(key) {
            notes.push(Note::AlikeClasses(
                alike.map(|k| names[k].clone()).collect(),
            ));
        }
    }
    let tiny = (0..names.len()).filter(|&k| sizes[k] <= TINY);
    let tiny: Vec<_> = tiny.map(|k| names[k].clone()).collect();
    notes.extend((!tiny.is_empty()).then_some(Note::TinyClasses(tiny)));
    notes
}

/// What is left of a label without its letter case, spacing and way of writing a number.
fn essence(name: &str) -> String {
    let letters = name.to_lowercase().replace(char::is_whitespace, "");
    letters
        .parse()
        .map_or(letters.clone(), |number: f64| number.to_string())
}
