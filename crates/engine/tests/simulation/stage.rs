//! All that a history's processes share: the simulated services, the database, the dice and the model.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use trueshelf_amazon::{Application, SecretSource};
use trueshelf_core::Region;
use trueshelf_core::event::{Scope, SellerScope};
use trueshelf_core::sweep::Schedule;
use trueshelf_engine::{AccountSettings, AmazonSettings, ReadSettings, Settings};
use trueshelf_sim::{
    APPLICATION_ID, Amazon, AmazonOptions, CA, CLIENT_ID, CLIENT_SECRET, MX, Sqs, SqsOptions, SqsQueue, US,
    refresh_token,
};
use trueshelf_store::Retention;

use crate::journal;
use crate::model::Model;
use crate::turnstile::Turnstile;
use crate::wires::AmazonWire;

pub(crate) const IGNORED_TYPE: &str = "ORDER_CHANGE";
/// 2026-03-02 at 09:00 UTC.
pub(crate) const START: Timestamp = Timestamp::constant(1_772_442_000, 0);
/// The two times in `confirm_after`.
pub(crate) const FIRST_FOLLOW_UP: Duration = Duration::from_secs(1);
pub(crate) const LAST_FOLLOW_UP: Duration = Duration::from_secs(4);

/// What differs from one history to the next, besides what happens in it.
#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) nodes: usize,
    pub(crate) pollers: usize,
    pub(crate) sellers: &'static [&'static str],
    pub(crate) marketplaces: &'static [&'static str],
    /// How long changes and faults go on.
    pub(crate) storm: Duration,
    /// The longest that the queues hide a message. SQS may always deliver one again early.
    pub(crate) hiding: Duration,
    /// The longest that each takes when all is well, in milliseconds.
    pub(crate) database_latency: u64,
    pub(crate) amazon_latency: u64,
    /// One listing gets events faster than it can be read, for a part of the storm.
    pub(crate) has_hot_listing: bool,
    /// The first seller has enough listings for a wave, and an incident follows the calm.
    pub(crate) has_waves: bool,
    /// A repricer writes to Amazon, and asks for checks.
    pub(crate) has_writes: bool,
    batch: bool,
    scheduled_sweeps: bool,
    short_feed: bool,
}

impl Plan {
    fn new(seed: u64, rng: &mut Rng) -> Self {
        let is_long = rng.u8(..25) == 0;
        Self {
            nodes: rng.choice([1, 2, 2, 2, 3]).unwrap(),
            pollers: rng.usize(1..=2),
            sellers: &["A1FIRST", "A2SECOND", "A3THIRD"][..rng.choice([1, 1, 2, 2, 3]).unwrap()],
            marketplaces: &[US, CA, MX][..rng.choice([1, 1, 1, 1, 1, 2, 2, 3]).unwrap()],
            storm: Duration::from_secs(if is_long { 60 } else { rng.u64(4..=20) }),
            hiding: Duration::from_secs(if is_long { 30 } else { rng.u64(1..=4) }),
            database_latency: rng.choice([0, 5, 20]).unwrap(),
            amazon_latency: rng.choice([20, 300, 1500]).unwrap(),
            has_hot_listing: rng.u8(..8) == 0,
            has_waves: rng.u8(..16) == 0,
            has_writes: seed.is_multiple_of(3),
            batch: rng.u8(..4) > 0,
            scheduled_sweeps: rng.u8(..4) == 0,
            short_feed: rng.u8(..8) == 0,
        }
    }

    fn feed_kept_for(&self) -> Duration {
        if self.short_feed { Duration::from_secs(5) } else { Retention::default().feed }
    }

