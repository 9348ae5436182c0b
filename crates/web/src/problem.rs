//! Errors, as `application/problem+json`.

use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use trueshelf_app::{Access, Error};
use trueshelf_core::chain;
use trueshelf_core::sheet::Problems;

/// For a failure after an answer has begun, when the client can no longer be told why.
pub(crate) fn log_broken_off(error: &Error) {
    tracing::error!("a request failed, and its answer was broken off: {}", chain(error));
}

#[derive(Debug, Clone)]
pub(crate) struct Problem {
    pub(crate) status: StatusCode,
    pub(crate) detail: String,
    /// What is wrong with a file, by row.
    pub(crate) rows: Option<Box<Problems>>,
}

/// Why a request failed, as RFC 9457 has it.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Problem")]
pub(crate) struct Document<'a> {
    r#type: &'static str,
    /// The name of the status.
    title: &'static str,
    status: u16,
    /// The cause, for a person.
    detail: &'a str,
    #[serde(flatten)]
    rows: Option<&'a Problems>,
}

impl Problem {
    pub(crate) fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self { status, detail: detail.into(), rows: None }
    }

    pub(crate) fn bad_request(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail)
    }

    pub(crate) fn not_found(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, detail)
    }

    pub(crate) fn unavailable(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, detail)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = match &error {
            Error::Invalid(_) | Error::BadEvents(_) => StatusCode::BAD_REQUEST,
            Error::Unauthenticated(_) => StatusCode::UNAUTHORIZED,
            // EventBridge retries a 401 and drops a 403, so a botched rotation then loses no event.
            Error::Forbidden(forbidden) if forbidden.needed == Access::Push => StatusCode::UNAUTHORIZED,
            Error::Forbidden(_) | Error::WholeInstallation => StatusCode::FORBIDDEN,
            Error::NotFound(_) | Error::NotConfigured(_) => StatusCode::NOT_FOUND,
            Error::Declined(_) | Error::Unsupported(_) => StatusCode::CONFLICT,
            Error::CursorGone(_) => StatusCode::GONE,
            Error::NeverRead(_) | Error::BadFile(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Error::Busy(_) => StatusCode::SERVICE_UNAVAILABLE,
            Error::Failed(_) => {
                tracing::error!("a request failed: {}", chain(&error));
                return Self::unavailable("the database failed; the service's log says how");
            }
        };
        let detail = chain(&error);
        let rows = if let Error::BadFile(problems) = error { Some(problems.into()) } else { None };
        Self { status, detail, rows }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = self.status;
        let body = json!(Document {
            r#type: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            detail: &self.detail,
            rows: self.rows.as_deref(),
        });
        let mut response =
            (status, [(CONTENT_TYPE, "application/problem+json")], body.to_string()).into_response();
        response.headers_mut().extend(match status {
            StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, HeaderValue::from_static("5"))),
            _ => None,
        });
        // For the console, which tells it in a page.
        response.extensions_mut().insert(self);
        response
    }
}
