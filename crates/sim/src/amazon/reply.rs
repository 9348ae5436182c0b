//! Answers, in Amazon's words.

use serde_json::{Value, json};

use super::report_file::Document;

pub(super) struct Reply {
    pub(super) status: u16,
    pub(super) body: Content,
    /// Whether the connection breaks halfway through the body.
    pub(super) is_cut_off: bool,
}

pub(super) enum Content {
    Json(String),
    Xml(String),
    File { document: Box<Document>, declares_gzip: bool },
}

impl Reply {
    /// The answer that never comes.
    pub(super) const SILENCE: Self = Self::new(0, String::new());

    pub(super) const fn new(status: u16, body: String) -> Self {
        Self { status, body: Content::Json(body), is_cut_off: false }
    }

    pub(super) fn ok(body: &Value) -> Self {
        Self::new(200, body.to_string())
    }

    pub(super) fn file(document: Document, declares_gzip: bool) -> Self {
        Self {
            status: 200,
            body: Content::File { document: Box::new(document), declares_gzip },
            is_cut_off: false,
        }
    }

    pub(super) fn file_store_error(status: u16, code: &str, message: &str) -> Self {
        let error = format!("<Error><Code>{code}</Code><Message>{message}</Message></Error>");
        let body = Content::Xml(format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{error}"));
        Self { status, body, is_cut_off: false }
    }

    pub(super) fn no_such(what: &str) -> Self {
        Self::error(404, "NotFound", &format!("{what} doesn't exist."), Some(""))
    }

    pub(super) fn conflict(details: &str) -> Self {
        Self::error(
            409,
            "Conflict",
            "The resource specified conflicts with the current state.",
            Some(details),
        )
    }

    pub(super) fn invalid_input(message: &str) -> Self {
        Self::error(400, "InvalidInput", message, Some(""))
    }

    pub(super) fn forbidden(details: &str) -> Self {
        Self::error(403, "Unauthorized", "Access to requested resource is denied.", Some(details))
    }

    pub(super) fn not_found(sku: &str, marketplace: &str) -> Self {
        let message = format!("SKU '{sku}' not found in marketplace {marketplace}");
        let body = error_list("NOT_FOUND", &message, None);
        // Amazon escapes these, which trips a client that searches the bytes instead of parsing them.
        Self::new(404, body.replace('\'', "\\u0027"))
    }

    pub(super) fn quota_exceeded() -> Self {
        Self::error(429, "QuotaExceeded", "You exceeded your quota for the requested resource.", Some(""))
    }

    pub(super) fn internal_failure() -> Self {
        Self::error(500, "InternalFailure", "We encountered an internal error. Please try again.", Some(""))
    }

    pub(super) fn not_simulated(call: &str) -> Self {
        Self::error(501, "NotSimulated", &format!("The simulator does not serve {call}."), None)
    }

    /// An error of the token endpoint, which has a shape of its own.
    pub(super) fn login_error(status: u16, error: &str, description: &str) -> Self {
        Self::new(status, json!({ "error": error, "error_description": description }).to_string())
    }

    pub(super) fn error(status: u16, code: &str, message: &str, details: Option<&str>) -> Self {
        Self::new(status, error_list(code, message, details))
    }
}

fn error_list(code: &str, message: &str, details: Option<&str>) -> String {
    let mut error = json!({ "code": code, "message": message });
    if let Some(details) = details {
        error["details"] = details.into();
    }
    json!({ "errors": [error] }).to_string()
}
