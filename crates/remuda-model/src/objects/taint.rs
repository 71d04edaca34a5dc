//! Taints and tolerations.

use std::fmt;

use crate::Sym;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
pub enum Effect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

impl Effect {
    pub const ALL: [Effect; 3] = [Effect::NoSchedule, Effect::PreferNoSchedule, Effect::NoExecute];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Taint {
    pub key: Sym,
    pub value: Sym,
    pub effect: Effect,
}

impl Taint {
    /// A taint without a value.
    pub fn new(key: &str, effect: Effect) -> Taint {
        Taint { key: key.into(), value: Sym::default(), effect }
    }

    /// Whether Kubernetes itself puts it on, for a condition or a cordon.
    pub fn is_built_in(&self) -> bool {
        self.key.starts_with("node.kubernetes.io/")
    }

    /// Whether it keeps out the pods that do not tolerate it.
    pub fn is_hard(&self) -> bool {
        self.effect != Effect::PreferNoSchedule
    }
}

/// In kubectl's syntax.
impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(f, "{}{equals}{}:{}", self.key, self.value, self.effect.name())
    }
}

/// Each `None` matches anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Toleration {
    pub key: Option<Sym>,
    /// `None` is the operator `Exists`.
    pub value: Option<Sym>,
    pub effect: Option<Effect>,
    pub seconds: Option<i64>,
}

impl Toleration {
    pub fn exists(key: &str, effect: Effect) -> Toleration {
        Toleration { key: Some(key.into()), value: None, effect: Some(effect), seconds: None }
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.key.is_none_or(|key| key == taint.key)
            && self.value.is_none_or(|value| value == taint.value)
            && self.effect.is_none_or(|effect| effect == taint.effect)
    }
}
