//! What a Job asks for, and how far it has come.

use std::sync::Arc;

use crate::{IndexSet, Span, Status, Sym, Time};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobRules {
    pub completions: Option<u32>,
    pub backoff_limit: u32,
    pub active_deadline: Option<Span>,
    pub suspended: bool,
    /// `podReplacementPolicy: Failed`, which a `podFailurePolicy` implies: a terminating pod is not yet replaced.
    pub replaces_only_failed: bool,
    /// Its `podFailurePolicy`. The first rule that matches decides.
    pub failure_rules: Arc<[FailureRule]>,
    /// With `completionMode: Indexed`.
    pub indexing: Option<Arc<Indexing>>,
    pub succeeded: u32,
    pub failed: u32,
    pub end: Option<JobEnd>,
    pub ended: Option<Time>,
    /// `ttlSecondsAfterFinished`.
    pub ttl: Option<Span>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Indexing {
    /// `backoffLimitPerIndex`.
    pub backoff_limit: Option<u32>,
    pub max_failed: Option<u32>,
    /// Its `successPolicy`. Any one rule is enough.
    pub success_rules: Vec<SuccessRule>,
    pub completed: IndexSet,
    pub failed: IndexSet,
}

/// So many indexes have succeeded, of these or of all.
#[derive(Clone, Debug, PartialEq)]
pub struct SuccessRule {
    pub among: Option<IndexSet>,
    pub count: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FailureRule {
    pub action: FailureAction,
    pub test: FailureTest,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FailureTest {
    /// The pod has any of these conditions.
    Conditions(Vec<(Sym, Status)>),
    /// A container ended with one of these codes or, where `is_in` is false, with none of them.
    ExitCodes { container: Option<Sym>, is_in: bool, codes: Vec<i32> },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FailureAction {
    #[default]
    Count,
    Ignore,
    FailIndex,
    FailJob,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobEnd {
    Complete,
    Failed,
}

impl JobRules {
    /// The label and annotation that give a pod's index.
    pub const INDEX: &str = "batch.kubernetes.io/job-completion-index";

    /// How many more pods must succeed, or fail for good. `None` for a work queue.
    pub fn remaining(&self) -> Option<u32> {
        let lost = self.indexing.as_ref().map_or(0, |indexing| indexing.failed.len());
        Some(self.completions?.saturating_sub(self.succeeded).saturating_sub(lost))
    }
}

impl Indexing {
    pub fn meets_success_policy(&self) -> bool {
        let succeeded =
            |among: Option<&IndexSet>| among.map_or(self.completed.len(), |it| it.shared_with(&self.completed));
        self.success_rules.iter().any(|rule| succeeded(rule.among.as_ref()) >= rule.count)
    }

    /// The indexes that have neither succeeded nor failed, from the lowest.
    pub fn open(&self, completions: u32) -> impl Iterator<Item = u32> {
        let from = |mut index: u32| loop {
            match self.failed.next_absent(self.completed.next_absent(index)) {
                next if next == index => return index,
                next => index = next,
            }
        };
        std::iter::successors(Some(from(0)), move |index| Some(from(index.checked_add(1)?)))
            .take_while(move |index| *index < completions)
    }
}
