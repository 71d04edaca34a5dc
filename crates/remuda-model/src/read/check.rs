//! Typed reading of values that gathers every fault, and goes on.

use std::str::FromStr;

use remuda_document::{Diagnostic, Value, nearest};

use super::{Fault, FaultKind, UNDATED};
use crate::{
    CountOrPercent, Labels, Quantity, ResourceList, Span, Sym, Time, check_label_key, check_label_value, names,
};

pub(super) const MOST_FAULTS: usize = 50;
/// The server dates an object's creation, and any client its transitions. One this much later is a mistake.
const LONGEST_LIFE: Span = Span::minutes(20 * 366 * 24 * 60);
pub const KEPT_ANNOTATIONS: [&str; 4] =
    ["remuda.dev/", "batch.kubernetes.io/job-", "cluster-autoscaler.kubernetes.io/", "karpenter.sh/do-not-"];

/// Each method gives `None` or an empty value for what is absent, `null` or at fault.
#[derive(Default)]
pub(super) struct Check {
    pub(super) faults: Vec<Fault>,
    /// Of an export, as in [`super::Reading`]. In a manifest both are faults.
    pub(super) slips: Vec<Diagnostic>,
    pub(super) doubts: Vec<Diagnostic>,
    /// The object comes from an API server. Its words may be redacted, and its fields newer than ours.
    pub(super) exported: bool,
    /// It is an exported pod, from which redaction may have taken any field.
    pub(super) admitted: bool,
    /// As in [`super::Sharing`].
    pub(super) namespace: Option<Sym>,
    /// The newest of the times read.
    pub(super) newest: Time,
    pub(super) created: Option<Time>,
}

impl Check {
    pub(super) fn new(exported: bool) -> Check {
        Check { exported, newest: UNDATED, ..Check::default() }
    }

    /// Reads what only verdicts depend on, and no controller.
    pub(super) fn for_verdicts<T>(&mut self, read: impl FnOnce(&mut Check) -> T) -> T {
        let before = self.faults.len();
        let read = read(self);
        if self.exported {
            self.doubts.extend(self.faults.drain(before..).map(|fault| fault.diagnostic));
        }
        read
    }

    pub(super) fn report<F: Into<Fault>>(&mut self, fault: impl FnOnce() -> F) {
        // One value may break several rules for one reason.
        if self.faults.len() < MOST_FAULTS
            && let fault = fault().into()
            && !self.faults.contains(&fault)
        {
            self.faults.push(fault);
        }
    }

    /// The value cannot be read.
    pub(super) fn fail(&mut self, value: Value, kind: impl Into<FaultKind>) {
        self.report(|| {
            let kind = kind.into();
            let diagnostic = Diagnostic::error(format!("{}: {kind}", path_of(value))).at(value.place());
            Fault { path: value.path(), kind, diagnostic }
        });
    }

    /// The value can be read, but the API server would refuse it now. It may have stored it under older rules.
    pub(super) fn refuse(&mut self, value: Value, kind: impl Into<FaultKind>) {
        if !self.exported {
            self.fail(value, kind);
        }
    }

    /// Applies one of the rules for names and labels.
    pub(super) fn spelling(&mut self, value: Value, text: &str, rule: fn(&str) -> Result<(), String>) {
        if !self.exported
            && let Err(fault) = rule(text)
        {
            self.fail(value, unrendered(text).unwrap_or(fault));
        }
    }

