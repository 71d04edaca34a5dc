//! The DaemonSet controller.

use std::sync::Arc;

use imbl::OrdSet;
use remuda_engine::daemon::{may_stay, should_start, with_daemon_tolerations};
use remuda_model::{
    Cause, Cluster, CowMap, Deadlines, Effect, Node, Phase, Pod, PodId, Rolling, Span, Sym, Template, Time, Workload,
    names,
};
use smallvec::SmallVec;

use super::agenda::{Errand, last_seen};
use super::batch::Batch;
use super::file_under;
use super::revision::Revisions;
use super::throttle::BackOff;
use super::visit::Visit;

const LONGEST_BACK_OFF: Span = Span::minutes(15);

/// Nodes are filed by what they need, so that one node's change costs one look.
#[derive(Clone, Debug, Default)]
pub(super) struct DaemonSet {
    pub(super) revisions: Revisions,
    /// With the tolerations that every daemon pod gets.
    template: Arc<Template>,
    /// Only the nodes that should have a pod, or do. `None` until the first survey.
    posts: Option<CowMap<Sym, Post>>,
    desired: u32,
    /// Nodes that need a pod made.
    vacant: OrdSet<Sym>,
    /// Nodes whose one pod is available, and of an earlier template.
    outdated: OrdSet<Sym>,
    /// Nodes that use up `maxUnavailable`, or `maxSurge` if there is one.
    unsettled: OrdSet<Sym>,
    due: Deadlines<Sym>,
    failures: CowMap<Sym, BackOff>,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Post {
    wanted: bool,
    pods: SmallVec<[PodId; 2]>,
}

/// The pods that are left on a node once the surplus has been told to go.
#[derive(Clone, Copy, Default)]
struct Crew {
    old: Option<PodId>,
    new: Option<PodId>,
    /// A Failed pod sits out its back-off.
    backing_off: bool,
}

pub(super) fn desired(known: Option<&DaemonSet>, cluster: &Cluster, workload: &Workload) -> u32 {
    known.filter(|set| set.posts.is_some()).map(|set| set.desired).unwrap_or_else(|| {
        let template = with_daemon_tolerations(&workload.template);
        cluster.nodes().filter(|(_, node)| should_start(&template, node)).count() as u32
    })
}

impl DaemonSet {
    pub(super) fn meet(visit: &mut Visit) -> DaemonSet {
        super::adoption::on_creation(visit);
        DaemonSet::unfiled(visit)
    }

    fn unfiled(visit: &Visit) -> DaemonSet {
        let revisions = Revisions::new(visit, false);
        DaemonSet { template: Arc::new(with_daemon_tolerations(&revisions.latest)), revisions, ..DaemonSet::default() }
    }

    pub(super) fn reconcile(&mut self, visit: &mut Visit, rolling: Option<Rolling>, errand: &Errand, nodes: &[Sym]) {
        let mut changed = if errand.survey || self.posts.is_none() { self.survey(visit) } else { nodes.to_vec() };
        for change in &errand.pods {
            changed.extend(last_seen(visit.cluster(), change).and_then(|pod| self.enrol(change.id, pod)));
        }
        changed.extend(std::iter::from_fn(|| self.due.pop_due(visit.now())));
        changed.into_iter().for_each(|node| self.manage(visit, rolling, node));
        let surging = rolling.map(|rolling| self.update(visit, rolling)).unwrap_or_default();
        self.staff(visit, rolling, self.vacant.iter().copied().chain(surging).collect());
        if let Some(time) = self.due.earliest() {
            visit.wake_at(time);
        }
    }

    /// Returns every node to look at.
    fn survey(&mut self, visit: &Visit) -> Vec<Sym> {
        let same_template = self.revisions.latest.fingerprint == visit.workload.template.fingerprint;
        let failures = if same_template { self.failures.clone() } else { CowMap::default() };
        *self = DaemonSet { failures, posts: Some(CowMap::default()), ..DaemonSet::unfiled(visit) };
        let cluster = visit.cluster();
        let staffed = cluster.pods_of(visit.id).filter_map(|(id, pod)| self.enrol(id, pod));
        let missing = staffed.filter(|node| cluster.node_id(*node).is_none());
        missing.chain(cluster.nodes().map(|(_, node)| node.name)).collect()
    }

