//! The nodes of a cluster, in numbered parts.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::counter::Counter;

/// Up to this many parts, numbering every combination of values is cheaper than finding those that occur.
const DENSE_PARTS: usize = 4096;
const RECENT: usize = 256;
const UNNUMBERED: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub(super) struct Parts {
    /// By node index.
    pub(super) of_node: Vec<u32>,
    /// The nodes of one part after those of another, and where each part ends.
    nodes: Vec<u32>,
    ends: Vec<u32>,
}

impl Parts {
    pub(super) fn each_alone(nodes: usize) -> Parts {
        let all = 0..nodes as u32;
        Parts { of_node: all.clone().collect(), nodes: all.collect(), ends: (1..=nodes as u32).collect() }
    }

    /// Each split has values by node index, and a bound on them. Nodes past the end of a later one have 0.
    pub(super) fn of<'a>(first: (&[u32], usize), later: impl Iterator<Item = (Cow<'a, [u32]>, usize)>) -> Parts {
        let (mut of_node, mut bound) = (first.0.to_vec(), first.1);
        for (values, values_bound) in later {
            if bound * values_bound <= DENSE_PARTS.max(of_node.len()) {
                of_node.iter_mut().zip(&*values).for_each(|(part, value)| *part += value * bound as u32);
                bound *= values_bound;
                continue;
            }
            let mut numbers = FxHashMap::default();
            for (node, part) in of_node.iter_mut().enumerate() {
                let next = numbers.len() as u32;
                *part = *numbers.entry((*part, values.get(node).copied().unwrap_or(0))).or_insert(next);
            }
            bound = numbers.len();
        }
        let (mut numbers, mut ends) = (vec![UNNUMBERED; bound], Vec::new());
        for part in &mut of_node {
            let number = &mut numbers[*part as usize];
            if *number == UNNUMBERED {
                *number = ends.len() as u32;
                ends.push(0);
            }
            *part = *number;
            ends[*part as usize] += 1;
        }
        // Each size becomes its part's start, which then moves up to its end.
        let (mut nodes, mut start) = (vec![0; of_node.len()], 0);
        ends.iter_mut().for_each(|size| start += std::mem::replace(size, start));
        for (part, node) in of_node.iter().zip(0..) {
            nodes[ends[*part as usize] as usize] = node;
            ends[*part as usize] += 1;
        }
        Parts { of_node, nodes, ends }
    }

    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    /// The nodes of each. None is empty.
    pub(super) fn each(&self) -> impl Iterator<Item = &[u32]> {
        let starts = [0].iter().chain(&self.ends);
        starts.zip(&self.ends).map(|(start, end)| &self.nodes[*start as usize..*end as usize])
    }

    /// Each node's answer, by index, where `ask` is put only to the first node of each part.
    pub(super) fn answers<T: Copy>(&self, ask: impl FnMut(usize) -> T) -> Vec<T> {
        let answers: Vec<T> = self.each().map(|nodes| nodes[0] as usize).map(ask).collect();
        self.of_node.iter().map(|part| answers[*part as usize]).collect()
    }
}

/// Numbers the further parts that some nodes fall into, after those of [`Parts`].
pub(super) struct Subparts<'a> {
    counters: SmallVec<[&'a Counter; 2]>,
    /// Those of the first two, by node index.
    sums: [&'a [i32]; 2],
    /// By a part, a counter and its sum.
    numbers: FxHashMap<(u32, u32, i32), u32>,
    first: u32,
    /// What [`Subparts::by_sums`] last gave for a part and two sums, by their hash. A hit has no branch to guess.
    recent: Vec<([i32; 3], u32)>,
}

impl<'a> Subparts<'a> {
    pub(super) fn new(parts: &Parts, counters: impl Iterator<Item = &'a Counter>) -> Subparts<'a> {
        let counters: SmallVec<_> = counters.filter(|counter| !counter.touched_nodes().is_empty()).collect();
        let is_busy = counters.len() <= 2 && counters.iter().any(|it: &&Counter| it.touched_nodes().len() > RECENT / 8);
        let recent = if is_busy { vec![([-1; 3], 0); RECENT] } else { Vec::new() };
        let sums = [0, 1].map(|nth| counters.get(nth).map_or(&[][..], |counter: &&Counter| &counter.sums[1..]));
        Subparts { counters, sums, numbers: FxHashMap::default(), first: parts.len() as u32, recent }
    }

    /// The nodes that [`Subparts::by_sums`] may move. One may come many times.
    pub(super) fn touched_nodes(&self) -> SmallVec<[&'a [u32]; 2]> {
        self.counters.iter().map(|counter| counter.touched_nodes()).collect()
    }

    #[inline(always)]
    pub(super) fn by_sums(&mut self, node: usize, part: u32) -> u32 {
        let sum = |nth: usize| self.sums[nth].get(node).copied().unwrap_or(0);
        let key = [part as i32, sum(0), sum(1)];
        let slot =
            (key[0].wrapping_add(key[1].wrapping_mul(23)).wrapping_add(key[2].wrapping_mul(7))) as usize % RECENT;
        match self.recent.get(slot) {
            Some((held, subpart)) if (held[0] ^ key[0]) | (held[1] ^ key[1]) | (held[2] ^ key[2]) == 0 => *subpart,
            _ => {
                let subpart = self.look_up(node, part);
                self.recent.get_mut(slot).into_iter().for_each(|held| *held = (key, subpart));
                subpart
            }
        }
    }

    #[inline(never)]
    fn look_up(&mut self, node: usize, part: u32) -> u32 {
        (0..self.counters.len()).fold(part, |part, nth| match self.counters[nth].sums.get(node + 1) {
            None | Some(0) => part,
            Some(sum) => {
                let next = self.bound() as u32;
                *self.numbers.entry((part, nth as u32, *sum)).or_insert(next)
            }
        })
    }

    /// Every number so far is less than this.
    #[inline]
    pub(super) fn bound(&self) -> usize {
        self.first as usize + self.numbers.len()
    }
}
