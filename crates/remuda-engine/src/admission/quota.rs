//! ResourceQuotas: what a namespace's pods use of each, and the refusal of what would pass one.

use std::fmt;
use std::ops::Add;

use remuda_model::{
    Cluster, Container, Key, PodSpec, Quantity, Quota, Requirement, ResourceList, Selector, Shape, Sym, names,
};

use super::{Refusal, Request};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Breach {
    /// Each rationed resource, with the containers that do not say how much of it they take.
    Unstated { quota: Sym, resources: Vec<(Sym, Vec<Sym>)> },
    /// Each resource of which there would be too much.
    Exceeded { quota: Sym, resources: Vec<Excess> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Excess {
    resource: Sym,
    requested: Quantity,
    used: Quantity,
    /// As it was written.
    limited: Sym,
}

pub(super) fn judge(cluster: &Cluster, request: Request) -> Result<(), Refusal> {
    let quotas = |namespace| Key::within(&cluster.policies().quotas, namespace);
    let verdict = match request {
        Request::Create(pod) => {
            quotas(pod.namespace).filter(|(_, quota)| covers(quota, &pod.spec)).try_for_each(|(key, quota)| {
                is_stated(key.name, quota, &pod.spec)?;
                fits(key.name, quota, &charge(quota, pod, 1, 1), &used_by_pods(cluster, key.namespace, quota))
            })
        }
        Request::CreateOther { namespace, charge, used } => quotas(namespace)
            .filter(|(_, quota)| quota.scopes.is_empty())
            .try_for_each(|(key, quota)| fits(key.name, quota, charge, used)),
        _ => Ok(()),
    };
    verdict.map_err(Refusal::Quota)
}

/// Counts from tallies, and visits no pod but those that are no longer charged.
pub fn used_by_pods(cluster: &Cluster, namespace: Sym, quota: &Quota) -> ResourceList {
    let cohorts = cluster.cohorts_matching(Some(namespace), &Selector::default()).into_iter();
    let counted = cohorts.map(|it| (&*it.shape, it.tally.pods.into(), (it.tally.active + it.tally.terminating).into()));
    let uncharged = cluster.uncharged_pods(namespace);
    let all = counted.chain(uncharged.map(|pod| (&*pod.shape, 0, -1)));
    let mut used = ResourceList::default();
    for (shape, pods, unfinished) in all.filter(|(shape, ..)| covers(quota, &shape.spec)) {
        used.merge(&charge(quota, shape, pods, unfinished), Add::add);
    }
    used
}

/// What so many like pods count for, of what a quota rations. One that has finished counts only as an object.
fn charge(quota: &Quota, Shape { spec, demand, .. }: &Shape, pods: i64, unfinished: i64) -> ResourceList {
    let of_one = |rationed: &str| match rationed.strip_prefix("limits.") {
        Some(resource) => spec.total(&spec.limits, |container| container.limits.clone()).get(resource),
        None => match rationed.strip_prefix("requests.").unwrap_or(rationed) {
            names::CPU => Some(Quantity(demand.requests.cpu.into())),
            resource => Some(Quantity::of_units(demand.requests.get(resource))).filter(|amount| amount.0 > 0),
        },
    };
    let amount = |(rationed, _): (Sym, Quantity)| match rationed.as_str() {
        "count/pods" => Some((rationed, Quantity::of_units(pods))),
        name => Some((rationed, Quantity(of_one(name)?.0.saturating_mul(unfinished.into())))),
    };
    quota.hard.iter().filter_map(amount).collect()
}

fn covers(quota: &Quota, spec: &PodSpec) -> bool {
    let has_deadline = spec.unmodelled.contains(&"activeDeadlineSeconds");
    let is_in = |scope: &Requirement| match scope.key.as_str() {
        "BestEffort" => spec.is_best_effort(),
        "NotBestEffort" => !spec.is_best_effort(),
        "Terminating" => has_deadline,
        "NotTerminating" => !has_deadline,
        "CrossNamespacePodAffinity" => {
            spec.pod_terms().any(|term| !term.namespaces.is_empty() || term.namespace_selector.is_some())
        }
        "PriorityClass" => scope.accepts(spec.priority_class),
        _ => false,
    };
    quota.scopes.iter().all(is_in)
}

/// Where CPU or memory is rationed, every container must say how much it takes, unless the pod as a whole does.
fn is_stated(name: Sym, quota: &Quota, spec: &PodSpec) -> Result<(), Breach> {
    let unstated = |(rationed, _): (Sym, Quantity)| {
        let (list, resource) = rationed.as_str().split_once('.').unwrap_or(("requests", rationed.as_str()));
        let is_silent =
            |it: &&Container| if list == "limits" { &it.limits } else { &it.requests }.get(resource).is_none();
        let mut silent: Vec<Sym> = spec.containers.iter().filter(is_silent).map(|it| it.name).collect();
        silent.sort_unstable();
        (matches!(resource, names::CPU | names::MEMORY) && !silent.is_empty()).then_some((rationed, silent))
    };
    let resources: Vec<_> = quota.hard.iter().filter(|_| spec.requests.is_empty()).filter_map(unstated).collect();
    if resources.is_empty() { Ok(()) } else { Err(Breach::Unstated { quota: name, resources }) }
}

fn fits(name: Sym, quota: &Quota, charge: &ResourceList, used: &ResourceList) -> Result<(), Breach> {
    let excess = |(resource, requested): (Sym, Quantity)| {
        let (used, limited) = (used.get(&resource).unwrap_or_default(), quota.hard_text.get(resource)?);
        let is_over = requested.0 > 0 && used + requested > quota.hard.get(&resource)?;
        is_over.then_some(Excess { resource, requested, used, limited })
    };
    let resources: Vec<Excess> = charge.iter().filter_map(excess).collect();
    if resources.is_empty() { Ok(()) } else { Err(Breach::Exceeded { quota: name, resources }) }
}

/// An amount of something that a quota rations, such as `requests.memory`.
pub fn spell(rationed: &str, amount: Quantity) -> String {
    match rationed.rsplit(['.', '/']).next().unwrap_or_default() {
        "storage" => amount.exactly(names::MEMORY),
        resource => amount.exactly(resource),
    }
}

/// In the API server's words.
impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Breach::Unstated { quota, resources } => {
                let each = resources.iter().map(|(resource, containers)| {
                    format!("{resource} for: {}", containers.iter().map(Sym::as_str).collect::<Vec<_>>().join(","))
                });
                write!(f, "failed quota: {quota}: must specify {}", each.collect::<Vec<_>>().join("; "))
            }
            Breach::Exceeded { quota, resources } => {
                let list = |amount: fn(&Excess) -> String| {
                    resources.iter().map(|it| format!("{}={}", it.resource, amount(it))).collect::<Vec<_>>().join(",")
                };
                let requested = list(|it| spell(&it.resource, it.requested));
                let (used, limited) = (list(|it| spell(&it.resource, it.used)), list(|it| it.limited.to_string()));
                write!(f, "exceeded quota: {quota}, requested: {requested}, used: {used}, limited: {limited}")
            }
        }
    }
}
