//! The flags of the `ldcc` commands, each of which sets one key of a configuration.

use std::path::PathBuf;

use super::compare::{Distance, Select};
use super::embed::Embed;
use super::fit::Fit;
use crate::commands::reading::ReadFlags;
use crate::{Draft, Experiment};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Learn image themes and task themes from tasks
    Fit {
        /// A table with `task` and `class` columns, an .npz with `features`, `task` and `class`,
        /// or a folder or zip of images. Without `task`, tasks are drawn from the classes
        tasks: PathBuf,
        /// The number of Gaussians over items [default: 8]
        #[arg(long, value_name = "K")]
        image_themes: Option<u32>,
        /// The number of kinds of class [default: 4]
        #[arg(long, value_name = "L")]
        task_themes: Option<u32>,
        /// Model only this many principal components
        #[arg(long, value_name = "N")]
        components: Option<u32>,
        /// How to train [default: auto]
        #[arg(long, value_name = "NAME", value_parser = ["auto", "batch", "online", "paper"])]
        method: Option<String>,
        /// How many starts to compare [default: 4]
        #[arg(long, value_name = "N")]
        restarts: Option<u32>,
        /// Other tasks, whose bound is reported beside the training bound
        #[arg(long, value_name = "TASKS")]
        held_out: Option<PathBuf>,
        /// Resize images to N × N pixels [default: 28]
        #[arg(long, value_name = "N")]
        image_side: Option<u32>,
        #[command(flatten)]
        read: Reading,
    },
    /// Give each task's and each class's themes under a fitted model
    Embed {
        /// The model.npz of a fit
        model: PathBuf,
        /// The tasks. A file without `task` is one task
        tasks: PathBuf,
        #[command(flatten)]
        read: Reading,
    },
    /// Measure how far tasks are from those of a pool
    Distance {
        /// The model.npz of a fit
        model: PathBuf,
        /// The tasks to ask about. A file without `task` is one task
        query: PathBuf,
        /// The tasks to compare them with
        pool: PathBuf,
        #[command(flatten)]
        metric: MetricFlag,
        /// Give only the N nearest tasks to each query
        #[arg(long, value_name = "N", conflicts_with = "mean")]
        nearest: Option<u32>,
        /// Give only each query's mean distance to the pool
        #[arg(long)]
        mean: bool,
        #[command(flatten)]
        read: Reading,
    },
    /// Choose tasks of a pool to train on for some targets
    Select {
        /// The model.npz of a fit
        model: PathBuf,
        /// The tasks to prepare for. A file without `task` is one task
        targets: PathBuf,
        /// The tasks to choose from
        pool: PathBuf,
        /// How many to choose
        #[arg(long, value_name = "N")]
        count: u32,
        #[command(flatten)]
        metric: MetricFlag,
        /// The cost of taking a class again; 0 is the paper's rule, closest first [default: 0.5]
        #[arg(long, value_name = "X", allow_negative_numbers = true)]
        penalty: Option<f64>,
        #[command(flatten)]
        read: Reading,
    },
}

#[derive(Debug, clap::Args)]
pub(crate) struct MetricFlag {
    /// The distance; `kl` is the paper's and `mean` the baseline [default: moments]
    #[arg(long, value_name = "NAME", value_parser = ["moments", "kl", "mean"])]
    metric: Option<String>,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Reading {
    /// Numeric columns that are not features
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    ignore: Option<Vec<String>>,
    #[command(flatten)]
    table: ReadFlags,
}

impl Reading {
    fn fill(self, draft: Draft) -> Draft {
        self.table.apply(draft.set_some("ignore", self.ignore))
    }
}

impl Command {
    pub(crate) fn draft(self) -> Draft {
        match self {
            Self::Fit {
                tasks,
                image_themes,
                task_themes,
                components,
                method,
                restarts,
                held_out,
                image_side,
                read,
            } => read
                .fill(Draft::new(Fit::KIND).set("tasks", tasks))
                .set_some("model.image_themes", image_themes)
                .set_some("model.task_themes", task_themes)
                .set_some("model.components", components)
                .set_some("model.method", method)
                .set_some("model.restarts", restarts)
                .set_some("held_out", held_out)
                .set_some("image_side", image_side),
            Self::Embed { model, tasks, read } => read.fill(
                Draft::new(Embed::KIND)
                    .set("model", model)
                    .set("tasks", tasks),
            ),
            Self::Distance {
                model,
                query,
                pool,
                metric,
                nearest,
                mean,
                read,
            } => read
                .fill(Draft::new(Distance::KIND).set("model", model))
                .set("query", query)
                .set("pool", pool)
                .set_some("metric", metric.metric)
                .set_some("nearest", nearest)
                .set_some("mean", mean.then_some(true)),
            Self::Select {
                model,
                targets,
                pool,
                count,
                metric,
                penalty,
                read,
            } => read
                .fill(Draft::new(Select::KIND).set("model", model))
                .set("targets", targets)
                .set("pool", pool)
                .set("count", count)
                .set_some("metric", metric.metric)
                .set_some("penalty", penalty),
        }
    }
}
