//! The page of one rehearsal.

use std::io::{self, Write};

use remuda_analysis::Outcome;
use remuda_analysis::outcome::{PoolOutcome, WorkloadOutcome};
use serde_json::{Value, json};

use super::{Lanes, Report, class, listing, seconds, shares};
use crate::render::text::Page;
use crate::render::text::headline::headline;
use crate::render::text::outcome::{harm_row, pool_row, render, worst_first};
use crate::render::text::timeline::sentences;
use crate::render::text::words::short_workload;

const WORKLOADS_KEPT: usize = 2_000;
const EVENTS_KEPT: usize = 2_000;
/// A chart is no finer than this many columns.
const COLUMNS: f64 = 400.0;

pub(crate) fn write_outcome(
    out: &mut dyn Write,
    name: Option<&str>,
    lanes: Lanes,
    outcome: &Outcome,
) -> io::Result<()> {
    let mut text = Page::new(false);
    render(&mut text, outcome);
    let (tone, headline) = headline(outcome);
    let others = outcome.workloads.iter().filter(|workload| workload.harm.is_none() || workload.is_tied_to_node());
    let (changed, steady): (Vec<_>, Vec<_>) = others.partition(|workload| !workload.serving_over_time.is_empty());
    let workloads = worst_first(outcome).into_iter().chain(changed).chain(steady);
    let instants = outcome.timeline.chunk_by(|a, b| a.at == b.at);
    let events = instants.flat_map(|instant| sentences(instant).into_iter().map(|said| (instant[0].at, said)));
    let data = json!({
        "end": outcome.ended_at,
        "ended": format!("ran for {}{}", outcome.ended_at, if outcome.settled { ", and settled" } else { "" }),
        "pods": outcome.pods.len(),
        "lanes": lanes.after(outcome),
        "workloads": listing(workloads, WORKLOADS_KEPT, |found| workload(found, outcome)),
        "pools": outcome.pools.iter().map(|found| pool(found, outcome)).collect::<Value>(),
        "events": listing(events, EVENTS_KEPT, |event| json!(event)),
    });
    let origin = &name.map_or("simulate".into(), |name| format!("simulate · {name}"));
    Report { origin, tone, headline: &headline, text: &text, script: include_str!("outcome.js"), data }.write(out)
}

fn workload(workload: &WorkloadOutcome, outcome: &Outcome) -> Value {
    let mut serving: Vec<_> = workload.serving_over_time.iter().map(|(at, pods)| (seconds(*at), *pods)).collect();
    if serving.is_empty() {
        serving.push((0.0, workload.serving));
    }
    let row = harm_row(workload, outcome.is_final()).filter(|_| !workload.is_tied_to_node());
    let harm = workload.harm.as_ref().zip(row).map(|(harm, (tone, [_, serving, down, back, why]))| {
        json!({
            "tone": class(tone),
            "serving": serving,
            "down": down,
            "back": back,
            "stuck": harm.stuck.as_ref().map(|_| why),
            "downShares": shares(&harm.down),
            "recoveryShares": shares(&harm.recovery),
        })
    });
    json!({
        "name": short_workload(workload.workload),
        "wanted": workload.wanted(),
        "quorum": workload.quorum,
        "serving": thinned(&serving, seconds(outcome.ended_at)),
        "harm": harm,
    })
}

fn pool(pool: &PoolOutcome, outcome: &Outcome) -> Value {
    let (tone, [name, course, state, hours, cost, idle]) = pool_row(pool);
    let sizes: Vec<_> = pool.sizes.iter().map(|size| (seconds(size.at), size.nodes)).collect();
    json!({
        "name": name,
        "tone": class(tone),
        "limits": [pool.min, pool.max],
        "cells": [course, state, hours, cost, idle],
        "sizes": thinned(&sizes, seconds(outcome.ended_at)),
    })
}

/// Keeps the first, lowest, highest and last point of each column, so that no dip or peak is lost.
fn thinned(points: &[(f64, u32)], end: f64) -> Vec<(f64, u32)> {
    let column = |(at, _): &(f64, u32)| (at / end * COLUMNS) as u32;
    let mut kept = Vec::new();
    for points in points.chunk_by(|a, b| column(a) == column(b)) {
        let (all, value) = (0..points.len(), |index: &usize| points[*index].1);
        let ends = [Some(0), all.clone().min_by_key(value), all.clone().max_by_key(value), Some(points.len() - 1)];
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
