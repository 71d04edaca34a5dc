//! A workload as people name it.

use std::str::FromStr;

use crate::{Kind, Sym, WorkloadKey};

/// `shop/Deployment/web`, or as kubectl takes it: `deploy/web`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WorkloadName {
    pub(crate) namespace: Option<Sym>,
    pub(crate) kind: Sym,
    pub(crate) name: Sym,
}

impl WorkloadName {
    /// `namespace` serves where the name has none.
    pub fn key(&self, namespace: Sym) -> WorkloadKey {
        WorkloadKey { namespace: self.namespace.unwrap_or(namespace), kind: self.kind, name: self.name }
    }
}

impl From<WorkloadKey> for WorkloadName {
    fn from(key: WorkloadKey) -> WorkloadName {
        WorkloadName { namespace: Some(key.namespace), kind: key.kind, name: key.name }
    }
}

impl FromStr for WorkloadName {
    type Err = String;

    fn from_str(text: &str) -> Result<WorkloadName, String> {
        let parts: Option<Vec<_>> = text.split('/').map(|part| (!part.is_empty()).then_some(part)).collect();
        let (namespace, kind, name) = match parts.unwrap_or_default()[..] {
            [kind, name] => (None, kind, name),
            [namespace, kind, name] => (Some(namespace.into()), kind, name),
            _ => return Err(format!("{text:?} is not a workload such as shop/Deployment/web or deploy/web")),
        };
        Ok(WorkloadName { namespace, kind: Kind::spelt(kind).into(), name: name.into() })
    }
}
