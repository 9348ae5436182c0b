//! `trueshelf.toml`: reading it, checking it, and turning it into what the other crates take.

mod amazon;
mod destinations;
mod mismatches;
mod report;
mod secret;
mod upkeep;
mod values;

use std::collections::BTreeSet;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use secrecy::ExposeSecret;
use serde::Deserialize;
use trueshelf_app::{Role, Token};
use trueshelf_core::Scope;
use trueshelf_core::SellerId;
use trueshelf_core::client::{ClientName, Members};
use trueshelf_core::event::MessageKind;
use trueshelf_core::token::Reach;
use trueshelf_core::warehouse::WarehouseId;
use trueshelf_engine::queue::QueueAddress;
use trueshelf_engine::{SecretKeys, Settings};
use trueshelf_store::Database;
use url::Url;

use crate::exit::Usage;
use amazon::Amazon;
use destinations::Destination;
use mismatches::Mismatches;
use secret::Secret;
use upkeep::{Alerts, Retention};
use values::{Address, PublicUrl};

/// A configuration that has been checked. Secrets are read only by the commands that need them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    /// Where relative paths start.
    #[serde(skip)]
    folder: PathBuf,
    /// The canonical path of the file that it was loaded from, if any.
    #[serde(skip)]
    pub(crate) file: Option<PathBuf>,
    database: Option<Secret>,
    secret_key: Option<Secret>,
    #[serde(default)]
    old_secret_keys: Vec<Secret>,
    #[serde(default)]
    http: Http,
    amazon: Option<Amazon>,
    #[serde(default)]
    pub(crate) queues: Vec<Queue>,
    #[serde(default)]
    destinations: Vec<Destination>,
    #[serde(default)]
    mismatches: Mismatches,
    #[serde(default)]
    retention: Retention,
    #[serde(default)]
    alerts: Alerts,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Http {
    listen: Listen,
    public_url: Option<PublicUrl>,
    tokens: Vec<HttpToken>,
}

