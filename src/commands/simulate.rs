//! `simulate`: a simulated Amazon and SQS that keep changing, for a service to run against.

use std::io::Write;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use trueshelf_core::parse_duration;

use super::simulation::{Marketplace, Simulation};
use crate::exit::Exit;
use crate::output;

#[derive(Args)]
pub(super) struct Simulate {
    /// The address to serve on; port 0 picks a free one
    #[arg(long, default_value = "127.0.0.1:9000")]
    listen: SocketAddr,
    /// The seller's stores, separated by commas; each SKU is in some of them
    #[arg(long, default_value = "US", value_delimiter = ',', ignore_case = true)]
    marketplaces: Vec<Marketplace>,
    /// How many SKUs the seller starts with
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
        let mut marketplaces = Vec::new();
        for marketplace in self.marketplaces {
            if !marketplaces.contains(&marketplace) {
                marketplaces.push(marketplace);
            }
        }
        let mut world =
            Simulation::start(self.listen, &marketplaces, self.seed, self.latency, self.duplicates).await?;
        world.stock(self.listings);
        world.amazon.set_lag(self.lag);
        writeln!(std::io::stdout(), "{}", world.config("127.0.0.1:8420"))?;
        output::note(&format!(
            "Simulating Amazon and SQS on {endpoint}. Where you run trueshelf, first:\n\n\
             export AWS_ENDPOINT_URL={endpoint} AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test \
             AWS_REGION=us-east-1 AWS_EC2_METADATA_DISABLED=true\n",
            endpoint = world.endpoint
        ));

        let mut ticks = tokio::time::interval(Duration::from_millis(50));
        let mut owed = 0.0;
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