    pub(crate) fn settings(&self) -> Settings {
        let secret = |text: String| -> SecretSource { Arc::new(move || Ok(text.clone().into())) };
        let marketplaces: Vec<_> = self.marketplaces.iter().map(|id| id.parse().unwrap()).collect();
        let scope = SellerScope { marketplaces: marketplaces.clone(), ..SellerScope::default() };
        let account = |seller: &&str| AccountSettings {
            seller_id: seller.parse().unwrap(),
            region: Region::Na,
            refresh_token: secret(refresh_token(seller)),
            marketplaces: marketplaces.clone(),
        };
        let [recent_every, discover_every, max_age] = [5, 12, 120].map(Duration::from_secs);
        Settings {
            scope: Scope {
                application_id: Some(APPLICATION_ID.into()),
                ignore_types: vec![IGNORED_TYPE.into()],
                sellers: self.sellers.iter().map(|id| (id.parse().unwrap(), vec![scope.clone()])).collect(),
                ..Scope::default()
            },
            amazon: Some(AmazonSettings {
                application: Application {
                    client_id: CLIENT_ID.into(),
                    client_secret: secret(CLIENT_SECRET.into()),
                    endpoint: None,
                    token_endpoint: None,
                    quota_share: 1.0,
                },
                accounts: self.sellers.iter().map(account).collect(),
                reads: ReadSettings { batch: self.batch, ..ReadSettings::default() },
                confirm_after: [FIRST_FOLLOW_UP, LAST_FOLLOW_UP].into(),
                sweeps: Schedule { enabled: self.scheduled_sweeps, recent_every, discover_every, max_age },
            }),
            retention: Retention { feed: self.feed_kept_for(), ..Retention::default() },
            ..Settings::default()
        }
    }
}

pub(crate) struct Stage {
    pub(crate) plan: Plan,
    pub(crate) amazon: Amazon,
    pub(crate) amazon_wire: AmazonWire,
    pub(crate) notifications: SqsQueue,
    pub(crate) catalog: SqsQueue,
    pub(crate) database: Mutex<rusqlite::Connection>,
    pub(crate) turnstile: Turnstile,
    /// The seller that each access token was given for.
    pub(crate) tokens: Mutex<BTreeMap<String, String>>,
    model: Arc<Mutex<Model>>,
    dice: Mutex<Rng>,
}

impl Stage {
    pub(crate) fn new(seed: u64, model: Arc<Mutex<Model>>) -> Arc<Self> {
        // Neighbouring seeds would otherwise start with related throws.
        let mut dice = Rng::with_seed(seed).fork();
        let plan = Plan::new(seed, &mut dice);
        let amazon = Amazon::new(AmazonOptions { seed, start: START, ..AmazonOptions::default() });
        plan.sellers.iter().for_each(|seller| amazon.add_seller(seller));
        let latency = Duration::from_millis(dice.u64(1..50));
        let sqs = Sqs::new(SqsOptions { seed, start: START, latency, duplicate_chance: 0.15, reorder: true });
        model.lock().note(format!("{plan:?}"));
        model.lock().keep_feed_for(plan.feed_kept_for());
        Arc::new(Self {
            plan,
            amazon_wire: AmazonWire::new(amazon.router()),
            amazon,
            notifications: sqs.create_queue("notifications"),
            catalog: sqs.create_queue("catalog.fifo"),
            database: journal::open().into(),
            turnstile: Turnstile::default(),
            tokens: Mutex::default(),
            model,
            dice: dice.into(),
        })
    }

    pub(crate) fn model(&self) -> MutexGuard<'_, Model> {
        self.model.lock()
    }

    pub(crate) fn fork_dice(&self) -> Rng {
        self.dice.lock().fork()
    }

    pub(crate) fn below(&self, limit: usize) -> usize {
        self.dice.lock().usize(..limit)
    }

    pub(crate) fn one_in(&self, times: usize) -> bool {
        self.below(times) == 0
    }

    pub(crate) fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub(crate) fn millis(&self, range: RangeInclusive<u64>) -> Duration {
        Duration::from_millis(self.dice.lock().u64(range))
    }
}
