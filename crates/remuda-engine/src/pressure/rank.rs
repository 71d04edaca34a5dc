//! Which pod goes first, and why.

use std::cmp::Reverse;
use std::fmt::Write;

use remuda_model::{Role, exact_amount, format_amount};

use super::{DiskLayout, Reading, Shortage, Signal, Tenant, Threshold};

/// The pods of a node in the order in which its kubelet would evict them for one signal.
pub struct Ranking<'a> {
    signal: Signal,
    tenants: &'a [Tenant<'a>],
    /// Critical pods too.
    standings: Vec<Standing>,
}

#[derive(Clone, Copy)]
struct Standing {
    index: usize,
    /// `None` for a pod with no statistics.
    used: Option<i64>,
    request: i64,
    priority: i32,
}

/// Compared field by field; the least goes first, and `None` is less than anything.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Keys {
    within_request: Option<bool>,
    priority: i32,
    excess: Option<Reverse<i64>>,
}

impl Standing {
    fn keys(&self, shortage: Shortage) -> Keys {
        let within_request = match shortage {
            Shortage::Memory | Shortage::DiskSpace => self.used.map(|used| used <= self.request),
            Shortage::Inodes => self.used.map(|used| used == 0),
            Shortage::Pids => None,
        };
        let excess = self.used.map(|used| Reverse(used.saturating_sub(self.request)));
        Keys { within_request, priority: self.priority, excess }
    }
}

impl<'a> Ranking<'a> {
    pub fn new(tenants: &'a [Tenant<'a>], signal: Signal, layout: DiskLayout) -> Ranking<'a> {
        let stand = |(index, tenant): (usize, &Tenant)| {
            let requests = &tenant.pod.shape.demand.requests;
            let request = match signal.shortage() {
                Shortage::Memory => requests.memory,
                // The kubelet does take a request in bytes from a count of inodes.
                Shortage::DiskSpace | Shortage::Inodes => requests.ephemeral_storage,
                Shortage::Pids => 0,
            };
            let used = tenant.stats.as_ref().map(|stats| stats.against(signal, layout));
            Standing { index, used, request, priority: tenant.pod.shape.priority() }
        };
        let mut standings: Vec<Standing> = tenants.iter().enumerate().map(stand).collect();
        standings.sort_by_cached_key(|standing| (standing.keys(signal.shortage()), tenants[standing.index].pod.key()));
        Ranking { signal, tenants, standings }
    }

    /// The indexes of the pods that can be evicted, the first to go first.
    pub fn order(&self) -> impl Iterator<Item = usize> {
        self.evictable().map(|standing| standing.index)
    }

    /// Why the first pod goes before the others, to follow the kubelet's message. Empty if none can go.
    pub fn why_first(&self) -> String {
        let mut evictable = self.evictable();
        let Some(first) = evictable.next() else { return String::new() };
        let mut why = self.describe(first);
        match evictable.next() {
            Some(next) => why.extend([", and ", &self.contrast(first, next)]),
            None => why.push_str(", and no other pod here can be evicted"),
        }
        let spared = self.standings.iter().take_while(|standing| standing.index != first.index).count();
        let _ = match spared {
            0 => Ok(()),
            1 => write!(why, "; {} ranks before it, but is critical", self.tenants[self.standings[0].index].pod.key()),
            _ => write!(why, "; {spared} pods rank before it, but are critical"),
        };
        why
    }

    fn evictable(&self) -> impl Iterator<Item = &Standing> {
        self.standings.iter().filter(|standing| !self.tenants[standing.index].is_critical())
    }

    fn describe(&self, standing: &Standing) -> String {
        let shortage = self.signal.shortage();
        let resource = shortage.resource();
        let Some(used) = standing.used else { return "It has not started, so its usage is unknown".into() };
        let amount =
            |bytes| if bytes < 1 << 20 { exact_amount(resource, bytes) } else { format_amount(resource, bytes) };
        match shortage {
            Shortage::Inodes => format!("It uses {used} inodes"),
            Shortage::Pids => format!("It runs {used} processes"),
            _ if standing.request == 0 => format!("It uses {} of {resource} and requests none", amount(used)),
            _ => {
                let side = if used > standing.request { "above" } else { "within" };
                format!("It uses {} of {resource}, {side} its request of {}", amount(used), amount(standing.request))
            }
        }
    }

    /// The first key on which it differs from the runner-up.
    fn contrast(&self, first: &Standing, next: &Standing) -> String {
        let shortage = self.signal.shortage();
        let (ours, theirs) = (first.keys(shortage), next.keys(shortage));
        let rival = format!("the next in line, {}", self.tenants[next.index].pod.key());
        if ours == theirs {
            return format!("ties with {rival}, so either could go first");
        }
        if ours.within_request == theirs.within_request && ours.priority != theirs.priority {
            return format!("its priority of {} is below the {} of {rival}", ours.priority, theirs.priority);
        }
        let is_alone = ours.within_request != theirs.within_request;
        match (shortage, ours.within_request) {
            _ if first.used.is_none() => "such a pod goes before those that run".into(),
            _ if is_alone => "no other pod that can be evicted is above its request".into(),
            (Shortage::Pids, _) => format!("that is more than {rival}, of the same priority"),
            (Shortage::Inodes, _) => {
                format!("less its storage request that is more than {rival}, of the same priority")
            }
            (_, Some(true)) => format!("it is nearer its request than {rival}, of the same priority"),
            _ => format!("it is further above its request than {rival}, of the same priority"),
        }
    }
}

/// The `status.message` of a pod that is evicted for a threshold.
pub fn eviction_message(tenant: &Tenant, threshold: &Threshold, reading: Reading) -> String {
    let shortage = threshold.signal.shortage();
    let resource = shortage.resource();
    let mut message = format!(
        "The node was low on resource: {resource}. Threshold quantity: {}, available: {}. ",
        shortage.quantity(threshold.level.of(reading.capacity)),
        shortage.quantity(reading.available)
    );
    let has_requests = matches!(shortage, Shortage::Memory | Shortage::DiskSpace);
    let Some(stats) = tenant.stats.as_ref().filter(|_| has_requests) else { return message };
    for container in tenant.pod.shape.spec.containers.iter().filter(|container| container.role != Role::Init) {
        let used = stats.container(container.name).of(shortage);
        let request = container.requests.get(resource).unwrap_or_default().units();
        if used > request {
            let (name, used, request) = (container.name, shortage.quantity(used), shortage.quantity(request));
            let _ = write!(
                message,
                "Container {name} was using {used}, request is {request}, has larger consumption of {resource}. "
            );
        }
    }
    message
}
