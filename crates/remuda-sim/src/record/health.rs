//! Counts each workload's Ready and serving pods, and tells harm from other change.

use super::needs::Needs;
use imbl::{OrdMap, OrdSet};
use remuda_model::karpenter::Disruption;
use remuda_model::{
    Cause, Change, IdMap, NodeEvent, Phase, Pod, PodEvent, PodId, Sym, Time, Workload, WorkloadId, WorkloadKey,
};
use rustc_hash::FxHashMap;

use super::harm::{Delay, Episode, Harm};
use super::track::Track;
use super::waiting;
use crate::View;

#[derive(Clone, Copy, Debug)]
struct PodStanding {
    top: WorkloadId,
    ready: bool,
    serving: bool,
    /// As of the end of the last instant.
    delay: Option<Delay>,
}

#[derive(Clone, Debug, Default)]
pub struct Health {
    pods: IdMap<Pod, PodStanding>,
    tracks: IdMap<Workload, Track>,
    harmed: OrdSet<WorkloadId>,
    /// The harmed workloads that have yet to recover, each with its namespace.
    short: OrdMap<WorkloadId, Sym>,

    first_fault: Option<Fault>,
    needs: Needs,
    /// What to look at again once the instant has settled, when every controller has had its say.
    stirred_pods: Vec<PodId>,
    stirred_workloads: Vec<WorkloadId>,
    nodes_changed: bool,
    was_booting: bool,
}

#[derive(Clone, Copy, Debug)]
struct Fault {
    at: Time,
    /// It was only the cluster's own housekeeping, such as a scale-down, so a later fault takes its place.
    routine: bool,
}

/// What one round did to a workload.
#[derive(Clone, Copy, Default)]
struct Touch {
    serving_before: u32,
    wanted_before: u32,
    loss: Loss,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    #[default]
    None,
    /// Its own controller stopped the pod, or it went with its Node. That is harm only if it takes the workload down.
    Rollout,
    ScaleDown,
    Fault,
}

/// The work of one round.
#[derive(Default)]
pub(super) struct Round<'a> {
    touched: FxHashMap<WorkloadId, Touch>,
    /// The pods that stopped counting as Ready.
    pub unhealthy: Vec<(&'a Pod, WorkloadKey)>,
}

impl Health {
    /// Takes the counts of time 0.
    pub(super) fn new(view: &View) -> Health {
        let (mut health, mut round) = (Health::default(), Round::default());
        for (id, _) in view.cluster.workloads() {
            health.touch(view, view.cluster.top_owner(id), &mut round);
        }
        view.cluster.pods().for_each(|(id, pod)| health.refresh(view, id, pod, &mut round));
        health.follow_needs(view, &mut round);
        for id in round.touched.into_keys() {
            if let Some(track) = health.tracks.get_mut(id) {
                (track.min_ready, track.min_serving) = (track.ready, track.serving);
                health.stirred_workloads.push(id);
            }
        }
        health
    }

    pub(super) fn observe<'a>(&mut self, view: &View<'a>, changes: &'a [Change], physical: &[PodId]) -> Round<'a> {
        let (cluster, mut round) = (view.cluster, Round::default());
        let mut pods = physical.to_vec();
        for change in changes {
            match change {
                Change::Pod(change) => match &change.what {
                    PodEvent::Removed(pod) => self.refresh(view, change.id, pod, &mut round),
                    _ => pods.push(change.id),
                },
                Change::Node(change) if !matches!(change.what, NodeEvent::Other) => {
                    self.nodes_changed = true;
                    pods.extend(cluster.pods_on(change.id).iter().chain(cluster.stranded_on(change.name)));
                }
                Change::Workload(id) => {
                    let top = cluster.top_owner(*id);
                    self.touch(view, top, &mut round);
                    if top != *id && self.tracks.get(*id).is_some_and(|track| track.wanted + track.ready > 0) {
                        pods.extend(cluster.family(*id).into_iter().flat_map(|id| cluster.pods_of(id)).map(|p| p.0));
                    }
                }
                Change::Policies => self.stir_short(|_| true),
                Change::Admission(namespaces) => self.stir_short(|it| cluster.selects_namespace(namespaces, it)),
                _ => {}
            }
        }
        pods.sort_unstable();
        pods.dedup();
        for (id, pod) in pods.into_iter().filter_map(|id| Some((id, cluster.pod(id)?))) {
            self.refresh(view, id, pod, &mut round);
        }
        self.follow_needs(view, &mut round);
        round.touched.iter().for_each(|(id, touch)| self.sample(view, *id, *touch));
        round
    }

