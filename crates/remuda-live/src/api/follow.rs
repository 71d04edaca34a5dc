//! Keeps up with one kind: a list, then one watch after another.
//!
//! A stalled watch looks just like a quiet one. So each watch is asked to end after a few seconds, and only its end
//! proves that nothing was missed. `kube`'s watcher gives no such proof of freshness, so this loop is written by hand.

use std::time::{Duration, Instant};

use http_body_util::BodyExt;
use remuda_document::Value;
use remuda_model::read::Sharing;
use tokio::sync::mpsc::Sender;

use super::list::with_query;
use super::{Api, ApiError, Kind, Request, documents};

/// A longer wait would leave the controllers idle well after the server is back.
const LONGEST_WAIT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug)]
pub(crate) struct WatchTiming {
    /// How long one watch lasts, in whole seconds.
    pub(crate) round: Duration,
    /// How long one may take before it is given up on.
    pub(crate) patience: Duration,
}

pub(crate) enum News<T> {
    /// A list begins. What it does not bring by [`News::Listed`] is gone.
    Listing,
    Objects(Vec<T>),
    Listed,
    /// Everything up to this instant has been delivered.
    CurrentAsOf(Instant),
    Broken,
}

pub(crate) struct Feed<T, F> {
    pub(crate) api: Api,
    pub(crate) kind: Kind,
    pub(crate) namespace: &'static str,
    pub(crate) timing: WatchTiming,
    /// Is told whether the object was deleted.
    pub(crate) convert: F,
    pub(crate) outbox: Sender<(Kind, News<T>)>,
}

impl<T, F: Fn(&Sharing, Value, bool) -> T> Feed<T, F> {
    /// Ends only when nobody listens.
    pub(crate) async fn run(self) {
        let (mut version, mut failures) = (None, 0);
        while !self.outbox.is_closed() {
            let began = Instant::now();
            let outcome = match &mut version {
                None => self.list().await.map(|listed| version = Some(listed)),
                Some(version) => self.watch(version).await,
            };
            let Err(error) = outcome else {
                failures = 0;
                continue;
            };
            failures += 1;
            self.tell(News::Broken).await;
            tracing::warn!(kind = self.kind.name(), %error, "a watch broke");
            // 410: the version is too old. 504: it is newer than the server's, as after a restore.
            if matches!(error.code(), Some(410 | 504)) {
                version = None;
            }
            let longest = if error.code().is_some() { Duration::MAX } else { LONGEST_WAIT };
            tokio::time::sleep_until((began + error.wait(failures).min(longest)).into()).await;
        }
    }

    async fn tell(&self, news: News<T>) {
        let _ = self.outbox.send((self.kind, news)).await;
    }

    async fn list(&self) -> Result<String, ApiError> {
        let (began, mut version) = (Instant::now(), String::new());
        self.tell(News::Listing).await;
        let mut pages = self.api.pages(self.kind.path(self.namespace), None);
        while let Some(page) = pages.next().await? {
            let sharing = Sharing::default();
            version = version_of(page.root()).into();
            let objects = page.root().get("items").items().map(|item| (self.convert)(&sharing, item, false)).collect();
            drop(page);
            self.tell(News::Objects(objects)).await;
        }
        self.tell(News::Listed).await;
        self.tell(News::CurrentAsOf(began)).await;
        Ok(version)
    }

    async fn watch(&self, version: &mut String) -> Result<(), ApiError> {
        let (began, WatchTiming { round, patience }) = (Instant::now(), self.timing);
        tokio::time::timeout(patience, self.stream(version)).await.map_err(|_| ApiError::too_slow(patience))??;
        self.tell(News::CurrentAsOf(Instant::now().min(began + round))).await;
        // A server that ends watches at once must not be asked in a tight loop.
        tokio::time::sleep_until((began + round / 2).into()).await;
        Ok(())
    }

    async fn stream(&self, version: &mut String) -> Result<(), ApiError> {
        let seconds = self.timing.round.as_secs().to_string();
        let query = [
            ("watch", "1"),
            ("allowWatchBookmarks", "true"),
            ("timeoutSeconds", &seconds),
            ("resourceVersion", version),
        ];
        let mut body = self.api.open(Request::get(with_query(&self.kind.path(self.namespace), &query))).await?;
        let mut unread = Vec::new();
        while let Some(frame) = body.frame().await {
            let Ok(data) = frame.map_err(|error| ApiError::caused_by(&error))?.into_data() else { continue };
            unread.extend_from_slice(&data);
            let Some(end) = data.iter().rposition(|byte| *byte == b'\n') else { continue };
            let whole = unread.len() - data.len() + end + 1;
            let (objects, last_version) = self.read_events(&unread[..whole])?;
            unread.drain(..whole);
            // The version moves on only once they are delivered, since this may be cancelled while it waits.
            self.tell(News::Objects(objects)).await;
            *version = last_version.unwrap_or(std::mem::take(version));
        }
        Ok(())
    }

    fn read_events(&self, lines: &[u8]) -> Result<(Vec<T>, Option<String>), ApiError> {
        let (sharing, mut objects, mut version) = (Sharing::default(), Vec::new(), None);
        for event in documents(lines)? {
            let object = event.root().get("object");
            match event.root().get("type").text() {
                Some("BOOKMARK") => {}
                Some(verb @ ("ADDED" | "MODIFIED" | "DELETED")) => {
                    objects.push((self.convert)(&sharing, object, verb == "DELETED"));
                }
                _ => {
                    let code = object.get("code").as_i64().and_then(|code| code.try_into().ok()).unwrap_or(500);
                    let message = object.get("message").text().unwrap_or("the watch failed").into();
                    return Err(ApiError::Status { code, message, retry_after: None });
                }
            }
            version = Some(version_of(object).to_owned());
        }
        Ok((objects, version))
    }
}

pub(crate) fn version_of(object: Value<'_>) -> &str {
    object.get("metadata").get("resourceVersion").text().unwrap_or_default()
}
