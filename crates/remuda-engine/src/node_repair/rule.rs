//! Condition rules, and the settings that hold them back.

use remuda_document::{Diagnostic, Value, did_you_mean};
use remuda_model::{Condition, CountOrPercent, Effect, Node, Span, Status, Sym, Taint, Time, check_label_key, names};
use serde_json::json;

use crate::drain::Loss;
use crate::lifecycle::owns_taint;
use crate::settings::{SettingValue, refusal, settings};

settings! {
    /// What is done about node conditions that Kubernetes ignores.
    pub struct RepairSettings {
        /// What to do with a node that reports a condition. Default: none.
        "conditionRules" => condition_rules: Vec<ConditionRule> = Vec::new(),
        /// The most nodes that rules act on at once: a count, or a percentage rounded up. Default: 20%.
        "remedyMaxNodes" => max_nodes: NodeShare = NodeShare(CountOrPercent::Percent(20)),
        /// Rules pause while this many nodes match them. A percentage means at least 2 nodes. Default: 50%.
        "remedyStopThreshold" => stop_threshold: NodeShare = NodeShare(CountOrPercent::Percent(50)),
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ConditionRule {
    pub condition: Sym,
    pub status: Status,
    /// The field `for`.
    pub wait: Span,
    pub taint: Option<Taint>,
    pub drain: bool,
    pub replace: bool,
    pub out_of_service: bool,
    /// What its drain or replacement may destroy.
    pub losses: Vec<Loss>,
}

/// A number of nodes above zero, or a share of them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeShare(pub CountOrPercent);

impl RepairSettings {
    pub(super) fn most_at_once(&self, nodes: usize) -> usize {
        self.max_nodes.0.rounded_up(nodes as u32) as usize
    }

    /// One sick node says nothing about the detector, however small the cluster.
    pub(super) fn too_many_sick(&self, nodes: usize) -> usize {
        match self.stop_threshold.0 {
            CountOrPercent::Count(count) => count as usize,
            share => share.rounded_up(nodes as u32).max(2) as usize,
        }
    }
}

impl ConditionRule {
    /// When its wait ends, if the node's condition has its status.
    pub(super) fn due(&self, node: &Node) -> Option<Time> {
        self.condition_of(node).filter(|held| held.status == self.status).map(|held| held.since + self.wait)
    }

    /// A condition that turns Unknown has not been seen to clear.
    pub(super) fn has_cleared(&self, node: &Node) -> bool {
        self.condition_of(node).is_none_or(|held| ![self.status, Status::Unknown].contains(&held.status))
    }

    pub(super) fn taints(&self, machine_is_off: bool) -> impl Iterator<Item = Taint> {
        let fence = (self.out_of_service && machine_is_off).then(out_of_service_taint);
        self.taint.into_iter().chain(fence)
    }

    fn condition_of<'a>(&self, node: &'a Node) -> Option<&'a Condition> {
        node.conditions.iter().find(|held| held.kind == self.condition)
    }

    fn check(&self, map: Value) -> Result<(), Diagnostic> {
        let fault = |field: &str, message: &str, hint: &str| {
            Err(Diagnostic::error(message).at(map.get(field).place().or_else(|| map.place())).hint(hint))
        };
        let is_ready = self.condition == names::READY;
        match self.taint {
            _ if is_ready && self.status == Status::True => fault(
                "condition",
                "a rule for Ready=True would act on every healthy node",
                "add `status: Unknown` for silent nodes, or `status: \"False\"`",
            ),
            _ if self.out_of_service && !(is_ready && self.status == Status::Unknown) => fault(
                "outOfService",
                "outOfService is only for unreachable nodes",
                "use it with `condition: Ready` and `status: Unknown`",
            ),
            Some(taint) if taint.key == names::OUT_OF_SERVICE => fault(
                "taint",
                "the out-of-service taint can corrupt the volumes of a machine that still runs",
                "write `outOfService: true`, which waits until the machine is off",
            ),
            Some(taint) if owns_taint(&taint) => fault(
                "taint",
                &format!("{taint} belongs to the node controller, which would take it off again"),
                "use a key of your own, such as example.com/sick",
            ),
            None if !(self.drain || self.replace || self.out_of_service) => fault(
                "condition",
                &format!("the rule for {} does nothing", self.condition),
                "give it a `taint`, or set `drain`, `replace` or `outOfService` to true",
            ),
            _ if !(self.drain || self.replace || self.losses.is_empty()) => fault(
                self.losses[0].field(),
                &format!("{} has no effect, since the rule neither drains nor replaces", self.losses[0].field()),
                "set `drain` or `replace` to true",
            ),
            _ => Ok(()),
        }
    }
}

