//! Leader election, with one Lease for each controller, so that two processes never run the same one.
//! It is written by hand, since the libraries hold a single Lease and put no fence on writes.
//!
//! Every process holds it in `kube-system`, whatever its `--lease-namespace`, and also wherever else a Lease has that
//! name, since the first release holds it in only one namespace of its own choosing.
//!
//! Another replica's clock is not trusted: its lease has run out once it has been seen unchanged for its whole length.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use remuda_document::{Document, Value};
use remuda_model::Sym;
use serde_json::json;

use crate::api::{Api, ApiError, Fence, Kind, Request, Subject, version_of};
use crate::clock::{fine_stamp, time_of_day};
use crate::driver::Options;
use crate::health::IS_STANDING_BY;

const CLUSTER_WIDE: &str = "kube-system";

pub(crate) struct Election {
    api: Api,
    identity: String,
    length: Duration,
    names: Vec<String>,
    /// `--lease-namespace`.
    home: Sym,
    /// By [`rank`].
    leases: BTreeMap<(bool, Sym, usize), Lease>,
    fence: Fence,
    /// The lease that it last said it was waiting for, with its holder.
    awaited: Option<(Subject, String)>,
}

struct Lease {
    subject: Subject,
    /// `None` while there is no such object.
    object: Option<Document>,
    /// Since when it has been seen at this version.
    unchanged_since: Instant,
}

/// The order in which leases are taken, so that two replicas cannot each hold what the other waits for.
fn rank(namespace: Sym, name: usize) -> (bool, Sym, usize) {
    (namespace != CLUSTER_WIDE, namespace, name)
}

