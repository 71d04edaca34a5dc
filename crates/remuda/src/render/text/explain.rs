//! Why a pod fits or not, with the nodes folded by cause.

use std::cmp::Reverse;

use super::advice::{render_decisions, render_remedies};
use crate::render::explain;
use remuda_analysis::advice::{Advice, Suggestion};
use remuda_engine::capacity::{NodeExplanation, PodExplanation};
use remuda_engine::schedule::Explanation;
use remuda_model::{PodId, count_of, name_a_few};

use super::outcome::render_notes;
use super::words::agree;
use super::{Page, Tone};
use remuda_analysis::explain::{Answer, Cause, PodAnswer, Scene, causes};

/// How many kinds of pending pod are explained, unless the page is verbose.
const KINDS_SHOWN: usize = 20;

pub(crate) fn render(page: &mut Page, scene: &Scene, answer: &Answer) {
    match answer {
        Answer::Node(node) => render_node(page, node, &scene.drain_advice(node)),
        Answer::Workload(workload) => explain::workload(workload).write_text(page),
        Answer::Pool(pool) => explain::pool(pool).write_text(page),
        Answer::Gone(pod, fate) => page.line(Tone::Bad, &explain::fate(pod, fate)),
        Answer::Pod(_) => render_pods(page, scene, answer.pods()),
        Answer::Pending(pods) if pods.is_empty() => match scene.has_pods_in_scope() {
            true => page.line(Tone::Good, "No pod is pending."),
            false => page.line(Tone::Wary, "No pod is pending, since there is none at all to report on."),
        },
        Answer::Pending(pods) => {
            let count = format!("{} {} pending.", count_of(pods.len(), "pod"), agree(pods.len(), "is", "are"));
            page.line(Tone::Strong, &count);
            render_pods(page, scene, pods);
        }
    }
    page.gap();
    render_notes(page, &scene.doubts);
}

fn render_pods(page: &mut Page, scene: &Scene, pods: &[PodId]) {
    let (kinds, more) = page.shorten(scene.alike(pods), KINDS_SHOWN);
    for alike in kinds {
        if let Some(answer) = scene.explain(alike[0]) {
            render_pod(page, &answer, alike.len() - 1);
        }
    }
    page.gap();
    if let Some(more) = more {
        page.line(Tone::Quiet, &more);
    }
}

fn render_node(page: &mut Page, node: &NodeExplanation, advice: &[Advice]) {
    page.line(if node.can_drain() { Tone::Good } else { Tone::Bad }, &node.to_string());
    page.gap();
    let mut pods: Vec<&PodExplanation> = node.pods.iter().collect();
    pods.sort_by_key(|pod| (pod.blocks_drain.is_none(), pod.blocks_scale_down.is_none(), pod.stays));
    let row = |pod: &&PodExplanation| {
        let verdict = |blocks: bool| if blocks { "blocks" } else { "" }.to_owned();
        let (drain, scale_down) = (pod.blocks_drain.is_some(), pod.blocks_scale_down.is_some());
        let tone = if drain || scale_down { Tone::Wary } else { Tone::Plain };
        (tone, [pod.pod.to_string(), verdict(drain), verdict(scale_down), pod.to_string()])
    };
    page.table(["POD", "DRAIN", "SCALE-DOWN", "WHY"], 40, pods.iter().map(row).collect());
    page.gap();
    page.labelled(Tone::Wary, "also", 5, node.keeps.iter().skip(1).map(|keep| format!("scale-down keeps it: {keep}")));
    render_remedies(page, advice);
    render_decisions(page, advice.iter().filter_map(|it| Some((it.workload, it.decision.as_deref()?))));
}

/// `alike` is how many more pods have the same answer.
fn render_pod(page: &mut Page, PodAnswer { pod, fate, suggestions, pools }: &PodAnswer, alike: usize) {
    page.gap();
    fate.iter().for_each(|fate| page.line(Tone::Bad, &explain::fate(&pod.pod, fate)));
    let (tone, verdict) = verdict(pod);
    let more =
        if alike == 0 { String::new() } else { format!(" The same goes for {} like it.", count_of(alike, "more pod")) };
    page.line(tone, &format!("{} {verdict}{more}", pod.pod));
    page.gap();
    page.table(["NODES", "WHICH", "WHY NOT"], 12, causes(&pod.rejected).into_iter().map(cause_row).collect());
    page.gap();
    page.table(["FITS", "SCORE", "FROM"], 5, scores(pod));
    page.gap();
    if let Some((node, victims)) = &pod.preemption {
        page.labelled(Tone::Wary, "next", 1, [format!("it will preempt {} on {node}", name_a_few(victims))]);
    }
    let growth = pools.iter().map(|(pool, why)| match why {
        Some(why) => format!("{pool} would not grow for it: {why}"),
        None => format!("{pool} would grow for it"),
    });
    page.labelled(Tone::Wary, "pool", 8, growth);
    for (at, suggestion) in suggestions.iter().enumerate() {
        page.labelled(Tone::Good, if at == 0 { "try" } else { "or" }, 1, [describe(suggestion)]);
        suggestion.fixes.iter().filter_map(|fix| fix.command()).for_each(|words| page.command(10, &words));
    }
    page.labelled(Tone::Quiet, "event", 1, pod.message.clone());
}

fn verdict(pod: &Explanation) -> (Tone, String) {
    let nodes = count_of(pod.feasible.len() + pod.rejected.len(), "node");
    let fit = format!("{} of {nodes}", pod.feasible.len());
    match (pod.node, pod.feasible.is_empty()) {
        (Some(node), false) => (Tone::Good, format!("is on {node}. Made again, it would fit {fit}.")),
        (Some(node), true) => (Tone::Wary, format!("is on {node}. Made again, it would fit {fit}.")),
        (None, _) if pod.gated => {
            (Tone::Wary, format!("waits for its scheduling gates. Without them it would fit {fit}."))
        }
        (None, false) => (Tone::Good, format!("fits {fit}.")),
        (None, true) => (Tone::Bad, format!("fits {fit}.")),
    }
}

fn cause_row(Cause { gist, nodes, nearest: (node, rejection), is_uniform }: Cause) -> (Tone, [String; 3]) {
    let why = if is_uniform { rejection.to_string() } else { format!("{gist}; the nearest is {node}: {rejection}") };
    (Tone::Plain, [nodes.len().to_string(), name_a_few(nodes), why])
}

fn scores(pod: &Explanation) -> Vec<(Tone, [String; 3])> {
    let mut feasible: Vec<_> = pod.feasible.iter().collect();
    feasible.sort_by_key(|(_, score)| Reverse(score.total()));
    let rows = feasible.into_iter().map(|(node, score)| {
        let parts =
            score.plugins().filter(|(_, points)| *points != 0).map(|(plugin, points)| format!("{plugin} {points}"));
        (Tone::Plain, [node.to_string(), score.total().to_string(), parts.collect::<Vec<_>>().join(", ")])
    });
    rows.collect()
}

fn describe(suggestion: &Suggestion) -> String {
    let fixes = suggestion.fixes.iter().map(ToString::to_string).collect::<Vec<_>>().join(", and ");
    match suggestion.node {
        Some(node) => format!("{fixes}. {} it fits {node}", agree(suggestion.fixes.len(), "Then", "With all that")),
        None => fixes,
    }
}