/// With the value that Kubernetes documents.
fn out_of_service_taint() -> Taint {
    Taint { value: "nodeshutdown".into(), ..Taint::new(names::OUT_OF_SERVICE, Effect::NoExecute) }
}

const FIELDS: [&str; 10] = [
    "condition",
    "status",
    "for",
    "taint",
    "drain",
    "replace",
    "outOfService",
    "force",
    "deleteEmptyDirData",
    "deleteLocalVolumes",
];

impl SettingValue for ConditionRule {
    fn read(map: Value) -> Result<ConditionRule, Diagnostic> {
        if !map.is_map() {
            return Err(refusal(map, "a rule such as {condition: KernelDeadlock, drain: true}"));
        }
        if let Some((name, value)) = map.entries().find(|(name, _)| !FIELDS.contains(name)) {
            let hint = did_you_mean(name, FIELDS).unwrap_or_else(|| format!("its fields are {}", FIELDS.join(", ")));
            let message = format!("a condition rule has no field {name:?}");
            return Err(Diagnostic::error(message).at(value.key_place()).hint(hint));
        }
        let flag = |name| Ok::<_, Diagnostic>(Option::<bool>::read(map.get(name))?.unwrap_or(false));
        let condition = field(map.get("condition"), |text| check_label_key(text).map(|()| Sym::from(text)))?;
        let mut losses = Vec::new();
        for loss in Loss::ALL {
            // The out-of-service taint deletes every pod, whatever it is.
            let is_implied = loss != Loss::LocalVolume && flag("outOfService")? && flag("replace")?;
            if flag(loss.field())? || is_implied {
                losses.push(loss);
            }
        }
        let rule = ConditionRule {
            losses,
            condition: condition.ok_or_else(|| {
                let hint = "name a node condition, as in `condition: KernelDeadlock`";
                Diagnostic::error("a condition rule needs a condition").at(map.place()).hint(hint)
            })?,
            status: field(map.get("status"), str::parse)?.unwrap_or(Status::True),
            wait: Option::read(map.get("for"))?.unwrap_or(Span::ZERO),
            taint: field(map.get("taint"), str::parse)?,
            drain: flag("drain")?,
            replace: flag("replace")?,
            out_of_service: flag("outOfService")?,
        };
        rule.check(map).map(|()| rule)
    }

    fn schema() -> serde_json::Value {
        json!({
            "type": "object",
            "required": ["condition"],
            "additionalProperties": false,
            "properties": {
                "condition": {"type": "string", "description": "The type of a node condition."},
                "status": {"enum": ["True", "False", "Unknown", true, false], "default": "True"},
                "for": Span::schema(),
                "taint": {"type": "string", "pattern": ":(NoSchedule|PreferNoSchedule|NoExecute)$"},
                "drain": bool::schema(),
                "replace": bool::schema(),
                "outOfService": bool::schema(),
        "force": bool::schema(),
        "deleteEmptyDirData": bool::schema(),
        "deleteLocalVolumes": bool::schema(),
            },
        })
    }
}

fn field<T>(value: Value, parse: impl FnOnce(&str) -> Result<T, String>) -> Result<Option<T>, Diagnostic> {
    let text = Option::<Sym>::read(value)?;
    text.map(|text| parse(&text).map_err(|why| Diagnostic::error(why).at(value.place()))).transpose()
}

impl SettingValue for NodeShare {
    fn read(value: Value) -> Result<NodeShare, Diagnostic> {
        match value.text().and_then(|text| text.parse().ok()) {
            Some(share @ (CountOrPercent::Count(1..) | CountOrPercent::Percent(1..=100))) => Ok(NodeShare(share)),
            _ => Err(refusal(value, "a number of nodes from 1 up, or a share from 1% to 100%")),
        }
    }

    fn schema() -> serde_json::Value {
        json!({"type": ["integer", "string"], "minimum": 1, "pattern": "^([1-9][0-9]*|([1-9][0-9]?|100)%)$"})
    }
}
