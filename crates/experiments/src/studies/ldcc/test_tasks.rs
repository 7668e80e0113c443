//! The files about each test task of the similarity study.

use datasets::tasks::Sampler;
use ldcc::Tasks;
use report::{CsvWriter, write_rows};

use super::corpus::Corpus;
use super::correlation::Correlation;
use crate::{Result, Run};

pub(super) fn write_test_tasks(run: &Run, correlation: &Correlation) -> Result<()> {
    run.write_with("test_tasks.csv", |file| {
        let metrics: String = correlation
            .distances
            .iter()
            .map(|(metric, _)| format!(",distance_{metric}"))
            .collect();
        let network = correlation
            .of_network
            .as_ref()
            .map_or("", |_| ",accuracy_network");
        writeln!(file, "task,accuracy{metrics}{network}")?;
        write_rows(file, correlation.accuracies.len(), |task, line| {
            line.integer(task).number(correlation.accuracies[task]);
            correlation
                .distances
                .iter()
                .for_each(|(_, distances)| _ = line.number(distances[task]));
            correlation
                .of_network
                .iter()
                .for_each(|accuracies| _ = line.number(accuracies[task]));
        })
    })
}

/// Lists each test task's items by their row in the file that they come from.
pub(super) fn export(run: &Run, corpus: &Corpus, sampler: &Sampler, test: &Tasks) -> Result<()> {
    run.write_with("test_items.csv", |file| {
        let mut lines = CsvWriter::new(file);
        lines.header(["task", "class", "row", "file"])?;
        for index in 0..test.count() {
            for (class, rows) in test.get(index).map_err(std::io::Error::other)?.classes() {
                for &row in rows {
                    lines
                        .integer(index)
                        .text(&sampler.pool().classes()[class].name)
                        .integer(row - corpus.test_start);
                    lines.text(corpus.files.get(row).map_or("", String::as_str));
                    lines.end_row()?;
                }
            }
        }
        lines.finish()
    })
}
