//! The handle that every task and caller shares.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::Instant;
use trueshelf_core::Scope;
use trueshelf_core::roster::Roster;
use trueshelf_store::{Merger, Store};

use crate::intake::SmallArrival;
use crate::tasks::FailingTasks;
use crate::{Settings, TaskHealth};

/// A store, and the settings in force. Clones share both.
#[derive(Clone)]
pub struct Engine {
    pub(crate) store: Store,
    /// The settings in force: `configured`, with `roster`.
    pub(crate) settings: watch::Sender<Arc<Settings>>,
    pub(crate) configured: watch::Sender<Arc<Settings>>,
    /// Locked by whoever replaces `settings`.
    pub(crate) roster: Arc<Mutex<Roster>>,
    pub(crate) loading_roster: Arc<tokio::sync::Mutex<()>>,
    pub(crate) merger: Arc<Merger<SmallArrival>>,
    pub(crate) failing_tasks: Arc<FailingTasks>,
    /// Until when the last heartbeat that was acted on holds. None unless a service runs.
    pub(crate) settled_until: Arc<Mutex<Option<Instant>>>,
}

impl Engine {
    pub fn new(store: Store, settings: Settings) -> Self {
        let settings = Arc::new(settings);
        Self {
            store,
            settings: watch::Sender::new(settings.clone()),
            configured: watch::Sender::new(settings),
            roster: Arc::default(),
            loading_roster: Arc::default(),
            merger: Arc::default(),
            failing_tasks: Arc::default(),
            settled_until: Arc::default(),
        }
    }

    /// An engine whose store and settings have only what is in `scope`.
    pub fn within(&self, scope: &Scope) -> Self {
        Self { store: self.store.within(scope), ..self.clone() }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Puts a new configuration in force, for intake at once and for reads within moments.
    pub fn reload(&self, settings: Settings) {
        let roster = self.roster.lock();
        self.settings.send_replace(Arc::new(settings.with_roster(&roster)));
        self.configured.send_replace(Arc::new(settings));
    }

    /// The settings in force.
    pub fn settings(&self) -> Arc<Settings> {
        let settings = self.settings.borrow().clone();
        match self.store.scope() {
            scope if scope.is_everything() => settings,
            scope => Arc::new(settings.within(scope)),
        }
    }

    /// False for a service that has yet to take its leases and start reading, or whose leases have lapsed since.
    pub fn is_settled(&self) -> bool {
        self.settled_until.lock().is_none_or(|until| Instant::now() < until)
    }

    /// `name` says what the task does, such as `removing what has expired`, and is no other task's.
    pub fn task_health(&self, name: impl Into<String>) -> TaskHealth {
        TaskHealth::new(name.into(), self.failing_tasks.clone(), self.store.clone())
    }
}
