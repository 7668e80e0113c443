//! The readers and generators, through their public interface.

mod arrays;
mod files;
mod mangled;
mod text;
mod workbooks;
