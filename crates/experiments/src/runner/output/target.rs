//! Which folder a run's results go to.

use std::path::{Path, PathBuf};

use super::{CONFIG, Manifest, digest_of};
use crate::runner::config::Plan;

/// Where results are to go, and what they come from.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub path: PathBuf,
    /// Whether the user named the folder. One that we chose must not hold other results.
    named: bool,
    pub(super) inputs: String,
    pub(super) configuration: Option<String>,
}

impl Target {
    /// The folder `out`, or else one under `results/` named after the configuration `file`, or
    /// after the command and its inputs.
    pub(crate) fn new(out: Option<&Path>, file: Option<&Path>, plan: &Plan) -> Self {
        let file = file.map(crate::runner::config::absolute);
        let bytes = |path: &PathBuf| path.as_os_str().as_encoded_bytes().to_vec();
        let inputs = digest_of(
            [plan.kind.name.into()]
                .into_iter()
                .chain(plan.named_inputs.iter().map(bytes)),
        );
        if let Some(out) = out {
            return Self {
                inputs,
                ..Self::named(out)
            };
        }
        let name = match &file {
            Some(file) => Self::name_for(file),
            None => {
                let names = plan
                    .named_inputs
                    .iter()
                    .map(|path| format!("-{}", Self::name_for(path)));
                plan.kind.name.to_owned() + &names.collect::<String>()
            }
        };
        let configuration = file.map(|file| digest_of([bytes(&file)]));
        Self {
            path: Path::new("results").join(name),
            named: false,
            inputs,
            configuration,
        }
    }

    /// A folder that the user named, for results that come from no file.
    pub(crate) fn named(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            named: true,
            inputs: String::new(),
            configuration: None,
        }
    }

    /// A file's name without its ending. Files that every fit writes go by their folder too.
    pub(crate) fn name_for(path: &Path) -> String {
        const LONGEST: usize = 70;
        let stem = |path: &Path| {
            let mut stem = path
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            stem.truncate(stem.floor_char_boundary(LONGEST));
            stem
        };
        match path.parent() {
            Some(folder) if path.ends_with(CONFIG) && folder.file_name().is_some() => {
                format!("{}-{}", stem(folder), stem(path))
            }
            _ => stem(path),
        }
    }

    pub(super) fn admits(&self, earlier: &Manifest) -> bool {
        let same_file = self
            .configuration
            .as_ref()
            .zip(earlier.configuration.as_ref())
            .is_none_or(|(a, b)| a == b);
        self.named || (earlier.inputs == self.inputs && same_file)
    }
}
