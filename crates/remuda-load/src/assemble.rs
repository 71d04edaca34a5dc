//! Ties the objects to each other, whatever order they came in.

use remuda_document::{Diagnostic, Location};
use remuda_model::karpenter::KarpenterObject;
use remuda_model::read::{NodeObject, Object, PodObject, WorkloadObject, date};
use remuda_model::{Cluster, Key, Pod, Pool, PriorityClass, RuntimeClass, Sym, Time, WorkloadId, WorkloadKey};
use remuda_model::{Doubt, Scope};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::gather::{Capped, Gathered};
use crate::{
    Loaded, Request, doubts, history, hooks, nodes, oddities, operators, overlay, owners, partial, pools, storage,
};

/// Time 0 for input without times: 2026-01-01T00:00:00Z.
const FIXED_START: Time = Time(1_767_225_600_000);
const PODS_BETWEEN_DRAINS: usize = 1024;

/// The objects that cannot go into the cluster as they are, and what the doubts need of the others.
#[derive(Default)]
pub(crate) struct Input {
    pub(crate) nodes: Vec<NodeObject>,
    pub(crate) pods: Vec<GivenPod>,
    pub(crate) workloads: Vec<WorkloadObject>,
    /// The manifests that are laid over exported ones of those.
    pub(crate) updates: Vec<WorkloadObject>,
    /// See [`overlay::before_restart`].
    pub(crate) before_restart: FxHashMap<WorkloadKey, u64>,
    pub(crate) pools: Vec<Pool>,
    /// Volumes by the id that their driver knows them by.
    pub(crate) volume_ids: FxHashMap<Sym, Sym>,
    pub(crate) cron_jobs: Vec<Key>,

    pub(crate) karpenter: Vec<KarpenterObject>,
    /// The manifests that are laid over exported ones of those.
    pub(crate) karpenter_updates: Vec<KarpenterObject>,
    pub(crate) operated: Vec<WorkloadKey>,
    pub(crate) plans: Vec<remuda_model::read::Plan>,
    pub(crate) has_namespaces: bool,
}

pub(crate) struct GivenPod {
    pub(crate) object: Box<PodObject>,
    location: Location,
}

impl Input {
    pub(crate) fn pods(&self) -> impl Iterator<Item = &PodObject> {
        self.pods.iter().map(|given| &*given.object)
    }

    pub(crate) fn pods_mut(&mut self) -> impl Iterator<Item = &mut PodObject> {
        self.pods.iter_mut().map(|given| &mut *given.object)
    }
}

