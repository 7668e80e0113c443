//! Every caution about a table or its fit, as a typed note.
//!
//! The command and Python both show these notes, so they say the same of the same rows.

mod note;
mod review;
mod screening;
mod suspects;
mod words;

pub use note::Note;
pub use screening::Screening;
