use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::{Api, as_admin};

const COMMITTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/openapi.json");

#[tokio::test]
async fn the_committed_document_is_the_one_that_is_served() {
    let served = format!("{:#}\n", Api::new().await.get("/openapi.json").await.ok());
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(COMMITTED, &served).unwrap();
    }
    let is_same = std::fs::read_to_string(COMMITTED).unwrap() == served;
    assert!(is_same, "run `UPDATE_OPENAPI=1 scripts/test openapi`, and commit docs/openapi.json");
}

/// An operation's parameters by name, each with whether it is required, less any in the path.
fn parameters(operation: &Value) -> BTreeMap<&str, bool> {
    let in_query = operation["parameters"].as_array().into_iter().flatten().filter(|it| it["in"] == "query");
    let in_query = in_query.map(|it| (it["name"].as_str().unwrap(), it["required"] == true));
    let body = &operation["requestBody"]["content"]["application/json"]["schema"];
    let is_required = |name| body["required"].as_array().unwrap().contains(&json!(name));
    let in_body = body["properties"].as_object().into_iter().flatten();
    in_query.chain(in_body.map(|(name, _)| (name.as_str(), is_required(name)))).collect()
}

/// A route that is given one parameter too many names all that it takes.
#[tokio::test]
async fn each_route_takes_and_requires_just_the_parameters_that_the_document_says() {
    let api = Api::new().await;
    let document = api.get("/openapi.json").await.ok();
    let paths = document["paths"].as_object().unwrap().iter();
    let versioned: Vec<_> =
        paths.filter(|(path, _)| path.starts_with("/v1/") && !path.ends_with("events")).collect();
    assert!(versioned.len() > 50);
    for (path, methods) in versioned {
        let (method, operation) = methods.as_object().unwrap().iter().next().unwrap();
        let declared = parameters(operation);
        let required: Vec<_> =
            declared.iter().filter(|(_, required)| **required).map(|(name, _)| *name).collect();
        let send_without = async |left_out: &str| {
            let given = required.iter().filter(|name| **name != left_out);
            let (in_body, given): (Vec<&&str>, Vec<_>) = given.partition(|name| **name == "refresh_token");
            let body = Value::from_iter(in_body.into_iter().map(|name| (*name, "1")));
            let value = |name| match name {
                "after" | "cursor" => "00000000000000000001",
                "role" => "read",
                _ => "1",
            };
            let query: String = given.into_iter().map(|name| format!("{name}={}&", value(*name))).collect();
            let target = format!("{}?{query}unheard_of=1", path.replace("{id}", "1"));
            api.send(as_admin(&method.to_uppercase(), &target), body.to_string()).await
        };
        for name in &required {
            send_without(name).await.assert_problem(400, &format!("`{name}` is required"));
        }

        let answer = send_without("").await;
        answer.assert_problem(400, "no parameter `unheard_of`");
        let taken = answer.body["detail"].as_str().unwrap().split_once("this route takes ").unwrap().1;
        let taken: BTreeSet<_> = taken.split(", ").filter(|name| *name != "none").collect();
        assert_eq!(taken, declared.into_keys().collect(), "{path}");
    }
}

#[tokio::test]
async fn every_example_belongs_to_an_operation_and_no_two_schemas_share_a_name() {
    let document = Api::new().await.get("/openapi.json").await.ok();
    let operations =
        document["paths"].as_object().unwrap().values().flat_map(|it| it.as_object().unwrap().values());
    let ids: Vec<_> = operations.map(|it| it["operationId"].as_str().unwrap()).collect();
    assert_eq!(ids.len(), BTreeSet::from_iter(&ids).len());

    let examples: Value = serde_json::from_str(include_str!("../../src/api/examples.json")).unwrap();
    for id in examples.as_object().unwrap().keys() {
        assert!(id == "parameters" || ids.contains(&id.as_str()), "{id}");
    }
    // The generator tells namesakes apart by a number, which would shift as types are added.
    for name in document["components"]["schemas"].as_object().unwrap().keys() {
        assert!(!name.ends_with(|it: char| it.is_ascii_digit()), "{name}");
    }
}
