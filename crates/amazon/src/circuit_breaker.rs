//! Pauses calls while Amazon refuses the credentials, letting a probe through now and then.
//!
//! A pause never waits for an operator: waves of 403s have been known to clear by themselves.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};
use trueshelf_core::Refusal;

const FIRST_PROBE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct CircuitBreaker {
    pause: watch::Sender<Option<Pause>>,
    /// Callers probe in turn, so that one whose calls fail for its own reasons can't keep all calls paused.
    queue: tokio::sync::Mutex<()>,
}

struct Pause {
    refusal: Refusal,
    next_probe: Instant,
    interval: Duration,
    longest_probe_interval: Duration,
}

impl CircuitBreaker {
    /// Returns at once unless calls are paused; else when they resume, or when it is this caller's turn to probe.
    pub(crate) async fn wait(&self) {
        let _first_in_queue = self.queue.lock().await;
        let mut changes = self.pause.subscribe();
        loop {
            let mut wait_until = None;
            self.pause.send_if_modified(|pause| {
                match pause {
                    Some(pause) if pause.next_probe > Instant::now() => wait_until = Some(pause.next_probe),
                    Some(pause) => {
                        pause.interval = (pause.interval * 2).min(pause.longest_probe_interval);
                        pause.next_probe = Instant::now() + pause.interval;
                    }
                    None => {}
                }
                false
            });
            let Some(next_probe) = wait_until else { return };
            let _ = timeout_at(next_probe, changes.changed()).await;
        }
    }

    /// Pauses calls, and says whether this refusal differs from the last.
    pub(crate) fn trip(&self, refusal: Refusal, longest_probe_interval: Duration) -> bool {
        self.pause.send_if_modified(|pause| match pause {
            Some(pause) => std::mem::replace(&mut pause.refusal, refusal).code != pause.refusal.code,
            None => {
                *pause = Some(Pause {
                    refusal,
                    next_probe: Instant::now() + FIRST_PROBE,
                    interval: FIRST_PROBE,
                    longest_probe_interval,
                });
                true
            }
        })
    }

    /// Resumes calls, and says whether they were paused.
    pub(crate) fn reset(&self) -> bool {
        self.pause.send_if_modified(|pause| pause.take().is_some())
    }

    pub(crate) fn refusal(&self) -> Option<Refusal> {
        self.pause.borrow().as_ref().map(|pause| pause.refusal.clone())
    }
}
