//! Taking in write checks, and waiting for their verdicts.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tokio::time::{Instant, sleep};
use trueshelf_core::sheet::{Problems, Table};
use trueshelf_core::write::{self, Defaults, Sent, Verdict, WriteCount, WriteSummary};
use trueshelf_core::{AccountStatus, Obstacle, SellerId};
use trueshelf_store::{Error, Result, TakenWrites};

use crate::catch_up::GIVE_UP_AFTER;
use crate::{Engine, World};

const LOOK_EVERY: Duration = Duration::from_millis(250);
/// Looking at many is slow.
const MORE_FOR_EACH_CHECK: Duration = Duration::from_micros(100);

/// How far some checks have come.
#[derive(Debug, Clone)]
pub struct Settling {
    pub summary: WriteSummary,
    /// What holds up the reads of those that are pending, if anything does.
    pub obstacle: Option<Obstacle>,
    /// The checks that are pending or have failed.
    pub unsuccessful: Vec<u64>,
}

impl Engine {
    /// Stores a check of each write, or none if any is bad. An error names a write by its place, from 1.
    pub async fn check_writes(&self, writes: Vec<Sent>, actor: &str) -> Result<TakenWrites> {
        let writes = Table { rows: (1..).zip(writes).collect(), notes: Vec::new() };
        self.check_table_of_writes(writes, &Defaults::default(), actor).await
    }

    /// The same for writes that have their rows, and whose gaps `defaults` fill.
    pub async fn check_table_of_writes(
        &self,
        writes: Table<Sent>,
        defaults: &Defaults,
        actor: &str,
    ) -> Result<TakenWrites> {
        let settings = self.settings();
        // A paused seller counts, or a write of its that names no seller would be taken for another's.
        let storefronts: BTreeSet<_> =
            settings.accounts_even_paused().flat_map(|account| account.storefronts()).collect();
        let checks = write::checks_of(writes.rows, defaults, &storefronts, self.store.now())
            .map_err(Error::BadFile)?;
        let mut problems = Problems::default();
        for check in checks.iter().filter(|check| settings.is_paused(&check.key.seller_id)) {
            problems.add(check.row, format!("{} is paused: resume it first", check.key.seller_id));
        }
        problems.into_result().map_err(Error::BadFile)?;
        self.store.add_writes(checks, actor.to_owned()).await
    }

    /// Waits until the checks are settled, and reads whichever sellers no service owns. It gives up on those that no
    /// read settles after their deadline.
    pub async fn settle_writes(
        &self,
        taken: &TakenWrites,
        world: World,
        progress: impl FnMut(&Settling),
    ) -> Result<Settling> {
        self.while_reading(world, self.watch_writes(taken, progress)).await
    }

    async fn watch_writes(
        &self,
        taken: &TakenWrites,
        mut progress: impl FnMut(&Settling),
    ) -> Result<Settling> {
        let mut standings = BTreeMap::new();
        let mut pending = Vec::from_iter(BTreeSet::from_iter(taken.numbers.iter().copied()));
        let all = pending.clone();
        let mut moved_at = Instant::now();
        loop {
            let were_pending = pending.len();
            let latest = self.store.write_standings(pending).await?;
            pending = latest
                .iter()
                .filter(|(_, it)| it.verdict == Verdict::Pending)
                .map(|(number, _)| *number)
                .collect();
            standings.extend(latest);
            if pending.len() < were_pending || Some(self.store.now()) < taken.last_deadline {
                moved_at = Instant::now();
            }
            if pending.is_empty() || moved_at.elapsed() >= GIVE_UP_AFTER {
                // A verdict may have been corrected since it was looked at.
                standings.extend(self.store.write_standings(all).await?);
                return self.settling(taken, &standings).await;
            }
            progress(&self.settling(taken, &standings).await?);
            sleep(LOOK_EVERY + MORE_FOR_EACH_CHECK * all.len() as u32).await;
        }
    }

    async fn settling(&self, taken: &TakenWrites, standings: &BTreeMap<u64, WriteCount>) -> Result<Settling> {
        let pending = standings.values().filter(|it| it.verdict == Verdict::Pending);
        let waiting: BTreeSet<&SellerId> = pending.map(|it| &it.seller_id).collect();
        let accounts = self.store.accounts().await?;
        let accounts = waiting.into_iter().filter_map(|seller| accounts.get(seller)).flatten();
        let has_failed = |number: &u64| standings.get(number).is_some_and(|it| !it.verdict.is_success());
        Ok(Settling {
            summary: WriteSummary::of(standings.values()),
            obstacle: accounts.filter(|account| account.current).find_map(AccountStatus::obstacle),
            unsuccessful: taken.numbers.iter().copied().filter(has_failed).collect(),
        })
    }
}