pub(crate) fn assemble(gathered: Gathered, request: &Request) -> Result<Loaded, Vec<Diagnostic>> {
    let unrendered = gathered.unrendered.doubts(gathered.objects.iter().chain(gathered.updates.values()));
    let is_empty = gathered.objects.iter().all(|(object, _)| matches!(object, Object::Operated(_)));
    if is_empty && unrendered.is_empty() && !request.allow_empty {
        return Err(gathered.emptiness());
    }
    let Gathered { objects, newest, skipped, files_without_objects, has_page, unreadable, warnings, .. } = gathered;
    let (mut oddities, exported_pools) = (gathered.oddities, gathered.exported_pools);
    let has_old_snapshot = gathered.has_old_snapshot;
    let start = newest.unwrap_or(FIXED_START);
    let mut loaded =
        Loaded { start, skipped, files_without_objects, warnings, doubts: unrendered, ..Loaded::default() };
    loaded.context = gathered.context.into();
    let mut input = sort_out(by_name(objects), &mut loaded);
    input.pools.sort_by_key(|pool| pool.name);
    loaded.has_real_nodes = !input.nodes.is_empty();
    Input { workloads: input.updates, karpenter: input.karpenter_updates, .. } =
        sort_out(by_name(gathered.updates.into_values().collect()), &mut loaded);
    input.before_restart = gathered.before_restart;
    oddities.sort_by(|one, other| one.object.cmp(&other.object));
    let Loaded { cluster, doubts, .. } = &mut loaded;

    cluster.set_instance_types(request.instance_types.clone());
    cluster.set_schedulers(&request.schedulers);
    doubts.extend(request.schedulers.iter().filter_map(|profile| profile.doubt()));
    operators::add_unstarted(cluster, &mut input);
    learn_classes(cluster, &input);
    admit_pods(cluster, &mut input)?;
    doubts.extend(partial::doubt(cluster, &input, has_page));
    doubts.extend(if has_old_snapshot { partial::of_old_snapshot(cluster, &input) } else { Vec::new() });
    storage::complete(cluster, &mut input, doubts);
    nodes::add_given(cluster, &input, start, doubts);
    owners::add_workloads(cluster, &mut input, start, doubts);
    let mut changed = history::learn_from_pods(cluster, &mut input, doubts);
    changed.extend(operators::join_running(cluster, &input));
    nodes::add_stand_ins(&mut loaded, &input, request)?;
    owners::confine_implied_daemons(&mut loaded.cluster, &input);
    doubts::of_input(&loaded.cluster, &input, &mut loaded.doubts);
    add_pods(&mut loaded, &mut input);

    let Loaded { cluster, doubts, manifests, .. } = &mut loaded;
    changed.extend(overlay::apply(cluster, &input, start, doubts));
    manifests.extend(changed);
    crate::autoscaled::keep_limits(cluster, manifests);
    manifests.sort_unstable();
    manifests.dedup();
    gathered.ended_hooks.into_iter().for_each(|job| _ = hooks::leave_pods(cluster, job));
    let exported = input.workloads.iter().filter(|given| given.exported).map(|given| given.workload.key);
    oddities.extend(oddities::cut_outsized(cluster, exported));
    input.pools.drain(..).for_each(|pool| cluster.apply_pool(pool, start));
    cluster.check_pod_limit().map_err(|fault| vec![Diagnostic::error(fault)])?;
    nodes::add_made(&mut loaded, &input, request)?;
    let Loaded { cluster, doubts, .. } = &mut loaded;
    crate::karpenter::complete(cluster, &input, request, start, doubts);
    oddities.extend(pools::complete(cluster, request, &exported_pools, start, doubts)?);
    crate::proportional::size_targets(cluster, &input, doubts);
    cluster.check_pod_limit().map_err(|fault| vec![Diagnostic::error(fault)])?;
    doubts.extend(oddities::doubts(cluster, &oddities));
    doubts::of_cluster(cluster, !input.nodes.is_empty(), doubts);
    cluster.take_changes();
    doubts.extend(doubts::of_unreadable(&unreadable));
    Ok(loaded)
}

/// By kind, namespace and name. Ids and ties follow from this order, so that of the input leaves no trace.
fn by_name(objects: Vec<(Object, Location)>) -> impl Iterator<Item = (Object, Location)> {
    let rank = |object: &Object| match object {
        // Of two pools of one name the last counts, and one object may hold several.
        Object::Pools(_) => None,
        _ => object.identity(),
    };
    let mut order: Vec<_> = objects.iter().map(|(object, _)| rank(object)).zip(0..).collect();
    // This sort makes use of runs, and an export comes in a few long ones.
    order.sort();
    let mut seats: Vec<_> = objects.into_iter().map(Some).collect();
    order.into_iter().filter_map(move |(_, seat): (_, usize)| seats[seat].take())
}

