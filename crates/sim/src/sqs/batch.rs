//! The rules that every batch call shares, and the shape of its answer.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use super::limits::{LARGEST_BATCH, LONGEST_NAME};
use super::{EntryResult, SqsError};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Batch<T> {
    #[serde(default = "Vec::new")]
    entries: Vec<Entry<T>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Entry<T> {
    id: String,
    #[serde(flatten)]
    content: T,
}

impl<T> Batch<T> {
    /// The ids and the contents, if the batch as a whole is acceptable.
    pub(super) fn checked(self) -> Result<(Vec<String>, Vec<T>), SqsError> {
        check_size(self.entries.len())?;
        let mut seen = BTreeSet::new();
        for Entry { id, .. } in &self.entries {
            if !is_plain_name(id) {
                let why = "An entry id has 1 to 80 letters, digits, hyphens and underscores.";
                return Err(SqsError::legacy("InvalidBatchEntryId", why));
            }
            if !seen.insert(id) {
                return Err(SqsError::legacy("BatchEntryIdsNotDistinct", format!("Id {id} repeated.")));
            }
        }
        Ok(self.entries.into_iter().map(|entry| (entry.id, entry.content)).unzip())
    }
}

pub(super) fn check_size(entries: usize) -> Result<(), SqsError> {
    match entries {
        0 => Err(SqsError::legacy("EmptyBatchRequest", "The batch has no entries.")),
        1..=LARGEST_BATCH => Ok(()),
        _ => Err(SqsError::legacy(
            "TooManyEntriesInBatchRequest",
            format!("A batch has at most {LARGEST_BATCH} entries, and this one has {entries}."),
        )),
    }
}

/// The rule for entry ids and for queue names.
pub(super) fn is_plain_name(name: &str) -> bool {
    (1..=LONGEST_NAME).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
}

#[derive(Default)]
pub(super) struct Outcomes {
    successful: Vec<Value>,
    failed: Vec<Value>,
}

impl Outcomes {
    pub(super) fn of(ids: Vec<String>, results: Vec<EntryResult>) -> Self {
        let mut outcomes = Self::default();
        for (id, result) in ids.into_iter().zip(results) {
            match result {
                EntryResult::Ok => outcomes.succeed(id, json!({})),
                EntryResult::Failed { code, sender_fault } => {
                    outcomes.fail(&id, &entry_error(&code, sender_fault));
                }
                EntryResult::Unlisted => {}
            }
        }
        outcomes
    }

    pub(super) fn succeed(&mut self, id: String, mut details: Value) {
        details["Id"] = id.into();
        self.successful.push(details);
    }

    pub(super) fn fail(&mut self, id: &str, error: &SqsError) {
        let SqsError { code, message, status } = error;
        self.failed.push(json!({ "Id": id, "Code": code, "Message": message, "SenderFault": *status < 500 }));
    }

    /// An empty list is left out, as SQS does.
    pub(super) fn into_json(self) -> Value {
        let lists = [("Successful", self.successful), ("Failed", self.failed)];
        lists.into_iter().filter(|(_, entries)| !entries.is_empty()).collect()
    }
}

/// A failed entry as an error of its own.
pub(super) fn entry_error(code: &str, sender_fault: bool) -> SqsError {
    let (message, status) = match (code, sender_fault) {
        ("InvalidParameterValue", _) => {
            ("The receipt handle has expired, or its message is gone or can't be hidden for that long.", 400)
        }
        (_, true) => ("The receipt handle is not valid for this queue.", 400),
        (_, false) => ("We encountered an internal error. Please try again.", 500),
    };
    SqsError { status, ..SqsError::new(code, message) }
}
