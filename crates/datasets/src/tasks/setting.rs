//! Checking settings.

use crate::{Error, Result};

/// Refuses a setting unless `holds`.
pub(super) fn require(key: &str, holds: bool, rule: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::setting(key, format!("must be {rule}")))
    }
}
