//! What the rules make of one node at one moment.

use remuda_model::{Cluster, Node, Time};

use super::ledger::Ledger;
use super::{ConditionRule, Deed, Symptom};

#[derive(Debug, Default)]
pub(super) struct Chart {
    /// As it is on the node.
    pub(super) ledger: Ledger,
    /// The part of it that is still called for.
    pub(super) kept: Ledger,
    /// The symptoms of the rules whose time has come, and those of their deeds that the node lacks.
    pub(super) due: Ledger,
    pub(super) drain: bool,
    pub(super) is_sick: bool,
    /// When the next rule falls due.
    pub(super) next_due: Option<Time>,
    pub(super) awaits_power_off: bool,
}

impl Chart {
    pub(super) fn of(cluster: &Cluster, node: &Node, rules: &[ConditionRule], now: Time) -> Chart {
        let mut chart = Chart { ledger: Ledger::of(node), ..Chart::default() };
        if cluster.closed_nodes().any(|(id, _)| cluster.node_id(node.name) == Some(id)) {
            // What the node says or holds is not known, so nothing is done and nothing undone.
            chart.kept = chart.ledger.clone();
            return chart;
        }
        for rule in rules {
            let due = rule.due(node);
            let is_due = due.is_some_and(|due| due <= now);
            chart.is_sick |= due.is_some();
            chart.next_due = chart.next_due.into_iter().chain(due.filter(|_| !is_due)).min();
            if is_due || chart.ledger.symptoms.contains(&Symptom::of(rule)) && !rule.has_cleared(node) {
                chart.keep(rule);
            }
            if is_due {
                chart.prescribe(rule, node, rule.out_of_service && cluster.machine_is_off(node));
            }
        }
        chart.kept.symptoms.sort_by_key(|kept| chart.ledger.symptoms.iter().position(|held| held == kept));
        chart.kept.deeds.sort_by_key(|kept| chart.ledger.deeds.iter().position(|held| held == kept));
        chart
    }

    pub(super) fn needs_action(&self) -> bool {
        self.drain || !self.due.deeds.is_empty()
    }

    /// The ledger once all that is due has been done.
    pub(super) fn treated(&self) -> Ledger {
        let mut ledger = self.kept.clone();
        add_new(&mut ledger.symptoms, self.due.symptoms.iter().copied());
        add_new(&mut ledger.deeds, self.due.deeds.iter().copied());
        ledger
    }

    fn keep(&mut self, rule: &ConditionRule) {
        add_new(&mut self.kept.symptoms, Some(Symptom::of(rule)).filter(|it| self.ledger.symptoms.contains(it)));
        add_new(&mut self.kept.deeds, Deed::all_of(rule, true).filter(|deed| self.ledger.deeds.contains(deed)));
    }

    fn prescribe(&mut self, rule: &ConditionRule, node: &Node, machine_is_off: bool) {
        self.drain |= rule.drain;
        self.awaits_power_off |= rule.out_of_service && !machine_is_off;
        if Deed::all_of(rule, machine_is_off).next().is_some() {
            add_new(&mut self.due.symptoms, [Symptom::of(rule)]);
        }
        for deed in Deed::all_of(rule, machine_is_off).filter(|deed| !deed.is_done(node)) {
            if !self.due.deeds.iter().any(|earlier| earlier.displaces(deed)) {
                self.due.deeds.push(deed);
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
