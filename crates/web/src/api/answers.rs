//! What a handler can answer, beyond plain JSON. Each type here also says what it adds to the OpenAPI document.

use std::marker::PhantomData;

use aide::OperationOutput;
use aide::generate::{GenContext, in_context};
use aide::openapi::{self, MediaType, Operation, ReferenceOr, SchemaObject};
use aide::transform::TransformOperation;
use axum::Json;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use schemars::{JsonSchema, Schema, json_schema};
use serde::Serialize;

use crate::download::Download;
use crate::problem::{self, Problem};

/// A status, and when a route answers with it.
pub(super) type Failure = (u16, &'static str);

type Documented = Vec<(Option<openapi::StatusCode>, openapi::Response)>;

pub(super) fn fails(
    failures: &'static [Failure],
) -> impl FnOnce(TransformOperation<'_>) -> TransformOperation<'_> {
    move |mut operation| {
        in_context(|context| add_failures(context, operation.inner_mut(), failures));
        operation
    }
}

pub(super) fn add_failures(context: &mut GenContext, operation: &mut Operation, failures: &[Failure]) {
    let responses = &mut operation.responses.get_or_insert_default().responses;
    for (status, when) in failures {
        let content =
            media("application/problem+json", context.schema.subschema_for::<problem::Document<'_>>());
        responses.insert(openapi::StatusCode::Code(*status), ReferenceOr::Item(response(when, [content])));
    }
}

impl OperationOutput for Problem {
    type Inner = Self;
}

/// The answer to a request that waits for work: 200 if that is done, and else 202.
pub(super) struct Awaited<T> {
    pub(super) body: T,
    pub(super) is_done: bool,
}

impl<T: Serialize> IntoResponse for Awaited<T> {
    fn into_response(self) -> Response {
        (if self.is_done { StatusCode::OK } else { StatusCode::ACCEPTED }, Json(self.body)).into_response()
    }
}

impl<T: JsonSchema> OperationOutput for Awaited<T> {
    type Inner = T;

    fn inferred_responses(context: &mut GenContext, _: &mut Operation) -> Documented {
        json::<T>(
            context,
            &[(200, "The reading is done"), (202, "Some of the reading is still to come, or failing")],
        )
    }
}

/// The answer to a request that only starts work.
pub(super) struct Started<T>(pub(super) T);

impl<T: Serialize> IntoResponse for Started<T> {
    fn into_response(self) -> Response {
        (StatusCode::ACCEPTED, Json(self.0)).into_response()
    }
}

impl<T: JsonSchema> OperationOutput for Started<T> {
    type Inner = T;

    fn inferred_responses(context: &mut GenContext, _: &mut Operation) -> Documented {
        json::<T>(context, &[(202, "It has started, and `/v1/sellers` tells how it goes")])
    }
}

pub(super) struct File<D>(Response, PhantomData<D>);

impl<D: Download> File<D> {
    pub(super) async fn of(download: D) -> Result<Self, Problem> {
        Ok(Self(download.send().await?, PhantomData))
    }
}

impl<D> IntoResponse for File<D> {
    fn into_response(self) -> Response {
        self.0
    }
}

impl<D: Download> OperationOutput for File<D> {
    type Inner = ();

    fn inferred_responses(_: &mut GenContext, _: &mut Operation) -> Documented {
        text(D::MEDIA_TYPES, "The file")
    }
}

/// Prometheus's text format.
pub(super) struct Metrics(pub(super) String);

impl IntoResponse for Metrics {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], self.0).into_response()
    }
}

impl OperationOutput for Metrics {
    type Inner = ();

    fn inferred_responses(_: &mut GenContext, _: &mut Operation) -> Documented {
        text(&["text/plain"], "The metrics")
    }
}

fn text(media_types: &[&str], what: &str) -> Documented {
    let content = media_types.iter().map(|media_type| media(media_type, json_schema!({"type": "string"})));
    vec![(Some(openapi::StatusCode::Code(200)), response(what, content))]
}

pub(super) fn media(media_type: &str, json_schema: Schema) -> (String, MediaType) {
    let schema = SchemaObject { json_schema, example: None, external_docs: None };
    (media_type.to_owned(), MediaType { schema: Some(schema), ..MediaType::default() })
}

fn json<T: JsonSchema>(context: &mut GenContext, outcomes: &[(u16, &str)]) -> Documented {
    let content = media("application/json", context.schema.subschema_for::<T>());
    let documented = |(status, when): &(u16, &str)| {
        (Some(openapi::StatusCode::Code(*status)), response(when, [content.clone()]))
    };
    outcomes.iter().map(documented).collect()
}

fn response(when: &str, content: impl IntoIterator<Item = (String, MediaType)>) -> openapi::Response {
    openapi::Response {
        description: when.to_owned(),
        content: content.into_iter().collect(),
        ..Default::default()
    }
}
