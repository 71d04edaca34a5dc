//! A pool's status, as its AWSNodePool stores it.

use remuda_document::Value;
use remuda_model::read::{pool_lessons, timestamp};
use remuda_model::{
    Backoff, Eviction, Learned, Order, PodKey, Pool, PoolState, PoolStatus, Purchase, PurchaseState, Registration,
    Removal, Resources, Roll, Slot, Span, Sym, Taint, WorkloadKey,
};
use serde_json::{Value as Json, json};

use crate::clock::fine_stamp;

/// As a merge patch: what is absent is `null`, and maps are lists, so that each replaces the old one whole.
pub(crate) fn write(status: &PoolStatus) -> Json {
    let order = |(token, Order { slot, since, for_pods }): (&Sym, &Order)| {
        json!({
            "token": token.as_str(), "zone": slot.zone.as_deref(), "instanceType": slot.instance_type.as_deref(),
            "since": fine_stamp(*since), "forPods": for_pods,
        })
    };
    let removal = |(instance, Removal { node, reason, stage, since }): (&Sym, &Removal)| {
        json!({
            "instance": instance.as_str(), "node": node.as_deref(), "reason": format!("{reason:?}"),
            "stage": format!("{stage:?}"), "since": fine_stamp(*since),
        })
    };
    let eviction = |(pod, Eviction { machine, workload, created, since, abandoned_with }): (&PodKey, &Eviction)| {
        json!({
            "namespace": &*pod.namespace, "pod": &*pod.name, "created": fine_stamp(*created), "instance": &**machine,
            "kind": &*workload.kind, "workload": &*workload.name, "since": fine_stamp(*since),
            "abandonedWith": abandoned_with.map(|fingerprint| fingerprint.to_string()),
        })
    };
    let backoff = status.backoff.as_ref().map(|Backoff { since, length, reason }| {
        json!({"since": fine_stamp(*since), "milliseconds": length.0, "reason": &**reason})
    });
    let upgrade = |roll: Roll| json!({"since": fine_stamp(roll.since), "afterToken": roll.upgrades_after.as_deref()});
    let rolled = status.rolled.map(|(since, until)| json!({"since": fine_stamp(since), "until": fine_stamp(until)}));
    let reason =
        if let Some(PoolState::Error(why)) = &status.state { Some(&**why) } else { status.waits_for.as_deref() };
    json!({
        "state": status.state.as_ref().map(PoolState::name),
        "reason": reason,
        "targetNodeCount": status.target,
        "intent": {
            "revision": status.revision,
            "tokensUsed": status.tokens_used,
            "orders": status.orders.iter().map(order).collect::<Json>(),
            "removals": status.removals.iter().map(removal).collect::<Json>(),
            "evictions": status.evictions.iter().map(eviction).collect::<Json>(),
            "waitsFor": status.waits_for.as_deref(),
            "backoff": backoff,
            "lastScaleUp": status.last_scale_up.map(fine_stamp),
            "lastScaleDown": status.last_scale_down.map(fine_stamp),
            "lastFailedScaleDown": status.last_failed_scale_down.map(fine_stamp),
            "version": status.version.as_deref(),
            "upgrade": status.upgrade.map(upgrade),
            "rolled": rolled,
            "learned": status.learned.as_ref().map(write_learned),
            "purchases": status.purchases.iter().map(write_purchase).collect::<Json>(),
        },
    })
}

fn write_learned(Learned { basis, after_token, registration, node }: &Learned) -> Json {
    let registration =
        registration.as_deref().map(|Registration { labels, taints, startup_taints, capacity, allocatable }| {
            json!({
                "labels": labels.iter().map(|(key, value)| format!("{key}={value}")).collect::<Json>(),
                "taints": taints.iter().map(write_taint).collect::<Json>(),
                "startupTaints": startup_taints.iter().map(|key| key.as_str()).collect::<Json>(),
                "capacity": write_resources(capacity),
                "allocatable": write_resources(allocatable),
            })
        });
    json!({"basis": &**basis, "afterToken": after_token, "registration": registration, "node": node.as_deref()})
}

