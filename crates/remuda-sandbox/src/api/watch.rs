//! Watches.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::sync::watch;

use super::filter::Filter;
use super::render::{CHUNK, Renderer};
use super::{Call, Content, Reply, list};
use crate::catalog::Api;
use crate::json::{self, Json};
use crate::state::{Shared, State};
use crate::status::{Cause, Status};
use crate::store::{Change, Doc};

const USUAL_TIMEOUT: u64 = 1800;
const LONGEST_TIMEOUT: u64 = 7 * 24 * 3600;
/// Changes taken from the history at a time.
const BATCH: usize = 2000;

enum Event {
    Object(&'static str, Doc),
    Bookmark { version: u64, ends_initial_events: bool },
    Error(Status),
}

pub(crate) struct Watcher {
    pub(crate) timeout: Duration,
    /// Says when there may be more to poll.
    pub(crate) changes: watch::Receiver<u64>,
    api: Arc<Api>,
    filter: Filter,
    renderer: Renderer,
    wants_bookmarks: bool,
    /// Changes up to this version are sent or pending.
    seen: u64,
    pending: VecDeque<Event>,
    ended: bool,
}

pub(super) fn start(call: &Call<'_>, state: &mut State) -> Result<Reply, Status> {
    let request = call.request;
    let (filter, asked) = (Filter::of(call)?, list::asked_version(call, state)?);
    let is_explicit = !request.parameter("sendInitialEvents").is_empty();
    if is_explicit && request.parameter("resourceVersionMatch") != "NotOlderThan" {
        let why = "sendInitialEvents requires setting resourceVersionMatch to NotOlderThan";
        return Err(request.bad_option(Cause::forbidden("resourceVersionMatch", why)));
    }
    let sends_initial = if is_explicit { request.flag("sendInitialEvents") } else { asked == 0 };
    let seen = if sends_initial || asked == 0 { state.store.version() } else { asked };
    let (wants_bookmarks, mut pending) = (request.flag("allowWatchBookmarks"), VecDeque::new());
    if sends_initial {
        let docs = state.store.snapshot(call.api.resource);
        pending.extend(filter.select(&docs, None).map(|doc| Event::Object("ADDED", doc.clone())));
        if is_explicit && wants_bookmarks {
            pending.push_back(Event::Bookmark { version: seen, ends_initial_events: true });
        }
    }
    let seconds = request.number("timeoutSeconds")?.filter(|seconds| *seconds > 0).unwrap_or(USUAL_TIMEOUT);
    Ok(Reply::of(Content::Watch(Box::new(Watcher {
        timeout: Duration::from_secs(seconds.min(LONGEST_TIMEOUT)),
        changes: state.store.history(call.api.resource).latest.subscribe(),
        api: call.api.clone(),
        renderer: Renderer::of(call, state.store.now)?,
        filter,
        wants_bookmarks,
        seen,
        pending,
        ended: false,
    }))))
}

impl Watcher {
    pub(crate) fn is_over(&self) -> bool {
        self.ended && self.pending.is_empty()
    }

    /// The next lines to send, or none if the client has them all.
    pub(crate) fn poll(&mut self, shared: &Shared, bookmark: bool) -> Vec<u8> {
        while self.pending.is_empty() && !self.ended && self.fetch(shared) {}
        if bookmark && self.wants_bookmarks && !self.ended {
            self.pending.push_back(Event::Bookmark { version: self.seen, ends_initial_events: false });
        }
        let mut out = Vec::new();
        while out.len() < CHUNK
            && let Some(event) = self.pending.pop_front()
        {
            self.write(event, &mut out);
        }
        out
    }

    /// Says whether the history has more.
    fn fetch(&mut self, shared: &Shared) -> bool {
        let mut state = shared.peek();
        self.renderer.now = state.backend.now();
        let (newest, is_served) =
            (state.store.version(), state.catalog.find(&self.api.api_version, self.api.plural()).is_some());
        let batch =
            state.store.history(self.api.resource).since(self.seen).map(|all| all.take(BATCH).cloned().collect());
        drop(state);
        let batch: Vec<Change> = batch.unwrap_or_else(|oldest| {
            let message = format!("too old resource version: {} ({oldest})", self.seen);
            self.pending.push_back(Event::Error(Status::new(410, "Expired", message)));
            self.ended = true;
            Vec::new()
        });
        let more = batch.get(BATCH - 1).map(|last| last.version);
        self.seen = more.unwrap_or(newest);
        self.ended |= more.is_none() && !is_served;
        self.pending.extend(batch.into_iter().filter_map(|change| event_of(change, &self.filter)));
        more.is_some()
    }

    fn write(&mut self, event: Event, out: &mut Vec<u8>) {
        match event {
            Event::Object(kind, doc) => {
                out.extend(format!(r#"{{"type":"{kind}","object":"#).bytes());
                self.renderer.single(&doc, out);
                out.push(b'}');
            }
            Event::Bookmark { version, ends_initial_events } => {
                let mut metadata = json!({"resourceVersion": version.to_string()});
                metadata.set("annotations", ends_initial_events.then(|| json!({"k8s.io/initial-events-end": "true"})));
                json::write(out, &json!({"type": "BOOKMARK", "object": self.renderer.bare(metadata)}));
            }
            Event::Error(status) => json::write(out, &json!({"type": "ERROR", "object": status.to_json()})),
        }
        out.push(b'\n');
    }
}

/// To enter a selector is to be added, and to leave it is to be deleted.
fn event_of(change: Change, filter: &Filter) -> Option<Event> {
    match (change.old.filter(|doc| filter.matches(doc)), change.new.filter(|doc| filter.matches(doc))) {
        (None, None) => None,
        (None, Some(new)) => Some(Event::Object("ADDED", new)),
        (Some(_), Some(new)) => Some(Event::Object("MODIFIED", new)),
        (Some(mut old), None) => {
            old.version = change.version;
            Some(Event::Object("DELETED", old))
        }
    }
}
