//! The `[[destinations]]` sections.

use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use trueshelf_core::SellerId;
use trueshelf_core::change::ChangeType;
use trueshelf_core::client::ClientName;
use trueshelf_core::destination::ProblemInterest;
use trueshelf_core::problem::ProblemKind;
use trueshelf_core::warehouse::WarehouseId;
use trueshelf_engine::{SigningKey, Target};
use trueshelf_store::DestinationFilter;
use url::Url;

use super::report::Report;
use super::secret::Secret;
use super::values::{Address, Marketplace, Span, http_url};

const MAX_NAME_CHARS: usize = 100;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Destination {
    pub(super) name: String,
    kind: Kind,
    url: Option<Secret>,
    queue: Option<Address>,
    secret: Option<Secret>,
    previous_secret: Option<Secret>,
    #[serde(default)]
    types: Vec<Types>,
    #[serde(default)]
    sellers: Vec<SellerId>,
    #[serde(default)]
    warehouses: Vec<WarehouseId>,
    #[serde(default)]
    clients: Vec<ClientName>,
    #[serde(default)]
    marketplaces: Vec<Marketplace>,
    #[serde(default)]
    problems: Vec<ProblemKind>,
    min_duration: Option<Span>,
    /// False for a destination that wants only reports.
    changes: Option<bool>,
    report: Option<Report>,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Webhook,
    Slack,
    Sqs,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Types(Vec<ChangeType>);

impl TryFrom<String> for Types {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        ChangeType::matching(&text).map(Self)
    }
}

impl Destination {
    pub(super) fn check(&self) -> Result<()> {
        let Self { name, kind, url, queue, .. } = self;
        ensure!(
            (1..=MAX_NAME_CHARS).contains(&name.chars().count()) && !name.contains(char::is_control),
            "a destination's `name` must be one line of 1 to {MAX_NAME_CHARS} characters"
        );
        ensure!(
            self.previous_secret.is_none() || self.secret.is_some(),
            "destination {name:?} has a `previous_secret`, which goes with a `secret`"
        );
        self.check_interest().map_err(|problem| anyhow!("destination {name:?} {problem}"))?;
        match (kind, url, queue) {
            (_, Some(_), None) | (Kind::Sqs, None, Some(_)) => Ok(()),
            (Kind::Sqs, ..) => bail!("destination {name:?} needs either `queue` or `url`"),
            (_, _, Some(_)) => bail!("destination {name:?} has a `queue`, which is for kind = \"sqs\""),
            (_, None, None) => bail!("destination {name:?} needs a `url`"),
        }
    }

    /// Refuses keys that would do nothing, since the silence would read as "nothing is wrong".
    fn check_interest(&self) -> Result<(), &'static str> {
        let interest = self.interest();
        let is_of_warehouses =
            self.sellers.is_empty() && self.clients.is_empty() && !self.warehouses.is_empty();
        let takes_problems = !is_of_warehouses
            && (interest.takes(ChangeType::ProblemOpened) || interest.takes(ChangeType::ProblemClosed));
        if self.changes == Some(false) && (self.report.is_none() || !self.types.is_empty()) {
            Err("has `changes = false`, which goes with a `report` and no `types`")
        } else if interest.problems != ProblemInterest::default() && !takes_problems {
            Err("has `problems` or `min_duration`, but its other keys leave out every `problem.*` change")
        } else if self.problems.iter().any(|kind| !kind.needs_attention()) {
            Err("lists `variation_parent`, which needs no attention and is sent to no one")
        } else if self.report.is_some() && is_of_warehouses {
            Err("has a `report`, which is about sellers, and takes only `warehouses`")
        } else {
            Ok(())
        }
    }

    fn interest(&self) -> DestinationFilter {
        let types = match self.changes {
            // Every destination gets this one.
            Some(false) => vec![ChangeType::FeedReset],
            _ => self.types.iter().flat_map(|types| types.0.clone()).collect(),
        };
        DestinationFilter {
            recipient: None,
            types,
            sellers: self.sellers.clone(),
            warehouses: self.warehouses.clone(),
            clients: self.clients.clone(),
            marketplaces: self.marketplaces.iter().map(|marketplace| marketplace.0.clone()).collect(),
            problems: ProblemInterest {
                kinds: self.problems.clone(),
                min_duration: self.min_duration.as_ref().map(|span| span.0).unwrap_or_default(),
            },
        }
    }

    pub(super) fn is_unsigned(&self) -> bool {
        self.kind == Kind::Webhook && self.secret.is_none()
    }

    /// Reads its secrets. No error quotes the URL, which often has one in it.
    pub(super) fn open(&self, folder: &Path, console: Option<Url>) -> Result<trueshelf_engine::Destination> {
        let wrong = |key: &str, problem: &str| anyhow!("`{key}` of destination {:?}: {problem}", self.name);
        let reveal = |key, secret: &Secret| secret.reveal(folder).map_err(|problem| wrong(key, &problem));
        let url = || reveal("url", self.url.as_ref().expect("it was checked"));
        let web_address = || -> Result<SecretString> {
            Ok(http_url(url()?.expose_secret()).map_err(|problem| wrong("url", problem))?.as_str().into())
        };
        let key = |name, secret: &Option<Secret>, parse: fn(&SecretString) -> Result<SigningKey, String>| {
            secret
                .as_ref()
                .map(|secret| parse(&reveal(name, secret)?).map_err(|problem| wrong(name, &problem)))
        };
        let keys = || {
            let previous = key("previous_secret", &self.previous_secret, SigningKey::parse_previous);
            key("secret", &self.secret, SigningKey::parse).into_iter().chain(previous).collect::<Result<_>>()
        };

        let target = match (self.kind, &self.queue) {
            (Kind::Webhook, _) => Target::Webhook(web_address()?, keys()?),
            (Kind::Slack, _) => Target::Slack(web_address()?),
            (Kind::Sqs, Some(Address(queue))) => Target::Sqs(queue.clone()),
            (Kind::Sqs, None) => {
                Target::Sqs(url()?.expose_secret().parse().map_err(|problem| wrong("url", problem))?)
            }
        };
        let reports = self.report.as_ref().map(|report| report.0.clone());
        Ok(trueshelf_engine::Destination {
            name: self.name.clone(),
            interest: self.interest(),
            target,
            reports,
            console,
        })
    }
}
