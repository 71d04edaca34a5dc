//! Takes a scenario's steps.

use std::sync::Arc;

use remuda_document::Diagnostic;
use remuda_engine::admission::{Refusal, Request, judge};
use remuda_engine::capacity::{delete_pool, start_roll};
use remuda_model::karpenter::{Disruption, KarpenterObject};
use remuda_model::read::Object;
use remuda_model::{
    Cause, Cluster, Doubt, Effect, Key, Kind, NodeId, Pod, Rules, Scope, Span, Status, Sym, TaintEdit, WorkloadId,
    count_of, names,
};

use super::step_words::{describe, each_of, node_names, pod_name, workload_name};
use super::{Parts, World};
use crate::Tick;
use crate::kubelet::UsageTarget;
use crate::record::StepTaken;
use crate::scenario::{Amounts, LogLine, Named, NodeStep, Nodes, Step, User, WorkloadName};

/// Why a step was not taken.
pub(super) enum Misstep {
    /// It names something that is not there.
    Missing(Diagnostic),
    Refused(Vec<Diagnostic>),
    /// The API server does not take it.
    TurnedAway(Refusal),
}

impl From<Diagnostic> for Misstep {
    fn from(fault: Diagnostic) -> Misstep {
        Misstep::Missing(fault)
    }
}

impl World {
    /// Takes a step now, and lets the instant settle.
    pub fn play(&mut self, step: &Step) -> Result<(), Vec<Diagnostic>> {
        let taken = self.take(step);
        self.settle();
        taken.map_err(|misstep| match misstep {
            Misstep::Missing(fault) => vec![fault],
            Misstep::Refused(faults) => faults,
            Misstep::TurnedAway(refusal) => vec![Diagnostic::error(refusal.to_string())],
        })
    }

    /// No controller acts on it until the instant is settled, so that steps of one time happen together.
    pub(super) fn take(&mut self, step: &Step) -> Result<(), Misstep> {
        let (cluster, namespace) = (&self.cluster, self.namespace);
        if cluster.unavailable().control_plane && is_request(step) {
            return Err(Misstep::TurnedAway(Refusal::ControlPlane));
        }
        match *step {
            Step::OnNodes(ref target, ref on_each) => {
                if let NodeStep::Log(LogLine { source: Some(source), .. }) = on_each {
                    let known = self.parts.kubelets.check_log_source(&source.name);
                    known.map_err(|why| Misstep::Refused(vec![Diagnostic::error(why).at(source.place.clone())]))?;
                }
                let zone = zone_struck(&target.name, on_each);
                let is_empty_zone =
                    |fault| zone.filter(|zone| has_zone(cluster, *zone)).map(|_| Vec::new()).ok_or(fault);
                let ids = target.find(cluster).or_else(is_empty_zone)?;
                let (nodes, recovers) = (node_names(cluster, &ids), matches!(on_each, NodeStep::Recover));
                let message = match zone.filter(|_| ids.is_empty()) {
                    Some(zone) => format!("the zone {zone} {}", if recovers { "recovers" } else { "goes down" }),
                    None => describe(on_each, &each_of(&target.name, &nodes), &self.settings),
                };
                self.note(StepTaken { step: step.clone(), nodes, pod: None, message });
                if let Some(zone) = zone {
                    self.act(&[], false, |parts, tick| match recovers {
                        true => tick.cluster.set_zone_down(zone, false),
                        false => parts.cloud.lose_zone(tick, zone),
                    });
                }
                self.strike(&ids, on_each);
            }
            Step::Roll { ref pool, max_surge, max_unavailable } => {
                let (place, pool) = (pool.place.clone(), pool.find(cluster)?);
                if cluster.pool(pool).is_none() {
                    let fault = Diagnostic::error(format!("{pool:?} is a NodePool, which is not rolled")).at(place);
                    return Err(Misstep::Refused(vec![
                        fault.hint("apply an edit of it or of its node class, and its nodes drift"),
                    ]));
                }
                self.enact(step, format!("the roll of pool {pool} begins"), |_, tick| {
                    start_roll(tick.cluster, pool, max_surge, max_unavailable, tick.now);
                });
            }
            Step::StockOut { ref pool, lasts } => {
                let pool = pool.find(cluster)?;
                let message = format!("the cloud has no machines for pool {pool} for {lasts}");
                self.enact(step, message, |parts, tick| parts.cloud.stock_out(tick, pool, tick.now + lasts));
            }
            Step::DeletePool(ref pool) => {
                let pool = pool.find(cluster)?;
                self.enact(step, format!("pool {pool} is deleted"), |_, tick| {
                    delete_pool(tick.cluster, pool);
                    tick.cluster.remove(Kind::NodePool, Key { name: pool, ..Key::default() });
                });
            }
            Step::Scale { ref workload, replicas } => {
                let id = scalable(cluster, workload, namespace, replicas)?;
                self.enact(step, format!("{} is scaled to {replicas}", workload_name(cluster, id)), |_, tick| {
                    tick.cluster.update_workload(id, |workload| workload.replicas = replicas);
                });
            }
            Step::DeleteWorkload(ref workload) => {
                let id = workload.find(cluster, namespace)?;
                let message = format!("{} is deleted", workload_name(cluster, id));
                self.enact(step, message, |_, tick| crate::controllers::workloads::delete(tick, id));
            }
            Step::Usage(ref user, ref amounts) => self.set_usage(step, user, amounts)?,
            Step::Load { ref workload, ref load, ref words } => self.set_load(step, workload, load, words)?,
            Step::DeletePod { ref pod, force } => {
                let id = pod.find(cluster, namespace)?;
                judge(cluster, Request::Delete(id)).map_err(Misstep::TurnedAway)?;
                let message = format!("{} is deleted{}", pod_name(cluster, id), if force { " by force" } else { "" });
                self.note(StepTaken {
                    step: step.clone(),
                    nodes: Vec::new(),
                    pod: cluster.pod(id).map(Pod::key),
                    message,
                });
                self.act(&[], false, |_, tick| {
                    tick.cluster.delete_pod(id, Cause::Deleted, force.then_some(Span::ZERO), tick.now);
                    if force {
                        tick.cluster.release_pod(id);
                    }
                });
            }
            Step::RestartControllers => {
                self.enact(step, "the controller manager restarts".into(), |_, _| {});
                self.restart_controllers();
            }
            Step::Apply { ref file, ref objects } => self.apply(step, file, objects)?,
        }
        Ok(())
    }

