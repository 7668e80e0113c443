//! The flags of the `ldcc` commands, each of which sets one key of a configuration.

use std::path::PathBuf;

use super::distance::Distance;
use super::draw::Draw;
use super::embed::Embed;
use super::fit::Fit;
use super::select::Select;
use crate::commands::reading::ReadFlags;
use crate::{Draft, Experiment};

const METRICS: [&str; 5] = ["domain", "contrast", "moments", "kl", "mean"];

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Tune the distance on a pool of tasks, and learn its themes
    Fit {
        /// A table with `task` and `class` columns, an .npz with `features`, `task` and `class`,
        /// or a folder or zip of images. Without `task`, tasks are drawn from the classes
        tasks: PathBuf,
        /// The number of Gaussians over items [default: chosen from the data]
        #[arg(long, value_name = "K")]
        image_themes: Option<u32>,
        /// The number of kinds of class [default: chosen from the data]
        #[arg(long, value_name = "L")]
        task_themes: Option<u32>,
        /// Fit only what `distance` and `select` need, which is much quicker
        #[arg(long, conflicts_with_all = ["image_themes", "task_themes"])]
        no_themes: bool,
        /// Model only this many principal components [default: all features, or 64 where those would be slow]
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
        sizes: Sizes,
        #[command(flatten)]
        read: Reading,
    },
    /// Draw few-shot tasks from labelled classes, and list their items
    Draw {
        /// Items with a `class` and perhaps a `group`, in any form that `fit` takes
        classes: PathBuf,
        /// How many tasks to draw [default: 1000]
        #[arg(long, value_name = "N")]
        count: Option<u32>,
        /// Resize images to N × N pixels [default: 28]
        #[arg(long, value_name = "N")]
        image_side: Option<u32>,
        #[command(flatten)]
        sizes: Sizes,
        #[command(flatten)]
        read: Reading,
    },
    /// Give each task's and each class's themes under a fitted model
    #[command(alias = "apply")]
    Embed {
        /// The model.npz of a fit
        model: PathBuf,
        /// The tasks. A file without `task` is one task
        tasks: PathBuf,
        /// Also store the tasks' vectors for this metric, which `distance` and `select` take in place of the tasks
        #[arg(long, value_name = "METRIC", value_parser = METRICS)]
        vectors: Option<String>,
        #[command(flatten)]
        read: Reading,
    },
    /// Measure how far tasks are from those of a pool
    Distance {
        /// The model.npz of a fit
        model: PathBuf,
        /// The tasks to ask about. A file without `task` is one task, and `class` may be left out
        query: PathBuf,
        /// The tasks to compare them with, or their vectors.npz
        pool: PathBuf,
        /// The distance; `kl` is the paper's and `mean` the baseline [default: domain]
        #[arg(long, value_name = "NAME", value_parser = METRICS)]
        metric: Option<String>,
        /// Give only the N nearest tasks to each query
        #[arg(long, value_name = "N", conflicts_with = "mean")]
        nearest: Option<u32>,
        /// Give only each query's mean distance to the pool
        #[arg(long)]
        mean: bool,
        #[command(flatten)]
        read: Reading,
    },
    /// Choose tasks of a pool to train on for some targets, and try them
    #[command(
        override_usage = "experiments ldcc select [OPTIONS] --count <N> <MODEL> <TARGETS> <POOL>\n       experiments ldcc select [OPTIONS] --count <N> --distances <FILE> <POOL>"
    )]
    Select {
        /// The model.npz of a fit
        model: PathBuf,
        /// The tasks to prepare for. A file without `task` is one task, and `class` may be left out
        #[arg(required_unless_present = "distances", requires = "pool")]
        targets: Option<PathBuf>,
        /// The tasks to choose from, their vectors.npz, or classes to draw them from
        pool: Option<PathBuf>,
        /// Choose by your own distances: a table with `task` and `distance` columns
        #[arg(long, value_name = "FILE", conflicts_with = "metric")]
        distances: Option<PathBuf>,
        /// How many to choose
        #[arg(long, value_name = "N")]
        count: u32,
        /// The distance; `kl` is the paper's [default: contrast, or domain for tasks of few shots]
        #[arg(long, value_name = "NAME", value_parser = METRICS)]
        metric: Option<String>,
        /// The cost of taking a class again; 0 is the paper's rule, closest first [default: 0.5]
        #[arg(long, value_name = "X", allow_negative_numbers = true)]
        penalty: Option<f64>,
        /// How many tasks to draw from a pool of classes [default: 1000]
        #[arg(long, value_name = "N")]
        pool_tasks: Option<u32>,
        #[command(flatten)]
        sizes: Sizes,
        #[command(flatten)]
        read: Reading,
    },
}

