//! Pauses calls while Amazon refuses the credentials, letting a probe through now and then.
//!
//! A pause never waits for an operator: waves of 403s have been known to clear by themselves.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};
use trueshelf_core::Refusal;

const FIRST_PROBE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Gate {
    pause: watch::Sender<Option<Pause>>,
    /// Callers probe in turn, so that one whose calls fail for its own reasons can't keep the gate shut.
    line: tokio::sync::Mutex<()>,
}

struct Pause {
    refusal: Refusal,
    next_probe: Instant,
    interval: Duration,
    rarest_probe: Duration,
}

impl Gate {
    /// Returns at once if the gate is open; else when it opens, or when it is this caller's turn to probe.
    pub(crate) async fn pass(&self) {
        let _head_of_line = self.line.lock().await;
        let mut changes = self.pause.subscribe();
        loop {
            let mut wait_until = None;
            self.pause.send_if_modified(|pause| {
                match pause {
                    Some(pause) if pause.next_probe > Instant::now() => wait_until = Some(pause.next_probe),
                    Some(pause) => {
                        pause.interval = (pause.interval * 2).min(pause.rarest_probe);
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

    /// Says whether the refusal is news.
    pub(crate) fn close(&self, refusal: Refusal, rarest_probe: Duration) -> bool {
        self.pause.send_if_modified(|pause| match pause {
            Some(pause) => std::mem::replace(&mut pause.refusal, refusal).code != pause.refusal.code,
            None => {
                *pause = Some(Pause {
                    refusal,
                    next_probe: Instant::now() + FIRST_PROBE,
                    interval: FIRST_PROBE,
                    rarest_probe,
                });
                true
            }
        })
    }

    /// Says whether it was closed.
    pub(crate) fn open(&self) -> bool {
        self.pause.send_if_modified(|pause| pause.take().is_some())
    }

    pub(crate) fn refusal(&self) -> Option<Refusal> {
        self.pause.borrow().as_ref().map(|pause| pause.refusal.clone())
    }
}
