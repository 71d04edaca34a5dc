//! Pools from labels, their limits and their first nodes.

use remuda_document::Diagnostic;
use remuda_model::{Cluster, Note, Time};

use crate::Request;

pub fn complete(_: &mut Cluster, _: &Request, _: Time, _: &mut Vec<Note>) -> Result<(), Vec<Diagnostic>> {
    Ok(())
}
