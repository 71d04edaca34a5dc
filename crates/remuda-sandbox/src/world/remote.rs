//! The client of a running sandbox's own routes.

use std::error::Error;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http_body_util::{BodyExt, Full, Limited};
use hyper::Request;
use hyper::body::Bytes;
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use remuda_model::Span;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::{runtime, time};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::{ClientConfig, RootCertStore};

use super::Script;
use super::commands::SANDBOX;
use crate::json::Json;
use crate::limits::LARGEST_BODY;

/// The name of the cluster and the user in a sandbox's kubeconfig.
const NAME: &str = "remuda-sandbox";
const PATIENCE: Duration = Duration::from_secs(120);

type AnyError = Box<dyn Error + Send + Sync>;

#[derive(Debug)]
pub enum RemoteError {
    /// Nothing was asked of it.
    NotASandbox(String),
    Unreachable(String),
    /// The request itself is at fault.
    Refused(String),
}

pub struct Remote {
    address: SocketAddr,
    certificate: CertificateDer<'static>,
    token: String,
}

impl Remote {
    /// Connects only if the kubeconfig's current context names a sandbox, and succeeds only if a sandbox answers.
    pub fn open(kubeconfig: &str, path: &Path) -> Result<Remote, RemoteError> {
        let refusal =
            || RemoteError::NotASandbox(format!("the current context of {} is not a sandbox", path.display()));
        let remote = Remote::read(kubeconfig).ok_or_else(refusal)?;
        match remote.ask("GET", "clock", &Value::Null)? {
            (200, answer) if answer.text("kind") == SANDBOX => Ok(remote),
            (code, _) => Err(RemoteError::NotASandbox(format!(
                "the server at {} is not a sandbox: it answered {code}",
                remote.address
            ))),
        }
    }

    fn read(kubeconfig: &str) -> Option<Remote> {
        let config = remuda_document::parse("kubeconfig", kubeconfig).ok()?.first()?.root().to_json();
        let named = |list: &str, name: &str| config.list(list).iter().find(|entry| entry.text("name") == name);
        let context =
            named("contexts", config.text("current-context")).filter(|it| it.text("context.cluster") == NAME)?;
        let (cluster, user) = (named("clusters", NAME)?, named("users", context.text("context.user"))?);
        let authority = BASE64_STANDARD.decode(cluster.text("cluster.certificate-authority-data")).ok()?;
        Some(Remote {
            address: cluster.text("cluster.server").strip_prefix("https://")?.parse().ok()?,
            certificate: CertificateDer::from_pem_slice(&authority).ok()?,
            token: user.text("user.token").to_owned(),
        })
    }

    /// Returns how many steps wait for their time.
    pub fn play(&self, script: &Script) -> Result<usize, RemoteError> {
        self.post("play", &json!({"steps": script.0})).map(|answer| answer.int("stepsToCome") as usize)
    }

    /// Returns the virtual time since the sandbox began, as `set_paused` does.
    pub fn advance(&self, by: Span) -> Result<Span, RemoteError> {
        self.post("advance", &json!({"milliseconds": by.0})).map(|answer| Span(answer.int("elapsedMilliseconds")))
    }

    pub fn set_paused(&self, paused: bool) -> Result<Span, RemoteError> {
        self.post(if paused { "pause" } else { "resume" }, &json!({}))
            .map(|answer| Span(answer.int("elapsedMilliseconds")))
    }

    fn post(&self, route: &str, body: &Value) -> Result<Value, RemoteError> {
        match self.ask("POST", route, body)? {
            (200, answer) => Ok(answer),
            (400..500, answer) => Err(RemoteError::Refused(answer.text("message").to_owned())),
            (_, answer) => Err(RemoteError::Unreachable(answer.text("message").to_owned())),
        }
    }

    fn ask(&self, method: &str, route: &str, body: &Value) -> Result<(u16, Value), RemoteError> {
        let exchange = async { time::timeout(PATIENCE, self.exchange(method, route, body)).await? };
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let answer = runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(exchange));
        answer.map_err(|why| RemoteError::Unreachable(format!("no sandbox answers at {}: {why}", self.address)))
    }

    async fn exchange(&self, method: &str, route: &str, body: &Value) -> Result<(u16, Value), AnyError> {
        let mut roots = RootCertStore::empty();
        roots.add(self.certificate.clone())?;
        let config = ClientConfig::builder_with_provider(crate::server::provider())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        let stream = TcpStream::connect(self.address).await?;
        let stream = TlsConnector::from(Arc::new(config)).connect(self.address.ip().into(), stream).await?;
        let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        let request = Request::builder()
            .method(method)
            .uri(format!("/remuda/v1/{route}"))
            .header("host", self.address.to_string())
            .header("authorization", format!("Bearer {}", self.token))
            .header("content-type", "application/json")
            .body(Full::new(if body.is_null() { Bytes::new() } else { body.to_string().into() }))?;
        let (head, body) = sender.send_request(request).await?.into_parts();
        let bytes = Limited::new(body, LARGEST_BODY).collect().await?.to_bytes();
        Ok((head.status.as_u16(), serde_json::from_slice(&bytes).unwrap_or_default()))
    }
}
