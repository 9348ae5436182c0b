//! Queue attributes: checked by `CreateQueue`, reported by `GetQueueAttributes`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::batch::{LONGEST_NAME, is_plain_name};
use super::fifo;
use super::messages::LONGEST_HIDING;
use super::queue::LONGEST_POLL;
use super::{Sqs, SqsError, SqsQueue};

pub(super) type Attributes = BTreeMap<String, String>;

pub(super) const VISIBILITY: &str = "VisibilityTimeout";
pub(super) const WAIT: &str = "ReceiveMessageWaitTimeSeconds";
pub(super) const BY_CONTENT: &str = "ContentBasedDeduplication";
pub(super) const SCOPE: &str = "DeduplicationScope";
const FIFO: &str = "FifoQueue";
const RETENTION: &str = "MessageRetentionPeriod";
const REDRIVE: &str = "RedrivePolicy";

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

/// Makes the queue, or accepts that it exists if it has the same attributes.
pub(super) fn create_queue(sqs: &Sqs, name: &str, mut given: Attributes) -> Result<SqsQueue, SqsError> {
    let is_fifo = name.ends_with(fifo::SUFFIX);
    if name.len() > LONGEST_NAME || !is_plain_name(name.strip_suffix(fifo::SUFFIX).unwrap_or(name)) {
        return Err(SqsError::invalid_parameter(
            "A queue name has 1 to 80 letters, digits, hyphens and underscores, and may end in .fifo.",
        ));
    }
    check_values(&given, is_fifo)?;
    let redrive = given.get(REDRIVE).map(|policy| {
        let redrive =
            parse_redrive(sqs, policy).filter(|(dead_letters, _)| dead_letters.is_fifo() == is_fifo);
        redrive.ok_or_else(|| invalid_value(REDRIVE))
    });
    let redrive = redrive.transpose()?;
    if let Some((dead_letters, max_receives)) = &redrive {
        given.insert(REDRIVE.into(), redrive_policy(dead_letters, *max_receives));
    }

    if let Some(queue) = sqs.queue(name) {
        let existing = all(&queue);
        return match given.iter().find(|&(attribute, value)| existing.get(attribute) != Some(value)) {
            Some((attribute, _)) => {
                let why = format!("A queue of this name exists with another value of {attribute}.");
                Err(SqsError::new("QueueAlreadyExists", why))
            }
            None => Ok(queue),
        };
    }
    let queue = sqs.create_queue(name);
    queue.set_given_attributes(given);
    if let Some((dead_letters, max_receives)) = redrive {
        queue.redrive_to(&dead_letters, max_receives);
    }
    Ok(queue)
}

fn check_values(given: &Attributes, is_fifo: bool) -> Result<(), SqsError> {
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

pub(super) fn all(queue: &SqsQueue) -> Attributes {
    let mut attributes: Attributes =
        DEFAULTS.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
    if queue.is_fifo() {
        attributes.extend(FIFO_ONLY.map(|(name, values)| (name.into(), values[0].into())));
    }
    attributes.extend(queue.given_attributes());
    let has_own_key = attributes.contains_key("KmsMasterKeyId");
    attributes.entry("SqsManagedSseEnabled".into()).or_insert_with(|| (!has_own_key).to_string());
    let depth = queue.depth();
    attributes.insert("QueueArn".into(), queue.arn());
    attributes.insert("ApproximateNumberOfMessages".into(), depth.visible.to_string());
    attributes.insert("ApproximateNumberOfMessagesNotVisible".into(), depth.hidden.to_string());
    if let Some((dead_letters, max_receives)) = queue.redrive() {
        attributes.insert(REDRIVE.into(), redrive_policy(&dead_letters, max_receives));
    }
    attributes
}

/// What a call asks for, or else the queue's own setting.
pub(super) fn seconds(asked: Option<u64>, queue: &SqsQueue, attribute: &str) -> Duration {
    Duration::from_secs(asked.or_else(|| all(queue).get(attribute)?.parse().ok()).unwrap_or_default())
}

/// Adds to `object` the attributes that a call named, if it has any of them.
pub(super) fn attach(mut object: Value, mut attributes: Attributes, names: &[String]) -> Value {
    attributes.retain(|attribute, _| names.iter().any(|name| name == "All" || name == attribute));
    if !attributes.is_empty() {
        object["Attributes"] = json!(attributes);
    }
    object
}

fn invalid_value(attribute: &str) -> SqsError {
    SqsError::new("InvalidAttributeValue", format!("Invalid value for the parameter {attribute}."))
}

fn parse_redrive(sqs: &Sqs, policy: &str) -> Option<(SqsQueue, u32)> {
    let policy: Value = serde_json::from_str(policy).ok()?;
    let dead_letters = sqs.queue_at(policy["deadLetterTargetArn"].as_str()?)?;
    let max_receives = match &policy["maxReceiveCount"] {
        Value::Null => 10,
        Value::String(text) => text.parse().ok()?,
        number => number.as_u64()?.try_into().ok()?,
    };
    (1..=1_000).contains(&max_receives).then_some((dead_letters, max_receives))
}

fn redrive_policy(dead_letters: &SqsQueue, max_receives: u32) -> String {
    json!({ "deadLetterTargetArn": dead_letters.arn(), "maxReceiveCount": max_receives }).to_string()
}
