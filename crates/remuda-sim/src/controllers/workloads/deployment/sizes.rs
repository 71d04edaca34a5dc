//! The arithmetic of rollouts: how many replicas each of a Deployment's ReplicaSets should have next.

use std::cmp::Reverse;

use remuda_model::{Cluster, Rolling, Workload, WorkloadId};
use smallvec::SmallVec;

/// What a Deployment asks for, with its percentages worked out.
#[derive(Clone, Copy, Debug)]
pub(super) struct Goal {
    pub replicas: u32,
    /// With the surge. `None` for Recreate.
    most: Option<u32>,
    least_available: u32,
}

impl Goal {
    pub(super) fn new(replicas: u32, rolling: Option<Rolling>) -> Goal {
        let Some(rolling) = rolling else { return Goal { replicas, most: None, least_available: 0 } };
        let surge = rolling.max_surge.rounded_up(replicas);
        let unavailable = rolling.unavailable_of(replicas);
        let most = if replicas == 0 { 0 } else { replicas.saturating_add(surge) };
        Goal { replicas, most: Some(most), least_available: replicas.saturating_sub(unavailable) }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Set {
    pub id: WorkloadId,
    pub replicas: u32,
    pub active: u32,
    pub ready: u32,
    pub available: u32,
}

impl Set {
    pub(super) fn new(id: WorkloadId, row: &Workload, cluster: &Cluster) -> Set {
        let tally = cluster.tally(id);
        Set { id, replicas: row.replicas, active: tally.active, ready: tally.healthy, available: tally.healthy }
    }

    pub(super) fn empty(id: WorkloadId) -> Set {
        Set { id, replicas: 0, active: 0, ready: 0, available: 0 }
    }
}

pub(super) struct Sets {
    /// Oldest first.
    pub all: SmallVec<[Set; 4]>,
    /// The place of the one that has the Deployment's template.
    pub current: Option<usize>,
}

impl Sets {
    pub(super) fn current(&self) -> Option<&Set> {
        self.all.get(self.current?)
    }

    pub(super) fn total(&self, count: impl Fn(&Set) -> u32) -> u32 {
        self.all.iter().map(count).fold(0, u32::saturating_add)
    }

    pub(super) fn has_old_replicas(&self) -> bool {
        self.old().any(|set| set.replicas > 0)
    }

    pub(super) fn old_pods_are_gone(&self, cluster: &Cluster) -> bool {
        self.old().all(|set| set.replicas == 0 && set.active == 0 && cluster.tally(set.id).terminating == 0)
    }

    pub(super) fn recreate(&mut self, goal: Goal, cluster: &Cluster) {
        match self.current.filter(|_| self.old_pods_are_gone(cluster)) {
            Some(current) => self.all[current].replicas = goal.replicas,
            None => self.old_mut().for_each(|set| set.replicas = 0),
        }
    }

    /// One move of a rolling update: up if there is room, else down.
    pub(super) fn roll(&mut self, goal: Goal) {
        let Some(current) = self.current else { return };
        let (new, total) = (self.all[current], self.total(|set| set.replicas));
        let room = goal.most.unwrap_or(0).saturating_sub(total);
        self.all[current].replicas = new.replicas.saturating_add(room).min(goal.replicas);
        if self.all[current].replicas != new.replicas {
            return;
        }
        let still_starting = new.replicas.saturating_sub(new.available);
        let expendable = total.saturating_sub(goal.least_available).saturating_sub(still_starting);
        if expendable > 0 {
            let spare = self.total(|set| set.available).saturating_sub(goal.least_available);
            // Replicas that are not available go first, since losing them harms nothing.
            self.shrink_old(expendable, |set| set.replicas.saturating_sub(set.available));
            self.shrink_old(spare, |set| set.replicas);
        }
    }

    /// Follows a change of `replicas` without moving a rollout on.
    pub(super) fn scale(&mut self, goal: Goal, before: Goal) {
        let in_use: Vec<usize> = (0..self.all.len()).filter(|at| self.all[*at].replicas > 0).collect();
        let is_full = |set: &Set| [set.replicas, set.available, before.replicas] == [goal.replicas; 3];
        if in_use.len() <= 1 {
            let only = in_use.first().copied().or(self.current).or(self.all.len().checked_sub(1));
            if let Some(at) = only {
                self.all[at].replicas = goal.replicas;
            }
        } else if self.current().is_some_and(is_full) {
            self.old_mut().for_each(|set| set.replicas = 0);
        } else if let Some(most) = goal.most {
            let most_before = before.most.filter(|most| *most > 0).unwrap_or(self.total(|set| set.replicas));
            self.scale_in_proportion(in_use, most, most_before);
        }
    }

    fn scale_in_proportion(&mut self, mut in_use: Vec<usize>, most: u32, most_before: u32) {
        let change = i64::from(most) - i64::from(self.total(|set| set.replicas));
        // The largest goes first and takes what rounding leaves. Of equals, the newest grows and the oldest shrinks.
        in_use.sort_by_key(|at| (Reverse(self.all[*at].replicas), *at as i64 * -change.signum()));
        let resize = |set: &mut Set, by: i64| {
            set.replicas = (i64::from(set.replicas) + by).clamp(0, u32::MAX.into()) as u32;
        };
        let mut left = change;
        for at in &in_use {
            let size = f64::from(self.all[*at].replicas);
            let fair = ((size * f64::from(most) / f64::from(most_before)).round() - size) as i64;
            let share = match left {
                0 => 0,
                _ if change > 0 => fair.min(left),
                _ => fair.max(left),
            };
            resize(&mut self.all[*at], share);
            left -= share;
        }
        resize(&mut self.all[in_use[0]], left);
    }

    fn shrink_old(&mut self, mut count: u32, most_from: impl Fn(&Set) -> u32) {
        for set in self.old_mut() {
            let taken = most_from(set).min(count);
            set.replicas -= taken;
            count -= taken;
        }
    }

    fn old(&self) -> impl Iterator<Item = &Set> {
        self.all.iter().enumerate().filter(|(at, _)| Some(*at) != self.current).map(|(_, set)| set)
    }

    fn old_mut(&mut self) -> impl Iterator<Item = &mut Set> {
        let current = self.current;
        self.all.iter_mut().enumerate().filter(move |(at, _)| Some(*at) != current).map(|(_, set)| set)
    }
}