fn sort_out(objects: impl Iterator<Item = (Object, Location)>, loaded: &mut Loaded) -> Input {
    let mut input = Input::default();
    for (object, location) in objects {
        if let Object::Volume(volume, Some(id)) = &object {
            input.volume_ids.insert(*id, volume.name);
        }
        input.has_namespaces |= matches!(object, Object::Namespace(..));
        match object {
            Object::Node(node) => input.nodes.push(*node),
            Object::Pod(mut object) => {
                date(&mut object.pod.created, loaded.start);
                input.pods.push(GivenPod { object, location });
            }
            Object::Workload(mut given) => {
                date(&mut given.workload.created, loaded.start);
                input.workloads.push(*given);
            }
            Object::Pools(pools) => input.pools.extend(pools),
            Object::CronJob(key) => input.cron_jobs.push(key),
            Object::Karpenter(object) => input.karpenter.push(object),
            Object::Operated(key) => input.operated.push(key),
            Object::Plan(mut plan) => {
                date(&mut plan.given.workload.created, loaded.start);
                input.plans.push(*plan);
            }
            Object::Unseen(text) => loaded.doubts.push(Doubt::unmodelled("hidden", text, Scope::Cluster)),
            other => loaded.cluster.store(&other),
        }
    }
    input
}

/// An exported pod shows what its priority class and runtime class hold, even where those were left out.
fn learn_classes(cluster: &mut Cluster, input: &Input) {
    for spec in input.pods().map(|given| &given.pod.shape.spec) {
        if let (Some(name), Some(value)) = (spec.priority_class, spec.priority)
            && cluster.policies().priority_class(name).is_none()
        {
            let class = PriorityClass { value, never_preempts: spec.never_preempts, global_default: false };
            cluster.update_policies(|policies| policies.priority_classes.extend([(name, class)]));
        }
        if let (Some(name), Some(_)) = (spec.runtime_class, spec.priority)
            && !cluster.policies().runtime_classes.contains_key(&name)
        {
            let class = RuntimeClass { overhead: spec.overhead.clone(), ..RuntimeClass::default() };
            cluster.update_policies(|policies| policies.runtime_classes.extend([(name, class)]));
        }
    }
}

/// A pod that has a status exists already, so it is never refused.
fn admit_pods(cluster: &Cluster, input: &mut Input) -> Result<(), Vec<Diagnostic>> {
    let mut verdicts = FxHashMap::default();
    let mut errors: Capped = Capped::default();
    for GivenPod { object, location } in input.pods.iter_mut().filter(|given| !given.object.exported) {
        let (shape, verdict) =
            verdicts.entry(object.pod.shape.clone()).or_insert_with(|| object.admitted(cluster.policies()));
        object.pod.shape = shape.clone();
        if let (Err(fault), false) = (verdict, object.has_status) {
            errors.push(Diagnostic::error(format!("pod {} ({location}) would be refused: {fault}", object.pod.key())));
        }
    }
    errors.into_result()
}

fn add_pods(loaded: &mut Loaded, input: &mut Input) {
    let Loaded { cluster, start, .. } = loaded;
    let exported_at = input.nodes.iter().filter_map(|node| node.last_heartbeat).fold(*start, Time::max);
    let mut unstarted = FxHashSet::default();
    for (count, GivenPod { object, .. }) in std::mem::take(&mut input.pods).into_iter().enumerate() {
        let is_stuck = history::is_stuck(cluster, &object, exported_at);
        if !object.has_status
            && object.pod.node.is_none()
            && cluster.workload(object.pod.owner).is_some_and(|owner| owner.key.is_lone_pod())
        {
            unstarted.insert(object.pod.owner);
        }
        let id = cluster.add_pod(dated(object.pod));
        loaded.stuck_pods.extend(is_stuck.then_some(id));
        if count % PODS_BETWEEN_DRAINS == 0 {
            cluster.take_changes();
        }
    }
    let has_no_pods = |id: WorkloadId| cluster.family(id).into_iter().all(|member| cluster.tally(member).pods == 0);
    let tops = cluster.workloads().filter(|(_, workload)| workload.owner.is_none()).map(|(id, _)| id);
    loaded.manifests = tops.filter(|id| unstarted.contains(id) || has_no_pods(*id)).collect();
}

fn dated(mut pod: Pod) -> Pod {
    date(&mut pod.ready_changed, pod.created);
    if pod.node.is_some() && pod.containers_running {
        pod.started = pod.started.or(pod.bound).or(Some(pod.created));
    }
    pod
}
