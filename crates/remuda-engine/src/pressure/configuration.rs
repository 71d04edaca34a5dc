//! A KubeletConfiguration, in the forms in which people have one.

use remuda_document::{Diagnostic, Value, did_you_mean};
use remuda_model::Span;

use super::PressureSettings;
use crate::settings::refusal;

const KIND: &str = "KubeletConfiguration";
const VOLUME_PERIOD: &str = "volumeStatsAggPeriod";

impl PressureSettings {
    /// Whether a document is the kubelet's own file, a node's `/configz`, or kubeadm's `kubelet-config` ConfigMap.
    pub fn is_kubelet_configuration(document: Value) -> bool {
        document.get("kind").as_str() == Some(KIND)
            || document.get("kubeletconfig").exists()
            || embedded(document).is_some()
    }

    /// Takes its eviction and shutdown settings over those already set, ignores the rest, and returns every fault.
    pub fn read_kubelet_configuration(&mut self, document: Value) -> Vec<Diagnostic> {
        if let Some(text) = embedded(document) {
            return match remuda_document::parse("the ConfigMap's data.kubelet", text) {
                Ok(inner) => inner.iter().flat_map(|inner| self.read_fields(inner.root())).collect(),
                Err(fault) => vec![fault],
            };
        }
        let wrapped = document.get("kubeletconfig");
        self.read_fields(if wrapped.exists() { wrapped } else { document })
    }

    fn read_fields(&mut self, fields: Value) -> Vec<Diagnostic> {
        if !fields.is_map() {
            return vec![refusal(fields, "a KubeletConfiguration")];
        }
        let given = fields.entries().filter(|(_, value)| value.exists());
        let faults = given.filter_map(|(name, value)| match self.set(name, value) {
            Some(Err(_)) if name == VOLUME_PERIOD && value.text().is_some_and(|text| text.starts_with('-')) => {
                let text = "a kubelet that never measures its volumes is not modelled, so the default period is used";
                Some(Diagnostic::warning(text).at(value.place()))
            }
            Some(read) => read.err(),
            None => misspelling(name, value),
        });
        let faults = faults.collect();
        // kubeadm writes 0s for every duration that it leaves to the kubelet, which then takes its default.
        let defaults = PressureSettings::default();
        for (name, given, default) in [
            ("evictionPressureTransitionPeriod", &mut self.transition_period, defaults.transition_period),
            ("nodeStatusUpdateFrequency", &mut self.status_period, defaults.status_period),
            (VOLUME_PERIOD, &mut self.volume_stats_period, defaults.volume_stats_period),
        ] {
            if fields.get(name).exists() && *given == Span::ZERO {
                *given = default;
            }
        }
        faults
    }
}

fn embedded(document: Value<'_>) -> Option<&str> {
    document.get("data").get("kubelet").as_str().filter(|_| document.get("kind").as_str() == Some("ConfigMap"))
}

fn misspelling(name: &str, value: Value) -> Option<Diagnostic> {
    let known = PressureSettings::ALL
        .iter()
        .map(|setting| setting.name)
        .filter(|name| name.starts_with("eviction") || name.starts_with("shutdown"));
    let hint = did_you_mean(name, known)?;
    Some(Diagnostic::error(format!("a {KIND} has no field {name:?}")).at(value.key_place()).hint(hint))
}
