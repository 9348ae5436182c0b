//! Why a call gave nothing, and what that means for the keys that it asked about.

use bytes::Bytes;
use http::Response;
use serde::Deserialize;
use trueshelf_core::Refusal;

use crate::refusal::FORBIDDEN_FIX;

pub(crate) const UNREACHABLE: &str = "Amazon couldn't be reached";

/// Why a call gave no answer that counts.
#[derive(Debug, Clone, thiserror::Error)]
pub enum CallError {
    /// It was throttled, or its token was stale. Ask again: this is no failure of the keys.
    #[error("the call must be made again")]
    Again,
    /// Amazon refused the credentials, and the account is paused.
    #[error(transparent)]
    Refused(Refusal),
    /// Amazon refused this request, or answered about something else. The cause may be one of its keys.
    #[error("{0}")]
    Rejected(String),
    /// Amazon failed, or couldn't be reached.
    #[error("{0}")]
    Unavailable(String),
}

impl CallError {
    /// Whether any other seller would meet it too: the application is refused, or Amazon is out of reach.
    pub fn concerns_every_seller(&self) -> bool {
        match self {
            Self::Refused(refusal) => {
                matches!(refusal.code.as_str(), "client_invalid" | "client_secret_expired" | "login_failed")
            }
            Self::Unavailable(cause) => cause.starts_with(UNREACHABLE),
            Self::Again | Self::Rejected(_) => false,
        }
    }

    /// What went wrong and, where it is known, what to do about it.
    pub fn problem_and_fix(&self) -> (String, Option<String>) {
        let text = self.to_string();
        match (self, text.strip_suffix(FORBIDDEN_FIX)) {
            (Self::Refused(refusal), _) => (refusal.problem.clone(), Some(refusal.fix.clone())),
            (_, Some(problem)) => {
                (problem.trim_end_matches(['.', ' ']).to_owned(), Some(FORBIDDEN_FIX.to_owned()))
            }
            (_, None) => (text, None),
        }
    }
}

/// The first entry of an error body. All empty if the body isn't Amazon's, as from a gateway.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct ApiError {
    pub(crate) code: String,
    pub(crate) message: String,
    pub(crate) details: Option<String>,
}

impl ApiError {
    pub(crate) fn of(response: &Response<Bytes>) -> Self {
        #[derive(Deserialize)]
        struct Body {
            errors: Vec<ApiError>,
        }
        let body = serde_json::from_slice::<Body>(response.body());
        body.ok().and_then(|body| body.errors.into_iter().next()).unwrap_or_default()
    }

    /// Every 403 has the same code and message; only `details` tells them apart. `phrase` is in lower case.
    pub(crate) fn details_say(&self, phrase: &str) -> bool {
        self.details.as_ref().is_some_and(|details| details.to_ascii_lowercase().contains(phrase))
    }

    pub(crate) fn is_secret_expired(&self) -> bool {
        self.details_say("secret") && self.details_say("expired")
    }
}

/// What Amazon's support asks for.
pub(crate) fn request_id(response: &Response<Bytes>) -> Option<&str> {
    response.headers().get("x-amzn-requestid")?.to_str().ok()
}

/// Text from an answer, made fit for a log: one short line, less any access token that it echoes.
pub(crate) fn for_log(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().filter(|word| !word.contains("Atza|")).collect();
    let mut line = words.join(" ");
    line.truncate(line.floor_char_boundary(300));
    line
}

/// A failed answer in a line, with its request id.
pub(crate) fn describe(response: &Response<Bytes>) -> String {
    let ApiError { code, message, details } = ApiError::of(response);
    let said = for_log(&[code, message, details.unwrap_or_default()].join(" "));

    let mut line = format!("Amazon answered {}", response.status().as_u16());
    if !said.is_empty() {
        line += &format!(": {said}");
    }
    if let Some(id) = request_id(response) {
        line += &format!(" (request {id})");
    }
    line
}

pub(crate) fn doubtful(cause: impl std::fmt::Display) -> CallError {
    CallError::Rejected(format!("Amazon's answer doesn't count: {}", for_log(&cause.to_string())))
}
