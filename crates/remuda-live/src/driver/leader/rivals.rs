//! Looks for other autoscalers. Two on one cluster each add nodes for the same pods, and remove the room that the
//! other counts on.

use std::time::{Duration, Instant};

use remuda_document::{Diagnostic, Value};
use remuda_model::read::timestamp;
use remuda_model::{Span, Time};

use crate::Failure;
use crate::api::{Api, ApiError, Fence, Kind, NODE_LEASES, Subject};
use crate::clock::{duration, time_of_day};
use crate::driver::Options;

/// Both report every few seconds. This leaves room for a restart, and for clocks that differ.
const RECENT: Span = Span::minutes(5);
const PERIODS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(10)];
/// How long a look that found none counts, while the next ones get no answer.
const TRUSTED_FOR: Duration = Duration::from_secs(30);
const CLUSTER_AUTOSCALER: &str = "Cluster Autoscaler";
const KARPENTER: &str = "Karpenter";
/// With the word by which their Leases, pods and programs are known.
const RIVALS: [(&str, &str); 2] = [(CLUSTER_AUTOSCALER, "cluster-autoscaler"), (KARPENTER, "karpenter")];

#[derive(derive_more::Display)]
#[display("{rival} is at work here, as {subject} shows")]
struct Trace {
    rival: &'static str,
    subject: Subject,
    is_recent: bool,
}

fn matter(options: &Options) -> bool {
    options.enabled.autoscaler && !options.take_over
}

pub(crate) async fn refuse_to_start(options: &Options, api: &Api) -> Result<(), Failure> {
    if !matter(options) {
        return Ok(());
    }
    let found = find(api).await.map_err(|error| api.failure("look for Cluster Autoscaler and Karpenter", &error))?;
    let hint = "stop it first, or give --take-over";
    match found {
        Some(trace) if options.dry_run => tracing::warn!("{trace}; outside a dry run, {hint}"),
        Some(trace) => return Err(Failure::Usage(Diagnostic::error(trace.to_string()).hint(hint))),
        None => {}
    }
    Ok(())
}

/// The task keeps the fence open for as long as no rival is known to be at work. `None` if rivals do not matter.
pub(crate) fn keep_looking(options: &Options, api: &Api) -> Option<(Fence, impl Future<Output = ()> + use<>)> {
    let alone = Fence::default();
    let (api, period) =
        (api.clone(), duration(options.settings.autoscaler.scan_interval).clamp(PERIODS[0], PERIODS[1]));
    (matter(options) && !options.dry_run).then_some((alone.clone(), async move {
        let mut said = None;
        loop {
            let began = Instant::now();
            let found = find(&api).await;
            match &found {
                Ok(None) => alone.set(Some(began + TRUSTED_FOR)),
                Err(error) if error.is_passing() => {}
                _ => alone.set(None),
            }
            let reason = match &found {
                Ok(trace) => trace.as_ref().map(Trace::to_string),
                Err(error) => alone.until().is_none().then(|| format!("it cannot look for other autoscalers: {error}")),
            };
            match &reason {
                _ if reason == said => {}
                Some(reason) => tracing::warn!(reason, "the autoscaler holds still"),
                None => tracing::info!("no other autoscaler is at work, so this one goes on"),
            }
            said = reason;
            tokio::time::sleep(if found.is_err() { PERIODS[0] } else { period }).await;
        }
    }))
}

async fn find(api: &Api) -> Result<Option<Trace>, ApiError> {
    let mut traces = list(api, Kind::Lease, &format!("metadata.namespace!={NODE_LEASES}"), rival_of_lease).await?;
    // By its name, RBAC can allow this one ConfigMap in every namespace, and no other.
    let status = "metadata.name=cluster-autoscaler-status";
    traces.extend(list(api, Kind::ConfigMap, status, |_| Some(CLUSTER_AUTOSCALER)).await?);
    // A Karpenter that the cloud runs may show no Lease. Where one shows, it tells whether the NodePools are left over.
    if !traces.iter().any(|trace| trace.rival == KARPENTER) {
        match list(api, Kind::NodePool, "", |_| Some(KARPENTER)).await {
            Err(error) if error.code() == Some(404) => {}
            pools => traces.extend(pools?),
        }
    }
    Ok(traces.into_iter().find(|trace| trace.is_recent))
}

async fn list(
    api: &Api,
    kind: Kind,
    fields: &str,
    rival_of: fn(Value) -> Option<&'static str>,
) -> Result<Vec<Trace>, ApiError> {
    let trace = |object: Value| {
        // One that gives no time is taken to be current.
        let is_recent = last_update(object).is_none_or(|time| time_of_day() - time < RECENT);
        Some(Trace { rival: rival_of(object)?, subject: kind.of_object(object), is_recent })
    };
    api.pages(kind.path(""), Some(("fieldSelector", fields))).read_all(trace).await
}

/// A Lease may be given any name, but its holder is named after a pod, and its writer after a program.
fn rival_of_lease(lease: Value) -> Option<&'static str> {
    let metadata = lease.get("metadata");
    let writers = || metadata.get("managedFields").items().filter_map(|writer| writer.get("manager").text());
    let names = [metadata.get("name"), lease.get("spec").get("holderIdentity")].map(Value::text);
    let is_named = |word: &str| names.into_iter().flatten().chain(writers()).any(|name| name.contains(word));
    // Remuda's own are held under the name of its host, which may be anything.
    let is_own = names[0].is_some_and(|name| name.starts_with("remuda-")) && writers().any(|name| name == "remuda");
    RIVALS.into_iter().find(|(_, word)| !is_own && is_named(word)).map(|(rival, _)| rival)
}

/// The ConfigMap's time is in Go's default form: `2026-01-02 15:04:05.999 -0700 MST`.
fn last_update(object: Value) -> Option<Time> {
    let noted = object.get("metadata").get("annotations").get("cluster-autoscaler.kubernetes.io/last-updated");
    timestamp(object.get("spec").get("renewTime")).or_else(|| {
        let mut parts = noted.text()?.split(' ');
        let instant: jiff::Timestamp = format!("{}T{}{}", parts.next()?, parts.next()?, parts.next()?).parse().ok()?;
        Some(Time(instant.as_millisecond()))
    })
}
