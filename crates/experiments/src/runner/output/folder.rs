//! Taking a folder for one run, and moving that run's files into it.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::manifest::{Entry, MANIFEST};
use super::staging::STAGING_PREFIX;
use super::{FAILURE, Manifest, Staging, TIMING, Target, digest_of_file};
use crate::{Error, Result};

/// What a finished run brings besides its files.
#[derive(Default)]
pub(crate) struct Delivery<'a> {
    /// Files of an earlier run of this kind that are not written again are removed.
    pub kind: &'a str,
    /// Files that the run read, which must survive it.
    pub inputs: &'a [PathBuf],
    pub record: Option<serde_json::Value>,
}

/// A folder held by this process.
pub(crate) struct Folder {
    // Fields drop in order: the staged files go before the folders made for them.
    staging: Staging,
    _made: MadeFolders,
    _lock: Option<File>,
    target: Target,
    earlier: Manifest,
}

/// Folders that we made, deepest first. Those that are still empty go when this is dropped.
struct MadeFolders(Vec<PathBuf>);

impl Drop for MadeFolders {
    fn drop(&mut self) {
        let _ = self.0.iter().try_for_each(fs::remove_dir);
    }
}

impl Folder {
    /// Takes the folder, waiting for any other process that has it.
    pub(crate) fn open(target: &Target) -> Result<Self> {
        Ok(Self::take(target, true)?.expect("waiting ends with the folder taken"))
    }

    /// Takes the folder unless another process has it.
    pub(crate) fn try_open(target: &Target) -> Result<Option<Self>> {
        Self::take(target, false)
    }

    fn take(target: &Target, wait: bool) -> Result<Option<Self>> {
        let path = &target.path;
        let unusable = |error: io::Error| {
            let message = format!(
                "cannot write to the folder {}: {error}. Name another with --out",
                path.display()
            );
            if error.kind() == io::ErrorKind::StorageFull {
                Error::Failed(message)
            } else {
                Error::Input(message)
            }
        };
        let missing = path
            .ancestors()
            .take_while(|folder| !folder.exists())
            .map(Path::to_owned)
            .collect();
        fs::create_dir_all(path).map_err(unusable)?;
        // Some file systems have no locks. Each file still appears whole there.
        let lock = match File::open(path).map(|handle| (handle.try_lock(), handle)) {
            Ok((Ok(()), handle)) => Some(handle),
            Ok((Err(TryLockError::WouldBlock), handle)) if wait => {
                // The holder may remove the folder as it leaves, so start again once it has left.
                handle.lock().map_err(unusable)?;
                drop(handle);
                return Self::take(target, wait);
            }
            Ok((Err(TryLockError::WouldBlock), _)) => return Ok(None),
            _ => None,
        };
        let made = MadeFolders(missing);
        let earlier = Manifest::read(path);
        if earlier
            .as_ref()
            .is_some_and(|earlier| !target.admits(earlier))
        {
            return Err(Error::input(format!(
                "{0} holds the results of another input. Name a new folder with --out, or replace them with --out {0}",
                path.display()
            )));
        }
        if lock.is_some() {
            remove_abandoned_staging(path);
        }
        let staging = Staging::inside(path).map_err(unusable)?;
        let earlier = earlier.unwrap_or_default();
        Ok(Some(Self {
            staging,
            _made: made,
            _lock: lock,
            target: target.clone(),
            earlier,
        }))
    }

    pub(crate) fn staging(&self) -> &Staging {
        &self.staging
    }

    pub(crate) fn holds_results(&self) -> bool {
        self.earlier
            .files
            .values()
            .any(|entry| entry.kind != FAILURE)
    }

