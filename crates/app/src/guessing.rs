//! Slows down whoever tries one token after another.
//!
//! A right token is never delayed: behind a proxy all clients share an address, and one with a wrong token must
//! not hold up another's events. The same wrong token again, as from a sender that missed a rotation, is no guess.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

/// This many different wrong tokens are answered at once, in any stretch this long.
const FREE_GUESSES: usize = 10;
const REMEMBERED_FOR: Duration = Duration::from_mins(1);
const DELAY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Guesses(Mutex<BTreeMap<Vec<[u8; 32]>, Instant>>);

impl Guesses {
    /// Waits for as long as the answer to a request with these wrong tokens should.
    pub(crate) async fn slow_down(&self, digests: Vec<[u8; 32]>) {
        if !self.is_free(digests) {
            sleep(DELAY).await;
        }
    }

    fn is_free(&self, digests: Vec<[u8; 32]>) -> bool {
        let mut recent = self.0.lock();
        recent.retain(|_, at| at.elapsed() < REMEMBERED_FOR);
        let is_free = recent.len() < FREE_GUESSES || recent.contains_key(&digests);
        if is_free {
            recent.entry(digests).or_insert_with(Instant::now);
        }
        is_free
    }
}
