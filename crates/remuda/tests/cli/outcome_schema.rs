//! `remuda schema outcome` describes all that `simulate -o json` prints.

use serde_json::{Value, json};

use crate::run::{remuda, repository};

/// Stricter than JSON Schema: a field that the schema does not name is a fault, and so is a keyword not known here.
fn check(value: &Value, schema: &Value, root: &Value) -> Result<(), String> {
    // A patch may hold anything.
    if *schema == true {
        return Ok(());
    }
    let named = fields_named(value, schema, root)?;
    let stranger = value.as_object().and_then(|fields| fields.keys().find(|field| !named.contains(field)));
    stranger.map_or(Ok(()), |field| Err(format!("the schema does not name {field}")))
}

fn fields_named(value: &Value, schema: &Value, root: &Value) -> Result<Vec<String>, String> {
    let mut named = Vec::new();
    let items = value.as_array().map_or(&[][..], Vec::as_slice);
    for (keyword, rule) in schema.as_object().unwrap() {
        let rules = rule.as_array().map_or(std::slice::from_ref(rule), Vec::as_slice);
        let demand = |holds: bool| holds.then_some(()).ok_or_else(|| format!("{value} breaks {keyword}: {rule}"));
        match keyword.as_str() {
            "$schema" | "$defs" | "title" | "description" | "format" => {}
            "$ref" => named.extend(fields_named(value, root.pointer(&rule.as_str().unwrap()[1..]).unwrap(), root)?),
            "type" => demand(rules.iter().any(|name| is_a(value, name.as_str().unwrap())))?,
            "const" | "enum" => demand(rules.contains(value))?,
            "minimum" => demand(value.is_null() || value.as_f64() >= rule.as_f64())?,
            "minItems" => demand(Some(items.len() as u64) >= rule.as_u64())?,
            "maxItems" => demand(Some(items.len() as u64) <= rule.as_u64())?,
            "items" => items.iter().try_for_each(|item| check(item, rule, root))?,
            "prefixItems" => items.iter().zip(rules).try_for_each(|(item, rule)| check(item, rule, root))?,
            "required" => demand(rules.iter().all(|field| value.get(field.as_str().unwrap()).is_some()))?,
            "properties" => {
                for (field, rule) in rule.as_object().unwrap() {
                    value.get(field).map_or(Ok(()), |part| check(part, rule, root))?;
                    named.push(field.clone());
                }
            }
            "oneOf" | "anyOf" => {
                let fitting: Vec<_> = rules.iter().filter_map(|rule| fields_named(value, rule, root).ok()).collect();
                demand(fitting.len() == 1)?;
                named.extend(fitting.concat());
            }
            other => panic!("this test does not know the keyword {other}"),
        }
    }
    Ok(named)
}

fn is_a(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || name == "integer" && !number.is_f64(),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

#[test]
fn real_outcomes_fit_the_schema_exactly() {
    let schema = remuda("schema outcome").json();
    let check = |outcome: &Value| check(outcome, &schema, &schema);

    let cases = ["conformance/worked", "conformance/lifecycle"].map(|kind| repository().join(kind).read_dir().unwrap());
    let scenarios = cases.into_iter().flatten().map(|case| case.unwrap().path().join("scenario.yaml"));
    let scenarios: Vec<_> = scenarios.filter(|scenario| scenario.is_file()).collect();
    assert!(scenarios.len() > 20);
    for scenario in scenarios {
        let run = remuda(&format!("simulate {} -o json", scenario.display()));
        assert_eq!(check(&serde_json::from_str(&run.out).expect(&run.err)), Ok(()), "{scenario:?}");
    }

    let outcome = remuda("simulate -f examples/shop --fail worker-1 -o json").json();
    assert_eq!(check(&outcome), Ok(()));
    let drifts = [
        ("", "novel", json!(1)),
        ("/timeline/0", "novel", json!(1)),
        ("/timeline/0", "event", json!("Novel")),
        ("/workloads/0", "downSeconds", json!("5s")),
    ];
    for (place, field, value) in drifts {
        let mut drifted = outcome.clone();
        drifted.pointer_mut(place).unwrap()[field] = value;
        assert!(check(&drifted).is_err(), "{place}/{field}");
    }
}
