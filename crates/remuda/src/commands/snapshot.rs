//! `remuda snapshot`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use remuda_document::printable;
use remuda_live::{Audience, Snapshot};
use remuda_model::count_of;

use crate::failure::{Failure, Status, complain};
use crate::live_input::KubeArgs;

/// Save a live cluster, without its secrets, as a plain v1 List
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  remuda snapshot prod.json --context prod
  remuda snapshot | gzip > prod.json.gz")]
pub(super) struct TakeSnapshot {
    /// Where to save it, as JSON. Default: standard output
    file: Option<PathBuf>,
    #[command(flatten)]
    kube: KubeArgs,
}

impl TakeSnapshot {
    pub(super) fn run(self) -> Result<Status, Failure> {
        let snapshot = match self.file.filter(|file| file.as_os_str() != "-") {
            Some(file) => Snapshot::save(&self.kube.connection(), &file)?,
            None => {
                let mut pipe = Pipe { is_closed: false };
                match Snapshot::write(&self.kube.connection(), Audience::Anyone, &mut pipe) {
                    Err(_) if pipe.is_closed => return Ok(Status::Fine),
                    written => written?,
                }
            }
        };
        complain(&snapshot.warnings);
        let others = count_of(snapshot.objects - snapshot.nodes - snapshot.pods, "other object");
        let (nodes, pods) = (count_of(snapshot.nodes, "node"), count_of(snapshot.pods, "pod"));
        let _ = writeln!(io::stderr(), "Saved {nodes}, {pods} and {others} from {}", printable(&snapshot.server));
        Ok(Status::Fine)
    }
}

/// Standard output, and whether its reader has gone away.
struct Pipe {
    is_closed: bool,
}

impl Pipe {
    fn watch<T>(&mut self, written: io::Result<T>) -> io::Result<T> {
        written.inspect_err(|error| self.is_closed |= error.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.watch(io::stdout().write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.watch(io::stdout().flush())
    }
}