    /// Whether their pods are refused may have changed, in some namespaces.
    fn stir_short(&mut self, is_concerned: impl Fn(Sym) -> bool) {
        let concerned = self.short.iter().filter(|(_, namespace)| is_concerned(**namespace));
        for (id, track) in concerned.filter_map(|(id, _)| Some((*id, self.tracks.get(*id)?))) {
            self.stirred_workloads.push(id);
            self.stirred_pods.extend(track.waiting.iter().map(|(_, pod)| *pod));
        }
    }

    /// Touches the workloads that lose or regain what they need.
    fn follow_needs(&mut self, view: &View, round: &mut Round) {
        let mut is_news = false;
        for id in round.touched.keys() {
            if let Some(track) = self.tracks.get_mut(*id) {
                track.read_spec(view, *id);
                is_news |= self.needs.follow(view.cluster, *id, track);
            }
        }
        for (id, lack) in if is_news { self.needs.review(&self.tracks) } else { Vec::new() } {
            if let Some(touch) = self.touch(view, id, round).filter(|touch| lack.is_some() && touch.serving_before > 0)
            {
                touch.loss = Loss::Fault;
            }
            if let Some(track) = self.tracks.get_mut(id) {
                track.lacks = lack;
                track.read_spec(view, id);
            }
        }
    }

