//! Finds the best node for each of a run of like pods, without scoring every node for every pod.
//!
//! Nodes that agree on all that the relative scores and the topology filters can see form a class. Within a class only
//! a node's own score differs, so its best node is its only contender. Binding a pod changes one node's own score and
//! class. All else that it changes, such as a zone's count, moves whole classes, which are judged afresh for each pod.
//!
//! Most runs are short, so a class keeps only as many of its best nodes as the run may need, and counts the rest.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use remuda_model::{Cluster, NodeId, Pod, PodId, Room};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Fit;
use super::plugins::{node_resources, stop};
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

    /// The least score with which a node would rank as high as this.
    #[inline(always)]
    fn score_to_match(self, node: usize, salt: u64) -> i64 {
        let score = (self.0 >> Rank::SCORE_SHIFT) as i64;
        score + i64::from(Rank::new(score, node, salt) < self)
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

/// The best nodes of a class, while they are being found.
#[derive(Clone, Default)]
struct Shortlist {
    kept: Vec<Rank>,
    /// Enough are known to be this good.
    floor: Rank,
    seen: usize,
}

impl Shortlist {
    fn offer(&mut self, rank: Rank, depth: usize) {
        if rank >= self.floor {
            self.kept.push(rank);
            if self.kept.len() >= 2 * depth {
                self.floor = *self.kept.select_nth_unstable_by_key(depth - 1, |rank| Reverse(*rank)).1;
                self.kept.truncate(depth);
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Ranking {
    pub(super) fit: Fit,
    scorer: Scorer,
    salt: u64,
    /// For how many pods the classes were filled, and how many of those have been bound.
    depth: usize,
    bound: usize,
    classes: Vec<Class>,
    class_by_marks: FxHashMap<(Appeal, SmallVec<[i64; 4]>), u32>,
    /// Nodes that are in no class, and get the whole check for each pod.
    loners: Vec<NodeId>,
}

const NO_CLASS: u32 = u32::MAX;
/// A run that outlasts the pods it was ranked for is ranked again, for this many times more.
const DEEPENING: usize = 16;

impl Ranking {
    /// `pods` is how long the run is expected to be, and `salt` breaks ties.
    pub(super) fn new(cluster: &Cluster, pod: &Pod, fit: Fit, pods: usize, salt: u64) -> Ranking {
        let loners = match &fit.named {
            Some(named) => named.iter().filter_map(|name| cluster.node_id(*name)).collect(),
            None => fit.loners().collect(),
        };
        let scorer = Scorer::new(cluster, pod);
        let mut ranking = Ranking {
            fit,
            scorer,
            salt,
            depth: pods.max(1),
            bound: 0,
            classes: Vec::new(),
            class_by_marks: FxHashMap::default(),
            loners,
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
        let loners = self.loners.iter().filter(|id| self.fit.check(cluster, **id).is_ok()).filter_map(|id| {
            Some(Contender { node: id.index(), like: 1, appeal: self.scorer.appeal(cluster.node(*id)?) })
        });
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
        if self.fit.has_room(cluster, node) {
            let (class, rank) = (self.class_of(cluster, node), self.rank(cluster, node, &cluster.rooms()[node]));
            self.classes.get_mut(class as usize).into_iter().for_each(|class| class.best.push(rank));
        }
    }

    /// The pass over all nodes.
    fn fill(&mut self, cluster: &Cluster) {
        if self.fit.named.is_some() || self.fit.refusal.is_some() {
            return;
        }
        let mut partition = self.fit.partition(cluster);
        for counter in self.fit.counters().chain(self.scorer.counters()) {
            counter.with_marks(|marks, bound| partition.split(marks, bound));
        }
        let mut classes = partition.answers(|node| self.class_of(cluster, node));
        self.loners.iter().for_each(|loner| classes[loner.index()] = NO_CLASS);
        let (wanted, has_rare_needs) = (&self.fit.shape.demand.requests, self.fit.has_rare_needs());
        let mut lists = vec![Shortlist::default(); self.classes.len()];
        for (node, (class, room)) in classes.into_iter().zip(cluster.rooms()).enumerate() {
            if let Some(list) = lists.get_mut(class as usize)
                && node_resources::filter(wanted, room, |_| 0, &mut stop).is_continue()
                && (!has_rare_needs || self.fit.has_room(cluster, node))
            {
                list.seen += 1;
                if self.scorer.could_score(node, room, list.floor.score_to_match(node, self.salt)) {
                    list.offer(self.rank(cluster, node, room), self.depth);
                }
            }
        }
        for (class, list) in self.classes.iter_mut().zip(lists) {
            (class.others, class.best) = (list.seen - list.kept.len(), list.kept.into());
        }
    }

    #[inline(always)]
    fn rank(&self, cluster: &Cluster, node: usize, room: &Room) -> Rank {
        Rank::new(self.scorer.own_score(cluster, node, room).total(), node, self.salt)
    }

    fn class_of(&mut self, cluster: &Cluster, index: usize) -> u32 {
        let Some((_, node)) = cluster.node_at(index).filter(|(_, node)| self.fit.suits(node)) else { return NO_CLASS };
        let appeal = self.scorer.appeal(node);
        let marks = self.fit.counters().chain(self.scorer.counters()).map(|counter| counter.mark(index)).collect();
        *self.class_by_marks.entry((appeal, marks)).or_insert_with(|| {
            self.classes.push(Class { appeal, best: BinaryHeap::new(), others: 0 });
            self.classes.len() as u32 - 1
        })
    }
}
