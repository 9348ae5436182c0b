//! The Selling Partner API client: tokens, quota, listings, stock, reports and subscriptions.
//!
//! A call starts from a [`Permit`], which an [`Account`] grants once its credentials are in order and
//! both levels of quota allow. So no caller can skip the quota, and each can choose what to ask at the
//! last moment.
//!
//! This crate is internal: only the `trueshelf` crate's API is public and kept stable.

mod account;
mod application;
mod circuit_breaker;
mod error;
mod inventory;
mod listings;
mod login;
mod metrics;
mod notifications;
mod participations;
mod permit;
mod quota;
mod refusal;
mod reports;
mod sku_pages;
mod transport;
mod unsaved;

pub use account::{Account, Client};
pub use application::{Application, SecretSource};
pub use error::CallError;
pub use inventory::INVENTORY_SIZE;
pub use listings::{SEARCH_SIZE, Shown, Trouble, get_can_carry, search_can_carry};
pub use notifications::{Destination, Destinations, EventBridge, Subscription};
pub use permit::{Permit, with_retries};
pub use quota::{APPLICATION_RATE, Operation, Priority, Quotas, SELLER_BURST, SELLER_RATE};
pub use reports::{Download, ReportStatus};
pub use sku_pages::{ListedSku, SEARCH_CEILING, SkuPages, SkuQuery};
pub use transport::{BodyStream, HttpTransport, Transport, TransportError};
pub use unsaved::Saving;
