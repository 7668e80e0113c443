//! The tables, figures and report of the selection study.

use ndarray::{Array1, Axis};
use report::{Cell, Colour, Figure, Panel, Series, Table, row};

use super::rules::{Accuracies, Rule};
use crate::commands::ldcc::page::{open_page, show};
use crate::runner::sweep::Estimate;
use crate::{Result, Run};

/// The report leads with the count nearest to this.
const HEADLINE_COUNT: usize = 10;

/// The repeats on one kind of pool at one number of ways.
pub(super) struct Setting {
    pub(super) pool: &'static str,
    pub(super) ways: usize,
    pub(super) repeats: Vec<Accuracies>,
}

impl Accuracies {
    fn mean_random(&self, count: usize) -> f64 {
        self.random.column(count).sum() / self.random.nrows() as f64
    }
}

impl Setting {
    fn over_repeats(&self, value: impl Fn(&Accuracies) -> f64) -> Estimate {
        Estimate::of(self.repeats.iter().map(value))
    }

    fn random(&self, count: usize) -> f64 {
        self.over_repeats(|repeat| repeat.mean_random(count)).mean
    }

    /// Accuracy points over the random selections of the same repeat.
    fn gain(&self, rule: usize, count: usize) -> Estimate {
        self.over_repeats(|repeat| repeat.rules[[rule, count]] - repeat.mean_random(count))
    }

    /// Half the width of the range that holds 95% of single random selections.
    fn random_spread(&self, count: usize) -> f64 {
        let variance = |repeat: &Accuracies| {
            let selections: Array1<f64> = repeat.random.index_axis(Axis(1), count).to_owned();
            if selections.len() > 1 {
                selections.var(1.0)
            } else {
                0.0
            }
        };
        1.96 * self.over_repeats(variance).mean.sqrt()
    }

    /// Accuracy against the count or, if `relative`, the gain over random selection.
    fn panel(&self, counts: &[usize], relative: bool) -> Panel {
        let base = |c: usize| if relative { 0.0 } else { self.random(c) };
        let along = || {
            counts
                .iter()
                .enumerate()
                .map(|(c, &count)| (c, count as f64))
        };
        let band = along().map(|(c, x)| {
            (
                x,
                base(c) - self.random_spread(c),
                base(c) + self.random_spread(c),
            )
        });
        let mut panel = Panel::new(format!("{} pool, {} ways", self.pool, self.ways))
            .x_label("training tasks chosen")
            .y_label(if relative {
                "points over random"
            } else {
                "accuracy (%)"
            })
            .log_x()
            .with(
                Series::band(band)
                    .colour(Colour::GREY)
                    .label("95% of random selections"),
            )
            .with(
                Series::line(along().map(|(c, x)| (x, base(c))))
                    .colour(Colour::BLACK)
                    .dashed()
                    .label("random"),
            );
        for (r, rule) in Rule::ALL.iter().enumerate() {
            // Shifted a little sideways, so that the bars do not cover each other.
            let shift = if relative {
                1.04_f64.powi(r as i32 - 2)
            } else {
                1.0
            };
            let gains: Vec<_> = along()
                .map(|(c, x)| (x * shift, base(c), self.gain(r, c)))
                .collect();
            if relative && self.repeats.len() > 1 {
                panel.add(
                    Series::error_bars(gains.iter().map(|(x, _, gain)| {
                        (*x, gain.mean - gain.margin, gain.mean + gain.margin)
                    }))
                    .group(r),
                );
            }
            panel.add(
                Series::line(gains.iter().map(|(x, base, gain)| (*x, base + gain.mean)))
                    .markers()
                    .group(r)
                    .label(rule.names().1),
            );
        }
        panel
    }
}

