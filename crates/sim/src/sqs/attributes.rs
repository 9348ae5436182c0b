//! Queue attributes: checked by `CreateQueue`, reported by `GetQueueAttributes`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::SqsError;
use super::limits::{LONGEST_HIDING, LONGEST_POLL};

pub(super) type Attributes = BTreeMap<String, String>;

pub(super) const VISIBILITY: &str = "VisibilityTimeout";
pub(super) const WAIT: &str = "ReceiveMessageWaitTimeSeconds";
pub(super) const BY_CONTENT: &str = "ContentBasedDeduplication";
pub(super) const SCOPE: &str = "DeduplicationScope";
const FIFO: &str = "FifoQueue";
const RETENTION: &str = "MessageRetentionPeriod";
pub(super) const REDRIVE: &str = "RedrivePolicy";

const DEFAULTS: [(&str, &str); 6] = [
    (VISIBILITY, "30"),
    (WAIT, "0"),
    ("DelaySeconds", "0"),
    ("MaximumMessageSize", "1048576"),
    (RETENTION, "345600"),
    ("ApproximateNumberOfMessagesDelayed", "0"),
];

/// The attributes that only a FIFO queue has, each with its values, the default first.
const FIFO_ONLY: [(&str, &[&str]); 4] = [
    (FIFO, &["true"]),
    (BY_CONTENT, &["false", "true"]),
    (SCOPE, &["queue", "messageGroup"]),
    ("FifoThroughputLimit", &["perQueue", "perMessageGroupId"]),
];

pub(super) fn check_values(given: &Attributes, is_fifo: bool) -> Result<(), SqsError> {
    if given.get("DelaySeconds").is_some_and(|delay| delay != "0") {
        return Err(SqsError::not_simulated("DelaySeconds"));
    }
    check_names(given.keys(), is_fifo)?;
    for (attribute, values) in FIFO_ONLY {
        if given.get(attribute).is_some_and(|value| !values.contains(&value.as_str())) {
            return Err(invalid_value(attribute));
        }
    }
    for (attribute, seconds) in [
        (VISIBILITY, 0..=LONGEST_HIDING.as_secs()),
        (WAIT, 0..=LONGEST_POLL.as_secs()),
        (RETENTION, 60..=14 * 24 * 60 * 60),
    ] {
        if !given.get(attribute).is_none_or(|text| text.parse().is_ok_and(|value| seconds.contains(&value))) {
            return Err(invalid_value(attribute));
        }
    }
    Ok(())
}

/// A standard queue doesn't know the FIFO attributes, even by name.
pub(super) fn check_names<'a>(
    names: impl IntoIterator<Item = &'a String>,
    is_fifo: bool,
) -> Result<(), SqsError> {
    match names.into_iter().find(|name| !is_fifo && FIFO_ONLY.iter().any(|(only, _)| only == name)) {
        Some(name) => Err(SqsError::new("InvalidAttributeName", format!("Unknown Attribute {name}."))),
        None => Ok(()),
    }
}

/// The attributes that a queue was `given`, with the default of each other one.
pub(super) fn with_defaults(given: Attributes, is_fifo: bool) -> Attributes {
    let mut attributes: Attributes =
        DEFAULTS.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
    if is_fifo {
        attributes.extend(FIFO_ONLY.map(|(name, values)| (name.into(), values[0].into())));
    }
    attributes.extend(given);
    let has_own_key = attributes.contains_key("KmsMasterKeyId");
    attributes.entry("SqsManagedSseEnabled".into()).or_insert_with(|| (!has_own_key).to_string());
    attributes
}

/// Adds to `object` the attributes that a call named, if it has any of them.
pub(super) fn attach(mut object: Value, mut attributes: Attributes, names: &[String]) -> Value {
    attributes.retain(|attribute, _| names.iter().any(|name| name == "All" || name == attribute));
    if !attributes.is_empty() {
        object["Attributes"] = json!(attributes);
    }
    object
}

pub(super) fn invalid_value(attribute: &str) -> SqsError {
    SqsError::new("InvalidAttributeValue", format!("Invalid value for the parameter {attribute}."))
}

pub(super) fn redrive_policy(dead_letters_arn: &str, max_receives: u32) -> String {
    json!({ "deadLetterTargetArn": dead_letters_arn, "maxReceiveCount": max_receives }).to_string()
}
