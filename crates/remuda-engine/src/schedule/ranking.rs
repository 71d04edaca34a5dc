//! Finds the best node for each of a run of like pods, without scoring every node for every pod.
//!
//! Nodes that agree on all that the relative scores and the topology filters can see form a class. Within a class only
//! a node's own score differs, so its best node is its only contender. Binding a pod changes one node's own score and
//! class. All else that it changes, such as a zone's count, moves whole classes, which are judged afresh for each pod.
//!
//! Most runs are short, so a class keeps only as many of its best nodes as the run may need, and counts the rest.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use remuda_model::{Cluster, NodeId, PodId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Fit;
use super::counter::Counter;
use super::fit::MOST_STRAYS;
use super::partition::Strays;
use super::parts::{Parts, Subparts};
use super::room_scores::NO_ROOM;
use super::score::{Appeal, Contender, Scorer};

/// A node's score, then a random tie-break, then its index: the greatest is the best.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank(u64);

impl Rank {
    const NODE_BITS: u32 = 24;
    const SCORE_SHIFT: u32 = 44;

    #[inline(always)]
    fn new(score: i64, node: usize, salt: u64) -> Rank {
        let mixed = (node as u64 ^ salt).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let tie = (mixed ^ (mixed >> 32)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> (64 - Rank::SCORE_SHIFT);
        Rank((score as u64) << Rank::SCORE_SHIFT | tie >> Rank::NODE_BITS << Rank::NODE_BITS | node as u64)
    }

    fn score(self) -> u32 {
        (self.0 >> Rank::SCORE_SHIFT) as u32
    }

    fn node(self) -> usize {
        (self.0 & ((1 << Rank::NODE_BITS) - 1)) as usize
    }
}

#[derive(Clone, Debug)]
struct Class {
    appeal: Appeal,
    best: BinaryHeap<Rank>,
    /// How many more nodes it has, all worse than those that it kept.
    others: usize,
}

/// The best nodes of a part, while they are being found.
#[derive(Clone, Default)]
struct Shortlist {
    /// `None` if its nodes do not suit the pod.
    appeal: Option<Appeal>,
    kept: SmallVec<[Rank; 2]>,
    /// Enough are known to be this good.
    floor: Rank,
    /// How many have room.
    roomy: usize,
}

impl Shortlist {
    #[inline(always)]
    fn offer(&mut self, rank: Rank, depth: usize) {
        if rank > self.floor {
            self.keep(rank, depth);
        }
    }