    fn note(&mut self, taken: StepTaken) {
        let is_fault = is_fault(&taken.step);
        self.record.note_step(taken, is_fault, self.now);
    }

    pub(super) fn enact(&mut self, step: &Step, message: String, work: impl FnOnce(&mut Parts, &mut Tick)) {
        self.note(StepTaken { step: step.clone(), nodes: Vec::new(), pod: None, message });
        self.act(&[], false, work);
    }

    fn set_usage(&mut self, step: &Step, user: &User, Amounts(words, usage): &Amounts) -> Result<(), Misstep> {
        let cluster = &self.cluster;
        let (who, targets) = match user {
            User::Pod(pod) => {
                pod.find(cluster, self.namespace).map(|id| (pod_name(cluster, id), vec![UsageTarget::Pod(id)]))?
            }
            User::Workload(workload) => {
                let id = workload.find(cluster, self.namespace)?;
                (format!("each pod of {}", workload_name(cluster, id)), vec![UsageTarget::Workload(id)])
            }
            User::Nodes(nodes) => {
                let ids = nodes.find(cluster)?;
                (each_of(&nodes.name, &node_names(cluster, &ids)), ids.into_iter().map(UsageTarget::Node).collect())
            }
        };
        let mut set = Ok(());
        self.enact(step, format!("the usage of {who} is now {}", words.name), |parts, tick| {
            set = targets.into_iter().try_for_each(|target| parts.kubelets.set_usage(tick, target, *usage));
        });
        set.map_err(|why| Misstep::Refused(vec![Diagnostic::error(why).at(words.place.clone())]))
    }

