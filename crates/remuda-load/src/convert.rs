//! Reads one object, and decides whether its faults refuse the input.

use remuda_document::{Diagnostic, Location};
use remuda_model::read::{Object, REDACTION, Reading, SNAPSHOT_CONTENTS, Sharing, UNDATED};
use remuda_model::{DoubtKind, Time, WorkloadKey};

use crate::context::Remark;
use crate::hooks::{self, Hook};
use crate::oddities::Oddity;
use crate::overlay;
use crate::unrendered::Release;

pub(crate) type Converted = Result<Found, Vec<Diagnostic>>;

pub(crate) struct Found {
    pub(crate) object: Object,
    pub(crate) newest: Time,
    pub(crate) exported: bool,
    pub(crate) location: Location,
    pub(crate) warning: Option<Diagnostic>,
    pub(crate) oddity: Option<Box<Oddity>>,
    pub(crate) aside: Option<Box<Aside>>,
    pub(crate) remark: Option<Box<Remark>>,
    pub(crate) is_of_old_snapshot: bool,
}

/// What a few objects tell beyond their rows.
pub(crate) enum Aside {
    Release(Release),
    EndedHook(WorkloadKey),
    BeforeRestart(WorkloadKey, u64),
}

impl Found {
    pub(crate) fn skipped(kind: &str, location: Location) -> Found {
        let object = Object::Skipped(kind.into());
        Found {
            object,
            newest: UNDATED,
            exported: false,
            location,
            warning: None,
            oddity: None,
            aside: None,
            remark: None,
            is_of_old_snapshot: false,
        }
    }
}

pub(crate) fn convert(sharing: &Sharing, found: remuda_document::Object) -> Converted {
    let (value, location) = (found.value, found.value.location());
    let hook = Hook::of(value);
    if hook == Some(Hook::Gone) {
        return Ok(Found::skipped("hook", location));
    }
    let cut_off =
        |end| Diagnostic::warning("the file ends in the middle of a line, so it may be cut off").at(Some(end));
    let Reading { mut object, newest, exported, faults, slips, doubts } =
        sharing.read(found.kind, found.api_version, value);
    let faults: Vec<Diagnostic> = faults.into_iter().map(|fault| fault.diagnostic).collect();
    // A file that is cut off has lost more than the end of one object.
    let may_stand = exported && slips.is_empty() && (faults.is_empty() || value.abrupt_end().is_none());
    let odd = faults.first().map(|fault| (fault, DoubtKind::Unmodelled));
    let odd = odd.or(doubts.first().map(|fault| (fault, DoubtKind::UnclearGoal))).filter(|_| may_stand);
    let oddity = odd.and_then(|(fault, kind)| Oddity::of(found, &object, fault, kind)).map(Box::new);
    if oddity.is_none() && !(faults.is_empty() && slips.is_empty()) {
        return Err(slips.into_iter().chain(faults).chain(value.abrupt_end().map(cut_off)).collect());
    }
    let repeat = value.repeated_entry().map(|entry| {
        Diagnostic::warning(format!("{} is given twice; only this one counts, as in kubectl", entry.path()))
            .at(entry.key_place())
    });
    let warning = repeat.or_else(|| value.dangling_end().map(cut_off));
    let aside = match &object {
        Object::Workload(given) if exported => {
            overlay::before_restart(value).map(|fingerprint| Aside::BeforeRestart(given.workload.key, fingerprint))
        }
        _ if exported => None,
        _ if hook.is_some() => hooks::end(&mut object).map(Aside::EndedHook),
        _ => Release::of(found).map(Aside::Release),
    };
    let is_noted = |key| value.get("metadata").get("annotations").get(key).exists();
    let is_of_old_snapshot =
        matches!(object, Object::Workload(_)) && is_noted(REDACTION) && !is_noted(SNAPSHOT_CONTENTS);
    let remark = Remark::of(found, &object, exported).map(Box::new);
    Ok(Found {
        remark,
        object,
        newest,
        exported,
        location,
        warning,
        oddity,
        aside: aside.map(Box::new),
        is_of_old_snapshot,
    })
}
