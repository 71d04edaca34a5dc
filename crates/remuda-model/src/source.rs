//! Where an object is written, which is where a lasting change to it is made.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use crate::Sym;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Source {
    /// As it was given. What is no file has angle brackets, as `<stdin>` has.
    pub file: Sym,
    pub line: usize,
    /// The chart's template that made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<Arc<str>>,
    /// The Helm release that it is part of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<Sym>,
    /// It was read from an API server, so that editing the file changes nothing.
    #[serde(skip)]
    pub is_export: bool,
}

impl Source {
    /// Whether it tells a reader where to make a change.
    pub fn is_telling(&self) -> bool {
        !self.is_export || self.release.is_some()
    }

    pub fn is_file(&self) -> bool {
        !self.file.starts_with('<')
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Source { file, line, .. } = self;
        match (&self.template, self.release) {
            (Some(template), _) if self.is_file() => write!(f, "{file}:{line} (template {template})"),
            (Some(template), _) => write!(f, "the template {template}"),
            (None, Some(release)) if self.is_export => write!(f, "the Helm release {release}"),
            (None, Some(release)) => write!(f, "{file}:{line} (Helm release {release})"),
            (None, None) => write!(f, "{file}:{line}"),
        }
    }
}
