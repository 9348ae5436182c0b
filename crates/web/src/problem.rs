//! Errors, as `application/problem+json`.

use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;
use trueshelf_core::chain;
use trueshelf_core::sheet::Problems;
use trueshelf_store::Error;

#[derive(Debug)]
pub(crate) struct Problem {
    status: StatusCode,
    detail: String,
    /// What is wrong with a file, by row.
    rows: Option<Box<Problems>>,
}

impl Problem {
    pub(crate) fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self { status, detail: detail.into(), rows: None }
    }

    pub(crate) fn bad_request(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail)
    }

    pub(crate) fn unavailable(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, detail)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::InvalidCursor => Self::bad_request(error.to_string()),
            Error::CursorGone => Self::new(StatusCode::GONE, error.to_string()),
            Error::NotFound(detail) => Self::new(StatusCode::NOT_FOUND, detail),
            Error::Declined(detail) => Self::new(StatusCode::CONFLICT, detail),
            Error::BadFile(problems) => {
                let detail = format!("nothing was imported: {problems}");
                Self { rows: Some(problems.into()), ..Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail) }
            }
            _ => {
                tracing::error!("a request failed: {}", chain(&error));
                Self::unavailable("the database failed; the service's log says how")
            }
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let Self { status, detail, rows } = self;
        let mut body = json!({
            "type": "about:blank",
            "title": status.canonical_reason(),
            "status": status.as_u16(),
            "detail": detail,
        });
        if let Some(rows) = rows {
            (body["errors"], body["error_count"]) = (json!(rows.errors), json!(rows.error_count));
        }
        let mut response =
            (status, [(CONTENT_TYPE, "application/problem+json")], body.to_string()).into_response();
        response.headers_mut().extend(match status {
            StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, HeaderValue::from_static("5"))),
            _ => None,
        });
        response
    }
}