    fn apply(&mut self, step: &Step, file: &Named<String>, objects: &[Object]) -> Result<(), Misstep> {
        let (mut faults, mut guessed) = (Vec::new(), Vec::new());
        let real = objects.iter().filter(|it| !matches!(it, Object::Unseen(_))).count();
        let message = format!("{} is applied, with {}", file.name, count_of(real, "object"));
        self.enact(step, message, |_, tick| {
            let pools = objects.iter().filter_map(|it| if let Object::Pools(pools) = it { Some(pools) } else { None });
            for pool in pools.flatten() {
                guessed.extend(tick.cluster.guess_instance_type(pool));
                guessed.extend(tick.cluster.doubt_of_mixed_types(pool));
            }
            let refusals = objects.iter().filter_map(|object| tick.cluster.apply(object, tick.now).err());
            faults.extend(refusals.map(|why| Diagnostic::error(why).at(file.place.clone())));
        });
        guessed.extend(self.cluster.node_pool_doubts().into_iter().filter(|doubt| !self.doubts.contains(doubt)));
        Arc::make_mut(&mut self.doubts).extend(objects.iter().filter_map(doubt_of).chain(guessed));
        if faults.is_empty() { Ok(()) } else { Err(Misstep::Refused(faults)) }
    }

    fn strike(&mut self, ids: &[NodeId], step: &NodeStep) {
        match *step {
            NodeStep::Drain(options) => {
                // As kubectl does, so that no pod moves to a node that is next.
                self.strike_each(ids, &NodeStep::Cordon(true));
                self.act(&[], false, |parts, tick| {
                    node_names(tick.cluster, ids).into_iter().for_each(|node| parts.workloads.note_drain(tick, node));
                });
                self.take_turn(&[], false, |control, tick| {
                    ids.iter().flat_map(|id| control.start_drain(tick, *id, options)).collect()
                });
            }
            NodeStep::Interrupt { notice } => {
                self.act(&[], false, |parts, tick| parts.spot.give_notice(tick, ids, notice))
            }
            NodeStep::Log(ref line) => {
                let mut has_raised = false;
                self.act(&[], false, |parts, tick| {
                    ids.iter().for_each(|id| has_raised |= parts.kubelets.log(tick, *id, line));
                });
                if has_raised {
                    self.record.note_fault(self.now);
                }
            }
            _ => self.strike_each(ids, step),
        }
    }

    fn strike_each(&mut self, ids: &[NodeId], step: &NodeStep) {
        self.with_tick(&[], false, |parts, control, tick| {
            for id in ids {
                strike(parts, tick, *id, step);
                if let NodeStep::Taint(..) = step {
                    control.show_taints(tick, *id);
                }
            }
        });
        self.catch_up();
    }
}

fn strike(parts: &mut Parts, tick: &mut Tick, id: NodeId, step: &NodeStep) {
    match *step {
        NodeStep::Fail { pods_keep_running } => parts.kubelets.fail(tick, id, pods_keep_running),
        NodeStep::NotReady => parts.kubelets.not_ready(tick, id),
        NodeStep::Terminate => parts.cloud.terminate(tick, &mut parts.kubelets, id),
        NodeStep::Shutdown => parts.kubelets.shut_down(tick, id, None),
        NodeStep::Reboot { lasts } => parts.kubelets.shut_down(tick, id, Some(tick.now + lasts)),
        NodeStep::Recover => parts.kubelets.recover(tick, id),
        NodeStep::Condition(kind, status) => parts.kubelets.set_condition(tick, id, kind, status),
        NodeStep::Signal(signal, level, _) => parts.kubelets.pin_signal(tick, id, signal, level),
        NodeStep::Taint(edit, _) => tick.cluster.update_node(id, |node| edit.apply(node)),
        NodeStep::Label(edit, _) => tick.cluster.update_node(id, |node| edit.apply(node)),
        NodeStep::Cordon(cordoned) => tick.cluster.update_node(id, |node| node.cordoned = cordoned),
        // Karpenter's finalizer holds the Node until it is drained.
        NodeStep::Delete
            if let Some(claim) = tick.cluster.node(id).and_then(|it| tick.cluster.claim_of_node(it.name)) =>
        {
            tick.cluster.delete_node_claim(claim.name, Disruption::Deletion, tick.now);
        }
        NodeStep::Delete => {
            parts.kubelets.fail(tick, id, true);
            tick.cluster.remove_node(id);
        }
        NodeStep::Drain(_) | NodeStep::Interrupt { .. } | NodeStep::Log(_) => {}
    }
}

