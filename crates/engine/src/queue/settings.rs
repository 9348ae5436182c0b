//! A queue's settings and counts.

use std::time::Duration;

use serde_json::Value;

use super::client::with_timeout;
use super::{Queue, QueueAddress, QueueError};

/// What SQS says of a queue.
#[derive(Debug, Clone, Default)]
pub struct QueueSettings {
    /// Whether it keeps order within a group.
    pub fifo: bool,
    /// Whether it drops a body that it had within five minutes.
    pub deduplicates_by_content: bool,
    /// How long it hides a message, unless a receive says otherwise.
    pub visibility_seconds: u64,
    /// How long it keeps a message.
    pub retention_seconds: u64,
    /// Its dead-letter queue, and after how many receives a message goes there.
    pub redrive: Option<(QueueAddress, u64)>,
    /// The KMS key that it is encrypted with.
    pub kms_key: Option<String>,
    /// About how many messages wait.
    pub visible: u64,
    /// About how many have been received and not yet deleted.
    pub hidden: u64,
    policy: Value,
}

impl QueueSettings {
    /// Asks SQS.
    pub async fn of(queue: &dyn Queue) -> Result<Self, QueueError> {
        let attributes = with_timeout(Duration::ZERO, queue.attributes()).await?;
        let json = |name: &str| {
            attributes.get(name).and_then(|text| serde_json::from_str(text).ok()).unwrap_or(Value::Null)
        };
        let number = |name| json(name).as_u64().unwrap_or(0);
        let redrive = json("RedrivePolicy");
        let receives = &redrive["maxReceiveCount"];
        let receives = receives.as_u64().or_else(|| receives.as_str()?.parse().ok()).unwrap_or(10);
        Ok(Self {
            fifo: json("FifoQueue") == true,
            deduplicates_by_content: json("ContentBasedDeduplication") == true,
            visibility_seconds: number("VisibilityTimeout"),
            retention_seconds: number("MessageRetentionPeriod"),
            redrive: redrive["deadLetterTargetArn"]
                .as_str()
                .and_then(|arn| Some((arn.parse().ok()?, receives))),
            kms_key: attributes.get("KmsMasterKeyId").cloned(),
            visible: number("ApproximateNumberOfMessages"),
            hidden: number("ApproximateNumberOfMessagesNotVisible"),
            policy: json("Policy"),
        })
    }

    /// Whether its policy lets EventBridge, or SNS behind it, send. Conditions are not judged.
    pub fn lets_events_in(&self) -> bool {
        let has = |value: &Value, wanted: &[&str]| {
            one_or_many(value)
                .iter()
                .filter_map(Value::as_str)
                .any(|text| wanted.iter().any(|it| it.eq_ignore_ascii_case(text)))
        };
        one_or_many(&self.policy["Statement"]).iter().any(|statement| {
            let principal = &statement["Principal"];
            statement["Effect"] == "Allow"
                && has(&statement["Action"], &["sqs:SendMessage", "sqs:Send*", "sqs:*", "*"])
                && (has(&principal["Service"], &["events.amazonaws.com", "sns.amazonaws.com"])
                    || has(principal, &["*"])
                    || has(&principal["AWS"], &["*"]))
        })
    }
}

/// A policy may give a lone value in place of any list.
fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
