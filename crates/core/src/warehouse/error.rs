//! Why the rules refused a request, or couldn't finish it.

use crate::sheet::Problems;

pub(super) type Result<T, E = RuleError> = std::result::Result<T, E>;

/// What a [`Source`](super::Source) gives. The rules hand its error back as it is.
pub type LoadResult<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// After any of these, the [`Register`](super::Register) may be half changed, and must be dropped.
#[derive(Debug, thiserror::Error)]
pub enum RuleError {
    /// The request names something that doesn't exist.
    #[error("{0}")]
    NotFound(String),
    /// The request asks for what the rules forbid.
    #[error("{0}")]
    Declined(String),
    #[error(transparent)]
    BadFile(#[from] Problems),
    /// The source failed, which says nothing about the request.
    #[error(transparent)]
    Load(#[from] Box<dyn std::error::Error + Send + Sync>),
}
