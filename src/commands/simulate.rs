//! `simulate`, and the simulated world that the demo shares with it.

use std::io::Write;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use trueshelf_core::event::SUBSCRIPTIONS;
use trueshelf_core::parse_duration;
use trueshelf_sim as sim;

use crate::exit::Exit;
use crate::output;

pub(super) const SELLER: &str = "A1EXAMPLESELLER";
const DEAD: &str = "-unprocessed";

#[derive(Args)]
pub(super) struct Simulate {
    /// The address to serve on; port 0 picks a free one
    #[arg(long, default_value = "127.0.0.1:9000")]
    listen: SocketAddr,
    /// How many listings the seller starts with
    #[arg(long, default_value_t = 200)]
    listings: usize,
    /// How often a listing changes by itself
    #[arg(long, default_value_t = 1.0, value_parser = |text: &str| number_up_to(text, 10_000.0))]
    changes_per_second: f64,
    /// How long Amazon takes to answer
    #[arg(long, default_value = "50ms", value_parser = parse_duration)]
    latency: Duration,
    /// How long reads keep showing the old listing after a change
    #[arg(long, default_value = "0s", value_parser = parse_duration)]
    lag: Duration,
    /// The chance that a message is delivered twice
    #[arg(long, default_value_t = 0.1, value_parser = |text: &str| number_up_to(text, 1.0))]
    duplicates: f64,
    /// The same seed gives the same listings and the same changes
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn number_up_to(text: &str, most: f64) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number| (0.0..=most).contains(number));
    number.ok_or_else(|| format!("expected a number from 0 to {most}"))
}

impl Simulate {
    pub(super) async fn run(self) -> Result<Exit> {
        let mut world = Simulation::start(self.listen, self.seed, self.latency, self.duplicates).await?;
        world.stock(self.listings);
        world.amazon.set_lag(self.lag);
        writeln!(std::io::stdout(), "{}", world.config("127.0.0.1:8420"))?;
        output::note(&format!(
            "Simulating Amazon and SQS on {endpoint}. Where you run trueshelf, first:\n\n\
             export AWS_ENDPOINT_URL={endpoint} AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test \
             AWS_REGION=us-east-1 AWS_EC2_METADATA_DISABLED=true\n",
            endpoint = world.endpoint
        ));

        let (mut ticks, mut owed) = (tokio::time::interval(Duration::from_millis(50)), 0.0);
        while !world.server.is_finished() {
            ticks.tick().await;
            owed += self.changes_per_second * ticks.period().as_secs_f64();
            while owed >= 1.0 && self.listings > 0 {
                owed -= 1.0;
                world.change_one();
            }
        }
        (&mut world.server).await?.context("the simulator stopped serving")?;
        Ok(Exit::Done)
    }
}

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

/// One seller in the US, whose notifications go to one queue, served over HTTP.
pub(super) struct Simulation {
    pub(super) amazon: sim::Amazon,
    pub(super) sqs: sim::Sqs,
    pub(super) queue: sim::SqsQueue,
    pub(super) endpoint: String,
    /// Notifications sent so far, each counted once.
    pub(super) sent: u64,
    catalog: sim::Catalog,
    server: JoinHandle<std::io::Result<()>>,
}

impl Simulation {
    pub(super) async fn start(
        listen: SocketAddr,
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
            sent: 0,
            server,
        })
    }

    pub(super) fn stock(&mut self, listings: usize) {
        let notifications = self.catalog.stock(SELLER, sim::US, listings);
        self.send(&notifications);
    }

    pub(super) fn change_one(&mut self) {
        let notifications = self.catalog.change_one();
        self.send(&notifications);
    }

    fn send(&mut self, notifications: &[sim::Notification]) {
        self.sent += notifications.len() as u64;
        notifications.iter().for_each(|notification| self.queue.send(notification.envelope().to_string()));
    }

    /// A configuration for a service that listens on `listen`.
    pub(super) fn config(&self, listen: &str) -> String {
        let (endpoint, queue, refresh_token) = (&self.endpoint, self.queue.arn(), sim::refresh_token(SELLER));
        let (application_id, client_id, client_secret) =
            (sim::APPLICATION_ID, sim::CLIENT_ID, sim::CLIENT_SECRET);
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
marketplaces = ["US"]

[[queues]]
queue = "{queue}"
carries = "listings"
dead_letters = ["{queue}{DEAD}"]
"#
        )
    }
}
