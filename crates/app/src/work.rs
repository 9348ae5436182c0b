//! Having work done now that would be done later, or only when asked.
//!
//! A request to a service leaves the reading to that service. A command may have none beside it, so the requests
//! that end in `Here` read for themselves whichever sellers no service owns.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;
use trueshelf_core::SellerId;
use trueshelf_engine::SweepRequest;
pub use trueshelf_engine::queue::Recovered;
pub use trueshelf_engine::{CatchUp, Discovered, SweepStarted, Swept};

use crate::values::{Marketplace, Wait, marketplace_ids};
use crate::{Access, Call, Concerns, Error, Operation, Page, Result};

/// Is told how a long operation is going.
pub type Progress<T> = Box<dyn FnMut(&T) + Send>;

/// Try failing listings again now, and wait for what is due to be read.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Reconcile {
    /// How long to wait: seconds or a duration, up to 5 minutes.
    pub wait: Option<Wait>,
}

impl Operation for Reconcile {
    type Output = CatchUp;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<CatchUp> {
        Ok(call.engine().wait_to_catch_up(self.wait.map(|wait| wait.0).unwrap_or_default()).await?)
    }
}

pub struct ReconcileHere(pub Progress<CatchUp>);

impl Operation for ReconcileHere {
    type Output = CatchUp;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<CatchUp> {
        Ok(call.engine().catch_up(call.outside()?, self.0).await?)
    }
}

/// List every SKU and read every listing again.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct Sweep {
    /// Only these sellers' listings.
    #[arg(long, value_delimiter = ',')]
    pub seller: Vec<SellerId>,
    /// Only in these marketplaces, each a code such as US or Amazon's id.
    #[arg(long, value_delimiter = ',')]
    pub marketplace: Vec<Marketplace>,
}

impl From<Sweep> for SweepRequest {
    fn from(sweep: Sweep) -> Self {
        Self { sellers: sweep.seller, marketplaces: marketplace_ids(sweep.marketplace) }
    }
}

impl Operation for Sweep {
    type Output = SweepStarted;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<SweepStarted> {
        let started = call.engine().start_sweep(&self.into()).await.map_err(Error::of_configured)?;
        tracing::info!(actor = call.actor(), storefronts = started.storefronts.len(), "sweep asked for");
        Ok(started)
    }
}

pub struct SweepHere(pub Sweep, pub Progress<Swept>);

impl Operation for SweepHere {
    type Output = Swept;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<Swept> {
        call.engine().sweep(self.0.into(), call.outside()?, self.1).await.map_err(Error::of_configured)
    }
}

/// Drain the dead-letter queues through the ordinary intake.
#[derive(Deserialize, JsonSchema)]
pub struct Recover {
    #[serde(skip)]
    pub progress: Option<Progress<Recovered>>,
}

impl Operation for Recover {
    type Output = Page<Recovered>;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        let queues = call.outside()?.dead_letters;
        if queues.is_empty() {
            return Err(Error::Unsupported(
                "no dead-letter queue is configured: list them as `dead_letters` under [[queues]]",
            ));
        }
        let mut progress = self.progress.unwrap_or_else(|| Box::new(|_| {}));
        let mut items = Vec::new();
        for queue in &queues {
            items.push(call.engine().recover(queue, call.actor(), &mut progress).await);
        }
        Ok(Page { items, next: None })
    }
}
