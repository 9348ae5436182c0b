//! The `data` of each entry in the feed has the schema that its type promises.

use std::collections::BTreeSet;

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};
use strum::VariantArray;
use trueshelf_core::change::{Change, ChangeType};
use trueshelf_store::{ChangeFilter, MAX_PAGE, Store};

use super::writes;
use crate::fixture::SCHEMA_5;
use crate::support::*;

/// Checks which fields each object has, and that only those which may be null are.
fn check(value: &Value, schema: &Value, definitions: &Value, path: &str) {
    let has_type = |schema: &Value, name| {
        schema["type"] == name || schema["type"].as_array().is_some_and(|types| types.contains(&json!(name)))
    };
    if schema.as_object().is_some_and(|keywords| keywords.keys().eq(["description"])) {
        // Any JSON will do.
    } else if let Some(reference) = schema["$ref"].as_str() {
        check(value, &definitions[reference.trim_start_matches("#/$defs/")], definitions, path);
    } else if let Some(choices) = schema["anyOf"].as_array() {
        let choice = choices.iter().find(|choice| has_type(choice, "null") == value.is_null());
        check(value, choice.expect(path), definitions, path);
    } else if let Some(choices) = schema["oneOf"].as_array().filter(|_| value.is_object()) {
        let choice = choices.iter().find(|choice| choice["properties"]["type"]["const"] == value["type"]);
        check(value, choice.expect(path), definitions, path);
    } else if let Some(fields) = value.as_object() {
        for name in schema["required"].as_array().into_iter().flatten() {
            assert!(fields.contains_key(name.as_str().unwrap()), "{path} lacks {name}");
        }
        for (name, field) in fields {
            let path = format!("{path}.{name}");
            check(field, schema["properties"].get(name).expect(&path), definitions, &path);
        }
    } else if let Some(items) = value.as_array() {
        items.iter().for_each(|item| check(item, &schema["items"], definitions, path));
    } else {
        assert!(!value.is_null() || has_type(schema, "null"), "{path} is null");
    }
}

async fn feed(store: &Store) -> Vec<Change> {
    store.changes(ChangeFilter::default(), first(MAX_PAGE)).await.unwrap().items
}

#[tokio::test]
async fn entries_of_the_release_and_of_this_program_have_their_schemas() {
    let shelf = SCHEMA_5.open().await;
    shelf.set_alerts(Vec::new()).await.unwrap();
    let mut changes = feed(&shelf).await;

    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, broken(&["10"])).await;
    shelf.learn("A", fence, broken(&["20"])).await;
    shelf.learn("A", fence, broken(&[])).await;
    let mut edited = broken(&["20"]);
    edited["attributes"] = json!({"color": [{"value": "red"}]});
    shelf.learn("A", fence, edited).await;
    shelf.add_writes(vec![writes::check("1", "W", 5)], "test".to_owned()).await.unwrap();
    for (second, quantity) in [(60, 5), (3600, 9)] {
        shelf.set_clock(second);
        shelf.learn("W", fence, writes::stock(quantity, quantity)).await;
    }
    shelf.send([event("1", "S3/M1/A").verdict(), junk("x")]).await;
    shelf.purge(seller("S3"), "test".to_owned()).await.unwrap();
    shelf.set_clock(1 << 31);
    shelf.mark_restored("test".to_owned(), &mut fastrand::Rng::with_seed(1)).await.unwrap();
    changes.extend(feed(&shelf).await);

    let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    for change in &changes {
        let schema = json!(ChangeType::matching(&change.kind).unwrap()[0].data_schema(&mut generator));
        assert!(schema["$ref"].is_string(), "{schema}");
        check(&json!(change.data), &schema, &json!(generator.definitions()), &change.kind);
    }
    let seen: BTreeSet<_> = changes.iter().map(|change| change.kind.as_str()).collect();
    assert_eq!(seen, ChangeType::VARIANTS.iter().map(<&str>::from).collect());
}
