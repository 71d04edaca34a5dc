//! A sweep, grouped by finding so that 5,000 nodes read as a page.

pub(crate) use super::sweep_headline::{headline, headline_tone};
use remuda_analysis::outcome::ClusterOutage;

use remuda_analysis::sweep::{Case, Figures, Finding, Problem, Remedy, Sweep};
use remuda_model::{Severity, count_of, name_a_few};

use super::outcome::{render_notes, render_trouble_before};
use super::words::{agree, short_workload};
use super::{Page, Tone};
use crate::render::brief::Item;
use crate::render::told::{self, Advice, Entry};

/// Of each section and of the opening list, unless the page is verbose.
const ENTRIES_SHOWN: usize = 5;
const COMMANDS_SHOWN: usize = 3;

pub(crate) fn render(page: &mut Page, sweep: &Sweep) {
    page.line(headline_tone(sweep), &headline(sweep));
    told::against_baseline(sweep).iter().for_each(|line| page.line(Tone::Strong, line));
    page.gap();
    let worst = told::worst(sweep, ENTRIES_SHOWN);
    // One or two are seen at a glance without it.
    for (nth, entry) in worst.iter().enumerate().filter(|_| worst.len() > 2) {
        let name = format!("{}  {}", nth + 1, entry.name());
        page.spans(&[(tone(entry.verdict), &name), (Tone::Plain, &format!("  {}, {}", entry.harm, entry.occasion))]);
    }
    for section in told::sections(sweep) {
        page.gap();
        page.line(Tone::Strong, &section.heading());
        let (passing, lasting): (Vec<_>, _) =
            section.entries.into_iter().partition(|it| it.is_passing() && !page.verbose);
        let (shown, more) = page.shorten(lasting, ENTRIES_SHOWN);
        shown.into_iter().for_each(|entry| render_entry(page, entry));
        more.iter().for_each(|more| page.line(Tone::Quiet, &format!("  {more}")));
        if !passing.is_empty() {
            let findings = passing.iter().flat_map(|entry| entry.leads.iter().copied());
            page.line(Tone::Plain, &format!("  {}", degraded_summary(findings)));
        }
    }
    page.gap();
    page.labelled(Tone::Good, "fixed", 8, told::fixed(sweep));
    page.gap();
    page.labelled(Tone::Good, "room", 4, sweep.cases.iter().filter_map(|case| spare_nodes(sweep, case)));
    page.labelled(Tone::Wary, "exposed", 1, super::risks::exposed(sweep, page.verbose));
    page.labelled(Tone::Wary, "data", 3, super::risks::data_at_risk(sweep, page.verbose));
    page.labelled(Tone::Wary, "drain", 1, super::risks::drain_refusal(sweep));
    render_trouble_before(page, &sweep.trouble_before);
    render_notes(page, &sweep.doubts);
}

pub(crate) fn tone(severity: Severity) -> Tone {
    match severity {
        Severity::Safe => Tone::Good,
        Severity::Degraded => Tone::Wary,
        Severity::Stuck | Severity::Outage => Tone::Bad,
    }
}

fn render_entry(page: &mut Page, entry: Entry) {
    let Entry { verdict, subject, marks, occasion, harm, cause, details, advice, .. } = entry;
    let text = format!("{harm}: {cause}");
    render_item(page, &Item { tone: tone(verdict), name: subject, occasion, text, details, advice }, &marks);
}

pub(crate) fn render_item(page: &mut Page, item: &Item, marks: &[String]) {
    let marks: String = marks.iter().map(|mark| format!("  ({mark})")).collect();
    let occasion = if item.occasion.is_empty() { String::new() } else { format!("  {}", item.occasion) };
    page.spans(&[(item.tone, &format!("  {}", item.name)), (Tone::Plain, &occasion), (Tone::Quiet, &marks)]);
    page.line(Tone::Plain, &format!("    {}", item.text));
    for (label, text) in &item.details {
        let tone = if *label == "unsure" { Tone::Wary } else { Tone::Quiet };
        page.spans(&[(tone, &format!("    {label:5} ")), (Tone::Plain, text)]);
    }
    for advice in &item.advice {
        let tone = if advice.label == "decide" { Tone::Wary } else { Tone::Good };
        page.spans(&[(tone, &format!("    {:5} ", advice.label)), (Tone::Plain, &advice.text)]);
        render_change(page, advice, 12);
    }
}

