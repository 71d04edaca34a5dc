//! The flags that name a live cluster.

use std::fs::File;
use std::io::Seek;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use clap::Args;
use remuda_document::Diagnostic;
use remuda_live::{Audience, Connection, Snapshot};
use remuda_load::Request;

use crate::failure::{Failure, complain};

#[derive(Clone, Debug, Default, Args)]
pub(crate) struct KubeArgs {
    /// The kubeconfig of a live cluster
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The context to use, in place of the kubeconfig's current one
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl KubeArgs {
    pub(crate) fn connection(&self) -> Connection {
        Connection { kubeconfig: self.kubeconfig.clone(), context: self.context.clone() }
    }
}

#[derive(Clone, Debug, Default, Args)]
pub(crate) struct LiveInput {
    /// Read the cluster that kubectl would use. Nothing is ever written to it
    #[arg(long)]
    live: bool,
    #[command(flatten)]
    kube: KubeArgs,
    /// Only a command line can imply a live cluster. The library never does.
    #[arg(skip = is_kubectl_at_hand())]
    is_at_hand: bool,
    /// With its server's address. The file has no name, so nothing is left behind however the process ends.
    #[arg(skip)]
    snapshot: Arc<OnceLock<(File, String)>>,
}

impl LiveInput {
    /// The address of the cluster that was read, if one was.
    pub(crate) fn server(&self) -> Option<&str> {
        self.snapshot.get().map(|(_, server)| server.as_str())
    }

    /// Puts the live cluster, if one is wanted, before the files, so that those count where both have an object.
    pub(crate) fn add_to(&self, request: &mut Request) -> Result<(), Failure> {
        let is_named = self.live || self.kube.kubeconfig.is_some() || self.kube.context.is_some();
        let is_implied = request.paths.is_empty() && !request.allow_empty && self.is_at_hand;
        if !is_named && !is_implied {
            return Ok(());
        }
        let unable = |error| Failure::Unable(Diagnostic::error(format!("cannot use a temporary file: {error}")));
        let mut file = match self.snapshot.get() {
            Some((file, _)) => file,
            None => {
                let mut file = tempfile::tempfile().map_err(unable)?;
                let taken = Snapshot::write(&self.kube.connection(), Audience::ThisProcess, &mut file)?;
                complain(&taken.warnings);
                &self.snapshot.get_or_init(|| (file, taken.server)).0
            }
        };
        file.rewind().map_err(unable)?;
        let path = PathBuf::from(format!("/dev/fd/{}", file.as_raw_fd()));
        request.paths.insert(0, path.clone());
        request.live = Some(path);
        Ok(())
    }
}

fn is_kubectl_at_hand() -> bool {
    let is_plugin = |program| Path::new(&program).file_name().is_some_and(|name| name == "kubectl-remuda");
    std::env::args_os().next().is_some_and(is_plugin)
        || std::env::var_os("KUBECONFIG").is_some_and(|list| !list.is_empty())
}

impl From<remuda_live::Failure> for Failure {
    fn from(failure: remuda_live::Failure) -> Failure {
        match failure {
            remuda_live::Failure::Usage(fault) => fault.into(),
            remuda_live::Failure::Unable(fault) => Failure::Unable(fault),
        }
    }
}
