//! The ways into a queue: a send, a move by a redrive policy, and a move back.

use sha2::{Digest, Sha256};

use super::{SqsQueue, State};
use crate::sqs::attributes::{BY_CONTENT, SCOPE};
use crate::sqs::limits::LARGEST_MESSAGE;
use crate::sqs::message::Message;
use crate::sqs::{OutgoingMessage, SentMessage, SqsError};

const MOST_ATTRIBUTES: usize = 10;
const LONGEST_ID: usize = 128;

impl SqsQueue {
    /// Adds a message at once, with no check of its size or characters. A FIFO queue puts it in the group
    /// `default`.
    pub fn send(&self, body: impl Into<String>) {
        let group_id = self.is_fifo().then(|| "default".into());
        self.send_as_new(OutgoingMessage { group_id, ..OutgoingMessage::new(body) });
    }

    /// Like [`send`](Self::send), in a group. It is never taken for a repeat. Returns the message's id.
    pub fn send_in_group(&self, group: impl Into<String>, body: impl Into<String>) -> String {
        self.send_as_new(OutgoingMessage::new(body).in_group(group)).message_id
    }

    /// `SendMessage`, with its checks and a FIFO queue's deduplication.
    pub fn send_message(&self, mut content: OutgoingMessage) -> Result<SentMessage, SqsError> {
        check(&content, self.is_fifo())?;
        let mut state = self.0.state.lock();
        let key = self.is_fifo().then(|| state.deduplication_key(&mut content)).transpose()?;
        if let Some(original) = key.as_ref().and_then(|key| state.sends.get(key)) {
            return Ok(original.clone());
        }
        let message = Message::new(state.ids.uuid(), content, self.0.clock.now());
        let sent = state.messages.push(message);
        if let Some(key) = key {
            state.sends.insert(key, sent.clone());
        }
        self.0.changed.notify_waiters();
        Ok(sent)
    }

    /// Sends each visible message to the queue that `route` picks from its dead-letter source. One with no such
    /// queue stays. Returns how many went.
    pub(in crate::sqs) fn send_again(&self, route: impl Fn(Option<&str>) -> Option<SqsQueue>) -> usize {
        let messages = self.0.state.lock().messages.take_all_visible();
        let mut moved = 0;
        for message in messages {
            match route(message.dead_letter_source.as_deref()) {
                Some(destination) => {
                    destination.send_as_new(message.content);
                    moved += 1;
                }
                None => drop(self.push(message)),
            }
        }
        moved
    }

    pub(super) fn accept_dead_letter(&self, mut message: Message, source_arn: String) {
        message.dead_letter_source = Some(source_arn);
        if self.is_fifo() {
            message.sent_at = self.0.clock.now();
            message.content.deduplication_id = Some(message.id.clone());
        }
        self.push(message);
    }

    fn send_as_new(&self, mut content: OutgoingMessage) -> SentMessage {
        let id = self.0.state.lock().ids.uuid();
        content.deduplication_id = self.is_fifo().then(|| id.clone());
        self.push(Message::new(id, content, self.0.clock.now()))
    }

    fn push(&self, message: Message) -> SentMessage {
        let mut state = self.0.state.lock();
        state.stats.sent += 1;
        let sent = state.messages.push(message);
        drop(state);
        self.0.changed.notify_waiters();
        sent
    }
}

impl State {
    /// What a repeat of this message would share with it. It fills in an id that comes from the body.
    fn deduplication_key(&self, content: &mut OutgoingMessage) -> Result<(Option<String>, String), SqsError> {
        let is_set = |attribute, value| self.attributes.get(attribute).is_some_and(|given| given == value);
        if content.deduplication_id.is_none() && is_set(BY_CONTENT, "true") {
            content.deduplication_id = Some(hex::encode(Sha256::digest(&content.body)));
        }
        let id = content.deduplication_id.clone().ok_or_else(|| {
            SqsError::invalid_parameter(
                "The queue needs ContentBasedDeduplication or a MessageDeduplicationId.",
            )
        })?;
        Ok((content.group_id.clone().filter(|_| is_set(SCOPE, "messageGroup")), id))
    }
}

fn check(content: &OutgoingMessage, is_fifo: bool) -> Result<(), SqsError> {
    let OutgoingMessage { body, group_id, deduplication_id, attributes } = content;
    if !(1..=LARGEST_MESSAGE).contains(&body.len()) {
        return Err(SqsError::invalid_parameter(format!("A message has 1 to {LARGEST_MESSAGE} bytes.")));
    }
    if !body.chars().all(|each| matches!(each, '\t' | '\n' | '\r' | ' '..='\u{FFFD}' | '\u{10000}'..)) {
        return Err(SqsError::new(
            "InvalidMessageContents",
            "The message has a character that is not allowed.",
        ));
    }
    if attributes.len() > MOST_ATTRIBUTES || attributes.values().any(|attribute| attribute.value.is_empty()) {
        let why = format!("A message has at most {MOST_ATTRIBUTES} attributes, and none is empty.");
        return Err(SqsError::invalid_parameter(why));
    }
    if is_fifo && group_id.is_none() {
        return Err(SqsError::new(
            "MissingParameter",
            "The request must contain the parameter MessageGroupId.",
        ));
    }
    if !is_fifo && deduplication_id.is_some() {
        return Err(SqsError::invalid_parameter("MessageDeduplicationId is only for FIFO queues."));
    }
    let is_valid =
        |id: &String| (1..=LONGEST_ID).contains(&id.len()) && id.bytes().all(|it| it.is_ascii_graphic());
    if !group_id.iter().chain(deduplication_id).all(is_valid) {
        let why = format!(
            "A group or deduplication id has 1 to {LONGEST_ID} letters, digits and punctuation marks."
        );
        return Err(SqsError::invalid_parameter(why));
    }
    Ok(())
}
