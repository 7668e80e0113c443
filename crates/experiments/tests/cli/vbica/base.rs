//! The table that most tests start from, and ways to fit it and judge the result.

use datasets::mixture::{Mixture, Recipe};
use ndarray::{Array2, Ix2, OwnedRepr};

use crate::support::{Csv, Finished, Sandbox};

/// Two separate clusters, each of two skewed sources, in four columns with 1% noise.
pub(super) const BASE: &str = "
    columns = 4
    noise = 0.01
    [[clusters]]
    rows = 170
    centre = [0, 0, 0, 0]
    mixing = [[1.0, 0.3], [0.4, -1.1], [-0.7, 0.5], [0.2, 0.9]]
    sources = [{ kind = 'gamma', shape = 2 }, { kind = 'beta', a = 1, b = 3 }]
    [[clusters]]
    rows = 130
    centre = [9, -7, 8, 6]
    mixing = [[0.5, -0.9], [1.2, 0.2], [0.3, 0.8], [-0.6, 0.4]]
    sources = [{ kind = 'gamma', shape = 1 }, { kind = 'beta', a = 2, b = 5 }]
";

pub(super) fn draw(recipe: &str, seed: u64) -> Mixture {
    toml::from_str::<Recipe>(recipe)
        .unwrap()
        .draw(seed)
        .unwrap()
}

pub(super) fn mixture(seed: u64) -> Mixture {
    draw(BASE, seed)
}

/// 300 rows × 4 columns.
pub(super) fn base() -> Array2<f64> {
    mixture(0).data
}

/// CSV with the columns `a`, `b`, `c`, …, and NaN as an empty cell.
pub(super) fn csv(data: &Array2<f64>) -> String {
    let names = ('a'..='z')
        .take(data.ncols())
        .map(String::from)
        .collect::<Vec<_>>()
        .join(",");
    format!("{names}\n{}", without_header(data))
}

pub(super) fn without_header(data: &Array2<f64>) -> String {
    let cell = |value: &f64| {
        if value.is_nan() {
            String::new()
        } else {
            value.to_string()
        }
    };
    data.outer_iter()
        .map(|row| row.iter().map(cell).collect::<Vec<_>>().join(",") + "\n")
        .collect()
}

/// `table` with a first column added.
pub(super) fn with_column<T: std::fmt::Display>(
    table: &str,
    name: &str,
    cell: impl Fn(usize) -> T,
) -> String {
    let line = |(index, line): (usize, &str)| match index.checked_sub(1) {
        None => format!("{name},{line}\n"),
        Some(row) => format!("{},{line}\n", cell(row)),
    };
    table.lines().enumerate().map(line).collect()
}

pub(super) fn npy<T: ndarray_npy::WritableElement>(data: &Array2<T>) -> Vec<u8> {
    let mut bytes = Vec::new();
    ndarray_npy::WriteNpyExt::write_npy(data, &mut bytes).unwrap();
    bytes
}

/// Runs `vbica fit` on a file with these contents, into `fit/`.
pub(super) fn try_fit(contents: impl AsRef<[u8]>, flags: &[&str]) -> (Sandbox, Finished) {
    let sandbox = Sandbox::new();
    sandbox.write("data", contents);
    let finished = sandbox.run(&[&["vbica", "fit", "data", "--out", "fit"], flags].concat());
    (sandbox, finished)
}

#[track_caller]
pub(super) fn fit(contents: impl AsRef<[u8]>, flags: &[&str]) -> Fitted {
    let (sandbox, finished) = try_fit(contents, flags);
    Fitted::new(sandbox, finished)
}

#[track_caller]
pub(super) fn refused(contents: impl AsRef<[u8]>, flags: &[&str], words: &[&str]) {
    let (sandbox, finished) = try_fit(contents, flags);
    finished.refused(words);
    assert!(!sandbox.path("fit/rows.csv").exists());
}

/// A fit that succeeded, with a finite bound and sound rows.
pub(super) struct Fitted {
    pub sandbox: Sandbox,
    pub stderr: String,
    pub summary: serde_json::Value,
    pub rows: Csv,
}