fn write_purchase((pods, Purchase { first_token, zones, newest_pod, misses, state }): (&u64, &Purchase)) -> Json {
    let mut purchase = json!({
        "pods": format!("{pods:016x}"), "firstToken": first_token, "newestPod": fine_stamp(*newest_pod), "misses": misses,
        "zones": zones.iter().map(|zone| zone.as_str()).collect::<Json>(),
    });
    match state {
        PurchaseState::Open => {}
        PurchaseState::Failed => purchase["failed"] = true.into(),
        PurchaseState::GivenUp(why) => purchase["givenUp"] = (**why).into(),
    }
    purchase
}

fn write_resources(resources: &Resources) -> Json {
    resources.quantities().map(|(name, amount)| format!("{name}={amount}")).collect()
}

fn write_taint(taint: &Taint) -> Json {
    json!({"key": &*taint.key, "value": &*taint.value, "effect": taint.effect.name()})
}

/// The labels and taints that a pool keeps for life, in the form of its spec. Those of one that is at fault may yet change.
pub(crate) fn created_with(pool: &Pool) -> Option<Json> {
    let spec = pool.spec.as_ref().filter(|_| pool.fault.is_none())?;
    let labels: Json = spec.labels.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
    Some(
        json!({"name": &*pool.name, "labels": labels, "taints": spec.taints.iter().map(write_taint).collect::<Json>()}),
    )
}

/// An entry that cannot be read is left out. The autoscaler then finds its machine through the provider.
pub(crate) fn read(status: Value) -> PoolStatus {
    let intent = status.get("intent");
    let (backoff, rolled) = (intent.get("backoff"), intent.get("rolled"));
    let text = |holder: Value| holder.get("reason").text().unwrap_or_default().into();
    let states = [PoolState::Resizing, PoolState::Provisioned, PoolState::Error(text(status))];
    let length = Span(backoff.get("milliseconds").as_i64().unwrap_or(0));
    PoolStatus {
        revision: count(intent.get("revision")),
        target: count(status.get("targetNodeCount")),
        state: states.into_iter().find(|state| status.get("state").text() == Some(state.name())),
        orders: intent.get("orders").items().filter_map(order).collect(),
        removals: intent.get("removals").items().filter_map(removal).collect(),
        evictions: intent.get("evictions").items().filter_map(eviction).collect(),
        waits_for: intent.get("waitsFor").text().map(From::from),
        backoff: timestamp(backoff.get("since")).map(|since| Backoff { since, length, reason: text(backoff) }),
        last_scale_up: timestamp(intent.get("lastScaleUp")),
        last_scale_down: timestamp(intent.get("lastScaleDown")),
        last_failed_scale_down: timestamp(intent.get("lastFailedScaleDown")),
        rolled: timestamp(rolled.get("since")).zip(timestamp(rolled.get("until"))),
        upgrade: upgrade(intent.get("upgrade")),
        ..pool_lessons(intent)
    }
}

fn upgrade(item: Value) -> Option<Roll> {
    Some(Roll::upgrade(timestamp(item.get("since"))?, word(item.get("afterToken"))?))
}

fn order(item: Value) -> Option<(Sym, Order)> {
    let slot = Slot { zone: word(item.get("zone")), instance_type: word(item.get("instanceType")) };
    let (since, for_pods) = (timestamp(item.get("since"))?, item.get("forPods").as_bool() == Some(true));
    Some((word(item.get("token"))?, Order { slot, since, for_pods }))
}

fn removal(item: Value) -> Option<(Sym, Removal)> {
    let removal = Removal {
        node: word(item.get("node")),
        reason: item.get("reason").text()?.parse().ok()?,
        stage: item.get("stage").text()?.parse().ok()?,
        since: timestamp(item.get("since"))?,
    };
    Some((word(item.get("instance"))?, removal))
}

