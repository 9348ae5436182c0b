//! The tasks that read one seller while this node owns it. Each account has a lane for its listings and a
//! watch for suspended stores. Each storefront has a sweeper, and a reader of its stock at Amazon.

use std::sync::Arc;

use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use trueshelf_amazon::Client;
use trueshelf_core::sweep::{Schedule, SweepKind};
use trueshelf_core::{Calls, Credentials, SellerId};
use trueshelf_store::{AccountReport, Fence, Lease};

use super::fba_stock::StockReader;
use super::lane::Lane;
use super::reload;
use super::shortcuts::Shortcuts;
use super::suspensions::Suspensions;
use super::wake::WakeUps;
use crate::sweeper::{SharedLists, Sweeper};
use crate::{AmazonSettings, Engine};

pub(super) struct Reader {
    pub(super) fence: Fence,
    pub(super) stop: CancellationToken,
    /// The fingerprint of its secrets when it started.
    pub(super) secrets: [u8; 32],
    /// Each with its last report, less the calls.
    accounts: Vec<(Arc<Suspensions>, Option<AccountReport>)>,
}

/// What a reader is made from.
pub(super) struct ReaderContext<'a> {
    pub(super) engine: &'a Engine,
    pub(super) client: &'a Arc<Client>,
    pub(super) amazon: &'a AmazonSettings,
    pub(super) wake_ups: &'a WakeUps,
    pub(super) is_service: bool,
    pub(super) rng: &'a mut fastrand::Rng,
}

impl Reader {
    pub(super) fn start(
        seller: &SellerId,
        Lease { fence, idle_for }: Lease,
        mut context: ReaderContext<'_>,
    ) -> (Self, JoinSet<()>) {
        let ReaderContext { engine, client, amazon, wake_ups, is_service, .. } = context;
        let stop = CancellationToken::new();
        // A command starts no sweep that it wasn't asked for.
        let schedule = Schedule { enabled: is_service && amazon.sweeps.enabled, ..amazon.sweeps };
        let mut tasks = JoinSet::new();
        let mut accounts = Vec::new();
        for settings in amazon.accounts_of(seller) {
            let (id, region) = (seller.clone(), settings.region);
            let refresh_token = reload::following(engine, &settings.refresh_token, move |amazon| {
                let account = amazon.accounts.iter().find(|it| it.seller_id == id && it.region == region);
                account.map(|it| &it.refresh_token)
            });
            let account = client.account(seller.clone(), region, refresh_token, idle_for);
            let suspensions = Suspensions::new(account.clone());
            // Only a service raises alerts.
            if is_service {
                tasks.spawn(suspensions.clone().watch(engine.store.clone(), schedule, stop.clone()));
            }
            let shortcuts = Shortcuts::new(engine, settings, fence, amazon);
            let lists = SharedLists::new(shortcuts.clone());
            let lane = Lane::new(&mut context, settings, fence, suspensions.clone(), shortcuts, stop.clone());
            for storefront in settings.storefronts() {
                wake_ups.register(storefront.clone(), lane.wake_up.clone());
                let sweeper = Sweeper {
                    store: engine.store.clone(),
                    health: [SweepKind::Discovery, SweepKind::Recent, SweepKind::Age].map(|kind| {
                        engine.task_health(format!("keeping track of the {kind} sweep of {storefront}"))
                    }),
                    account: account.clone(),
                    storefront: storefront.clone(),
                    schedule,
                    lists: lists.clone(),
                    requests: wake_ups.sweeps.subscribe(),
                };
                tasks.spawn(sweeper.run(stop.clone()));
                let stock = StockReader {
                    store: engine.store.clone(),
                    health: engine.task_health(format!("reading the stock at Amazon of {storefront}")),
                    account: account.clone(),
                    storefront,
                    fence,
                    wake_up: lane.wake_up.subscribe(),
                };
                tasks.spawn(stock.run(stop.clone()));
            }
            tasks.spawn(lane.run(stop.clone()));
            accounts.push((suspensions, None));
        }
        (Self { fence, stop, secrets: reload::fingerprint(amazon, seller), accounts }, tasks)
    }

    pub(super) fn is_refused(&self) -> bool {
        self.accounts.iter().any(|(it, _)| matches!(it.account.credentials(), Credentials::Refused(_)))
    }

    /// Reports of the accounts that anything has happened to.
    pub(super) fn changed_reports(&mut self) -> Vec<AccountReport> {
        let news = self.accounts.iter_mut().filter_map(|(suspensions, reported)| {
            let account = &suspensions.account;
            let report = AccountReport {
                seller_id: account.seller_id.clone(),
                region: account.region,
                fence: self.fence,
                credentials: account.credentials(),
                is_throttled: account.is_throttled(),
                suspended: suspensions.known(),
                calls: Calls::default(),
            };
            let calls = account.take_call_counts();
            let unchanged = reported.replace(report.clone()).as_ref() == Some(&report);
            (!unchanged || calls != Calls::default()).then_some(AccountReport { calls, ..report })
        });
        news.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tasks_of_a_storefront_are_small_enough_for_thousands() {
        fn size_of_task<T, Task>(_: impl Fn(T, CancellationToken) -> Task) -> usize {
            size_of::<Task>()
        }
        let sizes = [size_of_task(Sweeper::run), size_of_task(Lane::run), size_of_task(StockReader::run)];
        assert!(sizes.iter().sum::<usize>() < 16 << 10, "{sizes:?}");
    }
}