/// The zone that a step takes down or brings back.
fn zone_struck(target: &Nodes, step: &NodeStep) -> Option<Sym> {
    match (target, step) {
        (Nodes::Zone(zone), NodeStep::Fail { .. } | NodeStep::Terminate | NodeStep::Recover) => Some(*zone),
        _ => None,
    }
}

/// Whether a zone that has no nodes is the cluster's all the same.
fn has_zone(cluster: &Cluster, zone: Sym) -> bool {
    let mut templates = cluster.pools().flat_map(|pool| pool.templates.iter());
    cluster.is_zone_down(Some(zone))
        || templates.any(|template| template.node.zone() == Some(zone))
        || cluster.node_pools().flat_map(|pool| cluster.zones_for(pool)).any(|it| it.get(names::ZONE) == Some(zone))
}

fn scalable(
    cluster: &Cluster,
    name: &Named<WorkloadName>,
    namespace: Sym,
    replicas: u32,
) -> Result<WorkloadId, Misstep> {
    let id = name.find(cluster, namespace)?;
    match cluster.workload(id) {
        Some(found)
            if matches!(found.rules, Rules::DaemonSet { .. } | Rules::Passive | Rules::Bare | Rules::Static) =>
        {
            let fault = Diagnostic::error(format!("{} has no replicas to set", found.key)).at(name.place.clone());
            let owned = cluster.children(id).iter().filter_map(|child| cluster.workload(*child));
            let hint = owned.max_by_key(|child| child.replicas).map(|child| format!("scale {} instead", child.key));
            Err(Misstep::Refused(vec![hint.into_iter().fold(fault, Diagnostic::hint)]))
        }
        Some(found) => {
            let checked = cluster.check_growth(Some(found), &remuda_model::Workload { replicas, ..found.clone() });
            checked
                .map(|()| id)
                .map_err(|fault| Misstep::Refused(vec![Diagnostic::error(fault).at(name.place.clone())]))
        }
        None => Ok(id),
    }
}

/// Whether it is a write to the API server. A drain is too, but tells of its own failure.
fn is_request(step: &Step) -> bool {
    use NodeStep::{Cordon, Delete, Label, Taint};
    matches!(
        step,
        Step::OnNodes(_, Taint(..) | Label(..) | Cordon(_) | Delete)
            | Step::Scale { .. }
            | Step::DeleteWorkload(_)
            | Step::DeletePod { .. }
            | Step::Apply { .. }
    )
}

/// Recovery is counted from the first of these. Any other step counts from the harm that it does, if it does any.
fn is_fault(step: &Step) -> bool {
    let Step::OnNodes(_, step) = step else {
        return matches!(step, Step::Roll { .. } | Step::DeletePool(_) | Step::DeletePod { .. });
    };
    match *step {
        NodeStep::Fail { .. }
        | NodeStep::NotReady
        | NodeStep::Terminate
        | NodeStep::Interrupt { .. }
        | NodeStep::Shutdown
        | NodeStep::Reboot { .. }
        | NodeStep::Drain(_)
        | NodeStep::Delete => true,
        NodeStep::Condition(kind, status) => status != if kind == names::READY { Status::True } else { Status::False },
        NodeStep::Taint(TaintEdit::Add(taint), _) => taint.effect == Effect::NoExecute,
        _ => false,
    }
}

/// What is left unplayed of an object that a step applies.
fn doubt_of(object: &Object) -> Option<Doubt> {
    let said = |what: &str| object.identity().map(|(kind, key)| format!("the applied {kind} {} {what}", key.name));
    match object {
        Object::CronJob(_) => said("starts no Job").map(Doubt::assumption),
        Object::Unseen(text) => Some(Doubt::unmodelled("applied", text, Scope::Cluster)),
        Object::Karpenter(KarpenterObject::Legacy(_) | KarpenterObject::NodeClaim(_))
        | Object::Operated(_)
        | Object::Plan(_) => said("is not modelled").map(|text| Doubt::unmodelled("applied", text, Scope::Cluster)),
        _ => None,
    }
}
