//! The one wording of a sweep's findings. Text, Markdown, JUnit, SARIF and HTML only lay it out.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;

use remuda_analysis::sweep::{Change, Finding, GroupBy, Problem, Remedy, Sweep};
use remuda_model::{Patch, Severity, Sym, count_of, joined, name_a_few};

use super::fold::{Story, fold, remedies};
use super::text::sweep::{harm, promise, subject};

/// Of the workloads that are told as one.
const NAMES_LISTED: usize = 40;

pub(crate) struct Section<'a> {
    pub(crate) title: String,
    pub(crate) entries: Vec<Entry<'a>>,
}

pub(crate) struct Entry<'a> {
    /// All that it stands for. The first leads.
    pub(crate) findings: Vec<&'a Finding>,
    /// The worst finding of each of its workloads.
    pub(crate) leads: Vec<&'a Finding>,
    pub(crate) verdict: Severity,
    pub(crate) subject: String,
    pub(crate) marks: Vec<String>,
    pub(crate) occasion: String,
    pub(crate) harm: String,
    pub(crate) cause: String,
    /// Each a label and its text.
    pub(crate) details: Vec<(&'static str, String)>,
    pub(crate) advice: Vec<Advice>,
}

pub(crate) struct Advice {
    /// `fix`, `ease` or `decide`.
    pub(crate) label: &'static str,
    pub(crate) text: String,
    /// That of its remedies.
    pub(crate) summary: Option<Arc<str>>,
    pub(crate) commands: Vec<Vec<String>>,
    /// The change as a manifest has it, where the input is one.
    pub(crate) yaml: Option<String>,
}

/// What is new comes before what the baseline has, and that before what is accepted.
fn in_order(sweep: &Sweep) -> Vec<&Finding> {
    let mut findings = Vec::from_iter(&sweep.findings);
    findings.sort_by_key(|it| (it.problem == Problem::Degraded, it.accepted.is_some(), it.known));
    findings
}

/// One for each problem or owner, in the order of their worst findings.
pub(crate) fn sections(sweep: &Sweep) -> Vec<Section<'_>> {
    let findings = in_order(sweep).into_iter();
    let entries = |findings: Vec<_>| fold(findings).into_iter().map(|stories| Entry::of(sweep, &stories));
    let groups: Vec<(String, Vec<Entry>)> = match sweep.group_by {
        None => grouped(entries(findings.collect()), |entry| entry.leads[0].problem.title().to_owned()),
        Some(by) => {
            let owners = grouped(findings, |finding| owner(finding, by)).into_iter();
            owners.map(|(owner, findings)| (owner, entries(findings).collect())).collect()
        }
    };
    groups.into_iter().map(|(title, entries)| Section { title, entries }).collect()
}

/// The entries that matter most, whatever their sections.
pub(crate) fn worst(sweep: &Sweep, most: usize) -> Vec<Entry<'_>> {
    let lasting = in_order(sweep).into_iter().filter(|it| it.problem != Problem::Degraded && it.accepted.is_none());
    fold(lasting).iter().take(most).map(|stories| Entry::of(sweep, stories)).collect()
}

/// The ids of the baseline's findings that are gone.
pub(crate) fn fixed(sweep: &Sweep) -> Vec<String> {
    sweep.fixed.iter().flatten().map(|fixed| fixed.id.clone()).collect()
}

/// `Against the baseline: 2 new, 1 worse and 3 fixed.`
pub(crate) fn against_baseline(sweep: &Sweep) -> Option<String> {
    let count = |change| sweep.findings.iter().filter(|finding| finding.change == Some(change)).count();
    let (new, worse, fixed) = (count(Change::New), count(Change::Worse), sweep.fixed.as_ref()?.len());
    Some(format!("Against the baseline: {new} new, {worse} worse and {fixed} fixed."))
}

fn owner(finding: &Finding, by: GroupBy) -> String {
    match (by, finding.team) {
        (GroupBy::Namespace, _) => format!("Namespace {}", finding.workload.namespace),
        (GroupBy::Team, Some(team)) => format!("Team {team}"),
        (GroupBy::Team, None) => "No team".into(),
    }
}