    /// Notes a pod under its node, and returns that.
    fn enrol(&mut self, id: PodId, pod: &Pod) -> Option<Sym> {
        let node = pod.node.or(pod.pinned_to)?;
        let posts = self.posts.get_or_insert_default();
        if !posts.get(&node).is_some_and(|post| post.pods.contains(&id)) {
            posts.entry(node).or_default().pods.push(id);
        }
        Some(node)
    }

    fn manage(&mut self, visit: &mut Visit, rolling: Option<Rolling>, name: Sym) {
        let node = visit.cluster().node_named(name);
        let wanted = node.is_some_and(|node| should_start(&self.template, node));
        let welcome = node.map(|node| wanted || may_stay(&self.template, node));
        let is_returning = welcome == Some(true) && node.is_some_and(has_just_recovered);
        let surges = rolling.is_some_and(allows_surge);
        let mut pods = self.posts.as_ref().and_then(|posts| posts.get(&name)).cloned().unwrap_or_default().pods;
        self.due.cancel(name);
        let mut crew = match welcome {
            Some(true) => self.thin_out(visit, name, &pods, surges),
            // The bound pods of a Node that is gone are the pod collector's.
            _ => dismiss(visit, &pods, |pod| welcome.is_some() || pod.node.is_none()),
        };
        if rolling.is_some() {
            crew.old = crew.old.filter(|old| !retire(visit, *old, crew.new, surges, wanted));
        }
        // A pod that has stopped, and that only a finalizer keeps, is as good as gone.
        let is_there = |pod: &Pod| pod.owner == visit.id && !(pod.is_finished() && pod.is_terminating());
        pods.retain(|id| visit.cluster().pod(*id).is_some_and(is_there));
        let [old_serves, new_serves] = [crew.old, crew.new].map(|pod| self.serves(visit, name, pod));
        // Without a surge, a new pod waits for the last one to be gone.
        let has_room = if surges { crew.new.is_none() && !old_serves && !crew.backing_off } else { pods.is_empty() };
        let is_down = (wanted || is_returning || !pods.is_empty()) && !old_serves && !new_serves;
        file_under(&mut self.vacant, name, wanted && has_room);
        file_under(&mut self.outdated, name, old_serves && crew.new.is_none());
        file_under(&mut self.unsettled, name, if surges { crew.old.and(crew.new).is_some() } else { is_down });
        self.set_post(name, Post { wanted, pods });
    }

    /// Clears finished pods away, and keeps the oldest pod: with a surge, the oldest of each of old and new.
    fn thin_out(&mut self, visit: &mut Visit, node: Sym, pods: &[PodId], surges: bool) -> Crew {
        let own = pods.iter().filter_map(|id| Some((*id, visit.cluster().pod(*id)?)));
        let mut staying: SmallVec<[_; 2]> = own
            .filter(|(_, pod)| pod.owner == visit.id && !pod.is_terminating())
            .map(|(id, pod)| ((pod.node.is_none(), pod.created, id), pod.phase, self.revisions.is_latest(pod)))
            .collect();
        staying.sort_by_key(|(seniority, ..)| *seniority);
        let mut crew = Crew::default();
        for ((.., id), phase, is_latest) in staying {
            let is_full = !surges && crew.old.or(crew.new).is_some();
            let seat = if is_latest { &mut crew.new } else { &mut crew.old };
            match phase {
                Phase::Failed if !self.may_retry(node, visit.now()) => crew.backing_off = true,
                Phase::Pending | Phase::Running if seat.is_none() && !is_full => *seat = Some(id),
                _ => visit.delete(id),
            }
        }
        crew
    }

    fn may_retry(&mut self, node: Sym, now: Time) -> bool {
        let earlier = self.failures.get(&node).copied();
        if let Some(until) = earlier.map(BackOff::until).filter(|until| *until > now) {
            self.due.set(node, until);
            return false;
        }
        self.failures.insert(node, BackOff::after(earlier, now, LONGEST_BACK_OFF));
        true
    }

