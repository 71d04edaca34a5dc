//! A sweep, grouped by finding so that 5,000 nodes read as a page.

pub(crate) use super::sweep_headline::{headline, headline_tone};
use remuda_analysis::outcome::ClusterOutage;
use std::collections::{HashMap, HashSet};

use remuda_analysis::sweep::{Case, Figures, Finding, Problem, Remedy, Sweep};
use remuda_model::{Severity, count_of, joined, name_a_few};

use super::outcome::{render_notes, render_trouble_before};
use super::words::{agree, short_workload};
use super::{Page, Tone};

/// Of each problem, unless the page is verbose.
const FINDINGS_SHOWN: usize = 5;

pub(crate) fn render(page: &mut Page, sweep: &Sweep) {
    page.line(headline_tone(sweep), &headline(sweep));
    let stories = stories(&sweep.findings);
    for stories in stories.chunk_by(|one, other| one[0].problem == other[0].problem) {
        page.gap();
        let problem = stories[0][0].problem;
        page.line(Tone::Strong, &format!("{} ({})", problem.title(), stories.len()));
        if problem == Problem::Degraded && !page.verbose {
            page.line(Tone::Plain, &format!("  {}", degraded_summary(stories.iter().map(|story| story[0]))));
            continue;
        }
        let (shown, more) = page.shorten(stories.iter().collect(), FINDINGS_SHOWN);
        shown.into_iter().for_each(|story| render_story(page, sweep, story));
        if let Some(more) = more {
            page.line(Tone::Quiet, &format!("  {more}"));
        }
    }
    page.gap();
    page.labelled(Tone::Good, "room", 4, sweep.cases.iter().filter_map(|case| spare_nodes(sweep, case)));
    page.labelled(Tone::Wary, "exposed", 1, super::risks::exposed(sweep, page.verbose));
    page.labelled(Tone::Wary, "data", 3, super::risks::data_at_risk(sweep, page.verbose));
    page.labelled(Tone::Wary, "drain", 1, super::risks::drain_refusal(sweep));
    render_trouble_before(page, &sweep.trouble_before);
    render_notes(page, &sweep.doubts);
}

/// Each finding, followed by the milder ones that the same targets bring on the same workload.
fn stories(findings: &[Finding]) -> Vec<Vec<&Finding>> {
    let (mut stories, mut worst) = (Vec::<Vec<&Finding>>::new(), HashMap::new());
    for finding in findings {
        let at = *worst.entry(&finding.workload).or_insert(stories.len());
        let is_within = |story: &&mut Vec<&Finding>| {
            let targets: HashSet<_> = story[0].targets.iter().collect();
            story[0].problem != finding.problem && finding.targets.iter().all(|target| targets.contains(target))
        };
        match stories.get_mut(at).filter(is_within) {
            Some(story) => story.push(finding),
            None => stories.push(vec![finding]),
        }
    }
    stories
}

pub(crate) fn tone(severity: Severity) -> Tone {
    match severity {
        Severity::Safe => Tone::Good,
        Severity::Degraded => Tone::Wary,
        Severity::Stuck | Severity::Outage => Tone::Bad,
    }
}

fn render_story(page: &mut Page, sweep: &Sweep, story: &[&Finding]) {
    let finding = story[0];
    let known = match story.iter().all(|finding| finding.known) {
        true => "  (in the baseline)",
        false if story.iter().any(|finding| finding.is_worse) => "  (worse than in the baseline)",
        false => "",
    };
    let name = format!("  {}", subject(finding));
    page.spans(&[
        (tone(finding.verdict), &name),
        (Tone::Plain, &format!("  {}", occasion(sweep, finding))),
        (Tone::Quiet, known),
    ]);
    page.line(Tone::Plain, &format!("    {}: {}", harm(finding), finding.cause));
    for broken in story[1..].iter().filter(|finding| finding.problem == Problem::BudgetBroken) {
        page.line(Tone::Plain, &format!("    breaks the budget {}", broken.budget.unwrap_or_default()));
    }
    for doubt in &finding.unsure {
        page.spans(&[(Tone::Wary, "    unsure "), (Tone::Plain, &doubt.text)]);
    }
    let mut offered = HashSet::new();
    // Loosening a budget is no answer to the worse harm that broke it.
    let telling =
        story.iter().filter(|other| other.problem != Problem::BudgetBroken || other.problem == finding.problem);
    let remedies = telling.filter_map(|other| Some((other.problem, other.remedy.as_ref()?)));
    for (problem, remedy) in remedies.filter(|(_, remedy)| offered.insert(&remedy.summary)) {
        let label = if remedy.cures && problem == finding.problem { "    fix   " } else { "    ease  " };
        page.spans(&[(Tone::Good, label), (Tone::Plain, &promise(remedy))]);
        remedy.commands.iter().for_each(|words| page.command(12, words));
    }
    if finding.remedies_tried && story.iter().all(|other| other.remedy.is_none()) {
        page.line(Tone::Quiet, "    none of the likely changes helps");
    }
}

pub(crate) fn subject(finding: &Finding) -> String {
    match &finding.budget {
        Some(budget) => format!("{}, budget {budget}", short_workload(finding.workload)),
        None => short_workload(finding.workload),
    }
}

/// `on losing worker-1 or worker-2, in 3 of 5 placements`.
pub(crate) fn occasion(sweep: &Sweep, finding: &Finding) -> String {
    let targets = match finding.targets.len() {
        0 => return "with no failure at all".into(),
        many @ 4.. => format!("any of {}, such as {}", count_of(many, &sweep.each.to_string()), finding.targets[0]),
        _ => joined(finding.targets.iter().map(ToString::to_string).collect(), "or"),
    };
    if finding.at_worst_placement {
        return format!("on {} {targets}, at its worst placement", sweep.event.gerund());
    }
    let seeds =
        if sweep.seeds > 1 { format!(", in {} of {} placements", finding.seeds, sweep.seeds) } else { String::new() };
    format!("on {} {targets}{seeds}", sweep.event.gerund())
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
    format!("{}. Tried: {}", remedy.summary, figures(&remedy.after))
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
