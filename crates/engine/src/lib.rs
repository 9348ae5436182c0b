//! The tasks that move data: intake, the queue consumer, the reconciler, sweeps, delivery and housekeeping.
//!
//! Work passes between tasks only through the store. A commit wakes the reconciler, but tells it
//! nothing that it couldn't read back, so a lost wake-up or a restart costs only time.
//!
//! The clock, randomness and the transports to Amazon and SQS are all handed in. Waiting is on tokio's
//! timer, every `select!` is biased, and no hash map is iterated. The seeded simulation in
//! `tests/simulation` relies on all that to replay a history exactly.
//!
//! This crate is internal: only the `trueshelf` crate's API is public and kept stable.

mod catch_up;
mod clock_watch;
mod delivery;
mod engine;
mod held;
mod housekeeper;
mod intake;
mod metrics;
pub mod queue;
mod reconciler;
mod refresh;
mod sellers;
mod service;
mod settings;
mod status;
mod sweeper;
mod tasks;
mod writes;

pub use catch_up::CatchUp;
pub use delivery::{DeliveryClients, Destination, SigningKey, Target, Tested};
pub use engine::Engine;
pub use held::{HeldCase, Retried, RetryRequest};
pub use intake::{Counts, IntakeError, Source};
pub use refresh::{RefreshError, RefreshRequest, Refreshed};
pub use sellers::{NewSeller, NewToken, SecretKeys};
pub use service::World;
pub use settings::{AccountSettings, AmazonSettings, ReadSettings, Settings};
pub use status::{Seller, Status};
pub use sweeper::{Discovered, SweepRequest, SweepStarted, Swept};
pub use tasks::TaskHealth;
pub use writes::Settling;