    fn keep(&mut self, rank: Rank, depth: usize) {
        if let ([best], 1) = (&mut self.kept[..], depth) {
            self.floor = rank.max(*best);
            return *best = self.floor;
        }
        self.kept.push(rank);
        if self.kept.len() == 2 * depth {
            self.floor = *self.kept.select_nth_unstable_by_key(depth - 1, |rank| Reverse(*rank)).1;
            self.kept.truncate(depth);
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Ranking {
    pub(super) fit: Fit,
    pub(super) scorer: Scorer,
    salt: u64,
    /// For how many pods the classes were filled, and how many of those have been bound.
    depth: usize,
    bound: usize,
    classes: Vec<Class>,
    class_by_marks: FxHashMap<(Appeal, SmallVec<[i64; 4]>), usize>,
    /// Nodes that are in no class, and get the whole check for each pod.
    loners: Vec<NodeId>,
    /// More of those, until the classes are filled again.
    strays: Vec<NodeId>,
}

/// How many nodes are sifted at a time, with no branch, for the few that are worth a look.
const SIEVE: usize = 64;
/// In a longer run, a stray's check for each pod costs more than sorting the nodes again.
const LONGEST_RUN_WITH_STRAYS: usize = 16;
/// A run that outlasts the pods it was ranked for is ranked again, for this many times more.
const DEEPENING: usize = 16;

impl Ranking {
    /// `pods` is how long the run is expected to be, and `salt` breaks ties.
    pub(super) fn new(cluster: &Cluster, (fit, scorer): (Fit, Scorer), pods: usize, salt: u64) -> Ranking {
        let loners = match &fit.named {
            Some(named) => named.iter().filter_map(|name| cluster.node_id(*name)).collect(),
            None => fit.loners().collect(),
        };

        let mut ranking = Ranking {
            fit,
            scorer,
            salt,
            depth: pods.max(1),
            bound: 0,
            classes: Vec::new(),
            class_by_marks: FxHashMap::default(),
            loners,
            strays: Vec::new(),
        };
        ranking.fill(cluster);
        ranking
    }

    /// The index of a feasible node with the highest score.
    pub(super) fn best(&self, cluster: &Cluster) -> Option<usize> {
        let champions = self.classes.iter().filter_map(|class| {
            let like = class.best.len() + class.others;
            Some(Contender { node: class.best.peek()?.node(), like, appeal: class.appeal })
        });
        let loners =
            self.loners.iter().chain(&self.strays).filter(|id| self.fit.check(cluster, **id).is_ok()).filter_map(
                |id| Some(Contender { node: id.index(), like: 1, appeal: self.scorer.appeal(cluster.node(*id)?) }),
            );
        let contenders: SmallVec<[Contender; 32]> =
            champions.filter(|champion| self.fit.keeps_topology(champion.node)).chain(loners).collect();
        let scored = contenders.iter().zip(self.scorer.scores(cluster, &contenders));
        scored.map(|(contender, score)| Rank::new(score.total(), contender.node, self.salt)).max().map(Rank::node)
    }

    /// Takes note that a like pod was bound to the node that [`Ranking::best`] gave.
    pub(super) fn count_bound(&mut self, cluster: &Cluster, pod: PodId) {
        self.fit.count_bound(cluster, pod);
        self.scorer.count_bound(cluster, pod);
        self.bound += 1;
        if self.bound == self.depth {
            (self.depth, self.bound) = (self.depth * DEEPENING, 0);
            return self.fill(cluster);
        }
        let Some(node) = cluster.host(pod).map(NodeId::index) else { return };
        let is_its_class = |class: &&mut Class| class.best.peek().is_some_and(|best| best.node() == node);
        let Some(class) = self.classes.iter_mut().find(is_its_class) else { return };
        class.best.pop();
        if let Some(appeal) = self.appeal(cluster, node).filter(|_| self.fit.has_room(cluster, node)) {
            let score = self.scorer.own_score(cluster, node, &cluster.rooms()[node]).total();
            let rank = Rank::new(score + 1, node, self.salt);
            self.class_of(node, appeal).best.push(rank);
        }
    }

    /// The pass over all nodes.
    fn fill(&mut self, cluster: &Cluster) {
        if self.fit.named.is_some() || self.fit.refusal.is_some() {
            return;
        }
        let mut partition = self.fit.partition(cluster);
        self.counters().for_each(|counter| counter.split(&mut partition, cluster));
        let (parts, strays) =
            partition.parts(cluster, if self.depth <= LONGEST_RUN_WITH_STRAYS { MOST_STRAYS } else { 0 });
        let ids = strays.iter().filter_map(|node| Some(cluster.node_at(*node as usize)?.0));
        self.strays = ids.filter(|id| !self.loners.contains(id)).collect();
        self.classes.clear();
        self.class_by_marks.clear();
        for Shortlist { appeal, kept, roomy, .. } in self.shortlists(cluster, &parts, &strays) {
            let Some((appeal, any)) = appeal.zip(kept.first()) else { continue };
            // Parts that are alike need be one class only if they are judged for many pods.
            let class = if self.depth > 1 { self.class_of(any.node(), appeal) } else { self.new_class(appeal) };
            class.others += roomy - kept.len();
            class.best.extend(kept);
        }
    }

    /// By part, and then by subpart. Loners and strays count as having no room.
    fn shortlists(&self, cluster: &Cluster, parts: &Parts, strays: &Strays) -> Vec<Shortlist> {
        let appeal = |nodes: &[u32]| self.appeal(cluster, *nodes.iter().find(|node| !strays.contains(node))? as usize);
        let mut lists =
            Vec::from_iter(parts.each().map(|nodes| Shortlist { appeal: appeal(nodes), ..Default::default() }));
        if lists.iter().all(|list| list.appeal.is_none()) {
            return Vec::new();
        }
        let mut totals = self.scorer.own_totals(cluster);
        totals.resize(totals.len().max(parts.of_node.len()), NO_ROOM);
        for node in self.loners.iter().map(|id| id.index()).chain(strays.iter().map(|node| *node as usize)) {
            totals.get_mut(node).into_iter().for_each(|total| *total = NO_ROOM);
        }
        if self.fit.has_rare_needs() {
            let suited =
                parts.each().zip(&lists).filter(|(_, list)| list.appeal.is_some()).flat_map(|(nodes, _)| nodes);
            for node in suited.map(|node| *node as usize) {
                if totals[node] != NO_ROOM && !self.fit.has_room(cluster, node) {
                    totals[node] = NO_ROOM;
                }
            }
        }
        let mut subparts = Subparts::new(parts, self.counters());
        for nodes in subparts.touched_nodes() {
            self.offer_touched(nodes, (parts, &mut subparts), &mut totals, &mut lists);
        }
        for (nodes, list) in parts.each().zip(&mut lists).filter(|(_, list)| list.appeal.is_some()) {
            self.offer_all(nodes, &totals, list);
        }
        lists
    }

    /// Leaves them with no room, so that each is offered once.
    fn offer_touched(
        &self,
        nodes: &[u32],
        (parts, subparts): (&Parts, &mut Subparts),
        totals: &mut [u32],
        lists: &mut Vec<Shortlist>,
    ) {
        let mut sifted = [(0, 0); SIEVE];
        for nodes in nodes.chunks(SIEVE) {
            let mut count = 0;
            for node in nodes {
                let total = std::mem::replace(&mut totals[*node as usize], NO_ROOM);
                sifted[count % SIEVE] = (*node, total);
                count += usize::from(total != NO_ROOM);
            }
            for (node, total) in sifted[..count].iter().map(|(node, total)| (*node as usize, total)) {
                let part = parts.of_node[node];
                let subpart = subparts.by_sums(node, part) as usize;
                if subpart >= lists.len() {
                    lists
                        .resize(subpart + 1, Shortlist { appeal: lists[part as usize].appeal, ..Shortlist::default() });
                }
                let list = &mut lists[subpart];
                list.roomy += 1;
                if *total >= list.floor.score() {
                    list.offer(Rank::new((*total).into(), node, self.salt), self.depth);
                }
            }
        }
    }

    fn offer_all(&self, nodes: &[u32], totals: &[u32], list: &mut Shortlist) {
        let mut sifted = [0; SIEVE];
        for nodes in nodes.chunks(SIEVE) {
            let (mut count, mut roomy, floor) = (0, 0, list.floor.score().max(NO_ROOM + 1));
            for node in nodes {
                let total = totals[*node as usize];
                sifted[count % SIEVE] = *node;
                count += usize::from(total >= floor);
                roomy += usize::from(total != NO_ROOM);
            }
            list.roomy += roomy;
            for node in sifted[..count].iter().map(|node| *node as usize) {
                list.offer(Rank::new(totals[node].into(), node, self.salt), self.depth);
            }
        }
    }

    fn counters(&self) -> impl Iterator<Item = &Counter> {
        self.fit.counters().chain(self.scorer.counters())
    }

    /// `None` if the node does not suit the pod.
    fn appeal(&self, cluster: &Cluster, node: usize) -> Option<Appeal> {
        cluster.node_at(node).filter(|(_, node)| self.fit.suits(node)).map(|(_, node)| self.scorer.appeal(node))
    }

    fn class_of(&mut self, node: usize, appeal: Appeal) -> &mut Class {
        let (marks, next) = (self.counters().map(|counter| counter.mark(node)).collect(), self.classes.len());
        match *self.class_by_marks.entry((appeal, marks)).or_insert(next) {
            at if at < next => &mut self.classes[at],
            _ => self.new_class(appeal),
        }
    }

    fn new_class(&mut self, appeal: Appeal) -> &mut Class {
        self.classes.push_mut(Class { appeal, best: BinaryHeap::new(), others: 0 })
    }
}
