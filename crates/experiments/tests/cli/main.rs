//! Tests that run the real binary.

mod configuration;
mod folders;
mod ldcc;
mod support;
mod sweeps;
mod vbica;
