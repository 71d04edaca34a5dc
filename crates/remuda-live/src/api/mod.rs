//! Requests to an API server, in plain JSON. `kube` brings the credentials, TLS and proxies.

mod connection;
mod error;
mod follow;

mod list;
mod session;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use http::{Method, header};
use kube::client::Body;
use remuda_document::{Diagnostic, Document};
use serde_json::Value as Json;

pub use self::connection::Connection;
pub use self::error::ApiError;
pub(crate) use self::follow::{Feed, News, WatchTiming, version_of};
use self::session::Session;
use crate::Failure;
use crate::metrics::METRICS;
pub(crate) use remuda_model::{Kind, Subject};

/// Where kubelets renew their leases.
pub(crate) const NODE_LEASES: &str = "kube-node-lease";

/// For a request about one object.
pub(crate) const PATIENCE: Duration = Duration::from_secs(15);
const USER_AGENT: &str = concat!("remuda/", env!("CARGO_PKG_VERSION"));

/// Says until when writing is allowed. A new one allows none.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fence(Arc<Mutex<Option<Instant>>>);

impl Fence {
    pub(crate) fn until(&self) -> Option<Instant> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).filter(|end| Instant::now() < *end)
    }

    pub(crate) fn set(&self, until: Option<Instant>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = until;
    }
}

/// It only reads, unless it was given leave to write.
#[derive(Clone)]
pub(crate) struct Api {
    session: Session,
    server: Arc<str>,
    /// `None` for one that may always write.
    fence: Option<Fence>,
}

#[derive(Clone, Debug)]
pub(crate) struct Request {
    method: Method,
    path: String,
    media_type: &'static str,
    body: Vec<u8>,
}

impl Request {
    pub(crate) fn get(path: String) -> Request {
        Request { method: Method::GET, path, media_type: "application/json", body: Vec::new() }
    }

    pub(crate) fn post(path: String, body: &Json) -> Request {
        Request { method: Method::POST, body: serde_json::to_vec(body).unwrap_or_default(), ..Request::get(path) }
    }

    pub(crate) fn delete(path: String, options: &Json) -> Request {
        Request { method: Method::DELETE, ..Request::post(path, options) }
    }

    /// A patch in which a list replaces the old one.
    pub(crate) fn merge(path: String, patch: &Json) -> Request {
        Request { method: Method::PATCH, media_type: "application/merge-patch+json", ..Request::post(path, patch) }
    }

    /// A patch in which conditions are matched by their type.
    pub(crate) fn merge_by_key(path: String, patch: &Json) -> Request {
        Request { media_type: "application/strategic-merge-patch+json", ..Request::merge(path, patch) }
    }
}

impl Api {
    pub(crate) async fn connect(connection: &Connection) -> Result<Api, Failure> {
        let mut config = connection.config().await?;
        // It would quietly repeat an eviction that a budget has refused.
        config.default_retry = false;
        config.connect_timeout = Some(Duration::from_secs(10));
        let server: Arc<str> = config.cluster_url.to_string().trim_end_matches('/').into();
        let session = Session::start(config)
            .map_err(|fault| Failure::Unable(Diagnostic::error(format!("cannot sign in to {server}: {fault}"))))?;
        Ok(Api { session, server, fence: Some(Fence::default()) })
    }

    /// One that may write while the fence allows it, or with `None` at any time.
    pub(crate) fn writing(&self, fence: Option<Fence>) -> Api {
        Api { fence, ..self.clone() }
    }

    pub(crate) fn may_write(&self) -> bool {
        self.fence.as_ref().is_none_or(|fence| fence.until().is_some())
    }

    pub(crate) fn server(&self) -> &str {
        &self.server
    }

    pub(crate) async fn send(&self, request: Request) -> Result<Reply, ApiError> {
        self.send_within(request, PATIENCE).await
    }

    pub(crate) async fn send_within(&self, request: Request, limit: Duration) -> Result<Reply, ApiError> {
        let whole = async {
            let bytes = self.open(request).await?.collect_bytes().await;
            bytes.map(Reply).map_err(|error| ApiError::caused_by(&error))
        };
        tokio::time::timeout(limit, whole).await.unwrap_or_else(|_| Err(ApiError::too_slow(limit)))
    }

    /// `None` if there is no such object.
    pub(crate) async fn get(&self, subject: &Subject) -> Result<Option<Document>, ApiError> {
        match self.send(Request::get(subject.path())).await {
            Ok(reply) => reply.document().map(Some),
            Err(error) if error.code() == Some(404) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Returns the body of a successful answer, unread.
    async fn open(&self, Request { method, path, media_type, body }: Request) -> Result<Body, ApiError> {
        let client = self.session.client().await?;
        if method != Method::GET && !self.may_write() {
            return Err(ApiError::Barred);
        }
        let request = http::Request::builder()
            .method(&method)
            .uri(path)
            .header(header::ACCEPT, "application/json")
            .header(header::CONTENT_TYPE, media_type)
            .header(header::USER_AGENT, USER_AGENT)
            .body(Body::from(body))
            .map_err(|error| ApiError::caused_by(&error))?;
        let response = client.send(request).await;
        METRICS.count_request(&method, response.as_ref().ok().map(http::Response::status));
        let (head, body) = response.map_err(|error| ApiError::caused_by(&error))?.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        let status: Json = serde_json::from_slice(&body.collect_bytes().await.unwrap_or_default()).unwrap_or_default();
        let seconds = head.headers.get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        Err(ApiError::Status {
            code: head.status.as_u16(),
            message: status["message"].as_str().or(head.status.canonical_reason()).unwrap_or_default().into(),
            retry_after: seconds.map(Duration::from_secs),
        })
    }

    /// What to tell a user whose command cannot go on.
    pub(crate) fn failure(&self, doing: &str, error: &ApiError) -> Failure {
        let fault = Diagnostic::error(format!("cannot {doing} at {}: {error}", self.server));
        Failure::Unable(fault.hint(match error.code() {
            Some(401) => "the credentials were not accepted; sign in again",
            Some(403) => "`kubectl auth can-i --list` shows what this user may do",
            _ => "check that `kubectl get nodes` works with the same kubeconfig and context",
        }))
    }
}

/// The body of a successful answer.
pub(crate) struct Reply(bytes::Bytes);

impl Reply {
    pub(crate) fn document(&self) -> Result<Document, ApiError> {
        let document = documents(&self.0)?.pop().filter(|document| document.root().is_map());
        document.ok_or_else(|| ApiError::NoAnswer("the answer is not a Kubernetes object".into()))
    }
}

fn documents(bytes: &[u8]) -> Result<Vec<Document>, ApiError> {
    remuda_document::parse_answer(bytes)
        .map_err(|fault| ApiError::NoAnswer(format!("the answer cannot be read: {}", fault.message())))
}
