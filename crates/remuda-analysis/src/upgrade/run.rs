//! One plan as it is played: its world, its bill, and what it has run into.

use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use remuda_engine::Report;
use remuda_engine::drain::DrainReport;
use remuda_model::{Cause, Cluster, Doubt, InstanceTypes, Node, NodeEvent, Scope, Span, Sym, Time, WorkloadKey};
use remuda_sim::record::{Event, PodFact};
use remuda_sim::{Step, World};
use rustc_hash::FxHashSet;

use super::blockers::{Encounter, Snag};
use super::{Plan, PoolPlan, Provider, State, Suffering, crowding};
use crate::doubt::{Bearing, Question, Used};
use crate::outcome::{DrainOutcome, Seconds};
use crate::sweep::Progress;
use crate::sweep::placement::{Placement, harmed};

/// An upgrade hangs once it has evicted nothing for so long. A NodePool's weekly window has opened by then.
const PATIENCE: Span = Span::hours(8 * 24);
/// The same where pods are ended in a loop, so that the cluster never comes to rest.
const PATIENCE_WITH_LOOPS: Span = Span::hours(6);

pub(super) struct Played {
    pub plan: Plan,
    pub used: Used,
    pub encounters: Vec<Encounter>,
}

pub(super) struct Run<'a> {
    pub world: World,
    placement: &'a Placement<'a>,
    start: &'a World,
    progress: &'a dyn Progress,
    pools: Vec<PoolPlan>,
    /// Those of the upgrade itself.
    doubts: Vec<Doubt>,
    bill: Bill,
    /// The timeline has been read up to here.
    heard: usize,
    kept: FxHashSet<Gist>,
    /// What the provider has yet to hear of.
    news: Vec<Event>,
    last_progress: Time,
    nodes_replaced: usize,
    encounters: Vec<Encounter>,
    /// The plan as it stood when it failed or hung.
    stopped: Option<(Plan, Used)>,
}

/// All that doubts ask of an event. The timeline keeps one of each, since moving every pod would fill the memory.
#[derive(PartialEq, Eq, Hash)]
enum Gist {
    Pod(Option<WorkloadKey>, Discriminant<PodFact>, Option<Discriminant<Cause>>),
    EvictionBlocked(Option<WorkloadKey>),
    NodeAdded,
}

/// What the nodes cost beyond those that were there at the start.
struct Bill {
    types: Arc<InstanceTypes>,
    /// Of the nodes that came, less those that went. `None` once one had no price.
    usd_per_hour: Option<f64>,
    usd: f64,
    settled: Time,
}

