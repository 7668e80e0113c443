//! The command line. Every command only builds a configuration.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{CommandFactory, Parser};

use crate::kinds::KINDS;
use crate::runner::config::{Origin, Value};
use crate::runner::console::Console;
use crate::runner::launch::Work;
use crate::runner::output::Target;
use crate::runner::paths::absolute;
use crate::runner::sweep::Shard;
use crate::{Draft, Error, Result};

/// Variational Bayesian mixtures: clusters with independent sources (vbica) and themes of
/// classification tasks (ldcc).
#[derive(Debug, Parser)]
#[command(
    version,
    subcommand_precedence_over_arg = true,
    arg_required_else_help = true,
    after_help = "Exit status: 0 done, 1 a run failed, 2 bad usage or input."
)]
struct Arguments {
    /// Configurations to run: the papers' experiments, sweeps or your own
    #[arg(value_name = "FILE.toml")]
    files: Vec<PathBuf>,
    #[command(subcommand)]
    model: Option<Model>,
    #[command(flatten)]
    common: Common,
}

#[derive(Debug, clap::Subcommand)]
enum Model {
    /// Find clusters of rows, and the independent sources within each
    #[command(subcommand)]
    Vbica(crate::commands::vbica::Command),
    /// Learn themes from classification tasks, and compare and select tasks
    #[command(subcommand)]
    Ldcc(Box<crate::commands::ldcc::Command>),
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Options for every run")]
struct Common {
    /// The folder for the results [default: under results/, named after the command and input]
    #[arg(long, global = true, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The seed of all random numbers [default: 0]
    #[arg(long, global = true, value_name = "N", allow_negative_numbers = true)]
    seed: Option<u64>,
    /// How many threads to use; results do not depend on it [default: one per core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Show no progress and no notes, only results, warnings and errors
    #[arg(long, short, global = true)]
    quiet: bool,
    /// Set any key of the configuration, such as model.restarts=4; may be repeated
    #[arg(long, global = true, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Check everything and show the settings, or a sweep's runs, without running
    #[arg(long, global = true)]
    dry_run: bool,
    /// Run share I of N of a sweep; running it again without this gathers the results
    #[arg(long, global = true, value_name = "I/N")]
    shard: Option<Shard>,
}

/// Runs the command line `arguments`, the program's name first, and returns the exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let words: Vec<OsString> = arguments.into_iter().collect();
    let mut arguments = match Arguments::try_parse_from(&words) {
        Ok(arguments) => arguments,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { 2 } else { 0 };
        }
    };
    arguments.common.set = every_assignment(&words);
    let console = Console::new(arguments.common.quiet);
    let threads = arguments.common.threads.map_or(0, usize::from);
    let status = match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
        Ok(pool) => pool.install(|| arguments.run(&console)),
        Err(error) => Err(Error::failed(format!(
            "cannot start threads: {error}. Ask for fewer with --threads"
        ))),
    };
    status.unwrap_or_else(|error| console.report(&error))
}

/// The values of `--set`. clap keeps only those on one side of a subcommand.
fn every_assignment(words: &[OsString]) -> Vec<String> {
    let mut words = words
        .iter()
        .map(|word| word.to_string_lossy())
        .take_while(|word| word != "--");
    let mut assignments = Vec::new();
    while let Some(word) = words.next() {
        if word == "--set" {
            assignments.extend(words.next().map(String::from));
        } else {
            assignments.extend(word.strip_prefix("--set=").map(String::from));
        }
    }
    assignments
}

impl Arguments {
    /// Checks every configuration, then runs each whatever became of the others.
    fn run(self, console: &Console) -> Result<u8> {
        let drafts = match (self.model, self.files.is_empty()) {
            (Some(Model::Vbica(command)), true) => vec![command.draft()],
            (Some(Model::Ldcc(command)), true) => vec![command.draft()],
            (None, false) => self
                .files
                .iter()
                .map(|file| read(file))
                .collect::<Result<_>>()?,
            _ => {
                return Err(Error::input(
                    "give either configuration files or a command; see --help",
                ));
            }
        };
        let several = drafts.len() > 1;
        let Common { dry_run, shard, .. } = self.common;
        let mut checked: Vec<Work> = Vec::new();
        for mut draft in drafts {
            self.common.apply(&mut draft)?;
            if shard.is_some() && draft.sweep.is_empty() {
                return Err(draft.error_at(
                    None,
                    "--shard divides a sweep, and there is no [sweep] table",
                ));
            }
            let out = match (&self.common.out, &draft.file) {
                (Some(out), Some(file)) if several => {
                    Some(out.join(Target::name_for(&absolute(file))))
                }
                (out, _) => out.clone(),
            };
            let work = Work::new(draft, KINDS, out.as_deref(), console)?;
            if checked.iter().any(|other| other.folder() == work.folder()) {
                let folder = work.folder().display();
                return Err(Error::input(format!(
                    "two configurations would write to {folder}; rename one"
                )));
            }
            checked.push(work);
        }
        let results = checked.iter().map(|work| match dry_run {
            true => work.show(shard, console),
            false => work.run(shard, console),
        });
        Ok(results
            .map(|result| result.map_or_else(|error| console.report(&error), |()| 0))
            .fold(0, u8::max))
    }
}

/// Reads a configuration, unless `file` is more likely a misspelt command.
fn read(file: &std::path::Path) -> Result<Draft> {
    let is_toml = file
        .extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("toml"));
    if is_toml || file.extension().is_some() && !file.exists() {
        return Draft::read(file);
    }
    if file.exists() {
        return Draft::read(file).map_err(|error| {
            Error::input(format!(
                "{error}\nIf this file holds data, give it to a command such as `vbica fit` or `ldcc fit`."
            ))
        });
    }
    let command = Arguments::command();
    let names: Vec<&str> = command
        .get_subcommands()
        .map(clap::Command::get_name)
        .collect();
    let word = file.to_string_lossy();
    Err(Error::input(format!(
        "`{word}` is neither a file nor a command; {}",
        crate::runner::config::suggest(&word, &names)
    )))
}

impl Common {
    fn apply(&self, draft: &mut Draft) -> Result<()> {
        if let Some(seed) = self.seed {
            draft.assign("seed", Value::unsigned(seed), Origin::CommandLine)?;
        }
        self.set
            .iter()
            .try_for_each(|assignment| draft.apply(assignment))
    }
}
