//! `ldcc-synthetic`: how well each method recovers themes that are known.

use datasets::tasks::{GeneratedTasks, Sampling, ThemeOptions, Themes};
use ldcc::{Fit, Grouping, Method, Options, Tasks};
use report::{Cell, Figure, Panel, Series, Table, format_number, row};
use serde::{Deserialize, Serialize};

use super::recovery::Recovery;
use super::repeats::in_parallel;
use crate::commands::ldcc::errors::{in_table, require};
use crate::commands::ldcc::figures::{BOUND_LABEL, alpha_panel};
use crate::commands::ldcc::page::{open_page, show};
use crate::studies::vbica::agreement::adjusted_rand_index;
use crate::{Experiment, Result, Run};

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SyntheticStudy {
    /// Each is fitted to the same tasks, from the same starts.
    methods: Vec<Method>,
    held_out_tasks: usize,
    truth: ThemeOptions,
    train: Sampling,
    model: Options,
}

impl Default for SyntheticStudy {
    fn default() -> Self {
        let (truth, mut model) = (ThemeOptions::default(), Options::default());
        (model.image_themes, model.task_themes) = (truth.image_themes, truth.task_themes);
        let methods = vec![Method::Paper, Method::Online, Method::Batch];
        Self {
            methods,
            held_out_tasks: 200,
            truth,
            train: Sampling::default(),
            model,
        }
    }
}

/// One method's fit, and how close it came.
struct Trial {
    method: Method,
    fit: Fit,
    held_out: f64,
    /// Of the held-out classes' themes.
    ari: f64,
    /// Only where the model has the true numbers of themes.
    recovery: Option<Recovery>,
}

impl Experiment for SyntheticStudy {
    const KIND: &'static str = "ldcc-synthetic";
    const OUTPUTS: &'static [&'static str] = &["recovery.csv", "evidence.csv", "report.html"];

    fn check(&self) -> Result<()> {
        let is_distinct = self
            .methods
            .iter()
            .enumerate()
            .all(|(i, method)| !self.methods[..i].contains(method));
        require(
            "methods",
            !self.methods.is_empty() && is_distinct,
            "a list of different methods",
        )?;
        require(
            "model.method",
            self.model.method == Method::Auto,
            "left out here; list the methods in `methods`",
        )?;
        require(
            "held_out_tasks",
            (1..=100_000).contains(&self.held_out_tasks),
            "from 1 to 100000",
        )?;
        self.truth.check().map_err(in_table("truth"))?;
        self.train.check().map_err(in_table("train"))?;
        self.model.check().map_err(in_table("model"))
    }

    fn run(&self, run: &Run) -> Result<()> {
        let truth = Themes::new(&self.truth, run.seed())?;
        let mut test_sampling = self.train;
        test_sampling.count = self.held_out_tasks;
        let train = truth.tasks(&self.train, 0).map_err(in_table("train"))?;
        let test = truth.tasks(&test_sampling, 1).map_err(in_table("train"))?;
        let group = |tasks: &GeneratedTasks| {
            Grouping::new(tasks.features.view(), &tasks.task, &tasks.class)
        };
        let (train_grouping, test_grouping) = (group(&train)?, group(&test)?);
        let train_tasks = Tasks::grouped(train.features.view(), &train_grouping)?;
        let test_tasks = Tasks::grouped(test.features.view(), &test_grouping)?;

        let trials = in_parallel(
            &run.progress("LDCC"),
            "methods",
            self.methods.len(),
            |index, monitor| {
                let mut options = self.model.clone();
                options.method = self.methods[index];
                let fit = ldcc::fit(
                    &train_tasks,
                    Some(&test_tasks),
                    &options,
                    run.seed(),
                    monitor,
                )?;
                let embedding = fit.model.embed(&test_tasks, monitor)?;
                let ari = adjusted_rand_index(
                    test.class_themes
                        .iter()
                        .copied()
                        .zip(embedding.class_themes()),
                );
                let recovery = Recovery::of(&fit.model, &truth);
                Ok(Trial {
                    method: options.method,
                    fit,
                    held_out: embedding.bound.per_item(),
                    ari,
                    recovery,
                })
            },
        )?;
        self.write(run, &truth, &trials)
    }
}

