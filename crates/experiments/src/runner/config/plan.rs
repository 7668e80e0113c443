//! A checked configuration, ready to run.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::de::DeserializeOwned;

use super::explain::{mismatch, suggest};
use super::{Draft, Origin, Value};
use crate::kinds::KINDS;
use crate::runner::experiment::{Input, Job, Kind};
use crate::{Error, Result};

/// One run: its settings are valid and its inputs exist.
pub(crate) struct Plan {
    pub kind: &'static Kind,
    pub seed: u64,
    pub job: Box<dyn Job>,
    /// The text of `config.toml`.
    pub settings: String,
    /// The inputs as `settings` names them.
    pub named_inputs: Vec<PathBuf>,
    /// Where those inputs are.
    pub inputs: Vec<PathBuf>,
}

impl Draft {
    /// Checks every key but those of the sweep, and finds the inputs.
    pub(crate) fn plan(&self) -> Result<Plan> {
        self.plan_with(&mut |input| self.find(input))
    }

    /// [`plan`](Self::plan), where `find` gives an input's place and may change how it is named.
    pub(crate) fn plan_with(
        &self,
        find: &mut dyn FnMut(&mut Input) -> Result<PathBuf>,
    ) -> Result<Plan> {
        let (kind, seed, mut job) = self.typed()?;
        job.verify().map_err(|error| self.locate(error))?;
        let inputs: Result<Vec<PathBuf>> = job.paths().iter_mut().map(find).collect();
        let inputs = inputs.map_err(|error| self.locate(error))?;
        let keys = job
            .to_toml()
            .map_err(|error| Error::input(format!("cannot save the settings: {error}")))?;
        let settings = format!(
            "kind = \"{}\"\nseed = {seed}\n{}{keys}",
            kind.name,
            if keys.starts_with('[') { "\n" } else { "" }
        );
        let places = job.paths().into_iter().zip(&inputs);
        let named_inputs = places
            .map(|(input, place)| std::mem::replace(input.path, place.clone()))
            .collect();
        Ok(Plan {
            kind,
            seed,
            job,
            settings,
            named_inputs,
            inputs,
        })
    }

    /// The keys as a value of any type, for options that stand alone.
    pub(crate) fn deserialize<T: DeserializeOwned>(&self) -> Result<T> {
        let text = toml::to_string(&self.root).map_err(Error::input)?;
        toml::from_str(&text).map_err(|error| mismatch(self, &text, &error))
    }

    pub(crate) fn seed(&self) -> Result<u64> {
        let problem = || format!("must be a whole number from 0 to {}", u64::MAX);
        self.get("seed")
            .map_or(Some(0), Value::as_unsigned)
            .ok_or_else(|| self.locate(Error::setting("seed", problem())))
    }

    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        match &self.root {
            Value::Table(table) => table.get(name),
            _ => None,
        }
    }

    fn kind(&self) -> Result<&'static Kind> {
        let names: Vec<&str> = KINDS.iter().map(|kind| kind.name).collect();
        let Some(name) = self.get("kind").map(Value::to_string) else {
            let problem = format!(
                "the key `kind` is missing; start the file with one of: {}",
                names.join(", ")
            );
            return Err(self.error_at(None, problem));
        };
        KINDS.iter().find(|kind| kind.name == name).ok_or_else(|| {
            self.locate(Error::setting(
                "kind",
                format!("unknown value `{name}`; {}", suggest(&name, &names)),
            ))
        })
    }

    fn typed(&self) -> Result<(&'static Kind, u64, Box<dyn Job>)> {
        if let Some(fault) = &self.fault {
            return Err(Error::input(fault));
        }
        let (kind, seed) = (self.kind()?, self.seed()?);
        let mut own_keys = self.root.clone();
        if let Value::Table(table) = &mut own_keys {
            table.retain(|name, _| name != "kind" && name != "seed");
        }
        let text = toml::to_string(&own_keys).map_err(Error::input)?;
        let job = (kind.parse)(&text).map_err(|error| mismatch(self, &text, &error))?;
        Ok((kind, seed, job))
    }

    /// Looks among the fetched data, beside the configuration and in the working folder, in turn.
    /// Fetched data keeps its short name, and a user's file gets its full path, so that the saved
    /// settings work from any folder.
    pub(crate) fn find(&self, input: &mut Input) -> Result<PathBuf> {
        let path = input.path.clone();
        if path.as_os_str().is_empty() {
            let problem = format!("name a file here, or with --set {}=PATH", input.key);
            return Err(Error::setting(&input.key, problem));
        }
        let data = env::var_os("VARMIX_DATA").filter(|folder| !folder.is_empty());
        let data = PathBuf::from(data.unwrap_or("data".into()));
        if input.fetched && path.is_relative() && data.join(&path).exists() {
            return Ok(absolute(&data.join(&path)));
        }
        let file = self
            .file
            .as_deref()
            .filter(|_| self.origin(&input.key) != Some(Origin::CommandLine));
        let beside = file.and_then(Path::parent).map(|folder| folder.join(&path));
        let place = beside
            .filter(|place| place.exists())
            .unwrap_or_else(|| path.clone());
        match fs::metadata(&place) {
            Ok(_) => {
                *input.path = absolute(&place);
                Ok(input.path.clone())
            }
            Err(_) if input.fetched && path.is_relative() => Err(Error::setting(
                &input.key,
                format!(
                    "{} is missing. Run scripts/fetch_data.py (for clinc.npz, scripts/embed_clinc.py), or set VARMIX_DATA to the folder that holds it",
                    data.join(&path).display()
                ),
            )),
            Err(error) => Err(Error::setting(
                &input.key,
                format!("cannot read {}: {error}", path.display()),
            )),
        }
    }
}

/// One spelling of a path. A link keeps its own name, whose ending tells the file's format.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let tidy = match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => folder.canonicalize().map(|folder| folder.join(name)),
        _ => path.canonicalize(),
    };
    tidy.unwrap_or(path)
}