/// In the order in which the keys first come.
pub(crate) fn grouped<T, K: Eq + Hash + Clone>(
    items: impl Iterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let (mut groups, mut places) = (Vec::<(K, Vec<T>)>::new(), HashMap::new());
    for item in items {
        let at = *places.entry(key(&item)).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[at].1.push(item);
    }
    groups
}

impl Section<'_> {
    /// With the number of its workloads.
    pub(crate) fn heading(&self) -> String {
        let workloads: HashSet<_> = self.entries.iter().flat_map(|it| &it.leads).map(|it| it.workload).collect();
        format!("{} ({})", self.title, workloads.len())
    }
}

impl<'a> Entry<'a> {
    pub(crate) fn alone(sweep: &Sweep, finding: &'a Finding) -> Entry<'a> {
        Entry::of(sweep, &[vec![finding]])
    }

    fn of(sweep: &Sweep, stories: &[Story<'a>]) -> Entry<'a> {
        let (lead, leads) = (stories[0][0], Vec::from_iter(stories.iter().map(|story| story[0])));
        let differs = leads.iter().any(|other| other.figures != lead.figures);
        Entry {
            findings: stories.concat(),
            verdict: lead.verdict,
            subject: name_a_few(leads.iter().map(|lead| subject(lead))),
            marks: marks(lead),
            occasion: occasion(sweep, &leads),
            harm: format!("{}{}", if differs { "at worst " } else { "" }, harm(lead)),
            cause: lead.cause.to_string(),
            details: details(stories, &leads),
            advice: advice(stories),
            leads,
        }
    }

    /// It recovers by itself.
    pub(crate) fn is_passing(&self) -> bool {
        self.leads[0].problem == Problem::Degraded
    }

    /// Its subject, with its marks.
    pub(crate) fn name(&self) -> String {
        let marks = (!self.marks.is_empty()).then(|| format!(" ({})", self.marks.join("; ")));
        format!("{}{}", self.subject, marks.unwrap_or_default())
    }

    /// All but its first line, for a format that has only plain lines.
    pub(crate) fn lines(&self) -> impl Iterator<Item = String> {
        let details = self.details.iter().map(|(label, text)| format!("{label}: {text}"));
        details.chain(self.advice.iter().flat_map(|advice| {
            let commands = advice.commands.iter().map(|words| remuda_model::shell_line(words));
            [format!("{}: {}", advice.label, advice.text)].into_iter().chain(commands)
        }))
    }
}

fn marks(finding: &Finding) -> Vec<String> {
    let change = match finding.change {
        Some(Change::New) => Some("new"),
        Some(Change::Worse) => Some("worse than in the baseline"),
        Some(Change::Better) => Some("better than in the baseline"),
        Some(Change::Fixed) => Some("fixed"),
        None => finding.known.then_some("in the baseline"),
    };
    let marks = finding.faces_outward.then_some("faces outward").into_iter().chain(change).map(str::to_owned);
    marks.chain(finding.accepted.as_ref().map(|reason| format!("accepted: {reason}"))).collect()
}

/// `on losing worker-1 or worker-2, in 3 of 5 placements`.
fn occasion(sweep: &Sweep, leads: &[&Finding]) -> String {
    let (lead, gerund, mut seen) = (leads[0], sweep.event.gerund(), HashSet::new());
    let targets: Vec<Sym> = leads.iter().flat_map(|it| &it.targets).copied().filter(|it| seen.insert(*it)).collect();
    let targets = match targets.len() {
        0 => return "with no failure at all".into(),
        2.. if leads.len() > 1 && leads.iter().all(|it| it.targets.len() == 1) => {
            format!("the {} that each is on", sweep.each)
        }
        many @ 4.. => format!("any of {}, such as {}", count_of(many, &sweep.each.to_string()), targets[0]),
        _ => joined(targets.iter().map(ToString::to_string).collect(), "or"),
    };
    match sweep.seeds {
        _ if lead.at_worst_placement => format!("on {gerund} {targets}, at its worst placement"),
        2.. => format!("on {gerund} {targets}, in {} of {} placements", lead.seeds, sweep.seeds),
        _ => format!("on {gerund} {targets}"),
    }
}

fn details(stories: &[Story], leads: &[&Finding]) -> Vec<(&'static str, String)> {
    let names = || {
        let listed = leads.iter().take(NAMES_LISTED).map(|lead| subject(lead));
        let more = (leads.len() > NAMES_LISTED).then(|| format!("{} more", leads.len() - NAMES_LISTED));
        joined(listed.chain(more).collect(), "and")
    };
    let is_clipped = leads.len() > 1 && name_a_few(leads.iter().map(|lead| subject(lead))) != names();
    let milder = stories.iter().flat_map(|story| &story[1..]);
    let broken = BTreeSet::from_iter(
        milder.filter(|it| it.problem == Problem::BudgetBroken).flat_map(|it| it.budget).map(|it| it.to_string()),
    );
    let hangs = stories.iter().flat_map(|story| &story[1..]).find(|it| it.problem == Problem::DrainHangs);
    let teams = BTreeSet::from_iter(leads.iter().flat_map(|lead| lead.team).map(|team| team.to_string()));
    let sources = leads.iter().flat_map(|lead| &lead.source).filter(|source| source.is_telling());
    let sources: Vec<String> = grouped(sources, ToString::to_string).into_iter().map(|(text, _)| text).collect();
    let details = [
        is_clipped.then(|| ("all", names())),
        hangs.map(|finding| ("also", format!("{}: {}", harm(finding), finding.cause))),
        (!broken.is_empty()).then(|| ("also", format!("breaks the budget {}", name_a_few(&broken)))),
        (!teams.is_empty()).then(|| ("team", name_a_few(&teams))),
        (!sources.is_empty()).then(|| ("where", name_a_few(&sources))),
    ];
    details.into_iter().flatten().chain(leads[0].unsure.iter().map(|doubt| ("unsure", doubt.text.clone()))).collect()
}

fn advice(stories: &[Story]) -> Vec<Advice> {
    let (lead, all) = (stories[0][0], Vec::from_iter(stories.iter().map(|story| remedies(story))));
    let tried = all[0].iter().enumerate().map(|(nth, (problem, remedy))| {
        let label = if remedy.cures && *problem == lead.problem { "fix" } else { "ease" };
        Advice::of(label, &Vec::from_iter(all.iter().map(|remedies| remedies[nth].1)))
    });
    let is_beyond_help = lead.remedies_tried && all[0].is_empty() && lead.problem != Problem::Degraded;
    let nothing = is_beyond_help.then_some("none of the likely changes helps. Change how it runs, or accept this");
    let decision = lead.decision.as_deref().or(nothing);
    tried.chain(decision.map(Advice::decide)).collect()
}

impl Advice {
    pub(crate) fn decide(text: impl Into<String>) -> Advice {
        Advice { label: "decide", text: text.into(), summary: None, commands: Vec::new(), yaml: None }
    }

    /// What a finding by itself is told.
    pub(crate) fn on(finding: &Finding) -> Vec<Advice> {
        advice(&[vec![finding]])
    }

    /// For remedies that say the same, of several workloads.
    pub(crate) fn of(label: &'static str, remedies: &[&Remedy]) -> Advice {
        // A taint is for the node of one case, and pasting another's would evict the pods of a node that works.
        let others = remedies[1..].iter().flat_map(|remedy| remedy.commands_for(Sym::default()));
        let commands = grouped(remedies[0].commands.iter().cloned().chain(others), Vec::clone);
        let patches = remedies.iter().flat_map(|remedy| &remedy.patches);
        let written = patches.filter(|patch| patch.source.as_ref().is_some_and(|source| source.is_telling()));
        let blocks: Vec<String> = grouped(written, |patch| patch.fields()).iter().filter_map(yaml).collect();
        Advice {
            label,
            text: promise(remedies[0]),
            summary: Some(remedies[0].summary.clone()),
            commands: commands.into_iter().map(|(words, _)| words).collect(),
            yaml: (!blocks.is_empty()).then(|| blocks.join("---\n")),
        }
    }
}

fn yaml((fields, patches): &(serde_json::Value, Vec<&Patch>)) -> Option<String> {
    let place = |patch: &&Patch| Some(format!("{} {} in {}", patch.kind, patch.name, patch.source.as_ref()?));
    let places = name_a_few(patches.iter().filter_map(place));
    Some(format!("# {}\n{}", remuda_document::printable(&places), serde_saphyr::to_string(fields).ok()?))
}
