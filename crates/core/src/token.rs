//! What is known of a token, which is never its secret.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::client::{ClientName, Members, or_nothing};

/// What a token is limited to: these sellers and warehouses, and whichever these clients have at the time.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Reach {
    pub clients: BTreeSet<ClientName>,
    #[serde(flatten)]
    pub members: Members,
}

impl Reach {
    pub fn is_empty(&self) -> bool {
        self.clients.is_empty() && self.members.is_empty()
    }
}

/// One token.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct TokenStatus {
    pub name: String,
    /// `admin`, `operator`, `read` or `push`.
    pub role: String,
    /// What it is limited to. It is null for a token that has everything.
    pub reach: Option<Reach>,
    /// Whether it is one of the configuration file's. The fields that follow are then null.
    pub in_file: bool,
    #[schemars(with = "Option<crate::schema::Time>")]
    pub created_at: Option<Timestamp>,
    pub created_by: Option<String>,
    /// When it stops working, if ever.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub expires_at: Option<Timestamp>,
    /// When it was last used, to within a minute.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub last_used_at: Option<Timestamp>,
}

impl TokenStatus {
    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|end| end <= now)
    }

    /// Such as `client acme, seller A`, or `everything`.
    pub fn reach_in_words(&self) -> String {
        let Some(Reach { clients, members }) = &self.reach else { return "everything".to_owned() };
        or_nothing(clients.iter().map(|client| format!("client {client}")).chain(members.each()))
    }
}
