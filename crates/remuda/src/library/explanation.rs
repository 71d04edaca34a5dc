//! Why pods fit or not, and why a node stays.

use std::fmt;

use super::{Error, json};
use crate::render::json::AnswerJson;
use crate::render::text::{self, Page};
use remuda_analysis::explain::{Answer, Scene};

/// What to explain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject<'a> {
    /// Every unbound pod, each judged alone.
    Pending,
    /// One pod, as `namespace/name`, or as `name` in the source's namespace.
    Pod(&'a str),
    /// Whether this node can be drained or scaled down.
    Node(&'a str),
}

/// An answer about pods or a node. It displays as the text of `remuda explain`.
pub struct Explanation {
    scene: Scene,
    answer: Answer,
}

/// Where one pod fits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PodFit {
    /// Such as `shop/db-0`.
    pub pod: String,
    /// The nodes that it fits, by name. A bound pod is judged as if it were made again.
    pub feasible: Vec<String>,
    /// kube-scheduler's FailedScheduling text, when it fits none.
    pub message: Option<String>,
}

impl Explanation {
    pub(super) fn of(scene: Scene, subject: Subject) -> Result<Explanation, Error> {
        let answer = match subject {
            Subject::Pending => scene.pending(),
            Subject::Pod(name) => scene.pod(name).map_err(Error::new)?,
            Subject::Node(name) => scene.node(name).map_err(Error::new)?,
        };
        Ok(Explanation { scene, answer })
    }

    /// The pods that were asked about, by name. There are none for a node.
    pub fn pods(&self) -> Vec<PodFit> {
        let fit = |found: remuda_engine::schedule::Explanation| PodFit {
            pod: found.pod.to_string(),
            feasible: found.feasible.iter().map(|(node, _)| node.to_string()).collect(),
            message: found.message,
        };
        self.answer.pods().iter().filter_map(|pod| self.scene.fit(*pod)).map(fit).collect()
    }

    /// Whether the node can be drained. `None` if the subject was not a node.
    pub fn can_drain(&self) -> Option<bool> {
        match &self.answer {
            Answer::Node(node) => Some(node.can_drain()),
            _ => None,
        }
    }

    /// All of it, as `remuda explain -o json` prints it.
    pub fn to_json(&self) -> String {
        json(&AnswerJson::of(&self.scene, &self.answer))
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut page = Page::default();
        text::explain::render(&mut page, &self.scene, &self.answer);
        page.fmt(f)
    }
}

impl fmt::Debug for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Explanation").finish_non_exhaustive()
    }
}
