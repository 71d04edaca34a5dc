//! The LimitRanger plugin.

use crate::{Bounds, Container, Key, PodSpec, Policies, Quantity, ResourceList, Sym, format_amount, names};

pub(super) fn apply(policies: &Policies, namespace: Sym, spec: &mut PodSpec) -> Result<(), String> {
    let ranges = Key::within(&policies.limit_ranges, namespace);
    for (_, range) in ranges.clone() {
        for container in &mut spec.containers {
            container.limits.merge(&range.default_limits, |own, _| own);
            container.requests.merge(&range.default_requests, |own, _| own);
        }
    }
    for (key, range) in ranges {
        for Container { name, requests, limits, .. } in &spec.containers {
            within_own_limits(requests, limits)
                .and_then(|()| within(&range.container, requests, limits))
                .map_err(|fault| format!("under LimitRange {key}, container {name} {fault}"))?;
        }
        let containers = PodSpec { containers: spec.containers.clone(), ..PodSpec::default() };
        let requests = containers.total(&spec.requests, |container| container.requests.clone());
        let limits = containers.total(&spec.limits, |container| container.limits.clone());
        within(&range.pod, &requests, &limits).map_err(|fault| format!("under LimitRange {key}, the pod {fault}"))?;
    }
    Ok(())
}

/// A default limit can be below a request that was written.
fn within_own_limits(requests: &ResourceList, limits: &ResourceList) -> Result<(), String> {
    for (name, request) in requests.iter() {
        if let Some(limit) = limits.get(&name).filter(|limit| request > *limit) {
            return Err(format!("requests {} {name}, above its limit of {}", show(name, request), show(name, limit)));
        }
    }
    Ok(())
}

fn within(bounds: &Bounds, requests: &ResourceList, limits: &ResourceList) -> Result<(), String> {
    let amounts = |name: Sym| requests.get(&name).into_iter().chain(limits.get(&name));
    for (name, least) in bounds.min.iter() {
        if requests.get(&name).is_none() || amounts(name).any(|amount| amount < least) {
            return Err(format!("must request at least {} {name}", show(name, least)));
        }
    }
    for (name, most) in bounds.max.iter() {
        if limits.get(&name).is_none() || amounts(name).any(|amount| amount > most) {
            return Err(format!("must have a limit of at most {} {name}", show(name, most)));
        }
    }
    for (name, ratio) in bounds.max_limit_ratio.iter() {
        let [request, limit] = [requests, limits].map(|list| list.get(&name).unwrap_or_default().0);
        if request == 0 || limit == 0 || limit.saturating_mul(1000) > request.saturating_mul(ratio.0) {
            return Err(format!("must have a {name} limit of at most {} times its request", ratio.0 as f64 / 1000.0));
        }
    }
    Ok(())
}

fn show(name: Sym, quantity: Quantity) -> String {
    format_amount(&name, if name == names::CPU { quantity.millis() } else { quantity.units() })
}
