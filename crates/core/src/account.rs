//! A seller's dealings with Amazon: what it makes of the credentials, and the calls made with them.

use serde::{Deserialize, Serialize};

use crate::Region;
use crate::self_check::{SelfChecks, ShortcutStatus};

/// The status of one seller's account with Amazon in one selling region.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct AccountStatus {
    pub region: Region,
    pub credentials: Credentials,
    /// Whether `credentials` comes from the seller's present owner.
    #[serde(skip)]
    pub current: bool,
    /// Whether Amazon is throttling the seller's reads now.
    pub is_throttled: bool,
    pub calls: Calls,
    /// What its reads have shown of each shortcut that they may take.
    pub shortcuts: Vec<ShortcutStatus>,
    /// All that `shortcuts` is drawn from.
    #[serde(skip)]
    pub self_checks: SelfChecks,
}

impl AccountStatus {
    pub fn obstacle(&self) -> Option<Obstacle> {
        match &self.credentials {
            Credentials::Refused(refusal) => Some(Obstacle::Refused(refusal.clone())),
            _ => self.is_throttled.then_some(Obstacle::Throttled),
        }
    }
}

/// Whether Amazon accepts one seller's credentials in one selling region.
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
    /// What Amazon refused, in words.
    pub problem: String,
    /// What an operator can do.
    pub fix: String,
}

/// Why a seller's listings wait for longer than their place in line would say.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Obstacle {
    /// Reads are paused until Amazon accepts the credentials.
    Refused(Refusal),
    /// Amazon answers many calls with 429, and reads have slowed down.
    Throttled,
}

impl Obstacle {
    /// What Amazon does to the seller, as in "Amazon refuses it".
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Refused(_) => "refuses",
            Self::Throttled => "is throttling",
        }
    }
}

impl std::fmt::Display for Obstacle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Refused(refusal) => write!(f, "Amazon refuses this seller, so reads are paused: {refusal}"),
            Self::Throttled => f.write_str(
                "Amazon is throttling this seller, so reads are slow. If other software shares the \
                 application's quota, lower `quota_share`",
            ),
        }
    }
}

/// Counts of calls to Amazon.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Calls {
    /// How many calls of getListingsItem were made.
    pub gets: u64,
    /// How many calls of searchListingsItems were made.
    pub searches: u64,
    /// How many of those calls Amazon throttled, with status 429.
    pub throttled: u64,
}
