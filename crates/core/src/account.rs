//! A seller's dealings with Amazon: what it makes of the credentials, and the calls made with them.

use serde::{Deserialize, Serialize};

/// The standing of one seller's credentials in one selling region.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Credentials {
    /// No call has shown yet whether they work.
    #[default]
    Untried,
    /// The last call was accepted.
    Ok,
    /// Reads are paused, and probe until this clears.
    Refused(Refusal),
}

/// Why reads are paused, and what to do about it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error, schemars::JsonSchema)]
#[error("{problem}. {fix}")]
pub struct Refusal {
    /// A short name for programs, such as `client_secret_expired`.
    pub code: String,
    /// What happened.
    pub problem: String,
    /// What an operator can do.
    pub fix: String,
}

/// Counts of calls to Amazon.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Calls {
    /// getListingsItem.
    pub gets: u64,
    /// searchListingsItems.
    pub searches: u64,
    /// Those of either that got 429.
    pub throttled: u64,
}
