//! The Selling Partner API client: tokens, quota and listings.
//!
//! A call starts from a [`Turn`], which an [`Account`] grants once its credentials are in order and
//! both levels of quota allow. So no caller can skip the quota, and each can choose what to ask at the
//! last moment.
//!
//! This crate is internal: only the `trueshelf` crate's API is public and kept stable.

mod account;
mod error;
mod gate;
mod listings;
mod login;
mod quota;
mod refusal;
mod transport;

pub use account::{Account, Application, Client, SecretSource, Turn};
pub use error::CallError;
pub use listings::{SEARCH_SIZE, search_can_carry};
pub use quota::{APPLICATION_RATE, Operation, Quotas, SELLER_BURST, SELLER_RATE};
pub use transport::{HttpTransport, Transport, TransportError};
