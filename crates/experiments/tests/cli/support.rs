//! A scratch folder to run the binary in, and ways to look at what it did.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

/// The full path of a file of the repository.
pub(crate) fn repository(path: &str) -> String {
    format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))
}

/// A small fit of `table.csv`, for tests of everything around the models.
pub(crate) const QUICK_FIT: &str = "kind = 'vbica-fit'\ndata = 'table.csv'\nmodel.restarts = 1\n";

/// A temporary working folder. Relative paths are taken from it.
pub(crate) struct Sandbox(TempDir);

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A sandbox with two far-apart clusters in `table.csv`, and [`QUICK_FIT`] in `fit.toml`.
    pub(crate) fn with_table() -> Self {
        let sandbox = Self::new();
        let row = |index: u32| {
            let (t, centre) = (f64::from(index + 1), f64::from(index % 2) * 30.0);
            let (a, b) = ((t * 0.754_877_666).fract(), (t * 0.569_840_291).fract());
            format!("{:.4},{:.4}\n", centre + a + 0.5 * b, b - 0.3 * a - centre)
        };
        sandbox.write(
            "table.csv",
            "x,y\n".to_owned() + &(0..120).map(row).collect::<String>(),
        );
        sandbox.write("fit.toml", QUICK_FIT);
        sandbox
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    #[track_caller]
    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).expect(name)
    }

    #[track_caller]
    pub(crate) fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    #[track_caller]
    pub(crate) fn csv(&self, name: &str) -> Csv {
        let mut reader = csv::Reader::from_path(self.path(name)).expect(name);
        let cells = |record: &csv::StringRecord| record.iter().map(String::from).collect();
        let headers = cells(reader.headers().unwrap());
        Csv {
            headers,
            rows: reader
                .records()
                .map(|record| cells(&record.unwrap()))
                .collect(),
        }
    }

    /// Every file below `folder` but the times, by its path from there.
    pub(crate) fn files(&self, folder: &str) -> Files {
        let root = self.path(folder);
        let (mut files, mut pending) = (BTreeMap::new(), vec![root.clone()]);
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                pending.extend(
                    fs::read_dir(path)
                        .unwrap()
                        .map(|entry| entry.unwrap().path()),
                );
            } else if !path.ends_with("timing.json") {
                let name = path
                    .strip_prefix(&root)
                    .unwrap()
                    .to_string_lossy()
                    .into_owned();
                files.insert(name, fs::read(path).unwrap());
            }
        }
        files
    }

    /// The binary with these arguments, for tests that start it themselves.
    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_experiments"));
        let data = std::env::var("VARMIX_DATA").unwrap_or("data".into());
        let data = Path::new(&repository("")).join(data);
        command
            .args(arguments)
            .current_dir(self.0.path())
            .env("VARMIX_DATA", data);
        command
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Finished {
        self.command(arguments).output().unwrap().into()
    }
}

/// Contents by name.
pub(crate) type Files = BTreeMap<String, Vec<u8>>;

/// Like `assert_eq!`, but names the file that differs rather than printing its bytes.
#[track_caller]
pub(crate) fn assert_same_files(left: &Files, right: &Files) {
    assert_eq!(Vec::from_iter(left.keys()), Vec::from_iter(right.keys()));
    for (name, bytes) in left {
        assert!(*bytes == right[name], "{name} differs");
    }
}

/// A run that has ended.
#[derive(Debug)]
pub(crate) struct Finished {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Finished {
    #[track_caller]
    pub(crate) fn succeeds(self) -> Self {
        self.ends(0, &[])
    }

    /// Exit status 1, with each of `words` on standard error.
    #[track_caller]
    pub(crate) fn fails(self, words: &[&str]) -> Self {
        self.ends(1, words)
    }

    /// Exit status 2, with each of `words` on standard error.
    #[track_caller]
    pub(crate) fn refused(self, words: &[&str]) -> Self {
        self.ends(2, words)
    }

    #[track_caller]
    fn ends(self, status: i32, words: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        assert!(!self.stderr.contains("panicked"), "{}", self.stderr);
        for word in words {
            assert!(
                self.stderr.contains(word),
                "`{word}` is not in: {}",
                self.stderr
            );
        }
        self
    }
}

/// A CSV file as text.
#[derive(Debug, PartialEq)]
pub(crate) struct Csv {
    pub headers: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Csv {
    #[track_caller]
    pub(crate) fn column(&self, name: &str) -> Vec<&str> {
        let index = self.headers.iter().position(|header| header == name);
        let index = index.unwrap_or_else(|| panic!("no column `{name}` in {:?}", self.headers));
        self.rows.iter().map(|row| row[index].as_str()).collect()
    }

    /// A column of numbers, with NaN for blanks.
    #[track_caller]
    pub(crate) fn numbers(&self, name: &str) -> Vec<f64> {
        let number = |cell: &str| {
            if cell.is_empty() {
                f64::NAN
            } else {
                cell.parse().unwrap()
            }
        };
        self.column(name).into_iter().map(number).collect()
    }
}
