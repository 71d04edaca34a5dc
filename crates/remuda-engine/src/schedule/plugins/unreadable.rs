//! Remuda's own filter: where it cannot read an object, it cannot tell whether the pod fits.

use std::borrow::Cow;

use derive_more::Display;
use remuda_model::Sym;

use crate::schedule::filter::{Filter, Reason};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
#[display("{_0} cannot be read")]
pub struct Unreadable(pub Sym);

impl Filter for Unreadable {}

impl Reason for Unreadable {
    fn plugin(&self) -> &'static str {
        "Unreadable"
    }

    fn upstream_message(&self) -> Cow<'static, str> {
        "node(s) had an object that Remuda cannot read".into()
    }
}
