//! `/healthz`, `/readyz` and `/metrics`.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use http::{Response, StatusCode, header};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use remuda_document::Diagnostic;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::Failure;
use crate::metrics::METRICS;

pub(crate) static HEALTH: Health = Health { is_standing_by: AtomicBool::new(false) };

const MOST_CONNECTIONS: usize = 64;
const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) struct Health {
    /// Another replica leads, and this one can reach the leases.
    is_standing_by: AtomicBool,
}

impl Health {
    pub(crate) fn set_standing_by(&self, is_standing_by: bool) {
        self.is_standing_by.store(is_standing_by, Ordering::Relaxed);
    }
}

/// Serves until the runtime ends.
pub(crate) async fn serve(address: SocketAddr) -> Result<(), Failure> {
    let unable = |error| {
        let fault = Diagnostic::error(format!("cannot listen on {address}: {error}"));
        Failure::Unable(fault.hint("choose another address with --listen"))
    };
    let listener = TcpListener::bind(address).await.map_err(unable)?;
    tracing::info!(address = %listener.local_addr().map_err(unable)?, "serving /healthz, /readyz and /metrics");
    tokio::spawn(async move {
        let mut connections = JoinSet::new();
        loop {
            while connections.try_join_next().is_some() {}
            if connections.len() >= MOST_CONNECTIONS {
                connections.join_next().await;
            }
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let service = service_fn(|request: http::Request<_>| {
                std::future::ready(Ok::<_, Infallible>(answer(request.uri().path())))
            });
            let served = http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service);
            connections.spawn(tokio::time::timeout(PATIENCE, served));
        }
    });
    Ok(())
}

fn answer(path: &str) -> Response<String> {
    let plain = "text/plain; charset=utf-8";
    let (status, media_type, body) = match path {
        // One thread does all the work, so an answer shows that it is not stuck.
        "/healthz" => (StatusCode::OK, plain, "ok\n".into()),
        "/readyz" if METRICS.view_current.get() == 1 => (StatusCode::OK, plain, "ok\n".into()),
        "/readyz" if HEALTH.is_standing_by.load(Ordering::Relaxed) => (StatusCode::OK, plain, "standing by\n".into()),
        "/readyz" => (StatusCode::SERVICE_UNAVAILABLE, plain, "the view of the cluster is not current\n".into()),
        "/metrics" => (StatusCode::OK, "application/openmetrics-text; version=1.0.0; charset=utf-8", METRICS.text()),
        _ => (StatusCode::NOT_FOUND, plain, "try /healthz, /readyz or /metrics\n".into()),
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static(media_type));
    response
}
