//! The pods of one cohort. Placing a pod counts where all of its like are, so their nodes are in an array of their own.

use std::slice;

use crate::{NodeId, Pod, PodId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    pub pod: PodId,
    /// The index of the node on which it takes up room: none if it is unbound or finished, or its Node is gone.
    pub host: Option<u32>,
    pub terminating: bool,
}

#[derive(Debug, Default)]
pub struct Members {
    pods: Vec<PodId>,
    /// A node's index or [`NO_HOST`], with [`TERMINATING`] set if it is.
    places: Vec<u32>,
}

const TERMINATING: u32 = 1 << 31;
const NO_HOST: u32 = TERMINATING - 1;

impl Member {
    pub(super) fn of(id: PodId, pod: &Pod, host: Option<NodeId>) -> Member {
        let host = host.filter(|_| !pod.is_finished()).map(|host| host.index() as u32);
        Member { pod: id, host, terminating: pod.is_terminating() }
    }

    fn place(self) -> u32 {
        self.host.unwrap_or(NO_HOST) | if self.terminating { TERMINATING } else { 0 }
    }
}

impl Members {
    pub fn len(&self) -> usize {
        self.pods.len()
    }

    pub fn is_empty(&self) -> bool {
        self.pods.is_empty()
    }

    #[inline]
    pub fn iter(&self) -> MemberIter<'_> {
        MemberIter(self.pods.iter(), self.places.iter())
    }

    /// The index of the node of each that has one.
    #[inline]
    pub fn hosts(&self) -> impl Iterator<Item = usize> + Clone {
        self.places.iter().map(|place| place & NO_HOST).filter(|host| *host < NO_HOST).map(|host| host as usize)
    }

    /// The same, less those that are terminating.
    #[inline]
    pub fn lasting_hosts(&self) -> impl Iterator<Item = usize> + Clone {
        self.places.iter().filter(|place| **place < NO_HOST).map(|host| *host as usize)
    }

    #[inline]
    pub fn without_host(&self) -> usize {
        self.places.iter().map(|place| u32::from(place & NO_HOST == NO_HOST)).sum::<u32>() as usize
    }

    pub(super) fn push(&mut self, member: Member) {
        self.pods.push(member.pod);
        self.places.push(member.place());
    }

    pub(super) fn set(&mut self, seat: usize, member: Member) {
        (self.pods[seat], self.places[seat]) = (member.pod, member.place());
    }

    /// Returns the pod that takes over the seat.
    pub(super) fn swap_remove(&mut self, seat: usize) -> Option<PodId> {
        self.pods.swap_remove(seat);
        self.places.swap_remove(seat);
        self.pods.get(seat).copied()
    }
}

/// A cohort is copied when it is about to change, and mostly to gain a pod or two.
impl Clone for Members {
    fn clone(&self) -> Members {
        fn with_spare<T: Copy>(all: &[T]) -> Vec<T> {
            let mut copy = Vec::with_capacity(all.len() + 2 + all.len() / 64);
            copy.extend_from_slice(all);
            copy
        }
        Members { pods: with_spare(&self.pods), places: with_spare(&self.places) }
    }
}

#[derive(Clone)]
pub struct MemberIter<'a>(slice::Iter<'a, PodId>, slice::Iter<'a, u32>);

impl Iterator for MemberIter<'_> {
    type Item = Member;

    #[inline]
    fn next(&mut self) -> Option<Member> {
        let (pod, place) = (*self.0.next()?, *self.1.next()?);
        Some(Member { pod, host: Some(place & NO_HOST).filter(|it| *it < NO_HOST), terminating: place >= TERMINATING })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<'a> IntoIterator for &'a Members {
    type Item = Member;
    type IntoIter = MemberIter<'a>;

    #[inline]
    fn into_iter(self) -> MemberIter<'a> {
        self.iter()
    }
}
