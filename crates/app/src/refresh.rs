//! Having one listing read again.

use schemars::JsonSchema;
use serde::Deserialize;
pub use trueshelf_engine::Refreshed;
use trueshelf_engine::{RefreshError, RefreshRequest};

use crate::listings::WhichListing;
use crate::values::{Period, WaitForRead};
use crate::{Access, Call, Concerns, Error, Operation, Result};

/// Have a listing read again, ahead of any backlog.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct RefreshListing {
    #[schemars(flatten)]
    pub which: WhichListing,
    /// How long to give Amazon first, as after a write to it. It can be up to 24 hours.
    pub delay: Option<Period>,
    /// How long to wait for the read once the delay is over. `true` is 30 seconds.
    pub wait: Option<WaitForRead>,
    /// Whether this process makes the read if no service owns the seller, as a command must. Under a scope it
    /// doesn't, since owning sellers concerns the whole installation.
    #[serde(skip)]
    pub read_here: bool,
}

impl Operation for RefreshListing {
    type Output = Refreshed;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Refreshed> {
        let request = RefreshRequest {
            key: self.which.into(),
            delay: self.delay.map(|delay| delay.0).unwrap_or_default(),
            wait: self.wait.and_then(|wait| wait.0),
        };
        tracing::info!(actor = call.actor(), "refresh of {}", request.key);
        let refreshed = match self.read_here && call.scope().is_everything() {
            true => call.engine().refresh_and_read(request, call.outside()?).await,
            false => call.engine().refresh(request).await,
        };
        refreshed.map_err(|error| match error {
            RefreshError::Store(error) => error.into(),
            error => Error::NeverRead(error.to_string()),
        })
    }
}
