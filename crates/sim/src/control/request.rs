//! What every control route takes, and how it refuses.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::marketplace::Marketplace;
use crate::{Amazon, SqsQueue};

#[derive(Clone)]
pub(super) struct Control {
    pub(super) amazon: Amazon,
    pub(super) notify: Option<SqsQueue>,
}

pub(super) struct Refusal(pub(super) StatusCode, pub(super) String);

pub(super) fn bad_request(why: impl Into<String>) -> Refusal {
    Refusal(StatusCode::BAD_REQUEST, why.into())
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1 }))).into_response()
    }
}

/// The query and the JSON body as one object. The content type is not checked, so plain `curl -d` works.
pub(super) struct Input<T>(pub(super) T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Input<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self, Refusal> {
        let mut fields = Map::new();
        for (name, text) in form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes()) {
            let value = match (&*name, text.parse()) {
                ("silent", Ok(flag)) => Value::Bool(flag),
                _ => Value::from(text),
            };
            fields.insert(name.into_owned(), value);
        }
        let body = Bytes::from_request(request, state)
            .await
            .map_err(|rejection| Refusal(rejection.status(), rejection.body_text()))?;
        if !body.is_empty() {
            let object: Map<String, Value> = serde_json::from_slice(&body)
                .map_err(|error| bad_request(format!("the body must be a JSON object: {error}")))?;
            fields.extend(object);
        }
        serde_json::from_value(fields.into()).map(Self).map_err(|error| bad_request(error.to_string()))
    }
}

pub(super) fn marketplace_id(code_or_id: &str) -> Result<&str, Refusal> {
    match Marketplace::with_code(code_or_id) {
        Some(store) => Ok(store.id),
        None if code_or_id.len() > 2 => Ok(code_or_id),
        None => Err(bad_request(format!("no marketplace has the code `{code_or_id}`"))),
    }
}
