//! The handle that every task and caller shares.

use std::sync::Arc;

use tokio::sync::watch;
use trueshelf_store::Store;

use crate::intake::Merger;
use crate::tasks::FailingTasks;
use crate::{Settings, TaskHealth};

/// A store, and the settings in force. Clones share both.
#[derive(Clone)]
pub struct Engine {
    pub(crate) store: Store,
    pub(crate) settings: watch::Sender<Arc<Settings>>,
    pub(crate) merger: Arc<Merger>,
    pub(crate) failing_tasks: Arc<FailingTasks>,
}

impl Engine {
    pub fn new(store: Store, settings: Settings) -> Self {
        Self {
            store,
            settings: watch::Sender::new(Arc::new(settings)),
            merger: Arc::default(),
            failing_tasks: Arc::default(),
        }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Puts new settings in force, for intake at once and for reads within moments.
    pub fn reload(&self, settings: Settings) {
        self.settings.send_replace(Arc::new(settings));
    }

    /// The settings in force.
    pub fn settings(&self) -> Arc<Settings> {
        self.settings.borrow().clone()
    }

    /// `name` says what the task does, such as `removing what has expired`, and is no other task's.
    pub fn task_health(&self, name: impl Into<String>) -> TaskHealth {
        TaskHealth::new(name.into(), self.failing_tasks.clone(), self.store.clone())
    }
}
