//! The settings that come with the input: the flags of its Cluster Autoscaler or Karpenter.

use std::collections::BTreeMap;

use remuda_document::Document;
use remuda_model::{Cluster, ControllerFlags, Doubt, Scope, Severity, When, name_a_few};

use super::Settings;
use crate::capacity::AutoscalerSettings;

/// Where Remuda's own differ.
const UPSTREAM_DEFAULTS: [(&str, &str); 2] = [("expander", "least-waste"), ("enforceNodeGroupMinSize", "false")];
/// The loader has used them.
const OF_LIMITS: [&str; 2] = ["nodes", "node-group-auto-discovery"];
const UNPLAYED_GATES: [&str; 3] = ["NodeRepair", "NodeOverlay", "CapacityBuffer"];
const REPEATABLE: [&str; 3] = ["startupTaint", "statusTaint", "balancingIgnoreLabel"];

impl Settings {
    /// Takes those flags, and upstream's defaults where they apply, for each setting that was not given. Doing so
    /// again changes nothing.
    pub fn adopt_flags(&mut self, cluster: &Cluster) -> Vec<Doubt> {
        let flags = cluster.pools().next().and_then(|_| cluster.cluster_autoscaler_flags());
        let (mut adopted, mut unplayed) = (BTreeMap::<&str, String>::new(), Vec::new());
        if flags.is_some() {
            self.adopt("autoscaler", "upstream");
        }
        for (flag, value) in
            flags.iter().flat_map(|flags| flags.iter()).filter(|(flag, _)| !OF_LIMITS.contains(&&**flag))
        {
            let letters = if *flag == "ignore-taint" { "startupTaint".into() } else { flag.replace('-', "") };
            match AutoscalerSettings::ALL.iter().find(|setting| setting.name.eq_ignore_ascii_case(&letters)) {
                Some(setting) if REPEATABLE.contains(&setting.name) => {
                    adopted.entry(setting.name).or_default().extend([value.as_str(), ","]);
                }
                Some(setting) => _ = adopted.insert(setting.name, value.to_string()),
                None => unplayed.push(format!("--{flag}")),
            }
        }
        for (name, value) in UPSTREAM_DEFAULTS.into_iter().filter(|_| self.autoscaler.is_upstream()).collect::<Vec<_>>()
        {
            self.adopt(name, value);
        }
        for (name, value) in adopted {
            if !self.adopt(name, &value) {
                unplayed.push(format!("{name} of {value:?}"));
            }
        }
        let text = "Cluster Autoscaler is in the input, so pools follow its flags and its own rules";
        let mut doubts =
            Vec::from_iter((flags.is_some() && self.autoscaler.is_upstream()).then(|| Doubt::assumption(text)));
        if !unplayed.is_empty() {
            let text = format!("some of Cluster Autoscaler's flags are not played: {}", name_a_few(unplayed));
            doubts
                .push(Doubt::unmodelled("autoscalerFlag", text, Scope::Cluster).once(When::Unplaced, Severity::Stuck));
        }
        doubts.extend(self.adopt_karpenters(cluster));
        doubts
    }

    fn adopt_karpenters(&mut self, cluster: &Cluster) -> Option<Doubt> {
        cluster.node_pools().next()?;
        let flags = cluster.controller_flags().find_map(|flags| match flags {
            ControllerFlags::Karpenter { flags, .. } => Some(flags.clone()),
            _ => None,
        })?;
        let mut unplayed = Vec::new();
        for (flag, value) in flags.iter().map(|(flag, value)| (flag.as_str(), value.as_str())) {
            let is_on = |gate: &str| value.split(',').any(|it| it.trim().split_once('=') == Some((gate, "true")));
            unplayed.extend(UNPLAYED_GATES.into_iter().filter(|gate| is_on(gate)));
            let (name, value) = match flag {
                "batch-idle-duration" => ("batchIdleDuration", value.to_owned()),
                "batch-max-duration" => ("batchMaxDuration", value.to_owned()),
                "min-values-policy" => ("bestEffortMinValues", (value == "BestEffort").to_string()),
                "preference-policy" => ("ignorePreferences", (value == "Ignore").to_string()),
                "feature-gates" => ("spotToSpotConsolidation", is_on("SpotToSpotConsolidation").to_string()),
                _ => ("vmMemoryOverheadPercent", value.to_owned()),
            };
            if !self.adopt(name, &value) {
                unplayed.push(flag);
            }
        }
        let text = format!("some of Karpenter's settings are not played: {}", name_a_few(&unplayed));
        let doubt = Doubt::unmodelled("autoscalerFlag", text, Scope::Cluster).once(When::Unplaced, Severity::Stuck);
        (!unplayed.is_empty()).then_some(doubt)
    }

    /// False if the value cannot be read.
    fn adopt(&mut self, name: &str, value: &str) -> bool {
        let document = Document::from_json(&value.into());
        let set =
            |it: &mut Settings| it.autoscaler.set(name, document.root()).or(it.karpenter.set(name, document.root()));
        self.given.0.contains(name) || set(self).is_some_and(|set| set.is_ok())
    }
}
