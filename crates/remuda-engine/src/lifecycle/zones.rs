//! Each zone's count of sick nodes, and the limit that it puts on NoExecute taints.

use imbl::OrdMap;
use remuda_model::{Deadlines, IdMap, Node, NodeId, Sym, Time, names};

use super::limiter::Limiter;
use super::{LifecycleReport, LifecycleSettings};

const EXCLUDE_DISRUPTION: &str = "node.kubernetes.io/exclude-disruption";

/// A region and a zone.
type ZoneKey = (Option<Sym>, Option<Sym>);

#[derive(Clone, Debug, Default)]
pub(super) struct Zones {
    zones: OrdMap<ZoneKey, Zone>,
    members: IdMap<Node, Member>,
    all_down: bool,
}

/// How a node was last counted.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Member {
    zone: ZoneKey,
    counts: bool,
    down: bool,
}

#[derive(Clone, Debug)]
struct Zone {
    /// With those that are excluded from the two counts.
    members: u32,
    nodes: u32,
    down: u32,
    /// As of the last look.
    health: Health,
    limiter: Limiter,
    /// The nodes that wait for a taint, each under the time that it began to.
    queue: Deadlines<NodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Health {
    Normal,
    MostlyDown,
    Down,
    /// Down, and so is every other zone.
    DownWithAll,
}

impl Zones {
    /// Counts a node as it is now, or with `None` counts it out. Returns whether that changed anything.
    pub(super) fn count(&mut self, id: NodeId, node: Option<&Node>, settings: &LifecycleSettings, now: Time) -> bool {
        let (old, new) = (self.members.get(id).copied(), node.map(Member::of));
        if old == new {
            return false;
        }
        if let Some(member) = new {
            self.zones.entry(member.zone).or_insert_with(|| Zone::new(settings)).count(member, 1);
            self.members.insert(id, member);
        } else {
            self.members.remove(id);
        }
        if let Some((member, zone)) = old.and_then(|member| Some((member, self.zones.get_mut(&member.zone)?))) {
            zone.count(member, -1);
            // Upstream leaves a deleted node in line, where it comes first and spends a token.
            if new.is_none() && zone.queue.get(id).is_some() {
                zone.limiter.forfeit(now);
            }
            if new.is_none_or(|new| new.zone != member.zone) {
                zone.queue.cancel(id);
            }
        }
        true
    }

    pub(super) fn counted(&self) -> impl Iterator<Item = NodeId> {
        self.members.iter().map(|(id, _)| id)
    }

    /// Sets each zone's rate from its counts, and says which brakes went on or off.
    pub(super) fn judge(&mut self, settings: &LifecycleSettings, now: Time) -> Vec<LifecycleReport> {
        let (nodes, down) = self.zones.values().fold((0, 0), |sum, zone| (sum.0 + zone.nodes, sum.1 + zone.down));
        let all_down = nodes > 0 && down == nodes;
        let mut reports = Vec::new();
        if std::mem::replace(&mut self.all_down, all_down) != all_down && nodes > 0 {
            reports.push(if all_down { LifecycleReport::AllDown } else { LifecycleReport::NotAllDown });
        }
        for key in self.zones.keys().copied().collect::<Vec<_>>() {
            let health = self.zones[&key].health(all_down, settings);
            if self.zones[&key].members == 0 {
                self.zones.remove(&key);
            } else if self.zones[&key].health != health
                && let Some(report) = self.zones[&key].turn(health, key.1, settings, now)
            {
                reports.push(report);
            }
        }
        reports
    }

    /// Puts a node in line for a NoExecute taint, where it keeps its place, or takes it out.
    pub(super) fn set_queued(&mut self, id: NodeId, queued: bool, now: Time) {
        let Some(key) = self.members.get(id).map(|member| member.zone) else { return };
        match (self.zones[&key].queue.get(id), queued) {
            (None, true) => self.zones[&key].queue.set(id, now),
            (Some(_), false) => self.zones[&key].queue.cancel(id),
            _ => {}
        }
    }

    /// A node whose turn has come, which uses up its zone's token.
    pub(super) fn pop_due(&mut self, now: Time) -> Option<NodeId> {
        let key = *self.zones.iter().find(|(_, zone)| zone.next_turn().is_some_and(|turn| turn <= now))?.0;
        let zone = &mut self.zones[&key];
        zone.limiter.take(now);
        zone.queue.pop_due(now)
    }

    pub(super) fn next_turn(&self) -> Option<Time> {
        self.zones.values().filter_map(Zone::next_turn).min()
    }

    pub(super) fn is_stopped(&self, node: &Node) -> bool {
        self.zones.get(&Member::of(node).zone).is_some_and(|zone| zone.limiter.interval.is_none())
    }
}

impl Member {
    fn of(node: &Node) -> Member {
        let counts = node.labels.get(EXCLUDE_DISRUPTION).is_none();
        // Here, unlike elsewhere, the old labels win over the new.
        let zone =
            (node.labels.get(names::BETA_REGION).or(node.region()), node.labels.get(names::BETA_ZONE).or(node.zone()));
        Member { zone, counts, down: !node.is_ready() }
    }
}

impl Zone {
    fn new(settings: &LifecycleSettings) -> Zone {
        let limiter = Limiter::new(settings.node_eviction_rate);
        Zone { members: 0, nodes: 0, down: 0, health: Health::Normal, limiter, queue: Deadlines::default() }
    }

    fn count(&mut self, member: Member, sign: i32) {
        self.members = self.members.wrapping_add_signed(sign);
        self.nodes = self.nodes.wrapping_add_signed(sign * i32::from(member.counts));
        self.down = self.down.wrapping_add_signed(sign * i32::from(member.counts && member.down));
    }

    fn health(&self, all_down: bool, settings: &LifecycleSettings) -> Health {
        // In upstream's precision, which decides a share that is right on the threshold.
        let is_mostly_down = self.down as f32 / self.nodes as f32 >= settings.unhealthy_zone_threshold as f32;
        match self.down {
            0 => Health::Normal,
            _ if all_down => Health::DownWithAll,
            down if down == self.nodes => Health::Down,
            3.. if is_mostly_down => Health::MostlyDown,
            _ => Health::Normal,
        }
    }

    fn turn(
        &mut self,
        to: Health,
        zone: Option<Sym>,
        settings: &LifecycleSettings,
        now: Time,
    ) -> Option<LifecycleReport> {
        let rate = match to {
            Health::Normal | Health::Down => settings.node_eviction_rate,
            Health::MostlyDown if self.nodes > settings.large_cluster_size_threshold => {
                settings.secondary_node_eviction_rate
            }
            Health::MostlyDown | Health::DownWithAll => 0.0,
        };
        self.limiter.set_rate(rate, now);
        let (down, nodes, interval) = (self.down, self.nodes, self.limiter.interval);
        match (std::mem::replace(&mut self.health, to), to) {
            (_, Health::MostlyDown) => Some(LifecycleReport::BrakeOn { zone, down, nodes, interval }),
            (Health::MostlyDown, Health::Normal | Health::Down) => {
                Some(LifecycleReport::BrakeOff { zone, down, nodes })
            }
            _ => None,
        }
    }

    fn next_turn(&self) -> Option<Time> {
        Some(self.queue.earliest()?.max(self.limiter.next_token()?))
    }
}
