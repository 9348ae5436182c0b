//! Which background tasks are failing. A task tries again by itself, so without this it could fail for ever
//! and look healthy. The heartbeat stores the list, for `status` and for an alert.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use trueshelf_core::chain;
use trueshelf_core::node::FailingTask;
use trueshelf_store::Store;

/// A fault that every storefront shares would otherwise fill the heartbeat and the log with thousands.
const MOST_REPORTED: usize = 20;

#[derive(Default)]
pub(crate) struct FailingTasks(Mutex<BTreeMap<String, FailingTask>>);

impl FailingTasks {
    /// The longest failing first.
    pub(crate) fn report(&self) -> Vec<FailingTask> {
        let mut failing: Vec<_> = self.0.lock().values().cloned().collect();
        failing.sort_by_key(|task| task.since);
        failing.truncate(MOST_REPORTED);
        failing
    }
}

/// One task's way to say how its passes end. Once it is dropped, the task no longer counts as failing.
pub struct TaskHealth {
    name: String,
    failing: Arc<FailingTasks>,
    store: Store,
}

impl TaskHealth {
    pub(crate) fn new(name: String, failing: Arc<FailingTasks>, store: Store) -> Self {
        Self { name, failing, store }
    }

    /// Notes how a pass ended, and gives its value if it ended well.
    pub fn note<T>(&self, result: Result<T, impl std::error::Error + 'static>) -> Option<T> {
        match &result {
            Ok(_) => self.succeeded(),
            Err(error) => self.failed(chain(error)),
        }
        result.ok()
    }

    pub fn succeeded(&self) {
        self.failing.0.lock().remove(&self.name);
    }

    pub fn failed(&self, error: String) {
        let mut failing = self.failing.0.lock();
        let is_news = failing.get(&self.name).is_none_or(|task| task.error != error);
        if is_news && failing.len() < MOST_REPORTED {
            tracing::error!("{} failed: {error}", self.name);
        }
        let since = failing.get(&self.name).map_or_else(|| self.store.now(), |task| task.since);
        failing.insert(self.name.clone(), FailingTask { task: self.name.clone(), since, error });
    }
}

impl Drop for TaskHealth {
    fn drop(&mut self) {
        self.succeeded();
    }
}
