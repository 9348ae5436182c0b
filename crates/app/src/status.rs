//! How the installation stands.

use std::collections::BTreeSet;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::timeout;
use trueshelf_core::Storefront;
use trueshelf_core::activity::Activity;
pub use trueshelf_engine::Status;

use crate::{Access, App, Call, Concerns, Operation, Result};

const PING_WITHIN: Duration = Duration::from_secs(2);

/// Show alerts, counts, the backlog, sellers, destinations and nodes.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct ShowStatus;

impl Operation for ShowStatus {
    type Output = Status;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Status> {
        Ok(call.engine().status().await?)
    }
}

/// The same, for what makes sense only of the whole: the metrics, and the page of nodes.
pub struct ShowInstallation;

impl Operation for ShowInstallation {
    type Output = Status;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<Status> {
        ShowStatus.run(call).await
    }
}

/// What happened in each of the latest `periods`, oldest first.
pub struct ShowActivity {
    pub period: Duration,
    pub periods: u32,
}

impl Operation for ShowActivity {
    type Output = Vec<Activity>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        Ok(call.store().activity(self.period, self.periods).await?)
    }
}

/// How many listings wait for their stock at Amazon to be read.
pub struct CountStockDue;

impl Operation for CountStockDue {
    type Output = u64;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<u64> {
        Ok(call.engine().stock_due().await?)
    }
}

/// What the configuration in force says, as far as pages and metrics show it.
pub struct ShowConfigured;

pub struct Configured {
    pub storefronts: BTreeSet<Storefront>,
    pub destinations: BTreeSet<String>,
    /// The calls a second of each kind that the quota allows all sellers together. None if Amazon isn't read.
    pub allowed_rate: Option<f64>,
}

impl Operation for ShowConfigured {
    type Output = Configured;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Configured> {
        let settings = call.settings();
        Ok(Configured {
            storefronts: settings.storefronts(),
            destinations: settings.destinations.iter().map(|destination| destination.name.clone()).collect(),
            allowed_rate: settings.amazon.as_ref().map(|amazon| amazon.allowed_rate()),
        })
    }
}

/// Health checks have no caller.
impl App {
    pub fn took_last_write(&self) -> bool {
        *self.engine.store().writable().borrow()
    }

    /// Whether an event could be stored now. Trouble with Amazon is no reason to turn events away.
    pub async fn is_ready(&self) -> bool {
        self.took_last_write() && matches!(timeout(PING_WITHIN, self.engine.store().ping()).await, Ok(Ok(())))
    }

    /// Whether the node holds its leases and has started to read its sellers.
    pub fn is_settled(&self) -> bool {
        self.engine.is_settled()
    }
}
