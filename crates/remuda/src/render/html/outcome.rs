//! The page of one rehearsal.

use std::io::{self, Write};

use remuda_analysis::Outcome;
use remuda_analysis::outcome::{PoolOutcome, Series, Share, WorkloadOutcome};
use remuda_model::{Cluster, count_of, name_a_few};
use remuda_sim::World;
use remuda_sim::record::Delay;
use serde_json::{Value, json};

use super::lanes::Lanes;
use super::table::Table;
use super::{Report, class, events, seconds, shares};
use crate::origin::Origin;
use crate::render::text::Page;
use crate::render::text::headline::headline;
use crate::render::text::outcome::{harm_row, pool_row, render, worst_first};
use crate::render::text::words::short_workload;
use crate::render::told;

const TRY: &str = "try";
/// A chart is no finer than this many columns.
const COLUMNS: f64 = 400.0;

#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    /// The scenario's.
    pub(crate) name: Option<&'a str>,
    pub(crate) start: &'a Cluster,
    pub(crate) end: &'a World,
    pub(crate) outcome: &'a Outcome,
}

pub(crate) fn write_outcome(out: &mut dyn Write, origin: &Origin, run: Run) -> io::Result<()> {
    let Run { name, start, end, outcome } = run;
    let mut text = Page::new(false);
    render(&mut text, outcome);
    // The page has these with their commands.
    text.remarks.retain(|(_, label, _)| label != TRY);
    let (tone, headline) = headline(outcome);
    let mut commands = Table::new();
    let advice = advice(outcome, &mut commands);
    let (wanted, costs) = (outcome.wanted_over_time(start, end), outcome.cost_over_time(end.cluster()));
    let is_other = |it: &&WorkloadOutcome| it.harm.is_none() || it.is_tied_to_node() || it.ignored;
    let others = outcome.workloads.iter().filter(is_other);
    let (changed, steady): (Vec<_>, Vec<_>) = others.partition(|workload| !workload.serving_over_time.is_empty());
    let workloads = worst_first(outcome).into_iter().chain(changed).chain(steady);
    let data = json!({
        "end": outcome.ended_at,
        "ended": format!("ran for {}{}", outcome.ended_at, if outcome.settled { ", and settled" } else { "" }),
        "lanes": Lanes::starting_from(start).after(outcome),
        "workloads": workloads.map(|it| workload(it, wanted.get(&it.workload), outcome)).collect::<Value>(),
        "pools": outcome.pools.iter().map(|it| pool(it, costs.get(&Some(it.pool)), outcome)).collect::<Value>(),
        "cost": costs.get(&None).filter(|_| costs.len() > 2).map(|cost| charted(cost, outcome)),
        "usd": outcome.pools.iter().filter_map(|pool| pool.usd).sum::<f64>(),
        "advice": advice,
        "commands": commands.rows,
        "lines": events::lines(outcome),
        "unfolded": events::one_by_one(outcome),
    });
    let pods = start.pods().filter(|(_, pod)| pod.is_active()).count();
    Report {
        title: &name.map_or("simulate".into(), |name| format!("simulate · {name}")),
        origin,
        narrowed_to: outcome.narrowed_to.as_deref(),
        size: format!("{} and {} at the start", count_of(start.node_count(), "node"), count_of(pods, "pod")),
        tone,
        headline: &headline,
        text: &text,
        script: concat!(include_str!("charts.js"), include_str!("outcome.js")),
        data,
    }
    .write(out)
}

/// Each change once, with all the workloads that it is for.
fn advice(outcome: &Outcome, commands: &mut Table<Vec<String>>) -> Value {
    let remedies = outcome.advice.iter().filter_map(|advice| Some((advice.workload, advice.remedy.as_ref()?)));
    let groups = told::grouped(remedies, |(_, remedy)| &remedy.summary).into_iter().map(|(_, group)| {
        let (mut workloads, remedies): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        workloads.dedup();
        let mut advice = told::Advice::of(TRY, &remedies);
        advice.text = format!("{}: {}", name_a_few(workloads.iter().map(|key| key.name)), advice.text);
        super::advice(&advice, commands)
    });
    groups.collect()
}

