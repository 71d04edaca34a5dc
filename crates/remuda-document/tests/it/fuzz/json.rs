//! Our JSON parser accepts, refuses and reads what serde_json does.

use fastrand::Rng;
use remuda_document::{Document, parse};
use serde_json::Value as Json;

use super::{random, seeds};

#[test]
fn it_agrees_with_serde_json_on_damaged_text() {
    let mut valid = 0;
    for seed in seeds(3000) {
        let mut rng = Rng::with_seed(seed);
        let whole = format!("{:#}", random::pod(&mut rng, 0, true));
        let text = format!("{{{}", random::damaged(&mut rng, &whole[1..]));
        let expected: Option<Vec<Json>> = serde_json::Deserializer::from_str(text.trim_end_matches('\u{feff}'))
            .into_iter()
            // A document is a map or a list.
            .map(|json: Result<Json, _>| json.ok().filter(|json| json.is_object() || json.is_array()))
            .map(|json| Some(Document::from_json(&json?).root().to_json()))
            .collect();
        let found = parse("test.json", &text).ok().map(|all| all.iter().map(|one| one.root().to_json()).collect());
        valid += usize::from(found.is_some());
        assert_eq!(found, expected, "in {text:?}");
    }
    assert!(valid >= seeds(3000).count() / 30, "too little was compared: {valid}");
}
