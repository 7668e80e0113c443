//! Classification tasks: files that hold them, a sampler that draws them, and a generator.

mod generator;
mod images;
mod items;
mod pool;
mod read;
mod sampler;
mod store;

pub use generator::{GeneratedTasks, ThemeOptions, Themes};
pub use images::{LARGEST_IMAGE_SIDE, squeeze};
pub use items::{ItemOptions, Items};
pub use pool::{Class, Pool};
pub use read::read_items;
pub use sampler::{Sampler, Sampling};

use crate::{Error, Result};

/// Refuses a setting unless `holds`.
fn require(key: &str, holds: bool, rule: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::setting(key, format!("must be {rule}")))
    }
}
