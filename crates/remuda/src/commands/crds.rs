//! `remuda crds`.

use clap::Args;

use crate::failure::{Failure, Status};
use crate::output;

/// Print the CustomResourceDefinition that the autoscaler needs
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  remuda crds | kubectl apply -f -")]
pub(super) struct Crds {}

impl Crds {
    pub(super) fn run(self) -> Result<Status, Failure> {
        output::print(|out| out.write_all(remuda_model::POOL_DEFINITION.as_bytes())).map(|()| Status::Fine)
    }
}
