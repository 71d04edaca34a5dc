//! A KubeSchedulerConfiguration.

use std::ops::RangeInclusive;
use std::sync::Arc;

use remuda_document::{Diagnostic, Value, nearest};

use super::check::Check;
use super::placement::spread;
use crate::{SchedulerProfile, ScoreWeights, ScoringStrategy, Sym};

const KIND: &str = "KubeSchedulerConfiguration";
const ONLY_SCORE: [&str; 2] = ["NodeResourcesBalancedAllocation", "ImageLocality"];
/// The default plugins that have no score to weigh.
const UNSCORED: &str = "DefaultBinder DefaultPreemption DynamicResources NodeName NodePorts NodeUnschedulable \
    NodeVolumeLimits PrioritySort SchedulingGates VolumeBinding VolumeRestrictions VolumeZone";

/// `None` for a document that neither is one nor is a ConfigMap that holds one.
pub fn scheduler_configuration(document: Value) -> Option<Result<Vec<Arc<SchedulerProfile>>, Vec<Diagnostic>>> {
    if document.get("kind").text() == Some("ConfigMap") {
        let (key, text) =
            document.get("data").entries().find(|(_, text)| text.text().is_some_and(|it| it.contains(KIND)))?;
        return match remuda_document::parse(&format!("the ConfigMap's data.{key}"), text.text()?) {
            Ok(inner) => inner.iter().find_map(|inner| of_kind(inner.root())),
            Err(fault) => Some(Err(vec![fault])),
        };
    }
    of_kind(document)
}

fn of_kind(document: Value) -> Option<Result<Vec<Arc<SchedulerProfile>>, Vec<Diagnostic>>> {
    document.get("kind").text().filter(|kind| *kind == KIND)?;
    let mut check = Check::new(false);
    known_fields(&mut check, document, &["profiles", "extenders"]);
    let mut profiles = check.list(document.get("profiles"), profile);
    for (index, item) in document.get("profiles").items().enumerate().take(profiles.len()) {
        if profiles[..index].iter().any(|earlier| earlier.name == profiles[index].name) {
            check.refuse(item, "another profile has the same schedulerName");
        }
    }
    profiles.resize_with(profiles.len().max(1), SchedulerProfile::default);
    if !document.get("extenders").is_empty() {
        profiles[0].unmodelled.push("extenders".into());
    }
    let faults = Vec::from_iter(check.faults.into_iter().map(|fault| fault.diagnostic).chain(check.slips));
    Some(if faults.is_empty() { Ok(profiles.into_iter().map(Arc::new).collect()) } else { Err(faults) })
}

fn profile(check: &mut Check, value: Value) -> Option<SchedulerProfile> {
    check.map(value)?;
    known_fields(check, value, &["schedulerName", "plugins", "pluginConfig"]);
    let (mut profile, plugins) = (SchedulerProfile::default(), value.get("plugins"));
    profile.name = check.sym(value.get("schedulerName")).unwrap_or(profile.name);
    // What is said of the one extension point wins over what is said of all.
    let mut points = Vec::from_iter(plugins.entries());
    points.sort_by_key(|(point, _)| *point == "score");
    points.into_iter().for_each(|(point, set)| plugin_set(check, point, set, &mut profile));
    if profile.weights.by_plugin().iter().map(|(_, weight)| **weight).sum::<i64>() > ScoreWeights::MOST {
        check.refuse(plugins, format!("the weights come to more than Remuda's limit of {}", ScoreWeights::MOST));
    }
    check.list(value.get("pluginConfig"), |check, item| {
        let name = check.required(item, "name").text()?;
        arguments(check, name, item.get("args"), &mut profile);
        Some(())
    });
    Some(profile)
}

fn plugin_set(check: &mut Check, point: &str, set: Value, profile: &mut SchedulerProfile) {
    known_fields(check, set, &["enabled", "disabled"]);
    let (weighs, enabled) = (matches!(point, "score" | "multiPoint"), set.get("enabled"));
    let is_enabled = |name: &str| enabled.items().any(|item| item.get("name").text() == Some(name));
    for name in set.get("disabled").items().filter_map(|item| item.get("name").text()) {
        let weights =
            profile.weights.by_plugin().into_iter().filter(|(plugin, _)| weighs && (name == "*" || name == *plugin));
        weights.for_each(|(_, weight)| *weight = 0);
        if !(matches!(point, "score" | "preScore") || ONLY_SCORE.contains(&name) || is_enabled(name)) {
            profile.unmodelled.push(format!("{name} disabled at {point}"));
        }
    }
    for item in enabled.items() {
        let name = check.required(item, "name").text().unwrap_or_default();
        let given = within(check, item.get("weight"), 0..=ScoreWeights::MOST).unwrap_or(1).max(1);
        match profile.weights.by_plugin().into_iter().find(|(plugin, _)| *plugin == name) {
            Some((_, weight)) if weighs => *weight = given,
            None if !UNSCORED.split(' ').any(|known| known == name) => {
                profile.unmodelled.push(format!("the plugin {name}"))
            }
            _ => {}
        }
    }
}

