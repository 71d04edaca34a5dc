//! A sweep, grouped by finding so that 5,000 nodes read as a page.

use std::collections::{HashMap, HashSet};

use remuda_analysis::sweep::{Case, Figures, Finding, Problem, Remedy, Sweep};
use remuda_model::{Severity, count_of, joined, name_a_few};

use super::outcome::{render_notes, render_trouble_before};
use super::words::{agree, short_workload};
use super::{Page, Tone};

/// Of each problem, unless the page is verbose.
const FINDINGS_SHOWN: usize = 5;

pub(crate) fn render(page: &mut Page, sweep: &Sweep) {
    let worst = sweep.cases.first().map_or(Severity::Safe, |case| case.verdict);
    page.line(tone(worst), &headline(sweep));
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

pub(crate) fn headline(sweep: &Sweep) -> String {
    let counted = |verdict: Severity, one: &str, many: &str| {
        let cases = sweep.cases.iter().filter(|case| case.verdict == verdict).count();
        let count = if cases > 1 && cases == sweep.cases.len() { "all".into() } else { cases.to_string() };
        (cases > 0).then(|| format!("{count} {}", agree(cases, one, many)))
    };
    let counts = [
        counted(Severity::Outage, "causes an outage", "cause an outage"),
        counted(Severity::Stuck, "leaves pods stuck", "leave pods stuck"),
        counted(Severity::Degraded, "recovers by itself", "recover by themselves"),
        counted(Severity::Safe, "is safe", "are safe"),
    ];
    let gerund = sweep.event.gerund();
    let targets = count_of(sweep.cases.len(), &sweep.each.to_string());
    let placements =
        if sweep.seeds > 1 { format!(", at its worst of {} placements", sweep.seeds) } else { String::new() };
    let counts = counts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let before = match sweep.trouble_before.len() {
        0 => String::new(),
        short => {
            format!(" {} in trouble with no failure at all.", count_of(short, "workload") + agree(short, " is", " are"))
        }
    };
    format!("{}{} each of {targets} in turn{placements}: {counts}.{before}", gerund[..1].to_uppercase(), &gerund[1..])
}

fn render_story(page: &mut Page, sweep: &Sweep, story: &[&Finding]) {
    let finding = story[0];
    let known = if story.iter().all(|finding| finding.known) { "  (in the baseline)" } else { "" };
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
        many @ 4.. => format!("any of {}, such as {}", count_of(many, &sweep.each.to_string()), finding.targets[0]),
        _ => joined(finding.targets.iter().map(ToString::to_string).collect(), "or"),
    };
    let seeds =
        if sweep.seeds > 1 { format!(", in {} of {} placements", finding.seeds, sweep.seeds) } else { String::new() };
    format!("on {} {targets}{seeds}", sweep.event.gerund())
}

pub(crate) fn harm(finding: &Finding) -> String {
    if finding.problem == Problem::DrainHangs { "the drain never ends".into() } else { figures(&finding.figures) }
}

pub(crate) fn figures(figures: &Figures) -> String {
    let serving = format!("{} of {} serving", figures.min_serving, figures.desired);
    match figures.recovered_after {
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
    let findings: Vec<&Finding> = findings.into_iter().collect();
    let slowest = findings.iter().max_by_key(|finding| finding.figures.recovered_after);
    let slowest =
        slowest.and_then(|finding| Some((short_workload(finding.workload), finding.figures.recovered_after?)));
    let names = name_a_few(findings.iter().map(|finding| short_workload(finding.workload)));
    match (findings.len(), slowest) {
        (1, Some((name, after))) => format!("{name} recovers by itself, after {after}."),
        (_, Some((name, after))) => {
            format!("{names} recover by themselves. The slowest is {name}, back after {after}.")
        }
        (_, None) => format!("{names} had not recovered when the run ended."),
    }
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
