//! Errors, under both of the names that SQS has for each.

use std::fmt;

const LEGACY_PREFIX: &str = "AWS.SimpleQueueService.";
const NO_SUCH_QUEUE: &str = "AWS.SimpleQueueService.NonExistentQueue";

/// The refusal of a whole call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SqsError {
    /// The code as an SDK reports it, such as `AWS.SimpleQueueService.EmptyBatchRequest`.
    pub code: String,
    pub message: String,
    pub status: u16,
}

impl SqsError {
    pub(super) fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into(), status: 400 }
    }

    /// One of the errors whose code keeps the prefix that it had in the query protocol.
    pub(super) fn legacy(name: &str, message: impl Into<String>) -> Self {
        Self::new(&format!("{LEGACY_PREFIX}{name}"), message)
    }

    pub(super) fn invalid_parameter(message: impl Into<String>) -> Self {
        Self::new("InvalidParameterValue", message)
    }

    pub(super) fn no_such_queue() -> Self {
        Self::new(NO_SUCH_QUEUE, "The specified queue does not exist.")
    }

    pub(super) fn not_simulated(what: &str) -> Self {
        Self::legacy("UnsupportedOperation", format!("The simulator does not support {what}."))
    }

    /// The name by which the JSON protocol knows it.
    pub(super) fn type_name(&self) -> &str {
        match self.code.as_str() {
            NO_SUCH_QUEUE => "QueueDoesNotExist",
            "QueueAlreadyExists" => "QueueNameExists",
            code => code.strip_prefix(LEGACY_PREFIX).unwrap_or(code),
        }
    }
}

impl fmt::Display for SqsError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for SqsError {}
