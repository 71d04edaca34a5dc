//! Serves the API with no world behind it, to compare with a bare kube-apiserver: `storing KUBECONFIG`.

use std::io;
use std::path::PathBuf;

fn main() -> io::Result<()> {
    let path: PathBuf = std::env::args_os().nth(1).ok_or(io::Error::other("name the kubeconfig to write"))?.into();
    let server = remuda_sandbox::Server::storing(([127, 0, 0, 1], 0).into())?;
    server.write_kubeconfig(&path)?;
    loop {
        std::thread::park();
    }
}
