//! Tests that run the real binary.

// Until every module is in place.
#![allow(dead_code)]

mod support;
mod vbica;