    fn touch<'r>(&mut self, view: &View, id: WorkloadId, round: &'r mut Round) -> Option<&'r mut Touch> {
        if self.tracks.get(id).is_none() {
            self.tracks.insert(id, Track::new(view.cluster.workload(id)?.key));
        }
        let track = self.tracks.get(id)?;
        let first = Touch { serving_before: track.serving, wanted_before: track.wanted, loss: Loss::None };
        Some(round.touched.entry(id).or_insert(first))
    }

    /// `pod` is its last state, if it is gone.
    fn refresh<'a>(&mut self, view: &View, id: PodId, pod: &'a Pod, round: &mut Round<'a>) {
        let old = self.pods.get(id).copied();
        let exists = view.cluster.pod(id).is_some();
        let is_orphan = view.cluster.workload(pod.owner).is_none();
        let top = old.filter(|_| is_orphan).map_or_else(|| view.cluster.top_owner(pod.owner), |old| old.top);
        let ready = exists && pod.is_healthy();
        let serving = ready && view.kubelets.really_runs(view.cluster, id);
        if old.is_some_and(|old| old.serving && serving && old.top == top) {
            return;
        }
        if let Some(old) = old {
            self.count_out(view, (id, pod), old, (ready, serving), round);
        }
        if self.touch(view, top, round).is_none() {
            return;
        }
        let Some(track) = self.tracks.get_mut(top) else { return };
        track.pod_labels.get_or_insert_with(|| pod.shape.labels.clone());
        track.ready += u32::from(ready);
        track.running += u32::from(serving);
        if track.key.is_lone_pod() && track.episode().is_none() {
            track.wanted = lone_pods_wanted(pod, exists).unwrap_or(track.wanted);
        }
        if exists {
            let delay = old.filter(|old| old.top == top && !serving).and_then(|old| old.delay);
            self.pods.insert(id, PodStanding { top, ready, serving, delay });
            self.stirred_pods.extend((!serving).then_some(id));
        } else {
            self.pods.remove(id);
        }
    }

    fn count_out<'a>(
        &mut self,
        view: &View,
        (id, pod): (PodId, &'a Pod),
        old: PodStanding,
        (ready, serving): (bool, bool),
        round: &mut Round<'a>,
    ) {
        let Some(touch) = self.touch(view, old.top, round) else { return };
        if old.serving && !serving {
            touch.loss = touch.loss.max(loss_of(view, pod));
        }
        let Some(track) = self.tracks.get_mut(old.top) else { return };
        track.ready -= u32::from(old.ready);
        track.running -= u32::from(old.serving);
        if let Some(delay) = old.delay.filter(|_| serving || view.cluster.pod(id).is_none()) {
            track.waiting.remove(&(delay, id)).or_else(|| track.excused.remove(&(delay, id)));
        }
        if old.ready && !ready {
            round.unhealthy.push((pod, track.key));
        }
    }

    fn sample(&mut self, view: &View, id: WorkloadId, touch: Touch) {
        let Some(track) = self.tracks.get_mut(id) else { return };
        track.sample(view, touch.serving_before);
        self.stirred_workloads.push(id);
        let is_harm = match touch.loss {
            Loss::None => false,
            Loss::Rollout => track.is_down(),
            Loss::ScaleDown | Loss::Fault => track.serving < track.wanted,
        };
        // Work can be lost with a pod that had yet to serve.
        let has_lost_work = matches!(&*track.key.kind, "Job" | "CronJob") && waiting::job_failure(view, id).is_some();
        if is_harm || has_lost_work && track.episode().is_none() {
            self.note_fault(view.now, touch.loss != Loss::Fault || view.now == view.origin);
            self.begin_episode(view, id, touch);
        }
        if let Some(track) = self.tracks.get_mut(id).filter(|track| track.is_down() && track.episode().is_some())
            && let Some(harm) = &mut track.harm
        {
            harm.outage = true;
        }
    }

    fn begin_episode(&mut self, view: &View, id: WorkloadId, touch: Touch) {
        let Some(track) = self.tracks.get_mut(id).filter(|track| track.episode().is_none()) else { return };
        let in_trouble = |(delay, pod): &&(Delay, PodId)| !waiting::is_under_way(view, *delay, *pod);
        for entry in track.waiting.clone().iter().filter(in_trouble) {
            track.waiting.remove(entry);
            track.excused.insert(*entry);
        }
        let excused = touch.wanted_before.saturating_sub(touch.serving_before + track.waiting.len() as u32);
        if excused > 0 {
            track.note_trouble_before(view, id, (touch.wanted_before, touch.serving_before));
        }
        let first_fault = self.first_fault.map_or(view.now, |fault| fault.at);
        let harm = track.harm.get_or_insert_with(|| Box::new(Harm::new(first_fault, view.now)));
        harm.account(view.now);
        harm.episode = Some(Episode::new(touch.serving_before, excused));
        self.harmed.insert(id);
        self.short.insert(id, track.key.namespace);
    }

    pub(super) fn note_fault(&mut self, now: Time, routine: bool) {
        if self.first_fault.is_none_or(|first| first.routine && !routine) {
            self.first_fault = Some(Fault { at: now, routine });
            for id in &self.harmed {
                if let Some(harm) = self.tracks.get_mut(*id).and_then(|track| track.harm.as_mut()) {
                    harm.restart_recovery(now);
                }
            }
        }
    }

    pub(super) fn note_loop(&mut self, id: WorkloadId) {
        if let Some(track) = self.tracks.get_mut(id) {
            track.has_looped = true;
        }
    }

    /// Has a pod looked at again, though nothing changed in the cluster.
    pub(super) fn stir(&mut self, pod: PodId) {
        self.stirred_pods.push(pod);
    }

    pub(super) fn close_instant(&mut self, view: &View) {
        for pod in each_once(&mut self.stirred_pods) {
            self.classify(view, pod);
        }
        if std::mem::take(&mut self.nodes_changed) {
            self.stirred_workloads.extend(view.cluster.daemon_sets().map(|(id, _)| view.cluster.top_owner(id)));
        }
        let is_booting = view.cloud.is_booting();
        if std::mem::replace(&mut self.was_booting, is_booting) != is_booting {
            self.stirred_workloads.extend(self.short.keys());
        }
        for id in each_once(&mut self.stirred_workloads) {
            let Some(track) = self.tracks.get_mut(id) else { continue };
            track.read_spec(view, id);
            if track.episode().is_some() {
                track.review(view, id);
                if track.episode().is_none() {
                    self.short.remove(&id);
                }
            }
        }
    }

    fn classify(&mut self, view: &View, id: PodId) {
        let Some(standing) = self.pods.get_mut(id).filter(|standing| !standing.serving) else { return };
        let Some(track) = self.tracks.get_mut(standing.top) else { return };
        let delay = waiting::of_pod(view, id).map(|(delay, _)| delay);
        let old = std::mem::replace(&mut standing.delay, delay);
        if old != delay {
            let was_excused = old.is_some_and(|old| track.excused.remove(&(old, id)).is_some());
            old.and_then(|old| track.waiting.remove(&(old, id)));
            let pods = if was_excused { &mut track.excused } else { &mut track.waiting };
            pods.extend(delay.map(|delay| (delay, id)));
            self.stirred_workloads.push(standing.top);
        }
    }

    /// Lists what is short once time 0 has settled, unless its pods are on their way.
    pub(super) fn survey_trouble(&mut self, view: &View) {
        let is_troubled = |id: WorkloadId, track: &Track| {
            let is_stalled = match track.waiting.get_min() {
                Some(_) => track.waiting.iter().any(|(delay, pod)| !waiting::is_under_way(view, *delay, *pod)),
                None => view.cluster.top_owner(id) == id,
            };
            track.serving < track.wanted && is_stalled
        };
        let troubled: Vec<_> = self.tracks.iter().filter(|(id, track)| is_troubled(*id, track)).map(|t| t.0).collect();
        for id in troubled {
            let Some(track) = self.tracks.get_mut(id) else { continue };
            track.note_trouble_before(view, id, (track.wanted, track.serving));
        }
    }

    pub(super) fn top_of(&self, pod: PodId) -> Option<WorkloadId> {
        self.pods.get(pod).map(|standing| standing.top)
    }

    /// It answers for a workload that is gone, too.
    pub fn key_of(&self, id: WorkloadId) -> Option<WorkloadKey> {
        self.tracks.get(id).map(|track| track.key)
    }

    pub fn track(&self, id: WorkloadId) -> Option<&Track> {
        self.tracks.get(id)
    }

    /// Of every workload that was ever topmost.
    pub fn tracks(&self) -> impl Iterator<Item = (WorkloadId, &Track)> {
        self.tracks.iter()
    }

    pub fn first_fault(&self) -> Option<Time> {
        self.first_fault.map(|fault| fault.at)
    }

    /// Those that lost a pod which was still wanted.
    pub fn harmed(&self) -> impl Iterator<Item = WorkloadId> {
        self.harmed.iter().copied()
    }

    /// The harmed workloads whose pods are on their way, or wait only for a timer.
    pub(super) fn recovering(&self) -> impl Iterator<Item = WorkloadId> {
        let is_timed = |episode: &Episode| {
            use Delay::*;
            !matches!(
                episode.short_for.0,
                NeverReplaced
                    | DataLost
                    | ControlPlane
                    | Webhook
                    | Quota
                    | Dependency
                    | StuckTerminating
                    | Finalizer
                    | NoRoom
                    | CrashBackOff
            )
        };
        self.short.keys().copied().filter(move |id| self.tracks.get(*id).and_then(Track::episode).is_some_and(is_timed))
    }
}