impl SyntheticStudy {
    fn write(&self, run: &Run, truth: &Themes, trials: &[Trial]) -> Result<()> {
        let mut table = Table::new([
            "method",
            "held-out bound",
            "ARI",
            "mean error",
            "covariance error",
            "α error",
            "variance ratio",
        ]);
        let mut evidence = Table::new([
            "method",
            "iteration",
            "tasks_seen",
            "bound_per_item",
            "held_out_bound_per_item",
        ]);
        for Trial {
            method,
            fit,
            held_out,
            ari,
            recovery,
        } in trials
        {
            fit.history
                .warnings
                .iter()
                .for_each(|warning| run.warn(format!("{method}: {warning}")));
            let errors = recovery.as_ref().map(|found| {
                [
                    found.mean_error,
                    found.covariance_error,
                    found.alpha_error,
                    found.variance_ratio,
                ]
            });
            let figures = [*held_out, *ari]
                .into_iter()
                .chain(errors.into_iter().flatten());
            let names = [
                "held_out_bound",
                "ari",
                "mean_error",
                "covariance_error",
                "alpha_error",
                "variance_ratio",
            ];
            names
                .iter()
                .zip(figures.clone())
                .for_each(|(name, value)| run.record(format!("{method}_{name}"), value));
            let cells = figures
                .map(|value| Cell::fixed(value, 3))
                .chain(std::iter::repeat_with(Cell::blank));
            table.push(
                [method.to_string().into()]
                    .into_iter()
                    .chain(cells.take(names.len())),
            );
            for step in &fit.history.trace {
                evidence.push(row![
                    method.to_string(),
                    step.iteration,
                    step.tasks_seen,
                    step.bound_per_item,
                    step.held_out_per_item
                ]);
            }
        }
        run.print(&table);
        run.write_table("recovery", &table)?;
        run.write("evidence.csv", evidence.to_csv())?;

        let bounds: Vec<_> = trials
            .iter()
            .map(|trial| {
                format!(
                    "{} by the {} method",
                    format_number(trial.held_out),
                    trial.method
                )
            })
            .collect();
        let lead = format!(
            "On {} tasks drawn from {} image themes and {} task themes, the bound on held-out tasks reaches, in nats per item, {}.",
            self.train.count,
            self.truth.image_themes,
            self.truth.task_themes,
            bounds.join(", ")
        );
        let mut page = open_page(run, "Recovering known themes", &lead);
        page.table(&table).paragraph(
            "ARI compares the held-out classes' themes with the true ones. The mean error is the largest distance from a \
             true mean to its estimate; the other errors are relative, in the Frobenius norm. The variance ratio is the \
             themes' estimated total variance over the true one. Errors are blank unless the model has the true numbers of themes.",
        );
        let estimates = trials.iter().map(|trial| {
            let alpha = trial
                .recovery
                .as_ref()
                .map_or(trial.fit.model.alpha(), |found| found.alpha.view());
            alpha_panel(&trial.method.to_string(), alpha)
        });
        let alphas = Figure::new("True and estimated α")
            .columns(2)
            .panel_size(460, 280)
            .panel(alpha_panel("truth", truth.alpha.view()))
            .panels(estimates);
        let figures = vec![
            (
                "evidence",
                evidence_figure(trials),
                "All methods begin from the same start. Online methods score each mini-batch before learning from it, so their training curves are noisy.",
            ),
            (
                "alpha",
                alphas,
                "Themes are put in the true order where their numbers agree.",
            ),
        ];
        show(run, &mut page, figures)?;
        run.write_report(page)
    }
}

fn evidence_figure(trials: &[Trial]) -> Figure {
    let panel = |title: &str, value: fn(&ldcc::Step) -> Option<f64>| {
        let mut panel = Panel::new(title)
            .x_label("tasks processed")
            .y_label(BOUND_LABEL)
            .log_x();
        for (index, trial) in trials.iter().enumerate() {
            let steps = trial
                .fit
                .history
                .trace
                .iter()
                .filter(|step| step.tasks_seen > 0);
            let points: Vec<_> = steps
                .filter_map(|step| Some((step.tasks_seen as f64, value(step)?)))
                .collect();
            let line = if points.len() < 30 {
                Series::line(points).markers()
            } else {
                Series::line(points)
            };
            panel.add(line.group(index).label(trial.method.to_string()));
        }
        panel
    };
    let training = panel("Training tasks", |step| Some(step.bound_per_item));
    Figure::new("Evidence")
        .columns(2)
        .panel(training)
        .panel(panel("Held-out tasks", |step| step.held_out_per_item))
}