/// Its commands, and the same for a manifest.
pub(super) fn render_change(page: &mut Page, advice: &Advice, indent: usize) {
    let (commands, more) = page.shorten(advice.commands.iter().collect(), COMMANDS_SHOWN);
    commands.into_iter().for_each(|words| page.command(indent, words));
    more.iter().for_each(|more| page.verbatim(Tone::Quiet, indent, more));
    let blocks = advice.yaml.iter().flat_map(|yaml| yaml.split_inclusive("---\n"));
    for line in page.shorten(blocks.collect(), COMMANDS_SHOWN).0.into_iter().flat_map(str::lines) {
        page.verbatim(Tone::Quiet, indent, line);
    }
}

pub(crate) fn subject(finding: &Finding) -> String {
    match &finding.budget {
        Some(budget) => format!("{}, budget {budget}", short_workload(finding.workload)),
        None => short_workload(finding.workload),
    }
}

pub(crate) fn harm(finding: &Finding) -> String {
    let Figures { min_serving, desired, .. } = finding.figures;
    match finding.problem {
        Problem::DrainHangs => "the drain never ends".into(),
        Problem::NeverStarts if min_serving >= desired => "its rollout never ends, and the old pods serve on".into(),
        Problem::NeverStarts => format!("{min_serving} of {desired} serving"),
        _ if let Some(service) = finding.service => {
            let (subject, effect) = (ClusterOutage::subject(service), ClusterOutage::effect(service));
            let pods = if desired > 0 { format!(" ({})", figures(&finding.figures)) } else { String::new() };
            format!("{subject} is down, so {effect}{pods}")
        }
        _ => figures(&finding.figures),
    }
}

pub(crate) fn figures(figures: &Figures) -> String {
    let serving = format!("{} of {} serving", figures.min_serving, figures.desired);
    match figures.recovered_after {
        None if figures.is_cut_short => format!("{serving}, not back when the run was stopped"),
        None if figures.min_serving > 0 => format!("{serving}, never back in full"),
        None => format!("{serving}, never back"),
        Some(after) if figures.min_serving >= figures.desired && after.0.0 == 0 => "unharmed".into(),
        Some(after) if after.0.0 == 0 => format!("{serving}, back at once"),
        Some(after) if after == figures.down_seconds => format!("{serving}, down for {after}"),
        Some(after) if figures.down_seconds.0.0 > 0 => {
            format!("{serving}, down for {}, back after {after}", figures.down_seconds)
        }
        Some(after) => format!("{serving}, back after {after}"),
    }
}

/// The remedy, and what trying it showed.
pub(crate) fn promise(remedy: &Remedy) -> String {
    let restart = if remedy.restarts_pods { ", which restarts its pods" } else { "" };
    format!("{}{restart}. Tried: {}", remedy.summary, figures(&remedy.after))
}

pub(crate) fn degraded_summary<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let (back, open): (Vec<&Finding>, Vec<_>) =
        findings.into_iter().partition(|it| it.figures.recovered_after.is_some());
    let names = |findings: &[&Finding]| name_a_few(findings.iter().map(|finding| short_workload(finding.workload)));
    let slowest =
        back.iter().filter_map(|it| Some((it.figures.recovered_after?, it.workload))).max_by_key(|(after, _)| *after);
    let of_back = slowest.map(|(after, workload)| match (back.len(), short_workload(workload)) {
        (1, name) => format!("{name} recovers by itself, after {after}."),
        (_, name) => format!("{} recover by themselves. The slowest is {name}, back after {after}.", names(&back)),
    });
    let of_open = (!open.is_empty()).then(|| format!("{} had not recovered when the run ended.", names(&open)));
    of_back.into_iter().chain(of_open).collect::<Vec<_>>().join(" ")
}

pub(crate) fn spare_nodes(sweep: &Sweep, case: &Case) -> Option<String> {
    let spares = case.spare_nodes.as_ref()?;
    let helped = match spares.still_homeless {
        0 => agree(case.homeless_pods, "it", "them").to_owned(),
        rest => format!("all but {rest}"),
    };
    let (gerund, pods) = (sweep.event.gerund(), count_of(case.homeless_pods, "pod"));
    Some(format!(
        "{gerund} {} leaves {pods} with nowhere to go; {} would house {helped}",
        case.target,
        spares.summary()
    ))
}
