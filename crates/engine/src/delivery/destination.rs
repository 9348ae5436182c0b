//! Where changes are delivered, as the configuration says.

use secrecy::SecretString;
use trueshelf_store::DestinationFilter;

use super::signature::SigningKey;
use crate::queue::QueueAddress;

/// Somewhere to deliver changes.
#[derive(Clone)]
pub struct Destination {
    /// Keys its place in the feed.
    pub name: String,
    pub interest: DestinationFilter,
    pub target: Target,
}

/// What receives a destination's changes. A URL often has a token in it, and so is kept as a secret.
#[derive(Clone, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Target {
    /// A request for each change, signed with each key.
    Webhook(SecretString, Vec<SigningKey>),
    /// Slack's incoming webhook, with a message for each burst.
    Slack(SecretString),
    /// A message for each change.
    Sqs(QueueAddress),
}
