//! The simulated world behind `simulate` and `demo`.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use trueshelf_core::event::SUBSCRIPTIONS;
use trueshelf_sim as sim;

pub(super) const SELLER: &str = "A1EXAMPLESELLER";
const DEAD: &str = "-unprocessed";

/// Leaves all as `setup` and its template would, and gives the queue.
fn wire_up(amazon: &sim::Amazon, sqs: &sim::Sqs) -> Result<sim::SqsQueue> {
    let resource = sim::DestinationResource::event_bridge(sim::AWS_ACCOUNT_ID, "us-east-1");
    let destination = amazon.add_destination(sim::Region::Na, "trueshelf", resource);
    for (kind, version) in SUBSCRIPTIONS {
        amazon.add_subscription(sim::Region::Na, SELLER, kind, version, &destination);
    }
    let dead =
        sqs.create_queue_with(&format!("listing-events{DEAD}"), &[("MessageRetentionPeriod", "1209600")])?;
    let redrive = json!({"deadLetterTargetArn": dead.arn(), "maxReceiveCount": 1000}).to_string();
    let allow = json!({"Effect": "Allow", "Principal": {"Service": "events.amazonaws.com"}, "Action": "sqs:SendMessage"});
    let policy = json!({"Statement": [allow]}).to_string();
    Ok(sqs.create_queue_with("listing-events", &[("Policy", &policy), ("RedrivePolicy", &redrive)])?)
}

/// A store that the seller can be in. All are in North America, where its notifications are set up.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "UPPER")]
pub(super) enum Marketplace {
    Us,
    Ca,
    Mx,
}

impl Marketplace {
    fn code(self) -> &'static str {
        match self {
            Self::Us => "US",
            Self::Ca => "CA",
            Self::Mx => "MX",
        }
    }

    fn id(self) -> &'static str {
        match self {
            Self::Us => sim::US,
            Self::Ca => sim::CA,
            Self::Mx => sim::MX,
        }
    }
}

/// One seller with an untidy account, whose notifications go to one queue, served over HTTP.
pub(super) struct Simulation {
    pub(super) amazon: sim::Amazon,
    pub(super) sqs: sim::Sqs,
    pub(super) queue: sim::SqsQueue,
    pub(super) endpoint: String,
    marketplaces: Vec<Marketplace>,
    catalog: sim::Catalog,
    pub(super) server: JoinHandle<std::io::Result<()>>,
}

impl Simulation {
    pub(super) async fn start(
        listen: SocketAddr,
        marketplaces: &[Marketplace],
        seed: u64,
        latency: Duration,
        duplicates: f64,
    ) -> Result<Self> {
        let listener =
            TcpListener::bind(listen).await.with_context(|| format!("can't listen on {listen}"))?;
        let endpoint = format!("http://{}", listener.local_addr()?);
        let amazon = sim::Amazon::new(sim::AmazonOptions { seed, latency, ..Default::default() });
        amazon.add_seller(SELLER);
        let sqs = sim::Sqs::new(sim::SqsOptions {
            seed,
            duplicate_chance: duplicates,
            reorder: true,
            ..Default::default()
        });
        let queue = wire_up(&amazon, &sqs)?;
        let server = tokio::spawn(sim::serve(listener, amazon.clone(), sqs.clone(), Some(queue.clone())));
        Ok(Self {
            catalog: sim::Catalog::new(amazon.clone(), seed),
            amazon,
            sqs,
            queue,
            endpoint,
            marketplaces: marketplaces.to_vec(),
            server,
        })
    }

    pub(super) fn stock(&mut self, skus: usize) {
        let ids: Vec<_> = self.marketplaces.iter().map(|marketplace| marketplace.id()).collect();
        let notifications = self.catalog.stock_stores(SELLER, &ids, skus);
        self.send(&notifications);
    }

    pub(super) fn change_one(&mut self) {
        let notifications = self.catalog.change_one();
        self.send(&notifications);
    }

    pub(super) fn send(&self, notifications: &[sim::Notification]) {
        notifications.iter().for_each(|notification| self.queue.send(notification.envelope().to_string()));
    }

    /// A configuration for a service that listens on `listen`.
    pub(super) fn config(&self, listen: &str) -> String {
        let endpoint = &self.endpoint;
        let queue = self.queue.arn();
        let refresh_token = sim::refresh_token(SELLER);
        let application_id = sim::APPLICATION_ID;
        let client_id = sim::CLIENT_ID;
        let client_secret = sim::CLIENT_SECRET;
        let marketplaces: Vec<_> = self.marketplaces.iter().map(|marketplace| marketplace.code()).collect();
        format!(
            r#"# For the simulator. None of these credentials is real.

[http]
listen = "{listen}"

[[http.tokens]]
name = "ops"
role = "admin"
secret = "simulated"

[amazon]
application_id = "{application_id}"
client_id = "{client_id}"
client_secret = "{client_secret}"
endpoint = "{endpoint}"
token_endpoint = "{endpoint}/auth/o2/token"

[[amazon.sellers]]
id = "{SELLER}"
refresh_token = "{refresh_token}"
marketplaces = {marketplaces:?}

[[queues]]
queue = "{queue}"
carries = "listings"
dead_letters = ["{queue}{DEAD}"]
"#
        )
    }
}
