//! `metadata.managedFields`: who set which field last.

use serde_json::{Value, json};

use super::field_set::{self, FieldSet};
use crate::json::Json;
use crate::schema::Schema;

const MANAGED: &str = "metadata.managedFields";
const MOST_UPDATERS: usize = 10;

/// Who is writing, and when.
pub(crate) struct Manager<'a> {
    pub(crate) name: &'a str,
    pub(crate) api_version: &'a str,
    pub(crate) subresource: &'a str,
    pub(crate) time: String,
}

/// An entry of `managedFields`, with its fields taken out.
pub(super) struct Owner {
    pub(super) entry: Value,
    pub(super) fields: FieldSet,
}

impl Owner {
    pub(super) fn applies(&self) -> bool {
        self.entry.text("operation") == "Apply"
    }
}

pub(super) fn owners(document: &Value) -> Vec<Owner> {
    let owner = |entry: &Value| Owner { entry: entry.clone(), fields: field_set::read(entry.at("fieldsV1")) };
    document.list(MANAGED).iter().map(owner).collect()
}

impl Manager<'_> {
    /// Takes this manager out of the list, or makes it anew, and stamps it.
    pub(super) fn take(&self, operation: &str, owners: &mut Vec<Owner>) -> Owner {
        let identity = [self.name, operation, self.subresource];
        let found = owners
            .iter()
            .position(|owner| ["manager", "operation", "subresource"].map(|key| owner.entry.text(key)) == identity);
        let mut entry = json!({
            "manager": self.name, "operation": operation, "apiVersion": self.api_version,
            "time": self.time, "fieldsType": "FieldsV1",
        });
        entry.set("subresource", Some(self.subresource).filter(|name| !name.is_empty()));
        Owner { entry, fields: found.map(|index| owners.remove(index).fields).unwrap_or_default() }
    }
}

pub(super) fn store(mut owners: Vec<Owner>, document: &mut Value) {
    owners.retain(|owner| !owner.fields.is_empty());
    owners.sort_by_cached_key(|owner| ["operation", "time", "manager"].map(|key| owner.entry.text(key).to_owned()));
    let first_updater = owners.iter().filter(|owner| owner.applies()).count();
    while owners.len() - first_updater > MOST_UPDATERS {
        let oldest = owners.remove(first_updater);
        owners[first_updater].fields.extend(oldest.fields);
        owners[first_updater].entry.set("manager", "ancient-changes");
    }
    let entry = |Owner { mut entry, fields }| {
        entry.set("fieldsV1", field_set::write(&fields));
        entry
    };
    document.set_list(MANAGED, owners.into_iter().map(entry).collect());
}

/// Gives the writer of a create, update or patch the fields that it changed. `old` is the empty object on creation.
pub(crate) fn record_update(old: &Value, new: &mut Value, schema: &Schema, manager: &Manager<'_>) {
    // A client may rewrite the list, or clear it with one empty entry. One that knows nothing of it leaves it out.
    let mut owners = match new.list(MANAGED) {
        [only] if *only == json!({}) => Vec::new(),
        given if !given.is_empty() && given.iter().all(|entry| entry.has("operation")) => owners(new),
        _ => owners(old),
    };
    if owners.is_empty() && old.has("metadata.uid") {
        new.unset(MANAGED);
        return;
    }
    let (changed, removed) = field_set::compare(&field_set::parts(old, schema), &field_set::parts(new, schema));
    // As upstream, scaling takes the replicas from their owner, but does not claim those that nobody owns.
    let claims = manager.subresource != "scale" || owners.iter().any(|owner| !owner.fields.is_disjoint(&changed));
    for owner in &mut owners {
        owner.fields.retain(|path| !changed.contains(path) && !removed.contains(path));
    }
    if claims && !changed.is_empty() {
        let mut writer = manager.take("Update", &mut owners);
        writer.fields.extend(changed);
        owners.push(writer);
    }
    store(owners, new);
}

/// Whether two documents differ at most in when their managers wrote.
pub(crate) fn same_but_for_times(old: &Value, new: &Value) -> bool {
    let timeless = |document: &Value| {
        let mut document = document.clone();
        let entries = document.list_mut(MANAGED);
        entries.iter_mut().for_each(|entry| drop(entry.unset("time")));
        entries.sort_by_cached_key(Value::to_string);
        document
    };
    timeless(old) == timeless(new)
}
