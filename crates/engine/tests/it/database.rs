//! A SQLite file that is used on the test's own thread, so that a test runs the same way on any machine.
//!
//! The store's own threads would hold a paused clock still, but would finish in an order that depends on the
//! machine's load, and that order decides which task is first in line for a quota. Tokio adds chance of its own:
//! a `watch` channel wakes its tasks in random order. So each transaction waits until every task that could run
//! has come to its own, and they then go on in the order in which their tasks were spawned. No time passes.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio::task::{self, yield_now};
use trueshelf_store::{Executor, Transaction};

/// The task that waits, unless it is the test itself, and the way to let it go on.
type Waiter = (Option<task::Id>, oneshot::Sender<()>);

pub(crate) struct OrderedDatabase {
    connection: Mutex<rusqlite::Connection>,
    waiters: mpsc::UnboundedSender<Waiter>,
    /// Whether each of the coming writes is reported as failed, though it commits.
    pub(crate) lost_answers: Mutex<VecDeque<bool>>,
}

impl OrderedDatabase {
    pub(crate) fn open(path: &Path) -> Arc<Self> {
        let connection = rusqlite::Connection::open(path).unwrap();
        connection.execute_batch("PRAGMA synchronous = OFF").unwrap();
        connection.set_prepared_statement_cache_capacity(256);
        let (waiters, arrivals) = mpsc::unbounded_channel();
        tokio::spawn(release_in_order(arrivals));
        Arc::new(Self { connection: connection.into(), waiters, lost_answers: Mutex::default() })
    }
}

async fn release_in_order(mut arrivals: mpsc::UnboundedReceiver<Waiter>) {
    let mut waiting = Vec::new();
    while arrivals.recv_many(&mut waiting, usize::MAX).await > 0 {
        yield_now().await;
        if arrivals.is_empty() {
            waiting.sort_by_key(|(task, _)| *task);
            for (_, go) in waiting.drain(..) {
                // Its caller may have given up.
                let _ = go.send(());
            }
        }
    }
}

#[async_trait]
impl Executor for OrderedDatabase {
    async fn run(&self, writes: bool, transaction: Transaction<'_>) -> std::io::Result<()> {
        let (go, released) = oneshot::channel();
        self.waiters.send((task::try_id(), go)).unwrap();
        released.await.unwrap();
        transaction(&self.connection.lock());
        let is_lost = writes && self.lost_answers.lock().pop_front() == Some(true);
        // As with a real database, a caller can give up between the commit and the news of it.
        yield_now().await;
        if is_lost { Err(std::io::ErrorKind::ConnectionReset.into()) } else { Ok(()) }
    }
}
