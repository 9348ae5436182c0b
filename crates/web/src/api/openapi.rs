//! `/openapi.json`, made from the table of routes and the types that they answer with.

use std::sync::LazyLock;

use axum::Json;
use axum::http::Method;
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};
use trueshelf_core::change::{Change, ChangeType};

use super::params::Param;
use super::route::{Content, Route};
use crate::auth::{Access, Role};
use crate::problem;

/// Requests and answers, by operation. `scripts/test-web` holds them to the schemas.
const EXAMPLES: &str = include_str!("examples.json");

const DESCRIPTION: &str = "A verified copy of your Amazon listings, and a register of warehouse bins. \
    An unknown or repeated parameter is refused. What a `POST` takes as a JSON object, it also takes in the query.";

pub(super) async fn show() -> Json<&'static Value> {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(document);
    Json(&DOCUMENT)
}

fn document() -> Value {
    let mut settings = SchemaSettings::draft2020_12().for_serialize();
    settings.definitions_path = "/components/schemas".into();
    let mut schemas = settings.into_generator();
    let examples: Value = serde_json::from_str(EXAMPLES).expect("the examples are JSON");

    let mut paths = json!({});
    for route in super::routes() {
        paths[&route.path][route.method.as_str().to_lowercase()] = operation(&route, &examples, &mut schemas);
    }
    let webhook = webhook(&examples, &mut schemas);
    json!({
        "openapi": "3.1.0",
        "info": {"title": "trueshelf", "version": env!("CARGO_PKG_VERSION"), "description": DESCRIPTION},
        "security": [{"bearer": []}, {"apiKey": []}],
        "paths": paths,
        "webhooks": {"change": {"post": webhook}},
        "components": {
            "securitySchemes": {
                "bearer": {"type": "http", "scheme": "bearer"},
                "apiKey": {"type": "apiKey", "in": "header", "name": "x-api-key"},
            },
            "schemas": schemas.take_definitions(true),
        },
    })
}

fn operation(route: &Route, examples: &Value, schemas: &mut SchemaGenerator) -> Value {
    let id = route.path.trim_start_matches("/v1").trim_start_matches('/').replace(['{', '}'], "");
    let id = id.replace(['/', '-', '.'], "_");
    let examples = &examples[&id];
    let mut operation = json!({
        "operationId": id,
        "tags": [route.tag],
        "summary": route.summary,
        "responses": responses(route, &examples["answer"], schemas),
    });
    match route.access {
        Some(access) => operation["description"] = json!(format!("For the roles {}.", roles(access))),
        None => operation["security"] = json!([]),
    }
    if route.method == Method::POST && route.upload.is_empty() {
        operation["requestBody"] = form(&route.params);
        return operation;
    }
    let parameter = |param: &Param| {
        let place = if route.path.contains(&format!("{{{}}}", param.name)) { "path" } else { "query" };
        json!({"name": param.name, "in": place, "required": param.is_required, "description": param.about, "schema": param.schema()})
    };
    operation["parameters"] = route.params.iter().map(parameter).collect();
    if !route.upload.is_empty() {
        operation["requestBody"] =
            json!({"required": true, "content": files(route.upload, &examples["request"])});
    }
    operation
}

fn roles(access: Access) -> String {
    let allowed =
        [Role::Admin, Role::Operator, Role::Read, Role::Push].into_iter().filter(|role| role.allows(access));
    allowed.map(|role| format!("`{role}`")).collect::<Vec<_>>().join(", ")
}

fn form(params: &[Param]) -> Value {
    let property = |param: &Param| {
        let mut schema = param.schema();
        schema["description"] = param.about.into();
        (param.name.to_owned(), schema)
    };
    let properties: Map<_, _> = params.iter().map(property).collect();
    let required: Vec<_> = params.iter().filter(|param| param.is_required).map(|param| param.name).collect();
    let schema = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    json!({"required": !required.is_empty(), "content": {"application/json": {"schema": schema}}})
}

/// The example goes with the first media type.
fn files(media_types: &[&str], example: &Value) -> Value {
    let file = |(index, media_type): (usize, &&str)| {
        let schema = if *media_type == "application/json" {
            json!({"type": ["object", "array"]})
        } else {
            json!({"type": "string"})
        };
        ((*media_type).to_owned(), media(schema, if index == 0 { example } else { &Value::Null }))
    };
    Value::Object(media_types.iter().enumerate().map(file).collect())
}

fn media(schema: impl Into<Value>, example: &Value) -> Value {
    let schema = schema.into();
    if example.is_null() { json!({"schema": schema}) } else { json!({"schema": schema, "example": example}) }
}

fn responses(route: &Route, example: &Value, schemas: &mut SchemaGenerator) -> Value {
    let guarded = [
        (400, "A parameter or the body is wrong", Content::Problem),
        (401, "The token is missing or wrong", Content::Problem),
        (403, "The token's role may not do this", Content::Problem),
        (503, "The database failed: try again after `Retry-After`", Content::Problem),
    ];
    let usual = guarded
        .iter()
        .filter(|(status, ..)| route.access.is_some_and(|it| (it, *status) != (Access::Push, 403)));
    let response = |(status, when, content): &(u16, &str, Content)| {
        let content = match content {
            Content::Json(schema) => json!({"application/json": media(schema(schemas), example)}),
            Content::File(media_types) => files(media_types, example),
            Content::Problem => {
                json!({"application/problem+json": {"schema": schemas.subschema_for::<problem::Document<'_>>()}})
            }
        };
        (status.to_string(), json!({"description": when, "content": content}))
    };
    Value::Object(usual.chain(&route.outcomes).map(response).collect())
}

fn webhook(examples: &Value, schemas: &mut SchemaGenerator) -> Value {
    // No route names it, since it is only one of the shapes of `data`.
    ChangeType::Discovered.data_schema(schemas);
    let header = |name, about| json!({"name": name, "in": "header", "description": about, "schema": {"type": "string"}});
    json!({
        "summary": "One item of the feed, signed by the Standard Webhooks scheme",
        "description": "For a `listing.*` type, `data` is a `ListingChange`.",
        "security": [],
        "parameters": [
            header("webhook-id", "The same on every attempt."),
            header("webhook-timestamp", "This attempt's time, in seconds since 1970."),
            header("webhook-signature", "`v1,` and an HMAC-SHA256 in base64."),
        ],
        "requestBody": {"content": {"application/json": media(schemas.subschema_for::<Change>(), &examples["changes"]["answer"]["items"][0])}},
        "responses": {"2XX": {"description": "Taken. After any other answer it is sent again"}},
    })
}
