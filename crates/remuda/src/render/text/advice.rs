//! The advice on one run, or on one node's drain.

use remuda_analysis::advice::Advice;
use remuda_model::{WorkloadKey, name_a_few};

use super::sweep::render_change;
use super::{Page, Tone};
use crate::render::told::{self, grouped};

const LINES_SHOWN: usize = 5;

/// Each change once, with all the workloads that it is for.
pub(super) fn render_remedies(page: &mut Page, advice: &[Advice]) {
    let remedies = advice.iter().filter_map(|advice| Some((advice.workload, advice.remedy.as_ref()?)));
    let (groups, more) = page.shorten(grouped(remedies, |(_, remedy)| &remedy.summary), LINES_SHOWN);
    for (_, group) in groups {
        let told = told::Advice::of("try", &Vec::from_iter(group.iter().map(|(_, remedy)| *remedy)));
        page.labelled(Tone::Good, told.label, 1, [format!("{}: {}", names(&group), told.text)]);
        render_change(page, &told, 10);
    }
    page.labelled(Tone::Good, "try", 1, more);
}

pub(super) fn render_decisions<'a>(page: &mut Page, decisions: impl IntoIterator<Item = (WorkloadKey, &'a str)>) {
    let groups = grouped(decisions.into_iter(), |(_, decision)| *decision);
    let lines = groups.iter().map(|(decision, group)| format!("{}: {decision}", names(group)));
    page.labelled(Tone::Wary, "decide", LINES_SHOWN, lines);
}

fn names<T>(group: &[(WorkloadKey, T)]) -> String {
    name_a_few(grouped(group.iter(), |(key, _)| *key).into_iter().map(|(key, _)| key.name))
}
