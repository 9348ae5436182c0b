//! The audit trail: who did what to sellers, tokens, clients, destinations and held messages.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::SellerId;

/// What was done.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AuditAction {
    SellerAdded,
    SellerPaused,
    SellerResumed,
    SellerTokenReplaced,
    SellerUnsubscribed,
    SellerRemoved,
    SellerPurged,
    SecretKeyRotated,
    ClientAdded,
    ClientChanged,
    ClientRemoved,
    TokenCreated,
    TokenRevoked,
    DestinationTested,
    DestinationReplayed,
    DestinationSkipped,
    DestinationResent,
    DestinationResumed,
    HeldRetried,
    HeldForced,
    HeldRefreshed,
    HeldDiscarded,
}

/// One thing that someone did.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct AuditEntry {
    /// Later entries have higher ids.
    pub id: u64,
    #[schemars(with = "crate::schema::Time")]
    pub at: Timestamp,
    /// The token's name, or the user who ran the command.
    pub actor: String,
    pub action: AuditAction,
    /// The seller, client, token or destination, or how many held messages.
    pub subject: String,
    /// The seller that it concerns, if it concerns one.
    pub seller_id: Option<SellerId>,
    /// More about it, for a person. It may be empty.
    pub detail: String,
}

/// An entry that has yet to get its id and time.
#[derive(Debug, Clone)]
pub struct NewAuditEntry {
    pub actor: String,
    pub action: AuditAction,
    pub subject: String,
    /// Decides which scoped tokens see the entry, and which purge erases it.
    pub seller_id: Option<SellerId>,
    /// Never a secret, nor anything from a listing or a message.
    pub detail: String,
}

impl NewAuditEntry {
    pub fn new(actor: &str, action: AuditAction, subject: impl ToString) -> Self {
        Self {
            actor: actor.to_owned(),
            action,
            subject: subject.to_string(),
            seller_id: None,
            detail: String::new(),
        }
    }

    pub fn of_seller(actor: &str, action: AuditAction, seller: &SellerId) -> Self {
        Self { seller_id: Some(seller.clone()), ..Self::new(actor, action, seller) }
    }

    pub fn with(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }
}