impl Election {
    pub(crate) fn new(api: &Api, options: &Options, fence: Fence) -> Election {
        let names = options.controllers().map(|name| match name {
            "scheduler" => format!("remuda-scheduler-{}", options.scheduler_name),
            name => format!("remuda-{name}"),
        });
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "remuda".into());
        let unique = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), std::process::id());
        let (identity, length) = (format!("{host}_{unique:016x}"), options.lease_duration);
        let (api, names, home) = (api.writing(None), names.collect(), options.lease_namespace);
        Election { api, identity, length, names, home, leases: BTreeMap::new(), fence, awaited: None }
    }

    fn period(&self) -> Duration {
        self.length * 2 / 15
    }

    /// Fails only on what waiting will not cure.
    pub(crate) async fn win(&mut self) -> Result<(), ApiError> {
        tracing::info!(identity = self.identity, "waiting for the leases");
        loop {
            let outcome = self.bid().await;
            IS_STANDING_BY.store(matches!(outcome, Ok(false)), Ordering::Relaxed);
            match outcome {
                Ok(true) => return Ok(()),
                Ok(false) => {}
                Err(error) if matches!(error.code(), Some(404 | 422)) => return Err(error),
                Err(error) => tracing::warn!(%error, "could not reach the leases"),
            }
            tokio::time::sleep(self.period()).await;
        }
    }

    /// Ends when the fence closes.
    pub(crate) async fn keep(&mut self) {
        while let Some(until) = self.fence.until() {
            let renewal = async {
                tokio::time::sleep(self.period()).await;
                self.bid().await
            };
            match tokio::time::timeout_at(until.into(), renewal).await {
                Ok(Ok(true)) => {}
                Ok(Err(error)) => tracing::warn!(%error, "could not renew the leases"),
                Ok(Ok(false)) | Err(_) => self.fence.set(None),
            }
        }
    }

    /// Lets another replica start at once.
    pub(crate) async fn resign(&self) {
        self.fence.set(None);
        for Lease { subject, .. } in self.leases.values().rev() {
            let Ok(Some(lease)) = self.api.get(subject).await else { continue };
            if holder(lease.root()) == self.identity {
                let patch =
                    json!({"metadata": {"resourceVersion": version_of(lease.root())}, "spec": {"holderIdentity": ""}});
                let _ = self.api.send(Request::merge(subject.path(), &patch)).await;
            }
        }
    }

    /// Takes or renews leases up to the first that it cannot have, and says whether it has them all.
    async fn bid(&mut self) -> Result<bool, ApiError> {
        let began = Instant::now();
        self.look().await?;
        for lease in self.leases.values() {
            let held = lease.other_holder(&self.identity).map(|holder| (lease.subject.clone(), holder.to_owned()));
            if held.is_some() || !self.take(lease).await? {
                if let Some((lease, holder)) = held.filter(|held| self.awaited.as_ref() != Some(held)) {
                    tracing::info!(%lease, holder, "another process holds a lease, so this one stands by");
                    self.awaited = Some((lease, holder));
                }
                self.fence.set(None);
                return Ok(false);
            }
        }
        // The last third is left for requests that are already on their way.
        self.fence.set(Some(began + self.length * 2 / 3));
        self.awaited = None;
        Ok(true)
    }

    /// Even a lease that it may not take yet is looked at, so that they all run out together.
    async fn look(&mut self) -> Result<(), ApiError> {
        let mut found = BTreeMap::new();
        for (index, name) in self.names.iter().enumerate() {
            let request = Request::get(format!("{}?fieldSelector=metadata.name%3D{name}", Kind::Lease.path("")));
            let list = self.api.send_within(request, self.length / 3).await?.document()?;
            let wanted = [CLUSTER_WIDE, &self.home].map(|namespace| (Kind::Lease.named(namespace, name), None));
            let listed = list.root().get("items").items().map(|it| (Kind::Lease.of_object(it), Some(it.to_document())));
            for (subject, object) in wanted.into_iter().chain(listed).filter(|(it, _)| *it.key.name == **name) {
                let rank = rank(subject.key.namespace, index);
                let mut lease = Lease { subject, object, unchanged_since: Instant::now() };
                if let Some(known) = self.leases.get(&rank).filter(|known| known.version() == lease.version()) {
                    lease.unchanged_since = known.unchanged_since;
                }
                found.insert(rank, lease);
            }
        }
        self.leases = found;
        Ok(())
    }

    /// False if another was quicker.
    async fn take(&self, Lease { subject, object, .. }: &Lease) -> Result<bool, ApiError> {
        let now = fine_stamp(time_of_day());
        let seconds = self.length.as_millis().div_ceil(1000) as u64;
        let mut spec = json!({"holderIdentity": self.identity, "leaseDurationSeconds": seconds, "renewTime": now});
        let request = match object.as_ref().map(Document::root) {
            None => {
                spec["acquireTime"] = now.into();
                let lease = json!({"metadata": {"name": &*subject.key.name}, "spec": spec});
                Request::post(Kind::Lease.path(&subject.key.namespace), &lease)
            }
            Some(lease) => {
                if holder(lease) != self.identity {
                    let transitions = lease.get("spec").get("leaseTransitions").as_i64().unwrap_or(0);
                    spec["acquireTime"] = now.into();
                    spec["leaseTransitions"] = (transitions + 1).min(i32::MAX.into()).into();
                }
                let patch = json!({"metadata": {"resourceVersion": version_of(lease)}, "spec": spec});
                Request::merge(subject.path(), &patch)
            }
        };
        match self.api.send_within(request, self.length / 3).await {
            Err(error) if error.code() == Some(409) || error.code() == Some(404) && object.is_some() => Ok(false),
            answer => answer.map(|_| true),
        }
    }
}

impl Lease {
    fn version(&self) -> Option<&str> {
        self.object.as_ref().map(|object| version_of(object.root()))
    }

    /// Whoever else holds it, unless it has run out.
    fn other_holder(&self, own: &str) -> Option<&str> {
        let lease = self.object.as_ref()?.root();
        let seconds = lease.get("spec").get("leaseDurationSeconds").as_i64().unwrap_or(0).unsigned_abs();
        let is_current = self.unchanged_since.elapsed() < Duration::from_secs(seconds);
        Some(holder(lease)).filter(|holder| is_current && !holder.is_empty() && *holder != own)
    }
}

fn holder(lease: Value<'_>) -> &str {
    lease.get("spec").get("holderIdentity").text().unwrap_or_default()
}
