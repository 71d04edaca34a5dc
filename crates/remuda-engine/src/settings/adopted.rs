//! The settings that come with the input: the flags of its Cluster Autoscaler.

use std::collections::BTreeMap;

use remuda_document::Document;
use remuda_model::{Cluster, Doubt, Scope, Severity, When, name_a_few};

use super::Settings;
use crate::capacity::AutoscalerSettings;

/// Where Remuda's own differ.
const UPSTREAM_DEFAULTS: [(&str, &str); 2] = [("expander", "least-waste"), ("enforceNodeGroupMinSize", "false")];
/// The loader has used them.
const OF_LIMITS: [&str; 2] = ["nodes", "node-group-auto-discovery"];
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
        doubts
    }

    /// False if the value cannot be read.
    fn adopt(&mut self, name: &str, value: &str) -> bool {
        let document = Document::from_json(&value.into());
        self.given.0.contains(name) || self.autoscaler.set(name, document.root()).is_some_and(|set| set.is_ok())
    }
}