    pub(super) fn required<'a>(&mut self, map: Value<'a>, key: &str) -> Value<'a> {
        let value = map.get(key);
        if (!value.exists() || value.as_str() == Some("")) && (map.is_map() || !map.exists()) && !self.admitted {
            self.report(|| {
                let diagnostic = Diagnostic::error(format!("{} has no {key:?}", path_of(map))).at(map.key_place());
                let path = format!("{}.{key}", map.path()).trim_start_matches('.').to_owned();
                Fault { path, kind: FaultKind::Missing, diagnostic }
            });
        }
        value
    }

    fn expect<T>(&mut self, value: Value, wanted: &str, read: Option<T>) -> Option<T> {
        if read.is_none() && value.exists() {
            let found = value.text().map_or(value.type_name().into(), |text| format!("{text:?}"));
            self.fail(value, value.text().and_then(unrendered).unwrap_or(format!("expected {wanted}, found {found}")));
        }
        read
    }

    pub(super) fn map<'a>(&mut self, value: Value<'a>) -> Option<Value<'a>> {
        self.expect(value, "a map", value.is_map().then_some(value))
    }

    /// Reads each item that is not `null`.
    pub(super) fn list<'a, T>(
        &mut self,
        value: Value<'a>,
        mut read: impl FnMut(&mut Check, Value<'a>) -> Option<T>,
    ) -> Vec<T> {
        // Helm charts often leave `{}` where an empty list belongs.
        self.expect(value, "a list", (value.is_list() || value.is_map() && value.is_empty()).then_some(()));
        value.items().filter(|item| item.exists()).filter_map(|item| read(self, item)).collect()
    }

    /// A number or boolean counts as it was written. The empty string counts as absent.
    pub(super) fn text<'a>(&mut self, value: Value<'a>) -> Option<&'a str> {
        let text = self.expect(value, "a string", value.text()).filter(|text| !text.is_empty())?;
        if !self.exported
            && let Some(fault) = unrendered(text)
        {
            self.fail(value, fault);
        }
        Some(text)
    }

    pub(super) fn sym(&mut self, value: Value) -> Option<Sym> {
        self.text(value).map(Sym::from)
    }

    /// For a name that goes away with its object.
    pub(super) fn passing(&mut self, value: Value) -> Option<Sym> {
        self.text(value).map(Sym::passing)
    }

    pub(super) fn syms(&mut self, value: Value) -> Vec<Sym> {
        self.list(value, |check, item| Some(check.sym(item).unwrap_or_default()))
    }

    pub(super) fn flag(&mut self, value: Value) -> bool {
        self.expect(value, "true or false", value.as_bool().or_else(|| value.as_str()?.parse().ok())).unwrap_or(false)
    }

    pub(super) fn integer<T: TryFrom<i64>>(&mut self, value: Value) -> Option<T> {
        let number = self.expect(value, "a whole number", value.as_i64().or_else(|| value.as_str()?.parse().ok()))?;
        let fitted = T::try_from(number).ok();
        if fitted.is_none() {
            self.fail(value, format!("{number} {}", if number < 0 { "is below 0" } else { "is too large" }));
        }
        fitted
    }

    pub(super) fn seconds(&mut self, value: Value) -> Option<Span> {
        self.integer::<u64>(value).map(|seconds| Span::seconds(seconds as i64))
    }

    pub(super) fn parsed<T: FromStr<Err = String>>(&mut self, value: Value) -> Option<T> {
        // `3.0` and `0x3` reach the API server as 3.
        let whole = value.as_i64().map(|number| number.to_string());
        let text = whole.as_deref().or_else(|| self.text(value))?;
        text.parse().map_err(|fault| self.fail(value, unrendered(text).unwrap_or(fault))).ok()
    }

    /// A percentage may not pass 100.
    pub(super) fn share(&mut self, value: Value) -> Option<CountOrPercent> {
        let share = self.parsed(value);
        if let Some(CountOrPercent::Percent(101..)) = share {
            self.refuse(value, "must not be more than 100%");
        }
        share
    }

    pub(super) fn choice<T: Copy>(&mut self, value: Value, choices: &[(&str, T)]) -> Option<T> {
        let text = self.text(value)?;
        let found = choices.iter().find(|(word, _)| *word == text).map(|(_, choice)| *choice);
        if found.is_none() {
            let words: Vec<&str> = choices.iter().map(|(word, _)| *word).collect();
            match nearest(text, words.iter().copied()) {
                _ if !self.exported && unrendered(text).is_some() => {}
                Some(likely) => self.fail(value, format!("{text:?} is not known; did you mean {likely:?}?")),
                None => self.fail(value, format!("{text:?} is not one of {}", words.join(", "))),
            }
        }
        found
    }

    /// Whether it is the second of two words. The first is the default.
    pub(super) fn is_second(&mut self, value: Value, [first, second]: [&str; 2]) -> bool {
        self.choice(value, &[(first, false), (second, true)]).unwrap_or(false)
    }

    /// A creation or transition time. One that cannot be read was redacted.
    pub(super) fn time(&mut self, value: Value) -> Option<Time> {
        timestamp(value).inspect(|time| self.note_time(*time))
    }

    pub(super) fn note_time(&mut self, time: Time) {
        if self.created.is_none_or(|created| time - created < LONGEST_LIFE) {
            self.newest = self.newest.max(time);
        }
    }

    pub(super) fn quantity(&mut self, value: Value) -> Option<Quantity> {
        // As envsubst leaves a variable that is not set.
        if value.as_str() == Some("") {
            self.refuse(value, "is empty; expected a quantity such as 2, 250m or 512Mi");
        }
        let quantity = value.as_i64().map(Quantity::of_units).or_else(|| self.parsed(value))?;
        if quantity.0 < 0 {
            self.refuse(value, "must not be negative");
        }
        Some(quantity)
    }

    /// Any names are allowed, as on a node.
    pub(super) fn amounts(&mut self, value: Value) -> ResourceList {
        self.map(value);
        value.entries().filter_map(|(name, amount)| Some((name.into(), self.quantity(amount)?))).collect()
    }

    /// What a pod may ask for.
    pub(super) fn resources(&mut self, value: Value) -> ResourceList {
        const STANDARD: [&str; 3] = [names::CPU, names::MEMORY, names::EPHEMERAL_STORAGE];
        for (name, amount) in value.entries() {
            if !(self.exported || STANDARD.contains(&name) || name.contains('/') || name.starts_with("hugepages-")) {
                let likely = nearest(name, STANDARD).or(STANDARD.into_iter().find(|standard| standard.contains(name)));
                let hint = match likely {
                    Some(likely) if name != "gpu" => format!("did you mean {likely:?}?"),
                    _ => "use cpu, memory, ephemeral-storage, or a name with a domain such as nvidia.com/gpu".into(),
                };
                self.report(|| {
                    Diagnostic::error(format!("{name:?} is not a resource")).at(amount.key_place()).hint(hint)
                });
            }
        }
        self.amounts(value)
    }

    pub(super) fn labels(&mut self, value: Value) -> Labels {
        if self.map(value).is_none() {
            return Labels::default();
        }
        let pairs = value.entries().map(|(key, entry)| {
            let text = self.text(entry).unwrap_or_default();
            self.spelling(entry, key, check_label_key);
            self.spelling(entry, text, check_label_value);
            (key, Sym::passing(text))
        });
        pairs.collect()
    }
}

fn unrendered(text: &str) -> Option<String> {
    let may_be = text.bytes().fold(false, |any, byte| any | matches!(byte, b'$' | b'{' | b'<'));
    (may_be && (text.contains('$') || text.contains("{{") || text.contains("<%")))
        .then(|| format!("{text:?} is an unrendered template"))
}

/// Those that Remuda acts on.
pub(super) fn kept_annotations(metadata: Value) -> Labels {
    let entries = metadata.get("annotations").entries();
    let kept = entries.filter(|(key, _)| KEPT_ANNOTATIONS.iter().any(|prefix| key.starts_with(prefix)));
    kept.filter_map(|(key, value)| Some((key, value.text()?))).collect()
}

/// Go writes a time that is not set as the year 1.
pub fn timestamp(value: Value) -> Option<Time> {
    let instant: jiff::Timestamp = value.as_str()?.parse().ok()?;
    Some(Time(instant.as_millisecond())).filter(|time| time.0 > 0)
}

pub(super) fn path_of(value: Value) -> String {
    Some(value.path()).filter(|path| !path.is_empty()).unwrap_or_else(|| "the object".into())
}
