//! All that is under the server's one lock.

mod collector;
mod deletion;
mod roles;
mod seed;

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::sync::watch;

pub(crate) use self::deletion::{DeleteOptions, check_preconditions};
use crate::api::Pages;
use crate::backend::{Backend, Via, Written};
use crate::catalog::Catalog;
use crate::json::Json;
use crate::resource::Resource;
use crate::store::{Doc, Key, Store};
use crate::token::Issuer;

/// A backend that keeps making what the collector keeps deleting must not hold the lock for ever.
const MOST_ROUNDS: usize = 50;

pub(crate) struct State {
    pub(crate) store: Store,
    pub(crate) backend: Box<dyn Backend>,
    pub(crate) catalog: Catalog,
    pub(crate) pages: Pages,
    pub(crate) issuer: Issuer,
    /// The certificate that clients trust, in PEM.
    authority: String,
    /// Documents whose owners may all be gone.
    suspects: VecDeque<(Resource, Key)>,
    /// Deleted namespaces, and when they are to be emptied.
    reprieved: VecDeque<(Instant, Key)>,
}

pub(crate) struct Shared {
    state: Mutex<State>,
    /// So that a token can be checked without the lock.
    pub(crate) issuer: Issuer,
    /// When the backend next wants to advance.
    pub(crate) wake: watch::Sender<Option<Instant>>,
}

impl Shared {
    pub(crate) fn new(backend: Box<dyn Backend>, authority: String) -> Shared {
        let (store, catalog, pages, suspects, reprieved) = Default::default();
        let issuer = Issuer::new();
        let mut state =
            State { store, backend, catalog, pages, issuer: issuer.clone(), authority, suspects, reprieved };
        state.seed();
        let shared = Shared { state: Mutex::new(state), issuer, wake: watch::Sender::new(None) };
        shared.with(|_| ());
        shared
    }

    /// Runs with the world brought up to the present, and lets the world answer afterwards.
    pub(crate) fn with<T>(&self, act: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.peek();
        state.settle();
        let result = act(&mut state);
        self.wake.send_replace(state.settle().and_then(|wait| Instant::now().checked_add(wait)));
        result
    }

    /// The state as it was left.
    pub(crate) fn peek(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn settle(&mut self) -> Option<Duration> {
        self.store.now = self.backend.now();
        self.collect();
        for _ in 0..MOST_ROUNDS {
            let wait = self.backend.advance(&mut self.store);
            self.store.now = self.backend.now();
            if !self.collect() {
                let reprieve = self.reprieved.front().map(|(end, _)| end.saturating_duration_since(Instant::now()));
                return wait.into_iter().chain(reprieve).min();
            }
        }
        Some(Duration::from_millis(100))
    }

    /// Stores a document, or removes it if it was only waiting for its finalizers, and tells the backend.
    pub(crate) fn commit(&mut self, resource: Resource, via: Via, document: Value) -> Option<Doc> {
        let key = document.key();
        let old = self.store.get(resource, &key).cloned();
        let new = if deletion::is_finished(resource, &document) {
            self.store.remove(resource, &key);
            None
        } else {
            Some(self.store.put(resource, document))
        };
        if old.as_ref().map(|doc| doc.version) != new.as_ref().map(|doc| doc.version) {
            self.backend.written(&Written { resource, via, old: old.as_ref(), new: new.as_ref() }, &mut self.store);
        }
        match (resource, &old, &new) {
            (Resource::NAMESPACES, None, _) => self.furnish(&key.name),
            (Resource::SERVICE_ACCOUNTS | Resource::CONFIG_MAPS, _, None) => self.furnish(&key.namespace),
            (Resource::SECRETS, None, Some(secret)) => self.give_token(secret),
            (Resource::CLUSTER_ROLES, ..) => self.aggregate_roles(),
            _ => {}
        }
        if via == Via::Object && new.as_ref().is_some_and(|doc| doc.has_owners()) {
            self.suspects.push_back((resource, key));
        }
        new
    }
}
