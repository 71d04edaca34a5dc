//! The listener and its thread.

mod credentials;
mod http;

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::{runtime, task, time};

use self::credentials::Credentials;
pub(crate) use self::credentials::provider;
use crate::backend::{Backend, Storing};
use crate::state::Shared;

/// Requests share one lock, so more threads would mostly wait.
const WORKERS: usize = 8;
const WORKER_STACK: usize = 8 << 20;

/// A running API server. Dropping it closes every connection and frees the port.
pub struct Server {
    credentials: Arc<Credentials>,
    stop: Option<oneshot::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    /// A server with no world behind it: it stores documents, and nothing schedules or runs them.
    pub fn storing(listen: SocketAddr) -> io::Result<Server> {
        Server::start(listen, Box::new(Storing))
    }

    /// Clients can connect as soon as this returns. Port 0 takes a free one.
    pub(crate) fn start(listen: SocketAddr, backend: Box<dyn Backend>) -> io::Result<Server> {
        let listener = TcpListener::bind(listen)?;
        listener.set_nonblocking(true)?;
        let credentials = Arc::new(Credentials::new(listener.local_addr()?)?);
        let shared = Arc::new(Shared::new(backend, credentials.certificate.clone()));
        let runtime = runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(WORKERS)
            .thread_stack_size(WORKER_STACK)
            .build()?;
        let listener = {
            let _inside = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        runtime.spawn(keep_time(shared.clone()));
        runtime.spawn(http::accept(listener, credentials.clone(), shared));
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("api-server".to_owned()).spawn(move || {
            let _ = runtime.block_on(stopped);
            runtime.shutdown_timeout(Duration::from_secs(1));
        })?;
        Ok(Server { credentials, stop: Some(stop), thread: Some(thread) })
    }

    /// Where clients on this machine reach it.
    pub fn address(&self) -> SocketAddr {
        self.credentials.address
    }

    /// The text of a kubeconfig with the server's certificate and token.
    pub fn kubeconfig(&self) -> String {
        self.credentials.kubeconfig()
    }

    /// Writes the kubeconfig for its owner's eyes only. A file that no sandbox wrote is refused, and left as it is.
    pub fn write_kubeconfig(&self, path: &Path) -> io::Result<()> {
        self.credentials.write_kubeconfig(path)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop.take();
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

/// Lets the backend advance whenever it asked to.
async fn keep_time(shared: Arc<Shared>) {
    let mut wake = shared.wake.subscribe();
    loop {
        let Some(deadline) = *wake.borrow_and_update() else {
            let _ = wake.changed().await;
            continue;
        };
        if time::timeout_at(deadline.into(), wake.changed()).await.is_err() {
            let world = shared.clone();
            if task::spawn_blocking(move || world.with(|_| ())).await.is_err() {
                shared.wake.send_replace(None);
            }
        }
    }
}
