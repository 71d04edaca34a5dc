//! Findings as a reader takes them: a workload's as one story, and stories with one cause and one fix as one entry.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use remuda_analysis::sweep::{Finding, Problem, Remedy};

/// A finding, followed by the milder ones that the same targets bring on the same workload.
pub(crate) type Story<'a> = Vec<&'a Finding>;

/// In the order of their first findings.
pub(crate) fn fold<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Vec<Story<'a>>> {
    let (mut folds, mut places) = (Vec::<Vec<Story>>::new(), HashMap::new());
    for story in stories(findings) {
        let at = *places.entry(likeness(&story)).or_insert(folds.len());
        match folds.get_mut(at) {
            Some(fold) => fold.push(story),
            None => folds.push(vec![story]),
        }
    }
    folds
}

/// Loosening a budget is no answer to the worse harm that broke it.
pub(crate) fn remedies<'a>(story: &[&'a Finding]) -> Vec<(Problem, &'a Remedy)> {
    let telling = story.iter().filter(|it| it.problem != Problem::BudgetBroken || it.problem == story[0].problem);
    let mut offered = HashSet::new();
    telling
        .filter_map(|it| Some((it.problem, it.remedy.as_ref()?)))
        .filter(|(_, it)| offered.insert(&it.summary))
        .collect()
}

fn stories<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Story<'a>> {
    let (mut stories, mut places) = (Vec::<Story>::new(), HashMap::<_, Vec<usize>>::new());
    for finding in findings {
        let own = places.entry(finding.workload).or_default();
        let is_within = |at: &&usize| {
            let lead = stories[**at][0];
            let targets: HashSet<_> = lead.targets.iter().collect();
            let is_covered = !finding.targets.is_empty() && finding.targets.iter().all(|it| targets.contains(it));
            lead.problem != finding.problem
                && is_covered
                && (lead.known, &lead.accepted) == (finding.known, &finding.accepted)
        };
        match own.iter().find(is_within) {
            Some(at) => stories[*at].push(finding),
            None => {
                own.push(stories.len());
                stories.push(vec![finding]);
            }
        }
    }
    stories
}

/// Stories that agree in all this are told as one. The cluster's own services and its ways in are each told alone.
fn likeness<'a>(story: &Story<'a>) -> impl Eq + Hash + use<'a> {
    let lead = story[0];
    let is_alone = lead.service.is_some() || lead.faces_outward && lead.problem != Problem::Degraded;
    let delays: Vec<_> = lead.recovery.iter().filter(|_| lead.obstacle.is_none()).map(|share| share.cause).collect();
    let cause = (lead.problem, lead.verdict, lead.obstacle, delays, lead.figures.recovered_after.is_some());
    let fixes: Vec<_> = remedies(story).into_iter().map(|(problem, it)| (problem, &it.summary, it.cures)).collect();
    let doubts: Vec<_> = lead.unsure.iter().map(|doubt| &doubt.text).collect();
    let standing = (lead.known, lead.change, &lead.accepted, lead.at_worst_placement, lead.remedies_tried, doubts);
    (is_alone.then_some(&lead.id), cause, fixes, &lead.decision, standing)
}