fn each_once<T: Ord>(list: &mut Vec<T>) -> Vec<T> {
    let mut list = std::mem::take(list);
    list.sort_unstable();
    list.dedup();
    list
}

/// A lone pod is wanted until it succeeds or a user deletes it. `None` if something else ended it.
fn lone_pods_wanted(pod: &Pod, exists: bool) -> Option<u32> {
    match pod.leaving.as_ref().map(|leaving| &leaving.cause) {
        Some(Cause::Deleted | Cause::Owner) => Some(0),
        None if pod.phase == Phase::Succeeded || !exists && pod.is_active() => Some(0),
        None if pod.is_active() => Some(1),
        _ => None,
    }
}

fn loss_of(view: &View, pod: &Pod) -> Loss {
    let is_node_gone = || pod.node.is_some_and(|name| view.cluster.node_id(name).is_none());
    match pod.leaving.as_ref().map(|leaving| &leaving.cause) {
        _ if waiting::is_tied_to_node(view.cluster, pod) && is_node_gone() => Loss::Rollout,
        None if pod.phase == Phase::Succeeded => Loss::None,
        Some(Cause::Owner) => Loss::Rollout,
        Some(Cause::ScaleDown | Cause::Disrupted(Disruption::Consolidation)) => Loss::ScaleDown,
        _ => Loss::Fault,
    }
}
