//! Standard output, and progress, notes and errors on standard error.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{
    HumanDuration, MultiProgress, ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle,
};

use crate::{Error, Result};

const BAR: &str = "{prefix}: {msg} [{wide_bar}] {pos}/{len}, {elapsed} gone{left}";
const SPINNER: &str = "{prefix}: {msg} {spinner} {elapsed}";

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Detail {
    /// Inside a sweep, which speaks for its runs.
    Nothing,
    Warnings,
    Everything,
}

/// The terminal, and the flag that stops the work being shown on it.
#[derive(Clone, Debug)]
pub(crate) struct Console {
    bars: MultiProgress,
    detail: Detail,
    stop: Arc<AtomicBool>,
}

impl Console {
    pub(crate) fn new(quiet: bool) -> Self {
        let target = if quiet {
            ProgressDrawTarget::hidden()
        } else {
            ProgressDrawTarget::stderr()
        };
        let detail = if quiet {
            Detail::Warnings
        } else {
            Detail::Everything
        };
        Self {
            bars: MultiProgress::with_draw_target(target),
            detail,
            stop: Arc::default(),
        }
    }

    /// A console that shows nothing, and stops when this one does.
    pub(crate) fn muted(&self) -> Self {
        Self {
            detail: Detail::Nothing,
            ..self.clone()
        }
    }

    /// Asks the work shown on this console, and on its muted copies, to give up.
    pub(crate) fn stop(&self) {
        self.stop.store(true, Ordering::Relaxed);
    }

    pub(crate) fn check_running(&self) -> Result<()> {
        match self.stop.load(Ordering::Relaxed) {
            true => Err(Error::failed("interrupted")),
            false => Ok(()),
        }
    }

    pub(crate) fn progress(&self, label: String) -> Progress {
        let mut bar = ProgressBar::hidden();
        if self.detail == Detail::Everything && !self.bars.is_hidden() {
            bar = self
                .bars
                .add(bar.with_style(style(SPINNER)).with_prefix(label));
            bar.enable_steady_tick(Duration::from_millis(150));
        }
        Progress {
            bar,
            stop: self.stop.clone(),
        }
    }

    pub(crate) fn note(&self, text: &str) {
        self.tell(Detail::Everything, "", text);
    }

    pub(crate) fn warn(&self, text: &str) {
        self.tell(Detail::Warnings, "warning: ", text);
    }

    /// Shows an error and returns its exit status.
    pub(crate) fn report(&self, error: &Error) -> u8 {
        self.tell(Detail::Warnings, "error: ", &error.to_string());
        error.exit_status()
    }

    fn tell(&self, needed: Detail, prefix: &str, text: &str) {
        if self.detail >= needed {
            let text = text.replace(|c: char| c.is_control() && c != '\n', " ");
            // With standard error closed there is nobody left to tell.
            let _ = self
                .bars
                .suspend(|| io::stderr().write_all(format!("{prefix}{text}\n").as_bytes()));
        }
    }

    /// Writes to standard output. A reader that has left, as `head` does, is not an error.
    pub(crate) fn print(&self, text: &str) -> Result<()> {
        let mut output = io::stdout().lock();
        match output
            .write_all(text.as_bytes())
            .and_then(|()| output.flush())
        {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::failed(format!(
                "cannot write to standard output: {error}"
            ))),
            _ => Ok(()),
        }
    }
}

fn style(template: &str) -> ProgressStyle {
    let left = |state: &ProgressState, output: &mut dyn std::fmt::Write| {
        // Before the first step there is nothing to go by.
        if state.pos() > 0 {
            let _ = write!(output, ", {:#} left", HumanDuration(state.eta()));
        }
    };
    ProgressStyle::with_template(template)
        .expect("the templates are valid")
        .with_key("left", left)
        .progress_chars("=> ")
}

/// A progress bar, shown until it is dropped.
pub(crate) struct Progress {
    bar: ProgressBar,
    stop: Arc<AtomicBool>,
}

impl math::Monitor for Progress {
    fn begin(&self, stage: &str, steps: u64) {
        self.bar
            .set_style(style(if steps == 0 { SPINNER } else { BAR }));
        self.bar.set_message(stage.to_owned());
        self.bar.set_length(steps);
        self.bar.reset();
    }

    fn advance(&self, steps: u64) {
        self.bar.inc(steps);
    }

    fn cancelled(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
