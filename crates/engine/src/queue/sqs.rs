//! The real SQS, through the AWS SDK.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use aws_config::{BehaviorVersion, Region};
use aws_sdk_sqs::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_sqs::types::{
    BatchResultErrorEntry, ChangeMessageVisibilityBatchRequestEntry, DeleteMessageBatchRequestEntry,
    MessageSystemAttributeName as Attribute, QueueAttributeName,
};
use aws_smithy_http_client::proxy::ProxyConfig;
use jiff::Timestamp;
use tokio::sync::OnceCell;
use trueshelf_core::chain;
use url::Url;

use super::client::SOURCE_ARN;
use super::http_client::http_client;
use super::{Entry, Message, Queue, QueueError};

/// A queue's ARN or URL, parsed.
#[derive(Debug, Clone, PartialEq)]
pub struct QueueAddress {
    pub name: String,
    /// The queue's own region, which need not be the SDK's default one.
    region: Option<String>,
    locator: Locator,
}

#[derive(Debug, Clone, PartialEq)]
enum Locator {
    Url(String),
    Account(String),
}

impl QueueAddress {
    /// Whether it is in that AWS region, or its address doesn't say.
    pub fn may_be_in(&self, region: &str) -> bool {
        self.region.as_ref().is_none_or(|own| own == region)
    }

    /// Whether it keeps order within a group.
    pub fn is_fifo(&self) -> bool {
        self.name.ends_with(".fifo")
    }
}

/// With its region, since one template makes queues of one name in several.
impl std::fmt::Display for QueueAddress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)?;
        self.region.iter().try_for_each(|region| write!(f, " in {region}"))
    }
}

impl FromStr for QueueAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected a queue's ARN (arn:aws:sqs:REGION:ACCOUNT:NAME) or its URL";
        if let ["arn", _, "sqs", region, account, name] = text.split(':').collect::<Vec<_>>()[..]
            && ![region, account, name].contains(&"")
        {
            return Ok(Self {
                name: name.into(),
                region: Some(region.into()),
                locator: Locator::Account(account.into()),
            });
        }
        let url =
            Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or(EXPECTED)?;
        let name = url.path().rsplit('/').next().filter(|name| !name.is_empty()).ok_or(EXPECTED)?;
        let region =
            url.host_str().and_then(|host| Some(host.strip_prefix("sqs.")?.split_once(".amazonaws.")?.0));
        Ok(Self { name: name.into(), region: region.map(str::to_owned), locator: Locator::Url(text.into()) })
    }
}

/// AWS credentials and settings, from which to open queues. Clones share them.
#[derive(Clone)]
pub struct Sqs(Arc<OnceCell<aws_sdk_sqs::config::Builder>>);

impl Sqs {
    /// Uses the SDK's standard chain for credentials, region, endpoint and proxy. That is loaded by the first
    /// call to a queue, so a service without any never looks for credentials.
    pub fn from_environment() -> Self {
        Self(Arc::default())
    }

    /// For a simulator: uses dummy keys, and looks at neither the environment nor any file.
    pub fn simulated(endpoint: &str) -> Self {
        let keys = aws_sdk_sqs::config::Credentials::new("simulated", "simulated", None, None, "simulated");
        let config = aws_sdk_sqs::Config::builder().behavior_version(BehaviorVersion::latest());
        let config = config.region(Region::from_static("us-east-1"));
        let config = config.http_client(http_client(ProxyConfig::disabled()));
        Self(Arc::new(config.endpoint_url(endpoint).credentials_provider(keys).into()))
    }

    /// Makes no call yet, so a queue that is missing at the start is found once it exists.
    pub fn queue(&self, address: QueueAddress) -> Arc<dyn Queue> {
        Arc::new(self.open(address))
    }

    pub(crate) fn open(&self, address: QueueAddress) -> SqsQueue {
        SqsQueue { sqs: self.clone(), address, client: OnceCell::new(), url: OnceCell::new() }
    }

