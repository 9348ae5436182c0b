use std::sync::Arc;

use trueshelf_core::change::InvalidCursor;
use trueshelf_core::sheet::Problems;
use trueshelf_core::warehouse::RuleError;

/// The result of a store operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. After a failed write, nothing of it may be acknowledged.
///
/// It is `Clone` because one failed commit fails every operation that shared it.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// The file can't be opened as a database, or the server can't be used.
    #[error("can't open the database {name}")]
    Open {
        /// The file, or the server's address with no password.
        name: String,
        source: Arc<dyn std::error::Error + Send + Sync>,
    },
    /// A statement or a commit failed.
    #[error("the database failed")]
    Database(#[source] Arc<dyn std::error::Error + Send + Sync>),
    /// A later program has changed the schema in a way that this one can't follow.
    #[error(
        "this trueshelf is too old for the database: it knows schema {known}, and the database needs at least \
         {needed}; upgrade trueshelf"
    )]
    ProgramTooOld {
        /// The last migration that this program has.
        known: u32,
        /// The last migration that a program must have.
        needed: u32,
    },
    /// The schema is behind this program, which was told not to migrate.
    #[error("the database has schema {found} and this trueshelf needs {needed}: run `trueshelf migrate`")]
    NotMigrated {
        /// The last migration that the database has.
        found: u32,
        /// The last that this program has.
        needed: u32,
    },
    /// The schema is behind this program, and the node that is named still runs on it.
    #[error(
        "an older trueshelf is using the database ({0}), so it was not migrated: use that program's commands, \
         or stop it first"
    )]
    InUseByOlder(String),
    /// `copy` has made another database the real one.
    #[error("this database was copied to {0}, and is no longer in use: point `database` there")]
    Moved(String),
    /// A copy was not made, and neither database was changed.
    #[error("nothing was copied: {0}")]
    CopyRefused(String),
    /// A stored value isn't what the schema promises.
    #[error("the database holds a value that can't be read: {0}")]
    Corrupt(String),
    /// A cursor that no answer of ours gave.
    #[error("{InvalidCursor}")]
    InvalidCursor,
    /// A feed cursor from another epoch, or behind what is kept.
    #[error("the feed no longer has this cursor's place: list again, and follow from the new `feed_cursor`")]
    CursorGone,
    /// An operator named something that doesn't exist. Nothing was changed.
    #[error("{0}")]
    NotFound(String),
    /// An operator asked for what the rules forbid. Nothing was changed.
    #[error("{0}")]
    Declined(String),
    /// A handle with a scope was asked for what no scope can be applied to. Nothing was changed.
    #[error("this concerns the whole installation, and not only certain sellers and warehouses")]
    WholeInstallation,
    /// A large change has the register to itself. Nothing was changed.
    #[error("the register is busy with {0}: try again shortly")]
    RegisterBusy(String),
    /// A large change to the register is stored, and its steps are not all done.
    #[error(
        "this was accepted but is not finished; the service, or the register's next command, will finish it"
    )]
    Unfinished(#[source] Arc<Self>),
    /// A file can't be imported. Nothing was changed.
    #[error(transparent)]
    BadFile(#[from] Problems),
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct Unconfirmed(Arc<dyn std::error::Error + Send + Sync>);

impl From<InvalidCursor> for Error {
    fn from(_: InvalidCursor) -> Self {
        Self::InvalidCursor
    }
}

impl Error {
    /// Whether the request is at fault, and the database is not.
    pub(crate) fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::NotFound(_)
                | Self::Declined(_)
                | Self::BadFile(_)
                | Self::CursorGone
                | Self::WholeInstallation
                | Self::RegisterBusy(_)
        )
    }

    /// Whether it says nothing against what was to be written, even if a smaller or later write works.
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::RegisterBusy(_)) || self.is_exhaustion()
    }

    /// The same, for a failure after the commit was asked for, when there is no telling whether it happened.
    pub(crate) fn unconfirmed(self) -> Self {
        match self {
            Self::Database(source) => Self::Database(Arc::new(Unconfirmed(source))),
            other => other,
        }
    }

    /// Whether requests that shared the failed transaction are safe to try again one by one, and could fare better.
    pub(crate) fn may_spare_others(&self) -> bool {
        match self {
            Self::Database(source) => !source.is::<Unconfirmed>(),
            Self::RegisterBusy(_) => false,
            _ => true,
        }
    }

    /// The driver's own error.
    pub(crate) fn database_cause(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let Self::Database(source) = self else { return None };
        Some(&**source.downcast_ref().map_or(source, |Unconfirmed(cause)| cause))
    }

    pub(crate) fn database(source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Database(source.into().into())
    }
}

impl From<RuleError> for Error {
    fn from(error: RuleError) -> Self {
        match error {
            RuleError::NotFound(why) => Self::NotFound(why),
            RuleError::Declined(why) => Self::Declined(why),
            RuleError::BadFile(problems) => Self::BadFile(problems),
            RuleError::Load(error) => error.into(),
        }
    }
}

/// The warehouse's rules can't name this type, so what fails to load for them comes back in a box.
impl From<Box<dyn std::error::Error + Send + Sync>> for Error {
    fn from(error: Box<dyn std::error::Error + Send + Sync>) -> Self {
        error.downcast().map_or_else(Self::database, |ours| *ours)
    }
}
