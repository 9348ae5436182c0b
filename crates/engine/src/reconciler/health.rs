//! What the calls for one store, taken together, say of a failure: Amazon's, the search operation's, or a key's.
//!
//! While searches keep failing they back off, and get takes the backlog, and so finds any SKU that is to
//! blame. But get is twenty times slower, so a backoff is kept as short as the evidence allows.

use std::time::Duration;

use tokio::time::Instant;
use trueshelf_amazon::{CallError, Operation};

const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// Asking again after a failure this slow costs a search's keys more than a get each.
const SLOW: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Health {
    calls: u64,
    /// The number of the latest call that was answered.
    answered: u64,
    get_failed: bool,
    /// Rounds of failed searches since one was answered, and how many calls had started by the last.
    search_failures: u32,
    counted: u64,
    backoff_until: Option<Instant>,
}

pub(super) struct Call {
    number: u64,
    started: Instant,
}

impl Health {
    pub(super) fn search_is_backing_off(&self) -> bool {
        self.backoff_until.is_some_and(|until| until > Instant::now())
    }

    pub(super) fn start(&mut self) -> Call {
        self.calls += 1;
        Call { number: self.calls, started: Instant::now() }
    }

    /// Records a call's result and gives it back, with the blame on its keys if it hung while a later
    /// call was answered.
    pub(super) fn end<T>(
        &mut self,
        call: Call,
        operation: Operation,
        result: Result<T, CallError>,
    ) -> Result<T, CallError> {
        match (&result, operation) {
            (Err(CallError::Again | CallError::Refused(_)), _) => {}
            (Err(_), Operation::Get) => self.get_failed = true,
            (Err(_), _) => self.search_failed(&call),
            // If get was down too, search may well be back with it.
            (Ok(_), Operation::Get) if std::mem::take(&mut self.get_failed) => self.backoff_until = None,
            (Ok(_), Operation::Get) => {}
            (Ok(_), _) => (self.search_failures, self.backoff_until) = (0, None),
        }
        if result.is_ok() {
            self.answered = self.answered.max(call.number);
        }
        let hung_alone = call.started.elapsed() >= SLOW && self.answered > call.number;
        result.map_err(|error| match error {
            CallError::Unavailable(cause) if hung_alone => CallError::Rejected(cause),
            error => error,
        })
    }

    /// Searches that were in flight together fail together, and count once.
    fn search_failed(&mut self, call: &Call) {
        if call.number > self.counted {
            // The first failure costs nothing; then one second, three, seven…
            let backoff = Duration::from_secs((1 << self.search_failures.min(8)) - 1);
            self.backoff_until = Some(Instant::now() + backoff.min(LONGEST_BACKOFF));
            self.search_failures += 1;
            self.counted = self.calls;
        }
    }
}
