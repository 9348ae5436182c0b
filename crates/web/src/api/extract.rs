//! What a handler takes from a request. Each type here also says what it adds to the OpenAPI document.

use std::marker::PhantomData;

use aide::OperationInput;
use aide::generate::GenContext;
use aide::openapi::{self, RequestBody};
use aide::operation::{ParamLocation, add_parameters, parameters_from_schema, set_body};
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use bytes::Bytes;
use schemars::{JsonSchema, Schema, json_schema};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use strum::VariantArray;
use trueshelf_app::writes::CheckWrites;
use trueshelf_app::{Access, App, Caller, Operation, Role};
use trueshelf_core::words::listed;

use super::answers::{add_failures, media};
use crate::download::BYTES;
use crate::params::Params;
use crate::problem::Problem;
use crate::{body, headers};

/// A caller who may ask for `O`. It comes first, so that no one else's body is read.
pub(super) struct Authorised<O> {
    pub(super) app: App,
    pub(super) caller: Caller,
    operation: PhantomData<fn(O)>,
}

impl<O: Operation> Authorised<O> {
    pub(super) async fn call(&self, request: O) -> Result<O::Output, Problem> {
        Ok(self.app.call(&self.caller, request).await?)
    }
}

impl<O: Operation> FromRequestParts<App> for Authorised<O> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let caller = app.authorise(&headers::tokens(&parts.headers), O::ACCESS).await?;
        caller.require_scope_for(O::CONCERNS)?;
        Ok(Self { app: app.clone(), caller, operation: PhantomData })
    }
}

impl<O: Operation> OperationInput for Authorised<O> {
    fn operation_input(context: &mut GenContext, operation: &mut openapi::Operation) {
        describe_access(context, operation, O::ACCESS);
    }
}

fn describe_access(context: &mut GenContext, operation: &mut openapi::Operation, access: Access) {
    let roles = Role::VARIANTS.iter().filter(|role| role.allows(access)).map(|role| format!("`{role}`"));
    operation.description = Some(format!("For the roles {}.", listed(roles)));
    operation.security = ["bearer", "apiKey"].map(|scheme| [(scheme.to_owned(), Vec::new())].into()).into();
    let failures = [
        (400, "A parameter or the body is wrong, or a filter can match nothing"),
        (401, "The token is missing or wrong"),
        (503, "The database failed: try again after `Retry-After`"),
        (403, "The token's role may not do this"),
    ];
    add_failures(context, operation, &failures[..if access == Access::Push { 3 } else { 4 }]);
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct NoParams;

/// A request in the query of a `GET`.
pub(super) struct Query<R>(pub(super) R);

impl<R: DeserializeOwned> FromRequestParts<App> for Query<R> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self, Problem> {
        Params::of_form(parts.uri.query().unwrap_or_default().as_bytes())?.parse().map(Self)
    }
}

impl<R: JsonSchema> OperationInput for Query<R> {
    fn operation_input(context: &mut GenContext, operation: &mut openapi::Operation) {
        let schema = request_schema(R::json_schema(&mut context.schema), operation);
        let parameters = parameters_from_schema(context, schema, ParamLocation::Query);
        add_parameters(context, operation, parameters);
    }
}

/// A request in the query of a `POST`, or in its body as a JSON object, which spares a SKU its encoding.
pub(super) struct Form<R>(pub(super) R);

impl<R: DeserializeOwned> FromRequest<App> for Form<R> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &App) -> Result<Self, Problem> {
        form_params(request).await?.parse().map(Self)
    }
}

async fn form_params(request: Request) -> Result<Params, Problem> {
    let mut params = Params::of_action(request.uri().query().unwrap_or_default().as_bytes())?;
    if !params.text("refresh_token").is_empty() {
        return Err(Problem::bad_request("`refresh_token` goes in the JSON body: a URL gets into logs"));
    }
    let bytes = body::receive_form(request.into_body()).await?;
    if !bytes.trim_ascii().is_empty() {
        let fields: Map<String, Value> = serde_json::from_slice(&bytes).map_err(|error| {
            // Of a value of another type the error would quote the value, which may be a secret.
            let cause = if error.is_data() { String::new() } else { format!(": {error}") };
            Problem::bad_request(format!("the body must be a JSON object{cause}"))
        })?;
        fields.into_iter().try_for_each(|(name, value)| params.add(&name, value))?;
    }
    Ok(params)
}

