//! The part of an AWSNodePool's stored status that a rehearsal needs too: what the pool has learned.

use std::sync::Arc;

use remuda_document::Value;

use super::timestamp;
use crate::{
    Learned, PoolStatus, Purchase, PurchaseState, Quantity, Registration, ResourceList, Resources, Sym, Taint,
};

/// What cannot be read is left out, and is learned again from the next node.
pub fn lessons(intent: Value) -> PoolStatus {
    PoolStatus {
        tokens_used: count(intent.get("tokensUsed")),
        version: intent.get("version").text().map(Sym::from),
        learned: learned(intent.get("learned")),
        purchases: intent.get("purchases").items().filter_map(purchase).collect(),
        ..PoolStatus::default()
    }
}

fn learned(value: Value) -> Option<Learned> {
    Some(Learned {
        basis: value.get("basis").text()?.into(),
        after_token: count(value.get("afterToken")),
        registration: registration(value.get("registration")).map(Arc::new),
        node: value.get("node").text().map(Sym::from),
    })
}

fn registration(value: Value) -> Option<Registration> {
    let taint = |item: Value| {
        let (key, value) = (item.get("key").text()?.into(), item.get("value").text().unwrap_or_default().into());
        Some(Taint { key, value, effect: item.get("effect").text()?.parse().ok()? })
    };
    Some(Registration {
        labels: pairs(value.get("labels")).collect(),
        taints: value.get("taints").items().filter_map(taint).collect(),
        startup_taints: words(value.get("startupTaints")),
        capacity: resources(value.get("capacity"))?,
        allocatable: resources(value.get("allocatable"))?,
    })
}

fn purchase(item: Value) -> Option<(u64, Purchase)> {
    let state = match item.get("givenUp").text() {
        Some(why) => PurchaseState::GivenUp(why.into()),
        None if item.get("failed").as_bool() == Some(true) => PurchaseState::Failed,
        None => PurchaseState::Open,
    };
    let purchase = Purchase {
        first_token: count(item.get("firstToken")),
        zones: words(item.get("zones")),
        newest_pod: timestamp(item.get("newestPod"))?,
        misses: count(item.get("misses")),
        state,
    };
    Some((u64::from_str_radix(item.get("pods").text()?, 16).ok()?, purchase))
}

fn resources(list: Value) -> Option<Resources> {
    let amount = |(name, amount): (&str, &str)| Some((Sym::from(name), amount.parse::<Quantity>().ok()?));
    let amounts: ResourceList = pairs(list).map(amount).collect::<Option<_>>()?;
    (!amounts.is_empty()).then(|| Resources::from(&amounts))
}

/// Of a list of `key=value`.
fn pairs(list: Value<'_>) -> impl Iterator<Item = (&str, &str)> {
    list.items().filter_map(|item| item.text()?.split_once('='))
}

fn words(list: Value) -> Vec<Sym> {
    list.items().filter_map(Value::text).map(Sym::from).collect()
}

fn count<T: TryFrom<i64> + Default>(value: Value) -> T {
    value.as_i64().and_then(|count| count.try_into().ok()).unwrap_or_default()
}
