//! Queue attributes: checked by `CreateQueue`, reported by `GetQueueAttributes`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::batch::is_plain_name;
use super::messages::LONGEST_HIDING;
use super::queue::LONGEST_POLL;
use super::{Sqs, SqsError, SqsQueue};

pub(super) type Attributes = BTreeMap<String, String>;

pub(super) const VISIBILITY: &str = "VisibilityTimeout";
pub(super) const WAIT: &str = "ReceiveMessageWaitTimeSeconds";
const REDRIVE: &str = "RedrivePolicy";

const DEFAULTS: [(&str, &str); 6] = [
    (VISIBILITY, "30"),
    (WAIT, "0"),
    ("DelaySeconds", "0"),
    ("MaximumMessageSize", "1048576"),
    ("MessageRetentionPeriod", "345600"),
    ("ApproximateNumberOfMessagesDelayed", "0"),
];

/// Makes the queue, or accepts that it exists if it has the same attributes.
pub(super) fn create_queue(sqs: &Sqs, name: &str, mut given: Attributes) -> Result<(), SqsError> {
    if name.ends_with(".fifo") || given.get("FifoQueue").is_some_and(|fifo| fifo == "true") {
        return Err(SqsError::not_simulated("FIFO queues"));
    }
    if given.get("DelaySeconds").is_some_and(|delay| delay != "0") {
        return Err(SqsError::not_simulated("DelaySeconds"));
    }
    if !is_plain_name(name) {
        return Err(SqsError::invalid_parameter(
            "A queue name has 1 to 80 letters, digits, hyphens and underscores.",
        ));
    }
    for (attribute, most) in [(VISIBILITY, LONGEST_HIDING), (WAIT, LONGEST_POLL)] {
        let in_range = |text: &String| text.parse().is_ok_and(|seconds: u64| seconds <= most.as_secs());
        if !given.get(attribute).is_none_or(in_range) {
            return Err(invalid_value(attribute));
        }
    }
    let redrive =
        given.get(REDRIVE).map(|policy| parse_redrive(sqs, policy).ok_or_else(|| invalid_value(REDRIVE)));
    let redrive = redrive.transpose()?;
    if let Some((dead_letters, max_receives)) = &redrive {
        given.insert(REDRIVE.into(), redrive_policy(dead_letters, *max_receives));
    }

    if let Some(existing) = sqs.queue(name) {
        let existing = all(&existing);
        return match given.iter().find(|&(attribute, value)| existing.get(attribute) != Some(value)) {
            Some((attribute, _)) => {
                let why = format!("A queue of this name exists with another value of {attribute}.");
                Err(SqsError::new("QueueAlreadyExists", why))
            }
            None => Ok(()),
        };
    }
    let queue = sqs.create_queue(name);
    queue.set_given_attributes(given);
    if let Some((dead_letters, max_receives)) = redrive {
        queue.redrive_to(&dead_letters, max_receives);
    }
    Ok(())
}

pub(super) fn all(queue: &SqsQueue) -> Attributes {
    let mut attributes: Attributes =
        DEFAULTS.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
    attributes.extend(queue.given_attributes());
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

/// Only the attributes that a call named.
pub(super) fn select(mut attributes: Attributes, names: &[String]) -> Attributes {
    attributes.retain(|attribute, _| names.iter().any(|name| name == "All" || name == attribute));
    attributes
}

fn invalid_value(attribute: &str) -> SqsError {
    SqsError::new("InvalidAttributeValue", format!("Invalid value for the parameter {attribute}."))
}

fn parse_redrive(sqs: &Sqs, policy: &str) -> Option<(SqsQueue, u32)> {
    let policy: Value = serde_json::from_str(policy).ok()?;
    let dead_letters = sqs.queue(policy["deadLetterTargetArn"].as_str()?.rsplit(':').next()?)?;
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
