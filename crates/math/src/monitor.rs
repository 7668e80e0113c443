//! How a long computation reports progress and learns that it should stop.

/// Watches a computation, from any of its threads. It never affects a result.
pub trait Monitor: Sync {
    /// A stage of `steps` steps begins.
    fn begin(&self, _stage: &str, _steps: u64) {}

    /// This many more steps of the current stage are done.
    fn advance(&self, _steps: u64) {}

    /// Whether to give up. Polled often, so it must be cheap.
    fn cancelled(&self) -> bool {
        false
    }
}

/// The monitor that shows nothing and never cancels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Silent;

impl Monitor for Silent {}

/// Passes on cancellation but not progress, for work that is a small part of a stage.
#[derive(Clone, Copy)]
pub struct Uncounted<'a>(pub &'a dyn Monitor);

impl Monitor for Uncounted<'_> {
    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }
}

impl std::fmt::Debug for Uncounted<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Uncounted")
    }
}
