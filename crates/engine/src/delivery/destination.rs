//! Where changes are delivered, as the configuration says.

use secrecy::SecretString;
use trueshelf_core::destination::ReportSchedule;
use trueshelf_store::DestinationFilter;
use url::Url;

use super::signature::SigningKey;
use crate::queue::QueueAddress;

/// Somewhere to deliver changes.
#[derive(Clone)]
pub struct Destination {
    /// Keys its place in the feed.
    pub name: String,
    pub interest: DestinationFilter,
    pub target: Target,
    pub reports: Option<ReportSchedule>,
    /// Where people reach the console, for links in Slack.
    pub console: Option<Url>,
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
