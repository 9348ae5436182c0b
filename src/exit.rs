//! Exit codes.

use std::io;
use std::process::ExitCode;

use trueshelf_app::Error;

use crate::output::{note, plain};

/// How a command that ran to its end went.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Exit {
    Done = 0,
    PartlyFailed = 1,
    /// All was stored, but some of it was held.
    Held = 3,
}

/// Marks an error as one of usage or configuration, which exits with 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Usage(pub(crate) String);

pub(crate) fn code(result: anyhow::Result<Exit>) -> ExitCode {
    let error = match result {
        Ok(exit) => return ExitCode::from(exit as u8),
        Err(error) => error,
    };
    // Whoever reads our output has seen enough, as `head` does.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    note(&plain(&format!("error: {error:#}")));
    let is_wrong_request = matches!(
        error.downcast_ref(),
        Some(Error::Invalid(_) | Error::NotConfigured(_) | Error::NeverRead(_) | Error::Unsupported(_))
    );
    ExitCode::from(if error.is::<Usage>() || is_wrong_request { 2 } else { 1 })
}
