//! Task files, the task sampler and the LDCC generator.

mod drawing;
mod reading;
