//! The parts of `/openapi.json` that belong to no one route.

use aide::axum::ApiRouter;
use aide::generate::in_context;
use aide::openapi::OpenApi;
use axum::Router;
use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};
use trueshelf_app::App;

/// Requests and answers by operation, and parameters by name. `scripts/test-web` holds them to the schemas.
const EXAMPLES: &str = include_str!("examples.json");

const DESCRIPTION: &str = "A verified copy of your Amazon listings, and a register of warehouse bins. An unknown \
    parameter is refused. A list may be given with commas, or by repeating its parameter. What a `POST` takes as a \
    JSON object, it also takes in the query.";

pub(super) fn describe(routes: impl FnOnce() -> ApiRouter<App>) -> (Router<App>, Value) {
    let mut settings =
        SchemaSettings::draft2020_12().for_serialize().with_transform(RecursiveTransform(plain_enum));
    settings.definitions_path = "/components/schemas".into();
    in_context(|context| context.schema = settings.into_generator());

    let mut api = OpenApi::default();
    let router = routes().finish_api_with(&mut api, |api| {
        api.title("trueshelf").version(env!("CARGO_PKG_VERSION")).description(DESCRIPTION)
    });
    let mut document = json!(api);
    let examples: Value = serde_json::from_str(EXAMPLES).expect("the examples are JSON");
    for (path, methods) in document["paths"].as_object_mut().into_iter().flatten() {
        let id = path
            .trim_start_matches("/v1")
            .trim_start_matches('/')
            .replace(['{', '}'], "")
            .replace(['/', '-', '.'], "_");
        let has_get = methods.get("get").is_some();
        for (method, operation) in methods.as_object_mut().into_iter().flatten() {
            let id = if has_get && method != "get" { format!("{id}_{method}") } else { id.clone() };
            add_examples(operation, &examples[&id], &examples["parameters"]);
            operation["operationId"] = json!(id);
        }
    }
    document["webhooks"] = json!({"change": {"post": webhook(&examples["changes"]["answer"]["items"][0])}});
    document["components"]["securitySchemes"] = json!({
        "bearer": {"type": "http", "scheme": "bearer"},
        "apiKey": {"type": "apiKey", "in": "header", "name": "x-api-key"},
    });
    (router, document)
}

/// An enum whose variants have comments comes as a `oneOf` of constants, which client generators misread.
fn plain_enum(schema: &mut Schema) {
    let Some(Value::Array(choices)) = schema.get("oneOf") else { return };
    let mut names = Vec::new();
    let mut description =
        schema.get("description").and_then(Value::as_str).unwrap_or_default().to_owned() + "\n";
    for choice in choices {
        match (&choice["const"], &choice["enum"]) {
            (Value::String(name), _) => {
                description +=
                    &format!("\n- `{name}`: {}", choice["description"].as_str().unwrap_or_default());
                names.push(json!(name));
            }
            (_, Value::Array(uncommented)) => names.extend(uncommented.iter().cloned()),
            _ => return,
        }
    }
    *schema = schemars::json_schema!({"type": "string", "enum": names, "description": description.trim()});
}

fn add_examples(operation: &mut Value, examples: &Value, of_parameters: &Value) {
    let places = [
        ("/requestBody/content/application~1octet-stream", "request"),
        ("/requestBody/content/application~1json", "request"),
        ("/responses/200/content/application~1json", "answer"),
        ("/responses/202/content/application~1json", "answer"),
    ];
    for (place, name) in places {
        if let Some((media, example)) = operation.pointer_mut(place).zip(examples.get(name)) {
            media["example"] = example.clone();
        }
    }
    for parameter in operation.get_mut("parameters").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(example) = parameter["name"].as_str().and_then(|name| of_parameters.get(name)) {
            let is_list = parameter["schema"]["type"] == "array";
            parameter["example"] = if is_list { json!([example]) } else { example.clone() };
        }
    }
}

fn webhook(example: &Value) -> Value {
    let header = |name, about| json!({"name": name, "in": "header", "description": about, "schema": {"type": "string"}});
    let change = json!({"schema": {"$ref": "#/components/schemas/Change"}, "example": example});
    json!({
        "summary": "One item of the feed, signed by the Standard Webhooks scheme.",
        "parameters": [
            header("webhook-id", "The same on every attempt."),
            header("webhook-timestamp", "This attempt's time, in seconds since 1970."),
            header("webhook-signature", "`v1,` and an HMAC-SHA256 in base64."),
        ],
        "requestBody": {"content": {"application/json": change}},
        "responses": {"2XX": {"description": "Taken. After any other answer it is sent again"}},
    })
}