    /// Whether the pod is available. If it will be, its node is looked at again then.
    fn serves(&mut self, visit: &Visit, node: Sym, pod: Option<PodId>) -> bool {
        let Some(time) = pod.and_then(|id| visit.available_at(visit.cluster().pod(id)?)) else { return false };
        if time > visit.now() && self.due.get(node).is_none_or(|due| time < due) {
            self.due.set(node, time);
        }
        time <= visit.now()
    }

    fn set_post(&mut self, node: Sym, post: Post) {
        let posts = self.posts.get_or_insert_default();
        let before = posts.get(&node).cloned().unwrap_or_default();
        self.desired = self.desired + u32::from(post.wanted) - u32::from(before.wanted);
        if post != before {
            match post == Post::default() {
                true => posts.remove(&node),
                false => posts.insert(node, post),
            };
        }
    }

    /// Moves a rolling update on as far as its limit allows. Returns the nodes to give a second pod.
    fn update(&mut self, visit: &mut Visit, rolling: Rolling) -> Vec<Sym> {
        let surges = allows_surge(rolling);
        let limit = if surges { rolling.max_surge } else { rolling.max_unavailable }.rounded_up(self.desired).max(1);
        let room = (limit as usize).saturating_sub(self.unsettled.len());
        let next: Vec<Sym> = self.outdated.iter().take(room).copied().collect();
        if surges {
            return next;
        }
        for node in next {
            let post = self.posts.as_ref().and_then(|posts| posts.get(&node)).cloned().unwrap_or_default();
            dismiss(visit, &post.pods, Pod::is_active);
            self.manage(visit, Some(rolling), node);
        }
        Vec::new()
    }

    fn staff(&mut self, visit: &mut Visit, rolling: Option<Rolling>, nodes: Vec<Sym>) {
        if nodes.is_empty() {
            visit.set_trouble(None);
        }
        let Some(batch) = Batch::open(visit, &self.template, nodes.len() as u32) else { return };
        for node in nodes {
            let Some(pod) = batch.add(visit, Some(node)) else { return };
            self.posts.get_or_insert_default().entry(node).or_default().pods.push(pod);
            self.manage(visit, rolling, node);
        }
    }
}

/// Its taint is about to go. A real one goes before the kubelet has finished any pod, so an update waits on.
fn has_just_recovered(node: &Node) -> bool {
    node.is_ready() && node.has_taint(names::UNREACHABLE, Some(Effect::NoSchedule))
}

fn allows_surge(rolling: Rolling) -> bool {
    rolling.max_surge.rounded_up(1) > 0
}

fn dismiss(visit: &mut Visit, pods: &[PodId], applies: impl Fn(&Pod) -> bool) -> Crew {
    for id in pods {
        if visit.cluster().pod(*id).is_some_and(|pod| pod.owner == visit.id && applies(pod)) {
            let cause = untolerated(visit.cluster(), *id).unwrap_or(Cause::Owner);
            visit.delete_for(*id, cause);
        }
    }
    Crew::default()
}

/// The taint manager deletes such a pod in the same moment, and marks it as its own eviction whoever is first.
fn untolerated(cluster: &Cluster, id: PodId) -> Option<Cause> {
    let (spec, node) = (&cluster.pod(id)?.shape.spec, cluster.node(cluster.host(id)?)?);
    let taint = *node.taints().find(|taint| taint.effect == Effect::NoExecute && !spec.tolerates(taint))?;
    Some(Cause::Taint { taint, tolerated: None })
}

/// Deletes an outdated pod if that takes nothing from a rolling update's allowance, and says whether it did.
fn retire(visit: &mut Visit, old: PodId, new: Option<PodId>, surges: bool, wanted: bool) -> bool {
    let is_available = |id: PodId| visit.cluster().pod(id).is_some_and(|pod| visit.is_available(pod));
    let goes = match new {
        Some(new) => is_available(new) || visit.cluster().pod(old).is_some_and(|pod| !pod.ready),
        None if surges => !wanted && is_available(old),
        None => !is_available(old),
    };
    if goes {
        visit.delete(old);
    }
    goes
}
