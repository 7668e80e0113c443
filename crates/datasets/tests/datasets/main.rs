//! The readers and generators, through their public interface.

mod arrays;
mod files;
mod mangled;
mod mixtures;
mod tasks;
mod text;
mod workbooks;
