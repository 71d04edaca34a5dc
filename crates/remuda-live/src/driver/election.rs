//! Leader election, with one Lease for each controller, so that two processes never run the same one.
//!
//! Another replica's clock is not trusted: its lease has run out once it has been seen unchanged for its whole length.

use std::time::{Duration, Instant};

use remuda_document::Value;
use serde_json::json;

use super::Options;
use crate::api::{Api, ApiError, Fence, Kind, Request, Subject};
use crate::clock::{fine_stamp, time_of_day};
use crate::health::HEALTH;

pub(super) struct Election {
    api: Api,
    identity: String,
    length: Duration,
    /// Taken in this order, so that two replicas cannot each hold what the other waits for.
    leases: Vec<Lease>,
    fence: Fence,
}

struct Lease {
    subject: Subject,
    /// Its version, and since when that has been seen.
    seen: Option<(String, Instant)>,
}

impl Election {
    pub(super) fn new(api: &Api, options: &Options, fence: Fence) -> Election {
        let names = options.controllers().map(|name| match name {
            "scheduler" => format!("remuda-scheduler-{}", options.scheduler_name),
            name => format!("remuda-{name}"),
        });
        let lease = |name: String| Lease { subject: Kind::Lease.named(&options.lease_namespace, &name), seen: None };
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "remuda".into());
        let unique = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), std::process::id());
        let (identity, length) = (format!("{host}_{unique:016x}"), options.lease_duration);
        Election { api: api.writing(None), identity, length, leases: names.map(lease).collect(), fence }
    }

    fn period(&self) -> Duration {
        self.length * 2 / 15
    }

    /// Fails only on what waiting will not cure.
    pub(super) async fn win(&mut self) -> Result<(), ApiError> {
        tracing::info!(identity = self.identity, "waiting for the leases");
        loop {
            let outcome = self.bid().await;
            HEALTH.set_standing_by(matches!(outcome, Ok(false)));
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
    pub(super) async fn keep(&mut self) {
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
    pub(super) async fn resign(&self) {
        self.fence.set(None);
        for Lease { subject, .. } in self.leases.iter().rev() {
            let Ok(Some(lease)) = self.api.get(subject).await else { continue };
            if holder(lease.root()) == self.identity {
                let patch =
                    json!({"metadata": {"resourceVersion": version(lease.root())}, "spec": {"holderIdentity": ""}});
                let _ = self.api.send(Request::merge(subject.path(), &patch)).await;
            }
        }
    }

    /// Takes or renews every lease that it can, and says whether it has them all.
    async fn bid(&mut self) -> Result<bool, ApiError> {
        let (began, mut has_all) = (Instant::now(), true);
        for index in 0..self.leases.len() {
            let limit = self.length / 3;
            let bid = tokio::time::timeout(limit, self.bid_for(index, has_all)).await;
            has_all = bid.unwrap_or_else(|_| Err(ApiError::too_slow(limit)))?;
        }
        // The last third is left for requests that are already on their way.
        self.fence.set(has_all.then_some(began + self.length * 2 / 3));
        Ok(has_all)
    }

    /// Even a lease that it may not take yet is looked at, so that they all run out together.
    async fn bid_for(&mut self, index: usize, may_take: bool) -> Result<bool, ApiError> {
        let Lease { subject, seen } = &mut self.leases[index];
        let now = fine_stamp(time_of_day());
        let seconds = self.length.as_millis().div_ceil(1000) as u64;
        let mut spec = json!({"holderIdentity": self.identity, "leaseDurationSeconds": seconds, "renewTime": now});
        let request = match self.api.get(subject).await? {
            None => {
                spec["acquireTime"] = now.into();
                let lease = json!({"metadata": {"name": &*subject.key.name}, "spec": spec});
                Request::post(Kind::Lease.path(&subject.key.namespace), &lease)
            }
            Some(lease) => {
                let (held, version) = (lease.root().get("spec"), version(lease.root()));
                seen.take_if(|(known, _)| known != version);
                let (_, since) = seen.get_or_insert_with(|| (version.into(), Instant::now()));
                let length = held.get("leaseDurationSeconds").as_i64().unwrap_or(0).unsigned_abs();
                match holder(lease.root()) {
                    holder if holder == self.identity => {}
                    holder if !holder.is_empty() && since.elapsed() < Duration::from_secs(length) => return Ok(false),
                    _ => {
                        spec["acquireTime"] = now.into();
                        spec["leaseTransitions"] = (held.get("leaseTransitions").as_i64().unwrap_or(0) + 1).into();
                    }
                }
                Request::merge(subject.path(), &json!({"metadata": {"resourceVersion": version}, "spec": spec}))
            }
        };
        if !may_take {
            return Ok(false);
        }
        match self.api.send(request).await {
            Err(error) if error.code() == Some(409) => Ok(false),
            answer => answer.map(|_| true),
        }
    }
}

fn holder(lease: Value<'_>) -> &str {
    lease.get("spec").get("holderIdentity").text().unwrap_or_default()
}

fn version(lease: Value<'_>) -> &str {
    lease.get("metadata").get("resourceVersion").text().unwrap_or_default()
}
