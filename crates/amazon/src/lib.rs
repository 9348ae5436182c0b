//! The Selling Partner API client: tokens, quota, listings, stock, reports and subscriptions.
//!
//! A call starts from a [`Turn`], which an [`Account`] grants once its credentials are in order and
//! both levels of quota allow. So no caller can skip the quota, and each can choose what to ask at the
//! last moment.
//!
//! This crate is internal: only the `trueshelf` crate's API is public and kept stable.

mod account;
mod browse;
mod error;
mod gate;
mod inventory;
mod listings;
mod login;
mod notifications;
mod observe;
mod participations;
mod quota;
mod refusal;
mod reports;
mod transport;
mod turn;

pub use account::{Account, Application, Client, SecretSource};
pub use browse::{Browse, Browsing, Listed, SEARCH_CEILING};
pub use error::CallError;
pub use inventory::INVENTORY_SIZE;
pub use listings::{SEARCH_SIZE, search_can_carry};
pub use notifications::{Destination, Destinations, EventBridge, Subscription};
pub use quota::{APPLICATION_RATE, Operation, Quotas, SELLER_BURST, SELLER_RATE, Urgency};
pub use reports::{Download, ReportStatus};
pub use transport::{HttpTransport, Stream, Transport, TransportError};
pub use turn::Turn;
