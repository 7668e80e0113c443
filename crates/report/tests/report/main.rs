//! Figures, tables and pages through the public API.

mod figures;
mod tables;