impl Default for Http {
    fn default() -> Self {
        Self { listen: Listen(([127, 0, 0, 1], 8420).into()), public_url: None, tokens: Vec::new() }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Listen(SocketAddr);

impl TryFrom<String> for Listen {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let address = text.to_socket_addrs().ok().and_then(|mut addresses| addresses.next());
        address.map(Self).ok_or("expected an address and a port, such as 127.0.0.1:8420")
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HttpToken {
    name: String,
    role: Role,
    secret: Secret,
    clients: Option<Vec<ClientName>>,
    sellers: Option<Vec<SellerId>>,
    warehouses: Option<Vec<WarehouseId>>,
}

impl HttpToken {
    /// With any of these keys, even an empty one, a token has only what they name.
    fn limit(&self, token: Token) -> Token {
        if self.clients.is_none() && self.sellers.is_none() && self.warehouses.is_none() {
            return token;
        }
        token.reaching(Reach {
            clients: self.clients.iter().flatten().cloned().collect(),
            members: Members::new(
                self.sellers.clone().unwrap_or_default(),
                self.warehouses.clone().unwrap_or_default(),
            ),
        })
    }
}

#[derive(Deserialize, Clone, PartialEq)]
#[serde(deny_unknown_fields)]
pub(crate) struct Queue {
    pub(crate) queue: Address,
    #[serde(default)]
    pub(crate) carries: MessageKind,
    #[serde(default)]
    pub(crate) dead_letters: Vec<Address>,
    #[serde(default = "default_pollers")]
    pub(crate) pollers: usize,
}

fn default_pollers() -> usize {
    4
}

impl Config {
    pub(crate) const DEFAULT_FILE: &str = "trueshelf.toml";

    pub(crate) fn load(path: &Path) -> Result<Self> {
        let load = || {
            let text = std::fs::read_to_string(path)?;
            let mut config =
                Self::parse(&text, std::path::absolute(path)?.parent().unwrap_or(Path::new("/")))?;
            config.file = path.canonicalize().ok();
            anyhow::Ok(config)
        };
        let hint = if path.exists() {
            ""
        } else {
            " (write one with `trueshelf init`, name another with --config, or try `trueshelf demo`)"
        };
        load().context(Usage(format!("can't use the configuration {}{hint}", path.display())))
    }

    pub(crate) fn parse(text: &str, folder: &Path) -> Result<Self> {
        let mut config: Self = toml::from_str(text).map_err(|error| without_values(text, &error))?;
        config.folder = folder.to_owned();
        config.amazon.iter().try_for_each(Amazon::check)?;
        config.mismatches.check()?;

        let mut names = BTreeSet::new();
        for token in &config.http.tokens {
            ensure!(names.insert(&token.name), "two of [[http.tokens]] are named {:?}", token.name);
        }
        names.clear();
        for destination in &config.destinations {
            destination.check()?;
            ensure!(
                names.insert(&destination.name),
                "two of [[destinations]] are named {:?}",
                destination.name
            );
        }
        for Queue { queue: Address(address), carries, pollers, dead_letters } in &config.queues {
            let name = &address.name;
            ensure!(
                *carries == MessageKind::Catalog || config.amazon.is_some(),
                "queue {name} carries listings, which need an [amazon] section; for catalogue events, set \
                 carries = \"catalog\""
            );
            ensure!((1..=64).contains(pollers), "queue {name}: `pollers` must be from 1 to 64");
            ensure!(
                config.queues.iter().flat_map(|queue| &queue.dead_letters).all(|dead| dead.0 != *address),
                "queue {name} is also among `dead_letters`, and `recover` would take its messages out of order"
            );
            let others = config.queues.iter().filter(|other| other.carries != *carries);
            ensure!(
                !others.flat_map(|other| &other.dead_letters).any(|theirs| dead_letters.contains(theirs)),
                "queue {name} shares a dead-letter queue with one that carries the other kind of event, and `recover` \
                 couldn't tell them apart"
            );
        }
        Ok(config)
    }

    pub(crate) fn database(&self) -> Result<Database> {
        let named = self.database.as_ref().map(|secret| self.reveal("database", secret)).transpose()?;
        let text = named.as_ref().map_or("trueshelf.db", |named| named.expose_secret());
        Database::parse(text, &self.folder)
            .map_err(|problem| anyhow!(Usage(format!("`database`: {problem}"))))
    }

    pub(crate) fn listen(&self) -> SocketAddr {
        self.http.listen.0
    }

    /// Where people reach the console, if that is known.
    fn console_url(&self) -> Option<Url> {
        let address = Some(self.listen()).filter(|it| !it.ip().is_unspecified() && it.port() != 0);
        let given = self.http.public_url.as_ref().map(|url| url.0.clone());
        given.or_else(|| format!("http://{}", address?).parse().ok())
    }

    pub(crate) fn tokens(&self) -> Result<Vec<Token>> {
        let token = |token: &HttpToken| {
            let secret = self.reveal(&format!("the secret of token {:?}", token.name), &token.secret)?;
            Ok(token.limit(Token::new(token.name.clone(), token.role, &secret)))
        };
        self.http.tokens.iter().map(token).collect()
    }

    pub(crate) fn tokens_without_secrets(&self) -> Vec<Token> {
        let token = |token: &HttpToken| token.limit(Token::without_secret(token.name.clone(), token.role));
        self.http.tokens.iter().map(token).collect()
    }

    /// Refuses a token that could be guessed, where other machines can reach `address`.
    pub(crate) fn check_tokens_for(&self, address: SocketAddr) -> Result<()> {
        const SHORTEST: usize = 16;
        for token in self.http.tokens.iter().filter(|_| !address.ip().is_loopback()) {
            let what = format!("the secret of token {:?}", token.name);
            if self.reveal(&what, &token.secret)?.expose_secret().chars().count() < SHORTEST {
                return Err(Usage(format!(
                    "{what} must have at least {SHORTEST} characters, since other machines can reach {address}: \
                     `openssl rand -hex 32` makes a good one"
                ))
                .into());
            }
        }
        Ok(())
    }

    /// The names of the tokens whose secrets a reload can't change.
    pub(crate) fn tokens_from_environment(&self) -> Vec<&str> {
        let fixed = self.http.tokens.iter().filter(|token| matches!(token.secret, Secret::Env { .. }));
        fixed.map(|token| token.name.as_str()).collect()
    }

    /// With the destinations, whose secrets only what delivers has need of.
    pub(crate) fn service_settings(&self) -> Result<Settings> {
        let destinations =
            self.destinations.iter().map(|destination| destination.open(&self.folder, self.console_url()));
        let destinations = destinations.collect::<Result<_>>().map_err(|error| Usage(error.to_string()))?;
        Ok(Settings { destinations, ..self.settings() })
    }

    pub(crate) fn settings(&self) -> Settings {
        let amazon = self.amazon.as_ref().map(|amazon| amazon.settings(&self.folder)).unwrap_or_default();
        Settings {
            mismatches: self.mismatches.request(),
            retention: self.retention.settings(),
            secret_keys: SecretKeys {
                current: self.secret_key.as_ref().map(|key| key.source(&self.folder)),
                old: self.old_secret_keys.iter().map(|key| key.source(&self.folder)).collect(),
            },
            thresholds: self.alerts.thresholds(amazon.thresholds),
            ..amazon
        }
    }

    pub(crate) fn expects_notifications(&self) -> bool {
        self.amazon.as_ref().is_some_and(Amazon::expects_notifications)
    }

    /// Unlike any other queue's, since a FIFO group is known by it.
    pub(crate) fn name_of(&self, Queue { queue: Address(address), .. }: &Queue) -> String {
        let namesakes =
            self.queues.iter().map(|other| &other.queue.0).filter(|other| other.name == address.name);
        match namesakes.take_while(|other| *other != address).count() {
            0 => format!("queue {}", address.name),
            earlier => format!("queue {address} ({})", earlier + 1),
        }
    }

    pub(crate) fn listing_queues(&self) -> impl Iterator<Item = &QueueAddress> {
        self.queues.iter().filter(|queue| queue.carries == MessageKind::Listings).map(|queue| &queue.queue.0)
    }

    /// Fails now, rather than at the first read, if one of Amazon's credentials can't be had.
    pub(crate) fn check_credentials(&self) -> Result<()> {
        self.missing_credentials(&Scope::EVERYTHING).next().map_or(Ok(()), Err)
    }

    pub(crate) fn missing_credentials(&self, scope: &Scope) -> impl Iterator<Item = anyhow::Error> {
        let secrets = self.amazon.iter().flat_map(|amazon| amazon.secrets(scope));
        secrets.filter_map(|(name, secret)| self.reveal(&name, secret).err())
    }

    /// What is allowed and seldom meant, each with what to do about it.
    pub(crate) fn gaps(&self, has_stored_tokens: bool) -> impl Iterator<Item = (String, &'static str)> {
        let no_token = (self.http.tokens.is_empty() && !has_stored_tokens).then(|| {
            let fix = "Run `trueshelf tokens create`, or add [[http.tokens]]";
            ("no token is configured, so the API lets no one in".to_owned(), fix)
        });
        let unsigned = self.destinations.iter().filter(|it| it.is_unsigned()).map(|it| {
            (format!("destination {:?} has no `secret`, so its webhooks go unsigned", it.name), "Give it one")
        });
        no_token.into_iter().chain(unsigned)
    }

    fn reveal(&self, name: &str, secret: &Secret) -> Result<secrecy::SecretString> {
        secret.reveal(&self.folder).map_err(|cause| anyhow!(Usage(format!("can't read {name}: {cause}"))))
    }
}

/// toml's own rendering quotes the line and serde's message quotes the value, and either may be a secret.
fn without_values(text: &str, error: &toml::de::Error) -> anyhow::Error {
    let message = match error.message().rsplit_once(", expected ") {
        Some((found, expected)) if found.starts_with("invalid ") => {
            format!("{}, expected {expected}", found.split(['"', '`']).next().unwrap_or_default().trim_end())
        }
        _ => error.message().to_owned(),
    };
    match error.span().and_then(|span| text.get(..span.start)) {
        Some(before) => anyhow!("line {}: {message}", before.matches('\n').count() + 1),
        None => anyhow!(message),
    }
}
