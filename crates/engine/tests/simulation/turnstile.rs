//! Takes out the one kind of chance that tokio adds: a `watch` channel wakes its tasks in random order,
//! and stable tokio has no way to seed that.
//!
//! A task does nothing that others can see until it calls the database, Amazon or a queue. Each such call
//! waits here for the next millisecond, and they then go on in the order in which their tasks were spawned.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};
use tokio::task;
use tokio::time::{Instant, sleep};

#[derive(Default)]
pub(crate) struct Turnstile {
    waiting: Mutex<Vec<Arrival>>,
    arrived: Notify,
}

struct Arrival {
    at: Instant,
    task: Option<task::Id>,
    go: oneshot::Sender<()>,
}

impl Turnstile {
    pub(crate) async fn pass(&self) {
        let (go, released) = oneshot::channel();
        self.waiting.lock().push(Arrival { at: Instant::now(), task: task::try_id(), go });
        self.arrived.notify_one();
        released.await.expect("the turnstile outlives its callers");
    }

    pub(crate) async fn turn(&self) {
        loop {
            while self.waiting.lock().is_empty() {
                self.arrived.notified().await;
            }
            sleep(Duration::from_millis(1)).await;
            let now = Instant::now();
            let mut due: Vec<_> = self.waiting.lock().extract_if(.., |arrival| arrival.at < now).collect();
            due.sort_by_key(|arrival| arrival.task);
            for arrival in due {
                // Its caller may have given up.
                let _ = arrival.go.send(());
            }
        }
    }
}
