//! What the rules make of one node at one moment.

use remuda_model::{Cluster, Node, Time};

use super::record::RepairRecord;
use super::{ConditionRule, ConditionState, Repair};

#[derive(Debug, Default)]
pub(super) struct Assessment {
    /// As it is on the node.
    pub(super) record: RepairRecord,
    /// The part of it that is still called for.
    pub(super) kept: RepairRecord,
    /// The conditions of the rules whose time has come, and those of their repairs that the node lacks.
    pub(super) due: RepairRecord,
    pub(super) drain: bool,
    pub(super) is_sick: bool,
    /// When the next rule falls due.
    pub(super) next_due: Option<Time>,
    pub(super) awaits_power_off: bool,
}

impl Assessment {
    pub(super) fn of(cluster: &Cluster, node: &Node, rules: &[ConditionRule], now: Time) -> Assessment {
        let mut assessment = Assessment { record: RepairRecord::of(node), ..Assessment::default() };
        if cluster.closed_nodes().any(|(id, _)| cluster.node_id(node.name) == Some(id)) {
            // What the node says or holds is not known, so nothing is done and nothing undone.
            assessment.kept = assessment.record.clone();
            return assessment;
        }
        for rule in rules {
            let due = rule.due(node);
            let is_due = due.is_some_and(|due| due <= now);
            assessment.is_sick |= due.is_some();
            if let Some(due) = due.filter(|_| !is_due) {
                assessment.next_due = Some(assessment.next_due.map_or(due, |next| next.min(due)));
            }
            if is_due || assessment.record.conditions.contains(&ConditionState::of(rule)) && !rule.has_cleared(node) {
                assessment.keep(rule);
            }
            if is_due {
                assessment.add_due(rule, node, rule.out_of_service && cluster.machine_is_off(node));
            }
        }
        let Assessment { record, kept, .. } = &mut assessment;
        kept.conditions.sort_by_key(|kept| record.conditions.iter().position(|held| held == kept));
        kept.repairs.sort_by_key(|kept| record.repairs.iter().position(|held| held == kept));
        assessment
    }

    pub(super) fn needs_action(&self) -> bool {
        self.drain || !self.due.repairs.is_empty()
    }

    /// The record once all that is due has been done.
    pub(super) fn record_after(&self) -> RepairRecord {
        let mut record = self.kept.clone();
        add_new(&mut record.conditions, self.due.conditions.iter().copied());
        add_new(&mut record.repairs, self.due.repairs.iter().copied());
        record
    }

    fn keep(&mut self, rule: &ConditionRule) {
        let (record, kept) = (&self.record, &mut self.kept);
        add_new(&mut kept.conditions, Some(ConditionState::of(rule)).filter(|it| record.conditions.contains(it)));
        add_new(&mut kept.repairs, Repair::all_of(rule, true).filter(|repair| record.repairs.contains(repair)));
    }

    fn add_due(&mut self, rule: &ConditionRule, node: &Node, machine_is_off: bool) {
        self.drain |= rule.drain;
        self.awaits_power_off |= rule.out_of_service && !machine_is_off;
        if Repair::all_of(rule, machine_is_off).next().is_some() {
            add_new(&mut self.due.conditions, [ConditionState::of(rule)]);
        }
        for repair in Repair::all_of(rule, machine_is_off).filter(|repair| !repair.is_done(node)) {
            if !self.due.repairs.iter().any(|earlier| earlier.displaces(repair)) {
                self.due.repairs.push(repair);
            }
        }
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}