fn workload(workload: &WorkloadOutcome, wanted: Option<&Series<u32>>, outcome: &Outcome) -> Value {
    let mut serving: Vec<_> = workload.serving_over_time.iter().map(|(at, pods)| (seconds(*at), *pods)).collect();
    if serving.is_empty() {
        serving.push((0.0, workload.serving));
    }
    let row = harm_row(workload, outcome.is_final()).filter(|_| !workload.is_tied_to_node());
    let harm = workload.harm.as_ref().zip(row).map(|(harm, (tone, [_, serving, down, back, why]))| {
        let (parts, is_open) = match harm.down.is_empty() && !harm.down_at_end {
            true => (&harm.recovery, harm.stuck.is_some()),
            false => (&harm.down, harm.down_at_end),
        };
        json!({
            "tone": class(tone),
            "serving": serving,
            "down": down,
            "back": back,
            "stuck": harm.stuck.as_ref().map(|_| why),
            "shares": shares(if is_open && outcome.is_final() { with_an_end(parts) } else { parts }),
            "tail": is_open.then_some(if outcome.is_final() { "never back" } else { "not back yet" }),
        })
    });
    json!({
        "name": short_workload(workload.workload),
        "wanted": wanted.map_or_else(|| vec![(0.0, workload.wanted())], |wanted| charted(wanted, outcome)),
        "quorum": workload.quorum,
        "serving": thinned(&serving, seconds(outcome.ended_at)),
        "harm": harm,
    })
}

/// All but a last wait that no timer ends. Its seconds tell only when the run stopped.
fn with_an_end(parts: &[Share]) -> &[Share] {
    use Delay::*;
    let is_timed = |part: &Share| {
        matches!(
            part.cause,
            Noticing | Toleration | PodCollector | Stopping | JobBackOff | NewNode | Starting | StillServing
        )
    };
    parts.split_last().filter(|(last, _)| !is_timed(last)).map_or(parts, |(_, earlier)| earlier)
}

fn pool(pool: &PoolOutcome, usd_per_hour: Option<&Series<f64>>, outcome: &Outcome) -> Value {
    let (tone, [name, course, state, hours, cost, idle]) = pool_row(pool);
    let sizes: Vec<_> = pool.sizes.iter().map(|size| (seconds(size.at), size.nodes)).collect();
    json!({
        "name": name,
        "tone": class(tone),
        "limits": [pool.min, pool.max],
        "cells": [course, state, hours, cost, idle],
        "sizes": thinned(&sizes, seconds(outcome.ended_at)),
        "usdPerHour": usd_per_hour.map(|cost| charted(cost, outcome)),
    })
}

fn charted<T: Copy + Into<f64>>(series: &Series<T>, outcome: &Outcome) -> Vec<(f64, T)> {
    thinned(&Vec::from_iter(series.iter().map(|(at, value)| (seconds(*at), *value))), seconds(outcome.ended_at))
}

/// Keeps the first, lowest, highest and last point of each column, so that no dip or peak is lost.
fn thinned<T: Copy + Into<f64>>(points: &[(f64, T)], end: f64) -> Vec<(f64, T)> {
    let column = |(at, _): &(f64, T)| (at / end * COLUMNS) as u32;
    let mut kept = Vec::new();
    for points in points.chunk_by(|a, b| column(a) == column(b)) {
        let (all, order) =
            (0..points.len(), |a: &usize, b: &usize| f64::total_cmp(&points[*a].1.into(), &points[*b].1.into()));
        let ends = [Some(0), all.clone().min_by(order), all.clone().max_by(order), Some(points.len() - 1)];
        kept.extend(all.filter(|index| ends.contains(&Some(*index))).map(|index| points[index]));
    }
    kept
}

#[cfg(test)]
mod tests {
    #[test]
    fn thinning_keeps_a_brief_dip_and_peak() {
        let points = [(0.0, 5), (0.1, 4), (0.2, 0), (0.3, 3), (0.4, 9), (0.5, 7), (0.6, 6), (900.0, 5)];
        assert_eq!(super::thinned(&points, 1000.0), [(0.0, 5), (0.2, 0), (0.4, 9), (0.6, 6), (900.0, 5)]);
    }
}
