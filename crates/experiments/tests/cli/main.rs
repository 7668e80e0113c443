//! Tests that run the real binary.

mod configuration;
mod folders;
mod instruction_sets;
mod ldcc;
mod released;
mod support;
mod sweeps;
mod vbica;
