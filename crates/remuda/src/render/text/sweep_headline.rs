//! The one line that sums up a sweep.

use std::collections::BTreeSet;

use remuda_analysis::outcome::ClusterOutage;
use remuda_analysis::sweep::{Case, Problem, Sweep};
use remuda_model::{Severity, count_of, joined, name_a_few};

use super::page::Tone;
use super::sweep::tone;
use super::words::{agree, capital, opening, short_workload};

pub(crate) fn headline_tone(sweep: &Sweep) -> Tone {
    let worst = sweep.findings.iter().map(|finding| finding.verdict).max().unwrap_or_default();
    let is_unsure = sweep.workloads_judged == 0 || !sweep.open_doubts.is_empty();
    if worst == Severity::Safe && is_unsure { Tone::Wary } else { tone(worst) }
}

pub(crate) fn headline(sweep: &Sweep) -> String {
    let sentences = match sweep.workloads_judged {
        0 => vec![Some("There is no workload to judge.".into()), unseen(sweep)],
        _ => vec![
            cluster_outages(sweep),
            unstarted(sweep),
            Some(verdicts(sweep)),
            unsure(sweep),
            unseen(sweep),
            trouble_before(sweep),
        ],
    };
    opening(sweep.narrowed_to.as_deref()) + &sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn cluster_outages(sweep: &Sweep) -> Option<String> {
    let cases = || sweep.cases.iter().filter(|case| !case.cluster_outages.is_empty());
    let services: BTreeSet<_> = cases().flat_map(|case| &case.cluster_outages).map(|outage| outage.service).collect();
    let services = joined(
        services.into_iter().map(|service| ClusterOutage::subject(service).into()).collect(),
        if cases().count() == 1 { "and" } else { "or" },
    );
    let targets = match cases().count() {
        0 => return None,
        many @ 4.. => format!("any of {}", count_of(many, &sweep.each.to_string())),
        _ => joined(Vec::from_iter(BTreeSet::from_iter(cases().map(|case| case.target.to_string()))), "or"),
    };
    Some(format!("{} {targets} takes down {services}.", capital(sweep.event.gerund())))
}

fn unstarted(sweep: &Sweep) -> Option<String> {
    let findings = sweep.findings.iter().filter(|finding| finding.problem == Problem::NeverStarts);
    let names: Vec<String> = findings.map(|finding| short_workload(finding.workload)).collect();
    let pods = agree(names.len(), "its pods", "their pods");
    (!names.is_empty()).then(|| format!("With no failure at all, {} cannot start all {pods}.", name_a_few(&names)))
}

fn verdicts(sweep: &Sweep) -> String {
    let counted = |applies: &dyn Fn(&Case) -> bool, one: &str, many: &str| {
        let cases = sweep.cases.iter().filter(|case| applies(case)).count();
        let count = if cases > 1 && cases == sweep.cases.len() { "all".into() } else { cases.to_string() };
        (cases > 0).then(|| format!("{count} {}", agree(cases, one, many)))
    };
    let ended = |verdict: Severity| move |case: &Case| case.verdict == verdict && !case.is_cut_short;
    let is_all_seen = unstarted(sweep).is_none() && sweep.open_doubts.is_empty();
    let (is_safe, are_safe) = if is_all_seen { ("is safe", "are safe") } else { ("shows no harm", "show no harm") };
    let hangs_too = sweep.cases.iter().filter(|case| case.drain_hangs && case.verdict == Severity::Outage).count();
    let overlap = if hangs_too > 0 { format!(" ({hangs_too} with an outage too)") } else { String::new() };
    let counts = [
        counted(&|case| case.drain_hangs, "hangs", "hang").map(|count| count + &overlap),
        counted(&|case| case.verdict == Severity::Outage, "causes an outage", "cause an outage"),
        counted(&|case| case.verdict == Severity::Stuck && !case.drain_hangs, "leaves pods stuck", "leave pods stuck"),
        counted(&|case| case.verdict < Severity::Stuck && case.is_cut_short, "is cut short", "are cut short"),
        counted(&ended(Severity::Degraded), "recovers by itself", "recover by themselves"),
        counted(&ended(Severity::Safe), is_safe, are_safe),
    ];
    let (gerund, targets) = (sweep.event.gerund(), count_of(sweep.cases.len(), &sweep.each.to_string()));
    let placements =
        if sweep.seeds > 1 { format!(", at its worst of {} placements", sweep.seeds) } else { String::new() };
    let counts = counts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    format!("{} each of {targets} in turn{placements}: {counts}.", capital(gerund))
}

fn unsure(sweep: &Sweep) -> Option<String> {
    let cases: Vec<&Case> = sweep.cases.iter().filter(|case| !case.unsure.is_empty()).collect();
    let why = &cases.first()?.unsure[0].text;
    Some(format!("{} may end otherwise: {why}.", count_of(cases.len(), "case")))
}

fn unseen(sweep: &Sweep) -> Option<String> {
    let doubt = sweep.open_doubts.iter().find(|doubt| doubt.is_unseen)?;
    Some(format!("More may run than was judged: {}.", doubt.message))
}

fn trouble_before(sweep: &Sweep) -> Option<String> {
    let short = sweep.trouble_before.len();
    let are = agree(short, "is", "are");
    (short > 0).then(|| format!("{} {are} in trouble with no failure at all.", count_of(short, "workload")))
}
