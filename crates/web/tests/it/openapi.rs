use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Api, as_admin};

/// An operation's parameters by name, with their schemas, less any in the path.
fn parameters(operation: &Value) -> Vec<(&str, &Value)> {
    let in_query = operation["parameters"].as_array().into_iter().flatten().filter(|it| it["in"] == "query");
    let in_body = operation["requestBody"]["content"]["application/json"]["schema"]["properties"].as_object();
    let in_body = in_body.into_iter().flatten().map(|(name, schema)| (name.as_str(), schema));
    in_query.map(|it| (it["name"].as_str().unwrap(), &it["schema"])).chain(in_body).collect()
}

fn example(schema: &Value) -> Option<String> {
    let flag = json!((schema["type"] == "boolean").then_some(true));
    let value = [&schema["examples"][0], &schema["enum"][0], &flag].into_iter().find(|it| !it.is_null())?;
    Some(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

/// A handler that is given one parameter too many names all that it takes.
#[tokio::test]
async fn each_route_takes_just_the_parameters_that_it_declares_and_accepts_their_examples() {
    let api = Api::new().await;
    let document = api.get("/openapi.json").await.ok();
    let versioned = document["paths"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(path, _)| path.starts_with("/v1/") && !path.ends_with("events"));
    let mut checked = 0;
    for (path, methods) in versioned {
        for (method, operation) in methods.as_object().unwrap() {
            let declared = parameters(operation);
            let mut query = form_urlencoded::Serializer::new(String::new());
            query.extend_pairs(declared.iter().filter_map(|(name, schema)| Some((name, example(schema)?))));
            let target =
                format!("{}?{}", path.replace("{id}", "1"), query.append_pair("unheard_of", "1").finish());
            let answer = api.send(as_admin(&method.to_uppercase(), &target), "").await;
            answer.assert_problem(400, "no parameter `unheard_of`");

            let taken = answer.body["detail"].as_str().unwrap().split_once("this route takes ").unwrap().1;
            let taken: BTreeSet<_> = taken.split(", ").filter(|name| *name != "none").collect();
            assert_eq!(taken, declared.iter().map(|(name, _)| *name).collect(), "{path}");
            checked += 1;
        }
    }
    assert!(checked > 50, "{checked}");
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
        assert!(ids.contains(&id.as_str()), "{id}");
    }
    // The generator tells namesakes apart by a number, which would shift as types are added.
    for name in document["components"]["schemas"].as_object().unwrap().keys() {
        assert!(!name.ends_with(|it: char| it.is_ascii_digit()), "{name}");
    }
}