    /// Refuses if writing any of `names` would destroy a user's file or one of `inputs`.
    pub(crate) fn check_free<'a>(
        &self,
        names: impl IntoIterator<Item = &'a str>,
        inputs: &[PathBuf],
    ) -> Result<()> {
        for name in names {
            let path = self.target.path.join(name);
            let mut parents = path
                .ancestors()
                .skip(1)
                .take_while(|folder| *folder != self.target.path);
            let (path, reason) = if let Some(file) = parents.find(|folder| folder.is_file()) {
                (file, "is a file where a folder of results belongs")
            } else if path.symlink_metadata().is_err() {
                continue;
            } else if is_among(&path, inputs) {
                (&*path, "is an input of this run")
            } else if self.earlier.owns(&self.target.path, name) {
                continue;
            } else if self.earlier.files.contains_key(name) {
                (&*path, "has been changed since this program wrote it")
            } else {
                (&*path, "was not written by this program")
            };
            return Err(Error::input(format!(
                "{} {reason}, so it will not be replaced. Move it, or name another folder with --out",
                path.display()
            )));
        }
        Ok(())
    }

    /// Moves the staged files into place. Everything that needs disk space comes first.
    pub(crate) fn commit(self, delivery: Delivery) -> Result<()> {
        let (folder, staging) = (&self.target.path, &self.staging);
        let names = staging.names();
        self.check_free(names.iter().map(String::as_str), delivery.inputs)?;

        let mut written = BTreeMap::new();
        for name in &names {
            let digest = (name != TIMING).then(|| digest_of_file(&staging.path().join(name)));
            let sha256 = Vec::from_iter(
                digest
                    .transpose()
                    .map_err(|error| staging.failure(name, &error))?,
            );
            written.insert(
                name.clone(),
                Entry {
                    kind: delivery.kind.to_owned(),
                    sha256,
                },
            );
        }
        let (stale, mut files): (BTreeMap<_, _>, BTreeMap<_, _>) =
            (self.earlier.files.clone().into_iter())
                .filter(|(name, _)| !names.contains(name) && folder.join(name).exists())
                .partition(|(name, entry)| {
                    [delivery.kind, FAILURE].contains(&&*entry.kind)
                        && !is_among(&folder.join(name), delivery.inputs)
                });
        files.extend(written.clone());
        let Target {
            inputs,
            configuration,
            ..
        } = self.target.clone();
        let last = Manifest {
            inputs,
            configuration,
            files,
            record: delivery.record,
        };

        // Should the process die among the renames, this says that old and new files are both ours.
        let mut interim = Manifest {
            files: self.earlier.files.clone(),
            record: None,
            ..last.clone()
        };
        for (name, entry) in written {
            interim
                .files
                .entry(name)
                .and_modify(|old| old.sha256.extend(entry.sha256.clone()))
                .or_insert(entry);
        }
        let (interim_name, last_name) = (".interim", ".last");
        for (name, manifest) in [(interim_name, &interim), (last_name, &last)] {
            let bytes = serde_json::to_vec(manifest).map_err(Error::failed)?;
            fs::write(staging.path().join(name), bytes)
                .map_err(|error| staging.failure(MANIFEST, &error))?;
        }
        for name in &names {
            let parent = folder
                .join(name)
                .parent()
                .map_or(Ok(()), fs::create_dir_all);
            parent.map_err(|error| staging.failure(name, &error))?;
        }

        let rename = |from: &str, to: &str| {
            let to = folder.join(to);
            fs::rename(staging.path().join(from), &to)
                .map_err(|error| Error::failed(format!("cannot write {}: {error}", to.display())))
        };
        rename(interim_name, MANIFEST)?;
        names.iter().try_for_each(|name| rename(name, name))?;
        for name in stale.keys().filter(|name| self.earlier.owns(folder, name)) {
            // One that cannot be removed is merely left behind.
            let _ = fs::remove_file(folder.join(name));
        }
        rename(last_name, MANIFEST)
    }
}

fn is_among(path: &Path, inputs: &[PathBuf]) -> bool {
    let path = path.canonicalize().ok();
    path.is_some() && inputs.iter().any(|input| input.canonicalize().ok() == path)
}

/// Clears up after runs that were killed.
fn remove_abandoned_staging(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry
            .file_name()
            .to_string_lossy()
            .starts_with(STAGING_PREFIX)
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