impl<'a> Run<'a> {
    pub(super) fn new(
        placement: &'a Placement<'a>,
        start: &'a World,
        pools: Vec<PoolPlan>,
        doubts: Vec<Doubt>,
        progress: &'a dyn Progress,
    ) -> Run<'a> {
        Run {
            world: start.clone(),
            placement,
            start,
            progress,
            pools,
            doubts,
            bill: Bill {
                types: start.cluster().instance_types(),
                usd_per_hour: Some(0.0),
                usd: 0.0,
                settled: start.now(),
            },
            heard: start.record().timeline.entries.len(),
            kept: FxHashSet::default(),
            news: Vec::new(),
            last_progress: start.now(),
            nodes_replaced: 0,
            encounters: Vec::new(),
            stopped: None,
        }
    }

    pub(super) fn seed(&self) -> u64 {
        self.placement.seed
    }

    /// When a machine that is launched now is Ready.
    pub(super) fn once_started(&self) -> Time {
        self.world.now() + self.world.view().settings.timings.node_startup
    }

    pub(super) fn edit(&mut self, write: impl FnOnce(&mut Cluster, Time)) {
        self.world.edit(write);
        self.listen();
    }

    pub(super) fn play(&mut self, steps: &[(Span, Step)]) {
        self.world.play_steps(steps, None);
        self.listen();
    }

    /// Until the provider's `timer` or the cluster's next move. False if the upgrade waits in vain.
    pub(super) fn wait(&mut self, timer: Option<Time>) -> bool {
        let Some(next) = self.world.next_moment().into_iter().chain(timer).min() else { return false };
        let lull = next - self.last_progress;
        if timer.is_none() && (lull > PATIENCE || lull > PATIENCE_WITH_LOOPS && !self.world.loops().is_empty()) {
            return false;
        }
        self.world.advance_to(next);
        self.listen();
        true
    }

    pub(super) fn take_news(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.news)
    }

    pub(super) fn note_progress(&mut self) {
        self.last_progress = self.world.now();
    }

    pub(super) fn note_replaced(&mut self) {
        self.nodes_replaced += 1;
        self.note_progress();
        self.progress.advance();
    }

    pub(super) fn note_forced(&mut self, provider: Provider, drain_timeout: Option<Span>, snags: Vec<Snag>) {
        let state = State::Forced;
        self.encounters.extend(snags.into_iter().map(|snag| Encounter { snag, state, provider, drain_timeout }));
    }

    /// Only the first stop is the plan's.
    pub(super) fn note_stop(
        &mut self,
        state: State,
        node: Sym,
        provider: Provider,
        drain_timeout: Option<Span>,
        snags: Vec<Snag>,
    ) {
        self.encounters.extend(snags.into_iter().map(|snag| Encounter { snag, state, provider, drain_timeout }));
        if self.stopped.is_none() {
            let (plan, used) = self.judge(self.world.clone(), state);
            self.stopped = Some((Plan { stopped_at: Some(node), ..plan }, used));
        }
        self.note_progress();
        self.progress.advance();
    }

    pub(super) fn finish(mut self) -> Played {
        let state = match self.encounters[..] {
            _ if self.world.is_halted() => State::Hangs,
            [] => State::Completes,
            _ => State::Forced,
        };
        let (plan, used) = self.stopped.take().unwrap_or_else(|| self.judge(self.world.clone(), state));
        Played { plan, used, encounters: self.encounters }
    }

    /// The pods that are on their way are first given their time.
    fn judge(&self, mut end: World, state: State) -> (Plan, Used) {
        let (placement, start) = (self.placement, self.start);
        let is_over = state != State::Hangs;
        let took_seconds = is_over.then_some(Seconds(end.now() - start.now()));
        let extra_usd = self.bill.total(end.now()).filter(|_| is_over);
        end.keep_ready_nodes();
        let ending = end.run();
        let trial = placement.examine(start, &end, ending);

        let harmed: Vec<_> = harmed(&end).collect();
        let drains = DrainOutcome::all(&end);
        let bearing = Bearing::of(&end, start.record().timeline.entries.len(), harmed.iter(), &drains);
        let unseen = placement.grounds.of_input().iter().filter(|doubt| matches!(doubt.scope, Scope::Unseen(_)));
        let of_whole: Vec<Doubt> = unseen.chain(&self.doubts).cloned().collect();
        let of_drains = trial.unsure.iter().filter(|doubt| bearing.rests_on(Question::Drains, doubt));
        let at_worst = of_drains.chain(&of_whole).map(|doubt| doubt.worst).max().unwrap_or_default();

        let mut crowded = crowding::find(start, &end, &placement.chosen);
        crowded.retain(|it| state <= State::Forced || !it.was_before);
        let main = self.pools.iter().rev().max_by_key(|pool| pool.nodes);
        let plan = Plan {
            provider: main.map_or(Provider::Kubectl, |pool| pool.provider),
            surge: main.map(|pool| pool.surge.clone()).unwrap_or_default(),
            state,
            took_seconds,
            peak_nodes: end.record().most_nodes,
            extra_usd,
            nodes_replaced: self.nodes_replaced,
            stopped_at: None,
            pools: self.pools.clone(),
            workloads: Suffering::all(&trial.observations, &harmed),
            cluster_outages: trial.cluster_outages,
            crowded,
            unsure: [trial.unsure, of_whole].concat(),
            at_worst,
        };
        (plan, trial.used)
    }

    fn listen(&mut self) {
        let Run { world, bill, kept, news, last_progress, start, .. } = self;
        self.heard = world.sift_timeline(self.heard, |world, event| {
            let gist = match event {
                Event::Pod(pod, fact @ PodFact::Leaving(leaving)) => {
                    let is_old = || pod.node.is_some_and(|node| start.cluster().node_id(node).is_some());
                    if leaving.cause.is_eviction() && is_old() {
                        *last_progress = world.now();
                    }
                    news.extend(matches!(leaving.cause, Cause::Overdue(_)).then(|| event.clone()));
                    Gist::Pod(pod.workload, discriminant(fact), Some(discriminant(&leaving.cause)))
                }
                Event::Pod(pod, fact) => Gist::Pod(pod.workload, discriminant(fact), None),
                Event::Engine(report, workload) => {
                    news.push(event.clone());
                    let Report::Drain(DrainReport::EvictionBlocked { .. }) = **report else { return false };
                    Gist::EvictionBlocked(*workload)
                }
                Event::Node(change) if change.what == NodeEvent::Added => {
                    world.cluster().node(change.id).into_iter().for_each(|node| bill.add(world, node));
                    Gist::NodeAdded
                }
                Event::Node(change) if let NodeEvent::Removed(node) = &change.what => {
                    bill.change(world, node, -1.0);
                    news.push(event.clone());
                    return false;
                }
                _ => return false,
            };
            kept.insert(gist)
        });
    }
}

impl Bill {
    /// A machine is paid for from its launch.
    fn add(&mut self, world: &World, node: &Node) {
        let price = self.change(world, node, 1.0);
        self.usd += price.unwrap_or(0.0) * hours(world.view().settings.timings.node_startup);
    }

    fn change(&mut self, world: &World, node: &Node, sign: f64) -> Option<f64> {
        self.usd += self.usd_per_hour.unwrap_or(0.0) * hours(world.now() - self.settled);
        self.settled = world.now();
        let price = world.cluster().price_of(node, &self.types);
        self.usd_per_hour = self.usd_per_hour.zip(price).map(|(rate, price)| rate + sign * price);
        price
    }

    fn total(&self, now: Time) -> Option<f64> {
        let usd = self.usd + self.usd_per_hour? * hours(now - self.settled);
        Some(if usd > 0.0 { (usd * 1e4).round() / 1e4 } else { 0.0 })
    }
}

fn hours(span: Span) -> f64 {
    span.as_seconds() / Span::hours(1).as_seconds()
}