impl Fitted {
    #[track_caller]
    pub(super) fn new(sandbox: Sandbox, finished: Finished) -> Self {
        let stderr = finished.succeeds().stderr;
        let (summary, rows) = (
            sandbox.json("fit/summary.json"),
            sandbox.csv("fit/rows.csv"),
        );
        assert!(summary["evidence_bound"].is_f64(), "{summary}");
        assert_sound(&rows);
        Self {
            sandbox,
            stderr,
            summary,
            rows,
        }
    }

    /// The number of sources in each cluster.
    pub(super) fn counts(&self) -> Vec<u64> {
        let clusters = self.summary["clusters"].as_array().unwrap();
        clusters
            .iter()
            .map(|cluster| cluster["sources"].as_u64().unwrap())
            .collect()
    }

    /// Asserts the base's counts, and its clusters in the first 300 rows, apart from `except`.
    #[track_caller]
    pub(super) fn finds_the_base_except(&self, except: &[usize]) -> &Self {
        assert_eq!(self.counts(), [2, 2], "{}", self.stderr);
        let pairs = mixture(0)
            .cluster
            .into_iter()
            .zip(self.rows.numbers("cluster"))
            .enumerate();
        let wrong = pairs.filter(|(row, (truth, found))| {
            *truth != Some(*found as usize) && !except.contains(row)
        });
        assert_eq!(
            Vec::from_iter(wrong.map(|(row, _)| row)),
            [0; 0],
            "rows in the wrong cluster"
        );
        self
    }

    #[track_caller]
    pub(super) fn finds_the_base(&self) -> &Self {
        self.finds_the_base_except(&[])
    }

    #[track_caller]
    pub(super) fn says(&self, words: &[&str]) -> &Self {
        let has_all = |line: &str| words.iter().all(|word| line.contains(word));
        assert!(
            self.stderr.lines().any(has_all),
            "no line has {words:?}: {}",
            self.stderr
        );
        self
    }

    /// An array of `model.npz`.
    pub(super) fn array(&self, name: &str) -> Array2<f64> {
        let file = std::fs::File::open(self.sandbox.path("fit/model.npz")).unwrap();
        ndarray_npy::NpzReader::new(file)
            .unwrap()
            .by_name::<OwnedRepr<f64>, Ix2>(name)
            .unwrap()
    }

    /// Runs `vbica apply` on a file with these contents, into `new/`.
    pub(super) fn try_apply(&self, contents: impl AsRef<[u8]>, flags: &[&str]) -> Finished {
        self.sandbox.write("more", contents);
        self.sandbox.run(
            &[
                &["vbica", "apply", "fit/model.npz", "more", "--out", "new"],
                flags,
            ]
            .concat(),
        )
    }

    #[track_caller]
    pub(super) fn apply(&self, contents: impl AsRef<[u8]>, flags: &[&str]) -> Csv {
        self.try_apply(contents, flags).succeeds();
        let rows = self.sandbox.csv("new/rows.csv");
        assert_sound(&rows);
        rows
    }
}

/// Every log density is finite, and every row's probabilities sum to 1.
#[track_caller]
fn assert_sound(rows: &Csv) {
    assert!(
        rows.numbers("log_density")
            .iter()
            .all(|value| value.is_finite())
    );
    let names = (0..)
        .map(|c| format!("probability_{c}"))
        .take_while(|name| rows.headers.contains(name));
    let sums = columns(rows, names).sum_axis(ndarray::Axis(1));
    assert!(sums.iter().all(|sum| (sum - 1.0).abs() < 1e-9), "{sums}");
}

pub(super) fn columns(
    table: &Csv,
    names: impl IntoIterator<Item = impl AsRef<str>>,
) -> Array2<f64> {
    let columns: Vec<_> = names
        .into_iter()
        .map(|name| table.numbers(name.as_ref()))
        .collect();
    Array2::from_shape_fn((table.rows.len(), columns.len()), |(row, n)| {
        columns[n][row]
    })
}

/// The root-mean-square difference.
pub(super) fn distance(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    (a - b).pow2().mean().unwrap().sqrt()
}
