//! HTTP/1.1 over TLS. Whatever takes the lock or much work runs on a worker, so that no client waits for another's socket.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use http_body_util::{BodyExt, Either, Full};
use hyper::body::{Body, Bytes, Frame, Incoming};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue, WARNING};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use tokio::time::{self, Instant};

use super::credentials::Credentials;
use crate::api::{self, Chunks, Content, Reply, Request, Watcher};
use crate::clock;
use crate::limits::LARGEST_BODY;
use crate::state::Shared;
use crate::status::Status;
use crate::token::AUDIENCE;

/// For a handshake, a request's head or body, or one chunk of a list.
const PATIENCE: Duration = Duration::from_secs(60);
/// Longer than clients keep a connection idle, so that they close it and not we.
const IDLE: Duration = Duration::from_secs(120);
const BOOKMARK_PERIOD: Duration = Duration::from_secs(60);

pub(super) async fn accept(listener: TcpListener, credentials: Arc<Credentials>, shared: Arc<Shared>) {
    loop {
        match listener.accept().await {
            Ok((socket, _)) => drop(tokio::spawn(converse(socket, credentials.clone(), shared.clone()))),
            // Out of file descriptors, most likely: that passes as connections end.
            Err(_) => time::sleep(Duration::from_millis(100)).await,
        }
    }
}

async fn converse(socket: TcpStream, credentials: Arc<Credentials>, shared: Arc<Shared>) {
    let _ = socket.set_nodelay(true);
    let Ok(Ok(stream)) = time::timeout(PATIENCE, credentials.acceptor.accept(socket)).await else { return };
    let service = service_fn(|request| async {
        let reply = answer(request, &credentials, &shared).await.unwrap_or_else(Reply::from);
        Ok::<_, Infallible>(respond(reply, &shared))
    });
    let mut http = http1::Builder::new();
    // A client that hangs up is no concern of the others.
    let _ =
        http.timer(TokioTimer::new()).header_read_timeout(IDLE).serve_connection(TokioIo::new(stream), service).await;
}

async fn answer(
    request: hyper::Request<Incoming>,
    credentials: &Credentials,
    shared: &Arc<Shared>,
) -> Result<Reply, Status> {
    let (head, body) = request.into_parts();
    let is_probe = matches!(head.uri.path(), "/healthz" | "/livez" | "/readyz");
    let header = head.headers.get(AUTHORIZATION).and_then(|it| it.to_str().ok()?.split_once(' '));
    let token = header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("Bearer")).map_or("", |(_, token)| token);
    let account = shared.issuer.verify(token, AUDIENCE, clock::wall());
    let admitted = credentials.admits(token) || account.is_some();
    let body = time::timeout(PATIENCE, read(body, if admitted { LARGEST_BODY } else { 0 })).await;
    if !admitted && !is_probe {
        return Err(Status::unauthorized());
    }
    let body = body.map_err(|_| Status::new(408, "Timeout", "the request's body did not arrive in time"))??;
    let shared = shared.clone();
    spawn_blocking(move || api::answer(&Request::new(head, body).sent_by(account), &shared))
        .await
        .map_err(Status::internal)
}

/// Reads past the limit without keeping anything, since a client that is still sending would miss the refusal.
async fn read(mut body: Incoming, limit: usize) -> Result<Vec<u8>, Status> {
    let (mut bytes, mut length) = (Vec::new(), 0_usize);
    while let Some(frame) = body.frame().await {
        let data = frame.map_err(|error| Status::bad_request(error.to_string()))?.into_data().unwrap_or_default();
        length = length.saturating_add(data.len());
        if length <= limit {
            bytes.extend_from_slice(&data);
        }
    }
    if length > limit { Err(Status::too_large(format!("limit is {LARGEST_BODY}"))) } else { Ok(bytes) }
}

fn respond(reply: Reply, shared: &Arc<Shared>) -> Response<Either<Full<Bytes>, Stream>> {
    let (sender, receiver) = mpsc::channel(1);
    let mut response = Response::new(Either::Right(Stream(receiver)));
    match reply.content {
        Content::Whole(bytes) => *response.body_mut() = Either::Left(bytes.into()),
        Content::Chunks(chunks) => drop(tokio::spawn(pour(chunks, sender))),
        Content::Watch(watcher) => drop(tokio::spawn(follow(watcher, shared.clone(), sender))),
    }
    *response.status_mut() = StatusCode::from_u16(reply.code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(reply.media_type));
    for warning in reply.warnings {
        let quoted = warning.replace('\\', "\\\\").replace('"', "\\\"");
        if let Ok(value) = HeaderValue::from_str(&format!("299 - \"{quoted}\"")) {
            response.headers_mut().append(WARNING, value);
        }
    }
    response
}

async fn pour(mut chunks: Chunks, sender: mpsc::Sender<Vec<u8>>) {
    while let Ok((Some(chunk), rest)) = spawn_blocking(move || (chunks.next(), chunks)).await {
        if sender.send_timeout(chunk, PATIENCE).await.is_err() {
            return;
        }
        chunks = rest;
    }
}

/// Serves a watch until its time is up, it falls too far behind, or its client goes.
async fn follow(mut watcher: Box<Watcher>, shared: Arc<Shared>, sender: mpsc::Sender<Vec<u8>>) {
    let (deadline, mut changes) = (Instant::now() + watcher.timeout, watcher.changes.clone());
    let (mut bookmarks, mut bookmark) = (time::interval_at(Instant::now() + BOOKMARK_PERIOD, BOOKMARK_PERIOD), false);
    while !watcher.is_over() && Instant::now() < deadline {
        changes.mark_unchanged();
        let shared = shared.clone();
        let Ok((chunk, rest)) = spawn_blocking(move || (watcher.poll(&shared, bookmark), watcher)).await else {
            return;
        };
        (watcher, bookmark) = (rest, false);
        if chunk.is_empty() {
            tokio::select! {
                _ = changes.changed() => {}
                _ = bookmarks.tick() => bookmark = true,
                () = sender.closed() => return,
                () = time::sleep_until(deadline) => return,
            }
        } else if !matches!(time::timeout_at(deadline, sender.send(chunk)).await, Ok(Ok(()))) {
            return;
        }
    }
}

struct Stream(mpsc::Receiver<Vec<u8>>);

impl Body for Stream {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        self.0.poll_recv(context).map(|chunk| chunk.map(|chunk| Ok(Frame::data(chunk.into()))))
    }
}