    async fn client(&self, region: Option<String>) -> aws_sdk_sqs::Client {
        let load = async || {
            // The providers of credentials make their calls with this client too.
            let http = http_client(ProxyConfig::from_env());
            (&aws_config::defaults(BehaviorVersion::latest()).http_client(http).load().await).into()
        };
        // Our callers have their own retries, and can tell which are safe.
        let mut config =
            self.0.get_or_init(load).await.clone().retry_config(aws_config::retry::RetryConfig::disabled());
        if let Some(region) = region {
            config = config.region(Region::new(region));
        }
        aws_sdk_sqs::Client::from_conf(config.build())
    }
}

pub(crate) struct SqsQueue {
    sqs: Sqs,
    address: QueueAddress,
    client: OnceCell<aws_sdk_sqs::Client>,
    url: OnceCell<String>,
}

impl SqsQueue {
    /// Only a FIFO queue is told the message's `group`, and the `id` by which to drop a repeat.
    pub(crate) async fn send(&self, body: String, group: String, id: String) -> Result<(), QueueError> {
        let mut call = self.client().await.send_message().queue_url(self.url().await?).message_body(body);
        if self.address.is_fifo() {
            call = call.message_group_id(group).message_deduplication_id(id);
        }
        Ok(call.send().await.map(drop)?)
    }

    async fn client(&self) -> &aws_sdk_sqs::Client {
        self.client.get_or_init(|| self.sqs.client(self.address.region.clone())).await
    }

    async fn url(&self) -> Result<&String, QueueError> {
        let account = match &self.address.locator {
            Locator::Url(url) => return Ok(url),
            Locator::Account(account) => account,
        };
        let look_up = async || {
            let call = self
                .client()
                .await
                .get_queue_url()
                .queue_name(&self.address.name)
                .queue_owner_aws_account_id(account);
            call.send().await?.queue_url.ok_or_else(|| QueueError("GetQueueUrl gave no URL".to_owned()))
        };
        self.url.get_or_try_init(look_up).await
    }
}

// Entries are named by position. A message's id won't do: one batch can hold the same message twice.
#[async_trait]
impl Queue for SqsQueue {
    async fn receive(
        &self,
        most: usize,
        wait: Duration,
        hide_for: Duration,
    ) -> Result<Vec<Message>, QueueError> {
        let call = self
            .client()
            .await
            .receive_message()
            .queue_url(self.url().await?)
            .max_number_of_messages(most as i32);
        let call = call.set_message_system_attribute_names(Some(vec![
            Attribute::SentTimestamp,
            Attribute::MessageGroupId,
            Attribute::DeadLetterQueueSourceArn,
        ]));
        let call = call.message_attribute_names("All");
        let answer =
            call.wait_time_seconds(seconds(wait)).visibility_timeout(seconds(hide_for)).send().await?;
        let message = |message: aws_sdk_sqs::types::Message| {
            let mut attributes = message.attributes.unwrap_or_default();
            let millis = attributes.remove(&Attribute::SentTimestamp).and_then(|millis| millis.parse().ok());
            let given = message
                .message_attributes
                .into_iter()
                .flatten()
                .filter_map(|(name, it)| Some((name, it.string_value?)));
            let source = attributes
                .remove(&Attribute::DeadLetterQueueSourceArn)
                .map(|arn| (SOURCE_ARN.to_owned(), arn));
            Some(Message {
                attributes: given.chain(source).collect(),
                receipt: message.receipt_handle?,
                body: message.body?,
                id: message.message_id,
                sent_at: millis.and_then(|millis| Timestamp::from_millisecond(millis).ok()),
                group: attributes.remove(&Attribute::MessageGroupId).filter(|_| self.address.is_fifo()),
            })
        };
        Ok(answer.messages.into_iter().flatten().filter_map(message).collect())
    }

