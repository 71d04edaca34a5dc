//! Node pools.

use crate::Sym;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pool {
    pub name: Sym,
    pub min: u32,
    pub max: u32,
}
