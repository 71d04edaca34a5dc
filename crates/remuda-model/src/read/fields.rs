//! The fields that each structure has, so that a misspelt or misplaced one is never silently dropped.

use std::sync::OnceLock;

use remuda_document::{Diagnostic, Value, nearest};
use rustc_hash::FxHashSet;

use super::check::{Check, MOST_FAULTS, path_of};

/// Lists of fields are words with spaces between them.
pub(super) struct Fields {
    /// A word that resembles one of these is an error.
    matter: &'static str,
    others: &'static str,
    /// Fields of other structures that stray into this one, with where they belong.
    strays: &'static [(&'static str, &'static str)],
    /// In a manifest, any unknown word is an error.
    closed: bool,
    known: OnceLock<FxHashSet<&'static str>>,
}

impl Fields {
    pub(super) const fn open(matter: &'static str, others: &'static str) -> Fields {
        Fields { matter, others, strays: &[], closed: false, known: OnceLock::new() }
    }

    pub(super) const fn closed(matter: &'static str) -> Fields {
        let mut fields = Fields::open(matter, "");
        fields.closed = true;
        fields
    }

    pub(super) const fn with_strays(mut self, strays: &'static [(&'static str, &'static str)]) -> Fields {
        self.strays = strays;
        self
    }

    fn all(&self) -> impl Iterator<Item = &'static str> {
        self.matter.split_whitespace().chain(self.others.split_whitespace())
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.known.get_or_init(|| self.all().collect()).contains(key)
    }

    /// What to try for an unknown field, unless it is harmless.
    fn hint(&self, key: &str, exported: bool) -> Option<String> {
        if let Some((_, home)) = self.strays.iter().find(|(words, _)| words.split_whitespace().any(|word| word == key))
        {
            return Some(format!("it belongs {home}; check its indentation"));
        }
        match nearest(key, self.all()) {
            Some(likely) if self.matter.split_whitespace().any(|word| word == likely) => {
                Some(format!("did you mean {likely:?}?"))
            }
            None if self.closed && !exported => {
                Some(format!("the fields here are {}", self.all().collect::<Vec<_>>().join(", ")))
            }
            _ => None,
        }
    }
}

/// Helm charts leave `null`, `{}` and `[]` in odd places, where they do no harm.
fn says_something(value: Value) -> bool {
    value.text().is_some() || !value.is_empty()
}

impl Check {
    /// The value, if it is a map.
    pub(super) fn fields<'a>(&mut self, value: Value<'a>, fields: &Fields) -> Option<Value<'a>> {
        for (key, entry) in value.entries().filter(|(key, entry)| !fields.has(key) && says_something(*entry)) {
            if let Some(hint) = fields.hint(key, self.exported) {
                let message = || format!("{} has no field {key:?}", path_of(value));
                let before = self.faults.len();
                self.report(|| Diagnostic::error(message()).at(entry.key_place()).hint(hint));
                if self.exported && self.slips.len() < MOST_FAULTS {
                    self.slips.extend(self.faults.drain(before..).map(|fault| fault.diagnostic));
                }
            }
        }
        self.map(value)
    }

    /// The map under `key`, which reads as empty if it is absent.
    pub(super) fn section<'a>(&mut self, parent: Value<'a>, key: &str, fields: &Fields) -> Value<'a> {
        let value = parent.get(key);
        self.fields(value, fields);
        value
    }
}

/// The fields of a pod's spec that matter, and that no structure around or inside it shares.
pub(super) const OF_POD_SPEC: &str = "affinity containers hostNetwork initContainers nodeName nodeSelector \
    priorityClassName runtimeClassName schedulerName schedulingGates terminationGracePeriodSeconds tolerations \
    topologySpreadConstraints volumes";
pub(super) const OF_WORKLOAD_SPEC: &str = "replicas selector strategy updateStrategy minReadySeconds template \
    volumeClaimTemplates podManagementPolicy backoffLimit parallelism completions";
