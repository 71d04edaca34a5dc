//! JSON patch, with limits on how far a small patch can blow a document up.

use json_patch::{Patch, PatchOperation};
use serde_json::Value;

use crate::json;
use crate::limits::{DEEPEST, LARGEST_BODY};
use crate::status::Status;

const MOST_OPERATIONS: usize = 10_000;

/// On failure the document is left half patched.
pub(crate) fn json_patch(document: &mut Value, patch: Value) -> Result<(), Status> {
    let Patch(operations) = serde_json::from_value(patch).map_err(|error| Status::bad_request(error.to_string()))?;
    if operations.len() > MOST_OPERATIONS {
        let got = operations.len();
        return Err(Status::too_large(format!(
            "The allowed maximum operations in a JSON patch is {MOST_OPERATIONS}, got {got}"
        )));
    }
    let rejected = || Status::new(422, "Invalid", "the server rejected our request due to an error in our request");
    let mut carried = 0;
    for operation in operations {
        let placed = match &operation {
            PatchOperation::Add(add) => Some(&add.value),
            PatchOperation::Replace(replace) => Some(&replace.value),
            PatchOperation::Copy(copy) => document.pointer(copy.from.as_str()),
            PatchOperation::Move(moved) => document.pointer(moved.from.as_str()),
            PatchOperation::Remove(_) | PatchOperation::Test(_) => None,
        };
        if let Some(placed) = placed {
            carried += placed.to_string().len();
            if carried > LARGEST_BODY || json::deeper_than(placed, DEEPEST.saturating_sub(operation.path().count())) {
                return Err(rejected());
            }
        }
        let operation = match operation {
            // The API server lets `replace` set a key that is not there, and scripts count on it.
            PatchOperation::Replace(json_patch::ReplaceOperation { path, value })
                if path.parent().and_then(|parent| document.pointer(parent.as_str())).is_some_and(Value::is_object) =>
            {
                PatchOperation::Add(json_patch::AddOperation { path, value })
            }
            PatchOperation::Test(test) if test.value.is_null() && document.pointer(test.path.as_str()).is_none() => {
                continue;
            }
            other => other,
        };
        json_patch::patch_unsafe(document, &[operation]).map_err(|_| rejected())?;
    }
    Ok(())
}