fn arguments(check: &mut Check, plugin: &str, args: Value, profile: &mut SchedulerProfile) {
    let mut unmodelled = |fields: &[&str]| {
        profile
            .unmodelled
            .extend(fields.iter().filter(|it| !args.get(it).is_empty()).map(|it| format!("{plugin}'s {it}")));
    };
    match plugin {
        "NodeResourcesFit" => {
            unmodelled(&["ignoredResources", "ignoredResourceGroups"]);
            known_fields(check, args, &["scoringStrategy"]);
            let scoring = args.get("scoringStrategy");
            known_fields(check, scoring, &["type", "resources", "requestedToCapacityRatio"]);
            profile.strategy = strategy(check, scoring);
            if let Some(resources) = resources(check, scoring.get("resources")) {
                profile.scored_resources = resources;
            }
        }
        "NodeResourcesBalancedAllocation" => {
            if let Some(resources) = resources(check, args.get("resources")) {
                profile.balanced_resources = resources.into_iter().map(|(name, _)| name).collect();
            }
        }
        "PodTopologySpread" => {
            known_fields(check, args, &["defaultConstraints", "defaultingType"]);
            let (given, is_list) =
                (args.get("defaultConstraints"), check.is_second(args.get("defaultingType"), ["System", "List"]));
            let constraints = spread(check, given);
            if !is_list && !constraints.is_empty() {
                check.refuse(given, "needs defaultingType: List");
            } else if constraints.iter().any(|constraint| constraint.selector.is_some()) {
                check.refuse(given, "may have no labelSelector, since each pod gets its own");
            }
            profile.default_spread = is_list.then_some(constraints);
        }
        "InterPodAffinity" => {
            profile.hard_pod_affinity_weight =
                within(check, args.get("hardPodAffinityWeight"), 0..=100).unwrap_or(1) as i32;
            profile.ignores_preferences_of_others = check.flag(args.get("ignorePreferredTermsOfExistingPods"));
        }
        "NodeAffinity" => unmodelled(&["addedAffinity"]),
        _ if UNSCORED.split(' ').any(|known| known == plugin) => {}
        _ => profile.unmodelled.push(format!("the arguments of {plugin}")),
    }
}

fn strategy(check: &mut Check, scoring: Value) -> ScoringStrategy {
    let types = ["LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"];
    match check.choice(scoring.get("type"), &types.map(|name| (name, name))) {
        Some("MostAllocated") => ScoringStrategy::MostAllocated,
        Some("RequestedToCapacityRatio") => {
            let points = check.list(scoring.get("requestedToCapacityRatio").get("shape"), |check, point| {
                let utilization = within(check, point.get("utilization"), 0..=100).unwrap_or(0);
                Some((utilization, 10 * within(check, point.get("score"), 0..=10).unwrap_or(0)))
            });
            if points.is_empty() || !points.is_sorted_by(|one, next| one.0 < next.0) {
                check.refuse(scoring, "needs requestedToCapacityRatio.shape, with points of rising utilization");
            }
            ScoringStrategy::RequestedToCapacityRatio(points)
        }
        _ => ScoringStrategy::LeastAllocated,
    }
}

fn resources(check: &mut Check, list: Value) -> Option<Vec<(Sym, i64)>> {
    let resources = check.list(list, |check, item| {
        let name = check.required(item, "name");
        Some((check.sym(name)?, within(check, item.get("weight"), 0..=100).unwrap_or(1).max(1)))
    });
    Some(resources).filter(|resources| !resources.is_empty())
}

fn within(check: &mut Check, value: Value, range: RangeInclusive<i64>) -> Option<i64> {
    let number = value.as_i64().filter(|number| range.contains(number));
    if value.exists() && number.is_none() {
        check.refuse(value, format!("must be a whole number from {} to {}", range.start(), range.end()));
    }
    number
}

/// Most fields of the file change no answer, so only a near miss of one that does is refused.
fn known_fields(check: &mut Check, holder: Value, fields: &[&str]) {
    for (key, value) in holder.entries().filter(|(key, _)| !fields.contains(key)) {
        if let Some(likely) = nearest(key, fields.iter().copied()) {
            let fault = Diagnostic::error(format!("a {KIND} has no field {key:?} here")).at(value.key_place());
            check.slips.push(fault.hint(format!("did you mean {likely:?}?")));
        }
    }
}