/// One line for each setting, rule and count.
fn numbers(settings: &[Setting], counts: &[usize]) -> Table {
    let mut table = Table::new([
        "pool",
        "ways",
        "rule",
        "count",
        "accuracy",
        "gain",
        "margin_95",
    ]);
    for setting @ Setting { pool, ways, .. } in settings {
        for (c, &count) in counts.iter().enumerate() {
            let random = setting.random(c);
            table.push(row![*pool, *ways, "random", count, random, 0.0, 0.0]);
            for (r, rule) in Rule::ALL.iter().enumerate() {
                let Estimate { mean, margin } = setting.gain(r, c);
                table.push(row![
                    *pool,
                    *ways,
                    rule.names().0,
                    count,
                    random + mean,
                    mean,
                    margin
                ]);
            }
        }
    }
    table
}

pub(super) fn write(run: &Run, settings: &[Setting], counts: &[usize], setup: &str) -> Result<()> {
    let headers = ["pool", "ways", "rule"]
        .map(String::from)
        .into_iter()
        .chain(counts.iter().map(|count| format!("{count} tasks")));
    let mut table =
        Table::new(headers).titled("Accuracy of random selection (%), and points gained over it");
    let mut details = Table::new(["pool", "ways", "repeat", "rule", "count", "accuracy"]);
    let headline = (0..counts.len())
        .min_by_key(|&c| counts[c].abs_diff(HEADLINE_COUNT))
        .unwrap_or(0);
    let mut findings = Vec::new();
    for setting @ Setting {
        pool,
        ways,
        repeats,
    } in settings
    {
        let mut push = |rule: &str, cell: &dyn Fn(usize) -> Cell| {
            table.push(
                row![*pool, *ways, rule]
                    .into_iter()
                    .chain((0..counts.len()).map(cell)),
            );
        };
        push("random", &|c| Cell::fixed(setting.random(c), 1));
        for (r, (key, name)) in Rule::ALL.map(Rule::names).into_iter().enumerate() {
            push(name, &|c| setting.gain(r, c).to_cell());
            run.record(
                format!("{pool}_{ways}_way_{key}_gain"),
                setting.gain(r, headline).mean,
            );
        }
        for (number, repeat) in repeats.iter().enumerate() {
            for (c, &count) in counts.iter().enumerate() {
                details.push(row![
                    *pool,
                    *ways,
                    number,
                    "random",
                    count,
                    repeat.mean_random(c)
                ]);
                for (r, rule) in Rule::ALL.iter().enumerate() {
                    details.push(row![
                        *pool,
                        *ways,
                        number,
                        rule.names().0,
                        count,
                        repeat.rules[[r, c]]
                    ]);
                }
            }
        }
        if *ways == settings[0].ways {
            let gain = |rule: Rule| setting.gain(rule as usize, headline).mean;
            findings.push(format!(
                "On the {pool} pool the default rule gains {:+.1} points, the paper's rule {:+.1}, and the default rule \
                 aimed at the wrong target {:+.1}.",
                gain(Rule::PenaltyMoments), gain(Rule::Paper), gain(Rule::WrongTarget)
            ));
        }
    }
    run.print(&table);
    run.write("selection.md", table.to_markdown())?;
    run.write("selection.csv", numbers(settings, counts).to_csv())?;
    run.write("accuracies.csv", details.to_csv())?;

    let lead = format!(
        "{} tasks of {} ways are chosen, and compared with as many random ones. {}",
        counts[headline],
        settings[0].ways,
        findings.join(" ")
    );
    let mut page = open_page(run, "Choosing training tasks", &lead);
    page.paragraph(setup).paragraph(
        "Two rules are controls. Random selection with the fewest repeated classes shows what variety gains without \
         similarity. The default rule aimed at other targets shows what it gains without regard to the target; only \
         the gap between it and the default is due to similarity.",
    );
    let figure = |title, relative| {
        Figure::new(title).columns(2).panels(
            settings
                .iter()
                .map(|setting| setting.panel(counts, relative)),
        )
    };
    let figures = vec![
        (
            "accuracy",
            figure("Accuracy against the number of tasks chosen", false),
            "Means over the repeats. The band is the spread of single random selections within a repeat.",
        ),
        (
            "gain",
            figure("Gain over random selection", true),
            "The same, less the accuracy of random selection. Bars are 95% intervals over the repeats.",
        ),
    ];
    show(run, &mut page, figures)?;
    page.table(&table);
    run.write_report(page)
}
