//! Classification tasks: files that hold them, a sampler that draws them, and a generator.

mod columns;
mod generator;
mod images;
mod items;
mod pool;
mod read;
mod sampler;
mod setting;
mod store;
mod write;

pub use columns::Columns;
pub use generator::{GeneratedTasks, ThemeOptions, Themes};
pub use images::squeeze;
pub use items::{ItemOptions, Items, LARGEST_IMAGE_SIDE};
pub use pool::{Class, Pool};
pub use read::read_items;
pub use sampler::{Sampler, Sampling};
pub use write::write_tasks;
