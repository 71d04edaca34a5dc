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

/// Another replica leads, and this one can reach the leases.
pub(crate) static IS_STANDING_BY: AtomicBool = AtomicBool::new(false);

const MOST_CONNECTIONS: usize = 64;
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Answer {
    status: StatusCode,
    media_type: &'static str,
    body: String,
}

impl Answer {
    pub const PLAIN: &str = "text/plain; charset=utf-8";

    pub fn ok(media_type: &'static str, body: String) -> Answer {
        Answer { status: StatusCode::OK, media_type, body }
    }

    fn plain(status: StatusCode, text: &str) -> Answer {
        Answer { status, media_type: Answer::PLAIN, body: format!("{text}\n") }
    }

    fn into_response(self) -> Response<String> {
        let mut response = Response::new(self.body);
        *response.status_mut() = self.status;
        response.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static(self.media_type));
        response
    }
}

/// The controller's pages.
pub(crate) async fn serve(address: SocketAddr) -> Result<(), Failure> {
    serve_pages(address, "/healthz, /readyz and /metrics", answer).await
}

/// Serves until the runtime ends. `paths` names those that `answer` knows.
pub async fn serve_pages(
    address: SocketAddr,
    paths: &'static str,
    answer: impl Fn(&str) -> Option<Answer> + Clone + Send + 'static,
) -> Result<(), Failure> {
    let unable = |error| {
        let fault = Diagnostic::error(format!("cannot listen on {address}: {error}"));
        Failure::Unable(fault.hint("choose another address with --listen"))
    };
    let listener = TcpListener::bind(address).await.map_err(unable)?;
    tracing::info!(address = %listener.local_addr().map_err(unable)?, "serving {paths}");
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
            let answer = answer.clone();
            let service = service_fn(move |request: http::Request<_>| {
                let unknown = || Answer::plain(StatusCode::NOT_FOUND, &format!("there are only {paths}"));
                let answer = answer(request.uri().path()).unwrap_or_else(unknown);
                std::future::ready(Ok::<_, Infallible>(answer.into_response()))
            });
            let served = http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service);
            connections.spawn(tokio::time::timeout(PATIENCE, served));
        }
    });
    Ok(())
}

fn answer(path: &str) -> Option<Answer> {
    Some(match path {
        // One thread does all the work, so an answer shows that it is not stuck.
        "/healthz" => Answer::plain(StatusCode::OK, "ok"),
        "/readyz" if METRICS.view_current.get() == 1 => Answer::plain(StatusCode::OK, "ok"),
        "/readyz" if IS_STANDING_BY.load(Ordering::Relaxed) => Answer::plain(StatusCode::OK, "standing by"),
        "/readyz" => Answer::plain(StatusCode::SERVICE_UNAVAILABLE, "the view of the cluster is not current"),
        "/metrics" => Answer::ok("application/openmetrics-text; version=1.0.0; charset=utf-8", METRICS.text()),
        _ => return None,
    })
}