fn eviction(item: Value) -> Option<(PodKey, Eviction)> {
    let namespace = word(item.get("namespace"))?;
    let eviction = Eviction {
        machine: word(item.get("instance"))?,
        workload: WorkloadKey { namespace, kind: word(item.get("kind"))?, name: word(item.get("workload"))? },
        created: timestamp(item.get("created"))?,
        since: timestamp(item.get("since"))?,
        abandoned_with: item.get("abandonedWith").text().and_then(|text| text.parse().ok()),
    };
    Some((PodKey { namespace, name: item.get("pod").text()?.into() }, eviction))
}

fn word(value: Value) -> Option<Sym> {
    value.text().map(Sym::from)
}

fn count<T: TryFrom<i64> + Default>(value: Value) -> T {
    value.as_i64().and_then(|count| count.try_into().ok()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use remuda_document::Document;
    use remuda_model::{Effect, RemovalReason, RemovalStage, Time};
    use strum::VariantArray;

    use super::*;

    #[test]
    fn a_status_reads_back_as_it_was_written() {
        let at = |offset: i64| Time(1_767_225_600_123 + offset);
        let slot = Slot { zone: Some("us-east-1a".into()), instance_type: None };
        let removals =
            RemovalStage::VARIANTS.iter().zip(RemovalReason::VARIANTS.iter().cycle()).map(|(&stage, &reason)| {
                (Sym::from(format!("i-{stage:?}")), Removal { node: Some("n".into()), reason, stage, since: at(1) })
            });
        let size =
            Resources { cpu: 1930, memory: 7 << 30, ephemeral_storage: 5, pods: 29, other: vec![("a.io/b".into(), 2)] };
        let registration = Registration {
            labels: [("disk", "ssd"), ("node-role.kubernetes.io/web", "")].into_iter().collect(),
            taints: vec![Taint::new("dedicated", Effect::NoExecute)],
            startup_taints: vec!["booting".into()],
            capacity: Resources { cpu: 2000, ..size.clone() },
            allocatable: size,
        };
        let states = [PurchaseState::Open, PurchaseState::Failed, PurchaseState::GivenUp("it is tainted".into())];
        let purchase =
            |state| Purchase { first_token: 8, zones: vec!["us-east-1a".into()], newest_pod: at(9), misses: 1, state };
        let workload = WorkloadKey::new("shop", "Deployment", "web");
        let eviction =
            Eviction { machine: "i-1".into(), workload, created: at(9), since: at(10), abandoned_with: Some(u64::MAX) };
        let full = PoolStatus {
            revision: 7,
            target: 3,
            state: Some(PoolState::Error("no capacity".into())),
            tokens_used: 9,
            orders: [(Sym::from("t-9"), Order { slot, since: at(2), for_pods: true })].into_iter().collect(),
            removals: removals.collect(),
            evictions: [(PodKey { namespace: "shop".into(), name: "web-1".into() }, eviction)].into_iter().collect(),
            waits_for: Some("a bare pod".into()),
            backoff: Some(Backoff { since: at(3), length: Span::minutes(5), reason: "no capacity".into() }),
            last_scale_up: Some(at(4)),
            last_scale_down: Some(at(5)),
            last_failed_scale_down: Some(at(6)),
            rolled: Some((at(7), at(8))),
            version: Some("1.34.3".into()),
            upgrade: Some(Roll::upgrade(at(7), "t-3".into())),
            learned: Some(Learned {
                basis: "instanceType=m5.large".into(),
                after_token: 2,
                registration: Some(registration.into()),
                node: Some("n".into()),
            }),
            purchases: [0, 7_u64, u64::MAX].into_iter().zip(states.map(purchase)).collect(),
        };
        for status in [PoolStatus::default(), full] {
            assert_eq!(read(Document::from_json(&write(&status)).root()), status);
        }
    }
}
