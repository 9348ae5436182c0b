//! A message in the JSON protocol, on its way in and on its way out.

use std::collections::BTreeMap;

use md5::{Digest, Md5};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Delivery, MessageAttribute, OutgoingMessage, SqsError, SqsQueue, attributes};
use crate::accounts::AWS_ACCOUNT_ID;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Outgoing {
    pub(super) message_body: String,
    #[serde(default)]
    delay_seconds: u64,
    message_group_id: Option<String>,
    message_deduplication_id: Option<String>,
    #[serde(default)]
    message_attributes: BTreeMap<String, TypedValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct TypedValue {
    data_type: String,
    #[serde(default)]
    string_value: String,
}

impl TypedValue {
    fn checked(self) -> Result<MessageAttribute, SqsError> {
        match self.data_type.split('.').next() {
            Some("String" | "Number") => {
                Ok(MessageAttribute { data_type: self.data_type, value: self.string_value })
            }
            Some("Binary") => Err(SqsError::not_simulated("binary message attributes")),
            _ => Err(SqsError::invalid_parameter("An attribute's type is String, Number or Binary.")),
        }
    }
}

impl Outgoing {
    pub(super) fn send_to(self, queue: &SqsQueue) -> Result<Value, SqsError> {
        if self.delay_seconds > 0 {
            return Err(SqsError::not_simulated("DelaySeconds"));
        }
        let attributes =
            self.message_attributes.into_iter().map(|(name, value)| Ok((name, value.checked()?)));
        let content = OutgoingMessage {
            body: self.message_body,
            group_id: self.message_group_id,
            deduplication_id: self.message_deduplication_id,
            attributes: attributes.collect::<Result<_, SqsError>>()?,
        };
        let mut answer = json!({ "MD5OfMessageBody": hex::encode(Md5::digest(&content.body)) });
        if !content.attributes.is_empty() {
            answer["MD5OfMessageAttributes"] = checksum(&content.attributes).into();
        }
        let sent = queue.send_message(content)?;
        answer["MessageId"] = sent.message_id.into();
        if let Some(number) = sent.sequence_number {
            answer["SequenceNumber"] = number.to_string().into();
        }
        Ok(answer)
    }
}

/// A delivery, with only the system attributes and the message attributes that the call named.
pub(super) fn write(mut delivery: Delivery, system_names: &[String], message_names: &[String]) -> Value {
    let mut message = json!({
        "MessageId": delivery.message_id,
        "ReceiptHandle": delivery.receipt,
        "MD5OfBody": hex::encode(Md5::digest(&delivery.body)),
        "Body": delivery.body,
    });
    delivery.attributes.retain(|name, _| message_names.iter().any(|pattern| selects(pattern, name)));
    if !delivery.attributes.is_empty() {
        message["MD5OfMessageAttributes"] = checksum(&delivery.attributes).into();
    }
    for (name, MessageAttribute { data_type, value }) in delivery.attributes {
        message["MessageAttributes"][name] = json!({ "DataType": data_type, "StringValue": value });
    }
    let system = [
        ("SenderId", Some(AWS_ACCOUNT_ID.into())),
        ("SentTimestamp", Some(delivery.sent_at.as_millisecond().to_string())),
        ("ApproximateFirstReceiveTimestamp", Some(delivery.first_received_at.as_millisecond().to_string())),
        ("ApproximateReceiveCount", Some(delivery.receive_count.to_string())),
        ("DeadLetterQueueSourceArn", delivery.dead_letter_source),
        ("MessageGroupId", delivery.group_id),
        ("MessageDeduplicationId", delivery.deduplication_id),
        ("SequenceNumber", delivery.sequence_number.map(|number| number.to_string())),
    ];
    let system = system.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect();
    attributes::attach(message, system, system_names)
}

fn selects(pattern: &str, name: &str) -> bool {
    ["All", name].contains(&pattern)
        || pattern.strip_suffix(".*").is_some_and(|prefix| name.starts_with(prefix))
}

/// Some SDKs verify this, so it follows AWS's layout: each text after its length, and 1 before a string value.
fn checksum(attributes: &BTreeMap<String, MessageAttribute>) -> String {
    let mut hash = Md5::new();
    for (name, MessageAttribute { data_type, value }) in attributes {
        for (marker, text) in [(&[][..], name), (&[], data_type), (&[1], value)] {
            hash.update(marker);
            hash.update((text.len() as u32).to_be_bytes());
            hash.update(text);
        }
    }
    hex::encode(hash.finalize())
}
