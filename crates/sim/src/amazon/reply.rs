//! Answers, in Amazon's words.

use serde_json::{Value, json};

pub(super) struct Reply {
    pub(super) status: u16,
    pub(super) body: String,
}

impl Reply {
    /// The answer that never comes.
    pub(super) const SILENCE: Self = Self { status: 0, body: String::new() };

    pub(super) fn ok(body: &Value) -> Self {
        Self { status: 200, body: body.to_string() }
    }

    pub(super) fn invalid_input(message: &str) -> Self {
        Self::error(400, "InvalidInput", message, Some(""))
    }

    pub(super) fn forbidden(details: &str) -> Self {
        Self::error(403, "Unauthorized", "Access to requested resource is denied.", Some(details))
    }

    pub(super) fn not_found(sku: &str, marketplace: &str) -> Self {
        let message = format!("SKU '{sku}' not found in marketplace {marketplace}");
        let Self { status, body } = Self::error(404, "NOT_FOUND", &message, None);
        // Amazon escapes these, which trips a client that searches the bytes instead of parsing them.
        Self { status, body: body.replace('\'', "\\u0027") }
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
        Self { status, body: json!({ "error": error, "error_description": description }).to_string() }
    }

    fn error(status: u16, code: &str, message: &str, details: Option<&str>) -> Self {
        let mut error = json!({ "code": code, "message": message });
        if let Some(details) = details {
            error["details"] = details.into();
        }
        Self { status, body: json!({ "errors": [error] }).to_string() }
    }
}
