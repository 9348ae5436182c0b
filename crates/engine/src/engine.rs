//! The handle that every task and caller shares.

use std::sync::Arc;

use tokio::sync::watch;
use trueshelf_core::Scope;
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

    /// An engine whose store and settings have only what is in `scope`.
    pub fn within(&self, scope: &Scope) -> Self {
        Self { store: self.store.within(scope), ..self.clone() }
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
        let settings = self.settings.borrow().clone();
        match self.store.scope() {
            scope if scope.is_everything() => settings,
            scope => Arc::new(settings.within(scope)),
        }
    }

    /// `name` says what the task does, such as `removing what has expired`, and is no other task's.
    pub fn task_health(&self, name: impl Into<String>) -> TaskHealth {
        TaskHealth::new(name.into(), self.failing_tasks.clone(), self.store.clone())
    }
}
