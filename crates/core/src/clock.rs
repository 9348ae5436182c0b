use jiff::Timestamp;

/// The time of day, handed in so that tests and simulations can control it.
///
/// Waiting is done on tokio's timer, which they pause.
pub trait Clock: Send + Sync + 'static {
    fn now(&self) -> Timestamp;
}

impl<F: Fn() -> Timestamp + Send + Sync + 'static> Clock for F {
    fn now(&self) -> Timestamp {
        self()
    }
}
