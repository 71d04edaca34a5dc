//! CustomResourceDefinitions.

use super::field::Field;
use super::names::Form;
use crate::catalog;
use crate::json::Json;
use crate::resource::Resource;
use crate::status::Cause;

pub(super) fn check(definition: &Field<'_>) {
    let (name, spec) = (definition.at("metadata.name"), definition.at("spec"));
    let (group, plural, versions) = (spec.at("group"), spec.at("names.plural"), spec.at("versions"));
    let is_named_rightly = name.text() == format!("{}.{}", plural.text(), group.text());
    name.refuse_if(!is_named_rightly, r#"must be spec.names.plural+"."+spec.group"#);
    let is_built_in = catalog::built_in(Resource::named(plural.text(), group.text())).is_some();
    name.refuse_if(is_built_in, "is the name of a built-in resource");
    group.require("").refuse_if(!group.text().contains('.'), "should be a domain with at least one dot");
    plural.require("").spelt_as(Form::Service);
    spec.at("names.kind").require("");
    spec.at("scope").require("").one_of(&["Cluster", "Namespaced"]);
    for version in versions.require("").items() {
        version.at("name").require("").spelt_as(Form::Service);
        let schema = version.at("schema.openAPIV3Schema");
        if schema.require("").is_set() {
            // Upstream moves a schema that all versions share.
            let is_shared = versions.value.list("").iter().all(|it| it.at("schema") == version.value.at("schema"));
            let path = if is_shared { "spec.validation.openAPIV3Schema" } else { &schema.path };
            check_types(&schema.called(path), "at the root");
        }
    }
    if versions.value.list("").iter().filter(|version| version.flag("storage")).count() != 1 {
        let names = versions.value.list("").iter().map(|version| version.text("name")).collect();
        spec.report(Cause::invalid("spec.versions", &names, "must have exactly one version marked as storage version"));
    }
}

/// A structural schema says of every value what type it has.
fn check_types(schema: &Field<'_>, place: &str) {
    let properties = schema.at("properties");
    for (name, _) in properties.value.entries("") {
        check_types(&properties.entry(name), "for specified object fields");
    }
    if schema.value.at("items").is_object() {
        check_types(&schema.at("items"), "for specified array items");
    }
    if !["x-kubernetes-int-or-string", "x-kubernetes-preserve-unknown-fields"].iter().any(|it| schema.value.flag(it)) {
        schema.at("type").require(&format!("must not be empty {place}"));
    }
}