#[derive(Debug, clap::Args)]
pub(crate) struct Sizes {
    /// Classes in a drawn task [default: 5 to 10, or all those of a smaller group]
    #[arg(long, value_name = "N")]
    ways: Option<u32>,
    /// Items of each class in a drawn task [default: 16]
    #[arg(long, value_name = "N")]
    shots: Option<u32>,
}

impl Sizes {
    fn fill(self, draft: Draft) -> Draft {
        draft
            .set_some("sample.min_ways", self.ways)
            .set_some("sample.max_ways", self.ways)
            .set_some("sample.shots", self.shots)
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct Reading {
    /// The column or array of task labels [default: task]
    #[arg(long, value_name = "NAME")]
    task: Option<String>,
    /// The column or array of class labels [default: class]
    #[arg(long, value_name = "NAME")]
    class: Option<String>,
    /// The column or array of the groups that classes belong to [default: group]
    #[arg(long, value_name = "NAME")]
    group: Option<String>,
    /// The array of features in an .npz [default: features]
    #[arg(long, value_name = "NAME")]
    features: Option<String>,
    /// Numeric columns that are not features
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    ignore: Option<Vec<String>>,
    #[command(flatten)]
    table: ReadFlags,
}

impl Reading {
    fn fill(self, draft: Draft) -> Draft {
        let draft = draft
            .set_some("columns.task", self.task)
            .set_some("columns.class", self.class)
            .set_some("columns.group", self.group)
            .set_some("columns.features", self.features);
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
                no_themes,
                components,
                method,
                restarts,
                held_out,
                image_side,
                sizes,
                read,
            } => read
                .fill(sizes.fill(Draft::new(Fit::KIND).set("tasks", tasks)))
                .set_some("model.image_themes", image_themes)
                .set_some("model.task_themes", task_themes)
                .set_some("model.themes", no_themes.then_some(false))
                .set_some("model.components", components)
                .set_some("model.method", method)
                .set_some("model.restarts", restarts)
                .set_some("held_out", held_out)
                .set_some("image_side", image_side),
            Self::Draw {
                classes,
                count,
                image_side,
                sizes,
                read,
            } => read
                .fill(sizes.fill(Draft::new(Draw::KIND).set("classes", classes)))
                .set_some("sample.count", count)
                .set_some("image_side", image_side),
            Self::Embed {
                model,
                tasks,
                vectors,
                read,
            } => read.fill(
                Draft::new(Embed::KIND)
                    .set("model", model)
                    .set("tasks", tasks)
                    .set_some("vectors", vectors),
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
                .set_some("metric", metric)
                .set_some("nearest", nearest)
                .set_some("mean", mean.then_some(true)),
            Self::Select {
                model,
                targets,
                pool,
                distances,
                count,
                metric,
                penalty,
                pool_tasks,
                sizes,
                read,
            } => {
                // With the user's distances, the pool may be the only file.
                let (model, pool) = match pool {
                    Some(pool) => (Some(model), pool),
                    None => (None, model),
                };
                read.fill(sizes.fill(Draft::new(Select::KIND)))
                    .set_some("model", model)
                    .set_some("targets", targets)
                    .set_some("distances", distances)
                    .set("pool", pool)
                    .set("count", count)
                    .set_some("metric", metric)
                    .set_some("penalty", penalty)
                    .set_some("sample.count", pool_tasks)
            }
        }
    }
}