    async fn attributes(&self) -> Result<BTreeMap<String, String>, QueueError> {
        let call = self
            .client()
            .await
            .get_queue_attributes()
            .queue_url(self.url().await?)
            .attribute_names(QueueAttributeName::All);
        let attributes = call.send().await?.attributes.into_iter().flatten();
        Ok(attributes.map(|(name, value)| (name.as_str().to_owned(), value)).collect())
    }

    async fn delete(&self, receipts: &[String]) -> Result<Vec<Entry>, QueueError> {
        let mut call = self.client().await.delete_message_batch().queue_url(self.url().await?);
        for (position, receipt) in receipts.iter().enumerate() {
            let entry =
                DeleteMessageBatchRequestEntry::builder().id(position.to_string()).receipt_handle(receipt);
            call = call.entries(entry.build().expect("both required fields are set"));
        }
        let answer = call.send().await?;
        Ok(entries(
            receipts.len(),
            answer.successful().iter().map(|entry| entry.id()).collect(),
            answer.failed(),
        ))
    }

    async fn hide(&self, receipts: &[String], hide_for: Duration) -> Result<Vec<Entry>, QueueError> {
        let mut call = self.client().await.change_message_visibility_batch().queue_url(self.url().await?);
        for (position, receipt) in receipts.iter().enumerate() {
            let entry = ChangeMessageVisibilityBatchRequestEntry::builder().id(position.to_string());
            let entry = entry.receipt_handle(receipt).visibility_timeout(seconds(hide_for));
            call = call.entries(entry.build().expect("both required fields are set"));
        }
        let answer = call.send().await?;
        Ok(entries(
            receipts.len(),
            answer.successful().iter().map(|entry| entry.id()).collect(),
            answer.failed(),
        ))
    }
}

fn seconds(duration: Duration) -> i32 {
    duration.as_secs().try_into().unwrap_or(i32::MAX)
}

fn entries(count: usize, successful: Vec<&str>, failed: &[BatchResultErrorEntry]) -> Vec<Entry> {
    let entry = |id: String| match failed.iter().find(|failure| failure.id() == id) {
        Some(failure) if failure.sender_fault() => Entry::Refused(failure.code().to_owned()),
        Some(failure) => Entry::Failed(failure.code().to_owned()),
        None if successful.contains(&id.as_str()) => Entry::Done,
        None => Entry::Failed("SQS's answer left it out".to_owned()),
    };
    (0..count).map(|position| entry(position.to_string())).collect()
}

impl<E: ProvideErrorMetadata + std::error::Error + 'static, R: std::fmt::Debug + 'static> From<SdkError<E, R>>
    for QueueError
{
    fn from(error: SdkError<E, R>) -> Self {
        // The message of a signature error quotes the request, session token and all.
        let message = error.message().and_then(|message| message.lines().next());
        Self(match (error.code(), message) {
            (Some(code), Some(message)) => format!("{code}: {message}"),
            (Some(code), None) => code.to_owned(),
            (None, _) => chain(&error),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_region_comes_from_the_arn_or_the_url() {
        let region = |text: &str| text.parse::<QueueAddress>().map(|address| address.region);
        assert_eq!(region("arn:aws:sqs:us-east-2:111122223333:events"), Ok(Some("us-east-2".into())));
        assert_eq!(
            region("https://sqs.eu-west-1.amazonaws.com/111122223333/events"),
            Ok(Some("eu-west-1".into()))
        );
        assert_eq!(region("http://127.0.0.1:4566/000000000000/events"), Ok(None));
        assert!(region("events").is_err() && region("arn:aws:sns:us-east-1:111122223333:events").is_err());
    }

    #[test]
    fn aws_bug_06_every_entry_is_accounted_for() {
        let failure = |id, sender_fault| {
            BatchResultErrorEntry::builder().id(id).code("Code").sender_fault(sender_fault).build().unwrap()
        };
        let found = entries(4, vec!["2"], &[failure("0", true), failure("3", false)]);
        assert!(matches!(found[..], [Entry::Refused(_), Entry::Failed(_), Entry::Done, Entry::Failed(_)]));
    }
}
