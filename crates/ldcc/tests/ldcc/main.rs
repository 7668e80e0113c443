//! The LDCC model, through its public interface.

mod files;
mod inputs;
mod similarity;
mod support;
mod training;
