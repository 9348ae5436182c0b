//! The settings of a simulated Amazon.

use std::time::Duration;

use jiff::Timestamp;

/// How a simulated Amazon starts out.
#[derive(Debug, Clone)]
pub struct AmazonOptions {
    /// With `start`, decides every identifier and every random choice.
    pub seed: u64,
    /// The wall-clock time at which the simulator is made. Default: now.
    pub start: Timestamp,
    /// How long every answer takes. Default: no time.
    pub latency: Duration,
    /// How long reads keep showing the old listing after a change. Default: no time.
    pub lag: Duration,
    /// Gets, and searches, a second for each seller. Default: 5. Infinity lifts the limit, and with it the
    /// published limits of the other operations.
    pub rate: f64,
    /// How many gets, and how many searches, a seller can save up. Default: 5.
    pub burst: u32,
    /// Gets, and searches, a second over all sellers, with a second's worth as burst. Default: 100.
    /// Infinity lifts the limit, and with it the published limits of writes over all sellers.
    pub application_rate: f64,
    /// How long an access token lasts. Default: an hour.
    pub token_lifetime: Duration,
}

impl Default for AmazonOptions {
    fn default() -> Self {
        Self {
            seed: 0,
            start: Timestamp::now(),
            latency: Duration::ZERO,
            lag: Duration::ZERO,
            rate: 5.0,
            burst: 5,
            application_rate: 100.0,
            token_lifetime: Duration::from_secs(3600),
        }
    }
}
