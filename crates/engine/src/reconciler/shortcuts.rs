//! Which shortcuts one account may take now. It keeps the account's [`SelfChecks`] in the store, and repairs the
//! copy when a shortcut is switched off.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tokio::sync::{Mutex, RwLock, RwLockReadGuard, watch};
use tokio::time::timeout;
use trueshelf_core::self_check::{Route, SelfChecks, Shortcut};
use trueshelf_store::{Fence, Result, Store};

use crate::{AccountSettings, AmazonSettings, Engine, ReadSettings, TaskHealth};

pub(crate) struct Shortcuts {
    store: Store,
    health: TaskHealth,
    account: AccountSettings,
    fence: Fence,
    settings: ReadSettings,
    has_sweeps: bool,
    checks: watch::Sender<SelfChecks>,
    /// What the store has. It is loaded at the first need, since many accounts start at once and most are idle.
    stored: Mutex<Option<SelfChecks>>,
    is_loaded: AtomicBool,
    /// Shared while a shortcut's answer is judged and saved. A repair waits for those, or it would miss them.
    saving: RwLock<()>,
}

impl Shortcuts {
    pub(super) fn new(
        engine: &Engine,
        account: &AccountSettings,
        fence: Fence,
        amazon: &AmazonSettings,
    ) -> Arc<Self> {
        let AccountSettings { seller_id, region, .. } = account;
        Arc::new(Self {
            store: engine.store.clone(),
            health: engine.task_health(format!("keeping the self-checks of {seller_id} ({region})")),
            account: account.clone(),
            fence,
            settings: amazon.reads,
            has_sweeps: amazon.sweeps.enabled,
            checks: watch::Sender::default(),
            stored: Mutex::default(),
            is_loaded: AtomicBool::new(false),
            saving: RwLock::default(),
        })
    }

    pub(super) fn are_checked(&self) -> bool {
        self.settings.self_checks
    }

    /// Whether a call may go this way. Its answer may yet have to be checked.
    pub(crate) fn allows(&self, route: Route) -> bool {
        let is_wanted = |shortcut| !route.takes(shortcut) || self.settings.uses(shortcut, &self.account);
        is_wanted(Shortcut::Search)
            && is_wanted(Shortcut::SeveralStores)
            && !self.checks.borrow().is_disabled(route)
    }

    pub(super) fn is_on_trial(&self, route: Route) -> bool {
        self.are_checked() && !self.checks.borrow().is_confirmed(route)
    }

    /// Waits for the route's first samples, which the lane takes, and says whether they agreed.
    pub(crate) async fn is_confirmed_within(&self, route: Route, patience: Duration) -> bool {
        if !self.settle().await {
            return false;
        }
        let mut checks = self.checks.subscribe();
        let _ =
            timeout(patience, checks.wait_for(|it| it.is_confirmed(route) || it.is_disabled(route))).await;
        self.checks.borrow().is_confirmed(route)
    }

    pub(super) fn look<T>(&self, look: impl FnOnce(&SelfChecks) -> T) -> T {
        look(&self.checks.borrow())
    }

    pub(super) fn update(&self, change: impl FnOnce(&mut SelfChecks)) {
        self.checks.send_modify(change);
    }

    pub(super) fn confirm(&self, route: Route) {
        self.update(|checks| checks.confirm(route, self.store.now()));
    }

    pub(super) async fn disable(&self, shortcut: Shortcut, evidence: String, gave_wrong_answers: bool) {
        let AccountSettings { seller_id, region, .. } = &self.account;
        tracing::warn!(seller = %seller_id, %region, "{} is switched off: {evidence}", shortcut.words());
        self.update(|checks| checks.disable(shortcut, evidence, gave_wrong_answers, self.store.now()));
        self.settle().await;
    }

    pub(super) async fn while_saving(&self) -> RwLockReadGuard<'_, ()> {
        self.saving.read().await
    }

    /// Loads the checks, and does what a shortcut that was switched off still calls for. Nothing may be read until
    /// this has succeeded. It mostly has nothing to do.
    pub(super) async fn settle(&self) -> bool {
        // Seen without the lock, which a write can hold for long.
        let is_settled = self.is_loaded.load(Relaxed) && self.look(|checks| checks.disabled.is_empty());
        !self.are_checked() || is_settled || self.health.note(Box::pin(self.try_to_settle()).await).is_some()
    }

    pub(super) async fn save(&self) {
        if let Some(stored) = &mut *self.stored.lock().await {
            self.health.note(self.write(stored).await);
        }
    }

    async fn try_to_settle(&self) -> Result<()> {
        let stored = &mut *self.stored.lock().await;
        let stored = match stored {
            Some(stored) => stored,
            None => {
                let loaded =
                    self.store.self_checks(self.account.seller_id.clone(), self.account.region).await?;
                self.checks.send_replace(loaded.clone());
                self.is_loaded.store(true, Relaxed);
                stored.insert(loaded)
            }
        };
        self.checks.send_if_modified(|checks| checks.retry_disabled(self.store.now()));
        if self.look(|checks| checks.disabled != stored.disabled) {
            self.write(stored).await?;
        }
        while let Some(shortcut) = self.look(SelfChecks::next_repair) {
            self.repair(shortcut).await?;
            self.update(|checks| checks.repaired(shortcut));
            self.write(stored).await?;
        }
        Ok(())
    }

    /// A fault may touch few listings and be far older than the sample that showed it. So all are read again.
    async fn repair(&self, shortcut: Shortcut) -> Result<()> {
        drop(self.saving.write().await);
        let after_every_read = self.store.database_time().await? + Duration::from_millis(1);
        for storefront in self.account.storefronts() {
            self.store.sweep_oldest(&storefront, after_every_read, u64::MAX).await?;
        }
        if shortcut == Shortcut::SeveralStores && self.has_sweeps {
            self.store.request_discovery(self.account.storefronts().collect()).await?;
        }
        Ok(())
    }

    async fn write(&self, stored: &mut SelfChecks) -> Result<()> {
        let checks = self.look(SelfChecks::clone);
        if checks != *stored {
            let AccountSettings { seller_id, region, .. } = &self.account;
            self.store.save_self_checks(seller_id.clone(), *region, self.fence, checks.clone()).await?;
            *stored = checks;
        }
        Ok(())
    }
}
