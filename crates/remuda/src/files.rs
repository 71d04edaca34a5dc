//! The flags `-f` and `-k`, in the order in which they were given, since the last of two like objects counts.

use std::path::PathBuf;

use clap::{ArgMatches, Args, Command, FromArgMatches};
use remuda_load::Request;

#[derive(Args)]
struct Flags {
    /// Manifests or an export: a file, a folder, or - for standard input. Repeat it for more
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A kustomize folder, to render with the kubectl or kustomize on PATH. Repeat it for more
    #[arg(short = 'k', long, value_name = "DIR")]
    kustomize: Vec<PathBuf>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Files {
    pub(crate) paths: Vec<PathBuf>,
    /// Those of `paths` that are to be rendered.
    pub(crate) kustomized: Vec<PathBuf>,
}

impl Files {
    pub(crate) fn add_to(&self, request: &mut Request) {
        request.paths.extend_from_slice(&self.paths);
        request.kustomized.extend_from_slice(&self.kustomized);
    }
}

impl FromArgMatches for Files {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Files, clap::Error> {
        let Flags { paths, kustomize } = Flags::from_arg_matches(matches)?;
        let places = |flag| matches.indices_of(flag).into_iter().flatten();
        let mut all: Vec<_> = places("paths").zip(paths).chain(places("kustomize").zip(kustomize.clone())).collect();
        all.sort();
        Ok(Files { paths: all.into_iter().map(|(_, path)| path).collect(), kustomized: kustomize })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Files::from_arg_matches(matches).map(|files| *self = files)
    }
}

impl Args for Files {
    fn augment_args(command: Command) -> Command {
        Flags::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Flags::augment_args_for_update(command)
    }
}
