//! The cluster's nodes: those given, stand-ins for those that pods name, and those made to order.

mod fitting;
mod labels;
mod stand_ins;

use remuda_document::Diagnostic;
use remuda_model::read::DEFAULT_MAX_PODS;
use remuda_model::{Cluster, Doubt, InstanceType, InstanceTypes, MOST_NODES, Node, Sym, Time, count_of, names};

pub(crate) use self::stand_ins::add_stand_ins;
use crate::assemble::Input;
use crate::doubts::assume;
use crate::{Loaded, Request};

const USUAL_TYPE: &str = "m5.xlarge";
const USUAL_ZONES: u32 = 3;
const MOST_ZONES: u32 = 26;
const REGION: &str = "us-east-1";
const EXPORT_NODES: &str = "`kubectl get nodes -o yaml` exports the real ones";

pub(crate) fn add_given(cluster: &mut Cluster, input: &Input, start: Time, doubts: &mut Vec<Doubt>) {
    let mut sizeless = Vec::new();
    for given in &input.nodes {
        let mut node = given.dated(start);
        // A kubelet of today sets both.
        for (current, beta) in [(names::OS, names::BETA_OS), (names::ARCH, names::BETA_ARCH)] {
            if let (None, Some(value)) = (node.labels.get(current), node.labels.get(beta)) {
                node.labels = node.labels.with(current, value);
            }
        }
        if !given.exported && (node.capacity.cpu, node.capacity.memory) == (0, 0) {
            for size in [&mut node.capacity, &mut node.allocatable] {
                (size.cpu, size.memory) = (4000, 16 << 30);
            }
            sizeless.push(node.name);
        }
        cluster.set_node(node);
    }
    assume(doubts, sizeless, "nodes that give no size have 4 CPUs and 16Gi of memory");
}

/// The request's flags, checked.
struct Order<'a> {
    nodes: Option<u32>,
    zones: Option<u32>,
    machine: Option<&'a InstanceType>,
    usual_machine: &'a InstanceType,
    catalog: &'a InstanceTypes,
}

impl Order<'_> {
    fn of(request: &Request) -> Result<Order<'_>, Vec<Diagnostic>> {
        for (flag, count, most) in [("--nodes", request.nodes, MOST_NODES), ("--zones", request.zones, MOST_ZONES)] {
            if let Some(count) = count.filter(|count| !(1..=most).contains(count)) {
                return Err(vec![Diagnostic::error(format!("{flag} must be from 1 to {most}, not {count}"))]);
            }
        }
        let machine = |name: &str| {
            request.instance_types.get(name).ok_or_else(|| {
                let likely = request.instance_types.nearest(name);
                let hint = likely.map_or(format!("try {USUAL_TYPE}"), |likely| format!("did you mean {likely:?}?"));
                vec![Diagnostic::error(format!("the instance type {name:?} is not known")).hint(hint)]
            })
        };
        Ok(Order {
            nodes: request.nodes,
            zones: request.zones,
            machine: request.instance_type.as_deref().map(machine).transpose()?,
            usual_machine: machine(USUAL_TYPE)?,
            catalog: &request.instance_types,
        })
    }

    fn is_empty(&self) -> bool {
        self.nodes.is_none() && self.zones.is_none() && self.machine.is_none()
    }
}

fn zone_names(count: u32) -> Vec<Sym> {
    ('a'..='z').take(count as usize).map(|letter| format!("{REGION}{letter}").into()).collect()
}

/// The next node of the series `worker-N`, in the next zone.
fn worker(cluster: &Cluster, machine: &InstanceType, zones: &[Sym], start: Time) -> Node {
    let count = cluster.node_count();
    let mut names = (count + 1..).map(|number| Sym::from(format!("worker-{number}")));
    let name = names.find(|name| cluster.node_id(*name).is_none()).unwrap_or_default();
    machine.node(name, zones[count % zones.len()], REGION, DEFAULT_MAX_PODS, start)
}

pub(crate) fn add_made(loaded: &mut Loaded, input: &Input, request: &Request) -> Result<(), Vec<Diagnostic>> {
    let (cluster, doubts, start) = (&mut loaded.cluster, &mut loaded.doubts, loaded.start);
    let order = Order::of(request)?;
    if !input.nodes.is_empty() && !order.is_empty() {
        let message = format!(
            "--nodes, --zones and --instance-type are for input without nodes, and this has {}",
            count_of(input.nodes.len(), "node")
        );
        return Err(vec![Diagnostic::error(message).hint("leave out the flags, or the nodes")]);
    }
    let can_do_without = cluster.pools().next().is_some()
        || cluster.node_count() == 0 && crate::karpenter::launches_first_nodes(cluster, input)
        || request.allow_empty && cluster.workloads().next().is_none();
    if let Some(count) = order.nodes {
        let (machine, zones) =
            (order.machine.unwrap_or(order.usual_machine), zone_names(order.zones.unwrap_or(USUAL_ZONES).min(count)));
        let missing = (count as usize).saturating_sub(cluster.node_count());
        for _ in 0..missing {
            cluster.set_node(worker(cluster, machine, &zones, start));
        }
        if missing > 0 && (order.machine.is_none() || order.zones.is_none()) {
            doubts.push(Doubt::assumption(format!("made {}", describe(missing, machine, zones.len()))));
        }
    } else if cluster.node_count() == 0 && !(order.is_empty() && can_do_without) {
        fitting::add_nodes(loaded, &order)?;
    }
    Ok(())
}

fn describe(count: usize, machine: &InstanceType, zones: usize) -> String {
    let size = format!("{}, {}Gi", count_of(machine.vcpu as usize, "CPU"), f64::from(machine.memory_mib) / 1024.0);
    format!("{} of type {} ({size}) in {}", count_of(count, "node"), machine.name, count_of(zones, "zone"))
}
