use std::io;

use trueshelf_core::sheet::Problems;

use crate::access::Forbidden;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation was refused, or failed. The API makes a status of each variant, and the commands an exit code.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request is wrong in itself, or has a filter that can match nothing.
    #[error("{0}")]
    Invalid(String),
    /// No token was given, or none that is in force.
    #[error("{0}")]
    Unauthenticated(&'static str),
    #[error(transparent)]
    Forbidden(#[from] Forbidden),
    /// The caller has a scope, and asked for what is no one seller's or warehouse's.
    #[error("{}", trueshelf_store::Error::WholeInstallation)]
    WholeInstallation,
    /// It names a record that doesn't exist.
    #[error("{0}")]
    NotFound(String),
    /// It names a seller, marketplace or destination that the configuration lacks.
    #[error("{0}")]
    NotConfigured(String),
    /// It asks for a read that nothing would ever make.
    #[error("{0}")]
    NeverRead(String),
    /// This installation isn't set up for it, as one on PostgreSQL isn't for a backup.
    #[error("{0}")]
    Unsupported(&'static str),
    /// The rules forbid it. Nothing was changed.
    #[error("{0}")]
    Declined(String),
    /// A large change to the register is under way: another's, or this one, which was accepted and then interrupted.
    #[error("{0}")]
    Busy(String),
    /// The feed no longer has the place that a cursor names.
    #[error("{0}")]
    CursorGone(String),
    /// A file can't be imported. Nothing was changed.
    #[error("nothing was imported: {0}")]
    BadFile(Problems),
    /// Events can't be told apart from each other, as in an array that isn't valid JSON.
    #[error("can't read the input")]
    BadEvents(#[source] io::Error),
    /// The database or the machine failed. The cause is for the log, and not for a client.
    #[error(transparent)]
    Failed(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    pub(crate) fn invalid(problem: impl Into<String>) -> Self {
        Self::Invalid(problem.into())
    }

    /// For an operation in which only a name from the configuration can be unknown.
    pub(crate) fn of_configured(error: trueshelf_store::Error) -> Self {
        match error {
            trueshelf_store::Error::NotFound(problem) => Self::NotConfigured(problem),
            error => error.into(),
        }
    }
}

impl From<trueshelf_store::Error> for Error {
    fn from(error: trueshelf_store::Error) -> Self {
        use trueshelf_store::Error as Store;
        match error {
            Store::InvalidCursor => Self::Invalid(error.to_string()),
            Store::CursorGone => Self::CursorGone(error.to_string()),
            Store::NotFound(problem) => Self::NotFound(problem),
            Store::WholeInstallation => Self::WholeInstallation,
            Store::Declined(problem) => Self::Declined(problem),
            Store::RegisterBusy(_) => Self::Busy(error.to_string()),
            Store::Unfinished(_) => {
                tracing::error!("{}", trueshelf_core::chain(&error));
                Self::Busy(error.to_string())
            }
            Store::BadFile(problems) => Self::BadFile(problems),
            _ => Self::Failed(error.into()),
        }
    }
}