impl<R: JsonSchema> OperationInput for Form<R> {
    fn operation_input(context: &mut GenContext, operation: &mut openapi::Operation) {
        let schema = request_schema(R::json_schema(&mut context.schema), operation);
        if schema.get("properties").is_some() {
            let required = schema.get("required").is_some_and(|names| *names != json!([]));
            let content = [media("application/json", schema)].into();
            set_body(context, operation, RequestBody { required, content, ..RequestBody::default() });
        }
    }
}

/// A request in the query, with a spreadsheet for a body.
pub(super) struct Table<R, const LIMIT: usize>(pub(super) R, pub(super) Bytes, pub(super) body::LargeBody);

impl<R: DeserializeOwned, const LIMIT: usize> FromRequest<App> for Table<R, LIMIT> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &App) -> Result<Self, Problem> {
        let (parts, body) = request.into_parts();
        let turn = body::turn_if_large(&parts.headers).await;
        let bytes = body::receive_file(LIMIT, &parts.headers, body).await?;
        Ok(Self(Params::of_action(parts.uri.query().unwrap_or_default().as_bytes())?.parse()?, bytes, turn))
    }
}

impl<R: JsonSchema, const LIMIT: usize> OperationInput for Table<R, LIMIT> {
    fn operation_input(context: &mut GenContext, operation: &mut openapi::Operation) {
        Query::<R>::operation_input(context, operation);
        let file = media(BYTES, json_schema!({"type": "string", "format": "binary"}));
        describe_upload(
            context,
            operation,
            file,
            "The file itself: CSV, TSV or XLSX. Its content tells which.",
        );
    }
}

/// The same for write checks, whose body is more often JSON.
pub(super) struct Writes(pub(super) Table<CheckWrites, { body::MAX_REQUEST_BYTES }>);

impl FromRequest<App> for Writes {
    type Rejection = Problem;

    async fn from_request(request: Request, app: &App) -> Result<Self, Problem> {
        Table::from_request(request, app).await.map(Self)
    }
}

impl OperationInput for Writes {
    fn operation_input(context: &mut GenContext, operation: &mut openapi::Operation) {
        Query::<CheckWrites>::operation_input(context, operation);
        let checks =
            json_schema!({"anyOf": [{"type": "object"}, {"type": "array", "items": {"type": "object"}}]});
        let about = "One check, an array of them, or JSON Lines. A check has `sku` with `price` or `quantity`; or Amazon's \
                     own body as `put`, `patch` or `feed`; or `delete`. The body can also be CSV or XLSX.";
        describe_upload(context, operation, media("application/json", checks), about);
    }
}

/// A body has one media type in the document, since generated clients handle few and the server goes by none.
pub(super) fn describe_upload(
    context: &mut GenContext,
    operation: &mut openapi::Operation,
    content: (String, openapi::MediaType),
    description: &str,
) {
    let description = Some(description.to_owned());
    set_body(
        context,
        operation,
        RequestBody { required: true, content: [content].into(), description, ..Default::default() },
    );
    add_failures(
        context,
        operation,
        &[(413, "The body is over 16 MiB"), (415, "The body is compressed, or a form")],
    );
}

/// Makes a request type's description the operation's summary, and marks as optional what [`Params`] lets a
/// caller leave out: flags, lists and whatever may be null.
fn request_schema(mut schema: Schema, operation: &mut openapi::Operation) -> Schema {
    operation.summary = schema.remove("description").and_then(|text| Some(text.as_str()?.to_owned()));
    let Some(Value::Object(fields)) = schema.get_mut("properties") else { return schema };
    let mut required = Vec::new();
    for (name, field) in fields {
        if let Some(Value::Array(choices)) = field.as_object_mut().and_then(|field| field.remove("anyOf")) {
            field["$ref"] = choices[0]["$ref"].clone();
        } else if field["type"][1] == "null" {
            field["type"] = field["type"][0].take();
        } else if field["type"] != "boolean" && field["type"] != "array" {
            required.push(name.clone());
        }
    }
    schema.insert("required".to_owned(), required.into());
    schema.insert("additionalProperties".to_owned(), false.into());
    schema
}
