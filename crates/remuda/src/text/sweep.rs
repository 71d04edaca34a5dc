//! A sweep, grouped by finding so that 5,000 nodes read as a page.

use remuda_model::{count_of, name_a_few};
use remuda_sim::sweep::{Case, Figures, Finding, Problem, Remedy, Severity, Sweep};

use super::outcome::{render_notes, render_trouble_before};
use super::words::{agree, shell_line, short_workload};
use super::{Page, Tone};

/// Of each problem, unless the page is verbose.
const FINDINGS_SHOWN: usize = 5;

pub(crate) fn render(page: &mut Page, sweep: &Sweep) {
    let worst = sweep.cases.first().map_or(Severity::Safe, |case| case.verdict);
    page.line(tone(worst), &headline(sweep));
    for findings in sweep.findings.chunk_by(|a, b| a.problem == b.problem) {
        page.gap();
        let problem = findings[0].problem;
        page.line(Tone::Strong, &format!("{} ({})", problem.title(), findings.len()));
        if problem == Problem::Degraded && !page.verbose {
            page.line(Tone::Plain, &format!("  {}", degraded_summary(findings)));
            continue;
        }
        let (shown, more) = page.shorten(findings.iter().collect(), FINDINGS_SHOWN);
        shown.into_iter().for_each(|finding| render_finding(page, sweep, finding));
        more.into_iter().for_each(|more| page.line(Tone::Quiet, &format!("  {more}")));
    }
    page.gap();
    page.labelled(Tone::Good, "room", 8, sweep.cases.iter().filter_map(|case| spare_nodes(sweep, case)));
    render_trouble_before(page, &sweep.trouble_before);
    render_notes(page, &sweep.assumptions, &sweep.unmodelled);
}

fn tone(severity: Severity) -> Tone {
    match severity {
        Severity::Safe => Tone::Good,
        Severity::Degraded => Tone::Wary,
        Severity::Stuck | Severity::Outage => Tone::Bad,
    }
}

pub(crate) fn headline(sweep: &Sweep) -> String {
    let counted = |verdict: Severity, one: &str, many: &str| {
        let cases = sweep.cases.iter().filter(|case| case.verdict == verdict).count();
        (cases > 0).then(|| format!("{cases} {}", agree(cases, one, many)))
    };
    let counts = [
        counted(Severity::Outage, "causes an outage", "cause an outage"),
        counted(Severity::Stuck, "gets stuck", "get stuck"),
        counted(Severity::Degraded, "recovers by itself", "recover by themselves"),
        counted(Severity::Safe, "is safe", "are safe"),
    ];
    let gerund = sweep.event.gerund();
    let targets = count_of(sweep.cases.len(), sweep.each.name());
    let placements =
        if sweep.seeds > 1 { format!(", at its worst of {} placements", sweep.seeds) } else { String::new() };
    let counts = counts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    format!("{}{} each of {targets} in turn{placements}: {counts}.", gerund[..1].to_uppercase(), &gerund[1..])
}

fn render_finding(page: &mut Page, sweep: &Sweep, finding: &Finding) {
    let known = if finding.known { "  (in the baseline)" } else { "" };
    let name = format!("  {}", subject(finding));
    page.spans(&[
        (tone(finding.verdict), &name),
        (Tone::Plain, &format!("  {}", occasion(sweep, finding))),
        (Tone::Quiet, known),
    ]);
    page.line(Tone::Plain, &format!("    {}: {}", harm(finding), finding.cause));
    if let Some(remedy) = &finding.remedy {
        page.spans(&[
            (Tone::Good, if remedy.cures { "    fix   " } else { "    ease  " }),
            (Tone::Plain, &promise(remedy)),
        ]);
        remedy.commands.iter().for_each(|words| page.line(Tone::Plain, &format!("            {}", shell_line(words))));
    }
}

pub(crate) fn subject(finding: &Finding) -> String {
    match &finding.budget {
        Some(budget) => format!("{}, budget {budget}", short_workload(&finding.workload)),
        None => short_workload(&finding.workload),
    }
}

/// `on losing worker-1 or worker-2, in 3 of 5 placements`.
pub(crate) fn occasion(sweep: &Sweep, finding: &Finding) -> String {
    let targets = match finding.targets.len() {
        many @ 4.. => format!("any of {}, such as {}", count_of(many, sweep.each.name()), finding.targets[0]),
        _ => name_a_few(&finding.targets).replace(" and ", " or "),
    };
    let seeds =
        if sweep.seeds > 1 { format!(", in {} of {} placements", finding.seeds, sweep.seeds) } else { String::new() };
    format!("on {} {targets}{seeds}", sweep.event.gerund())
}

pub(crate) fn harm(finding: &Finding) -> String {
    if finding.problem == Problem::DrainHangs { "the drain never ends".into() } else { figures(&finding.figures) }
}

fn figures(figures: &Figures) -> String {
    let serving = format!("{} of {} serving", figures.min_serving, figures.desired);
    match figures.recovered_after {
        None => format!("{serving}, never back"),
        Some(after) if figures.min_serving >= figures.desired && after.0.0 == 0 => "unharmed".into(),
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

pub(crate) fn degraded_summary(findings: &[Finding]) -> String {
    let slowest = findings.iter().max_by_key(|finding| finding.figures.recovered_after);
    let slowest =
        slowest.and_then(|finding| Some((short_workload(&finding.workload), finding.figures.recovered_after?)));
    let names = name_a_few(findings.iter().map(|finding| short_workload(&finding.workload)));
    let slowest = slowest.map(|(name, after)| format!(" The slowest is {name}, back after {after}."));
    format!("{names} {} serving.{}", agree(findings.len(), "keeps", "keep"), slowest.unwrap_or_default())
}

pub(crate) fn spare_nodes(sweep: &Sweep, case: &Case) -> Option<String> {
    let spares = case.spare_nodes.as_ref()?;
    let helped = match spares.still_homeless {
        0 => "them".to_owned(),
        rest => format!("all but {rest}"),
    };
    let (gerund, pods) = (sweep.event.gerund(), count_of(case.homeless_pods, "pod"));
    Some(format!(
        "{gerund} {} leaves {pods} with nowhere to go; {} would house {helped}",
        case.target,
        spares.summary()
    ))
}
