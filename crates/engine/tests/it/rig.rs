//! An engine on a scratch database, beside a simulated Amazon and queue.
//!
//! The store works on the test's own thread. So on a paused clock any sleep, however short, ends only once
//! everything that could happen before then has happened, and always in the same order.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use trueshelf_amazon::{Application, SecretSource};
use trueshelf_core::change::ChangeType;
use trueshelf_core::event::{HeldMessage, MessageKind, Record, Scope, SellerScope};
use trueshelf_core::listing::{self, ListingWithDocument};
use trueshelf_core::node::QueueReport;
use trueshelf_core::sweep::Schedule;
use trueshelf_core::{Credentials, ListingKey};
use trueshelf_engine::Source;
use trueshelf_engine::queue::{DeadLetters, QueueSource};
use trueshelf_engine::{
    AccountSettings, AmazonSettings, Counts, DeliveryClients, Engine, ReadSettings, RefreshRequest,
    Refreshed, Settings, Status, SweepRequest, Swept, World,
};
use trueshelf_sim::{
    APPLICATION_ID, Amazon, AmazonOptions, CLIENT_ID, CLIENT_SECRET, Effect, Fault, Listing, Notification,
    Operation, Request, Sqs, SqsOptions, SqsQueue, US, refresh_token,
};
use trueshelf_store::{ChangeFilter, Database, HeldFilter, MAX_PAGE, PageRequest, Store};

use crate::database::OrderedDatabase;
use crate::wires::{AmazonWire, QueueWire};

pub(crate) const SELLER: &str = "A1EXAMPLESELLER";
pub(crate) const OTHER: &str = "A2OTHERSELLER";
pub(crate) const MUG: &str = "MUG-RED";

pub(crate) struct Setup {
    pub(crate) sellers: Vec<String>,
    pub(crate) marketplaces: &'static [&'static str],
    pub(crate) reads: ReadSettings,
    pub(crate) quota_share: f64,
    pub(crate) pollers: usize,
    pub(crate) duplicate_chance: f64,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            sellers: vec![SELLER.into()],
            marketplaces: &[US],
            // Their calls would blur the counts of tests that are about something else.
            reads: ReadSettings { self_checks: false, ..ReadSettings::default() },
            quota_share: 1.0,
            pollers: 1,
            duplicate_chance: 0.0,
        }
    }
}

impl Setup {
    pub(crate) fn two_sellers() -> Self {
        Self { sellers: vec![SELLER.into(), OTHER.into()], ..Self::default() }
    }

    pub(crate) fn get_only(self) -> Self {
        Self { reads: ReadSettings { batch: false, ..self.reads }, ..self }
    }
}

pub(crate) struct Rig {
    pub(crate) amazon: Amazon,
    pub(crate) wire: Arc<AmazonWire>,
    pub(crate) sqs: Sqs,
    pub(crate) queue: SqsQueue,
    pub(crate) engine: Engine,
    pub(crate) settings: Settings,
    /// What the client secret's source gives.
    pub(crate) client_secret: Arc<Mutex<Result<String, String>>>,
    /// How far the engine's clock is ahead of Amazon's.
    pub(crate) clock_ahead: Arc<Mutex<Duration>>,
    pollers: usize,
    worlds: Cell<u64>,
    pub(crate) database: Arc<OrderedDatabase>,
    folder: TempDir,
}

impl Rig {
    pub(crate) async fn new() -> Self {
        Self::with(Setup::default()).await
    }

    pub(crate) async fn with(setup: Setup) -> Self {
        let start = "2026-03-02T09:00:00Z".parse().unwrap();
        let amazon = Amazon::new(AmazonOptions { start, ..AmazonOptions::default() });
        setup.sellers.iter().for_each(|seller| amazon.add_seller(seller));
        let sqs =
            Sqs::new(SqsOptions { start, duplicate_chance: setup.duplicate_chance, ..SqsOptions::default() });
        let client_secret = Arc::new(Mutex::new(Ok(CLIENT_SECRET.to_owned())));
        let source = client_secret.clone();
        let settings = settings(&setup, Arc::new(move || source.lock().clone().map(Into::into)));
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("test.db");
        let mut rng = fastrand::Rng::with_seed(0);
        Store::open(&Database::Sqlite(path.clone()), Arc::new(move || start), &mut rng).await.unwrap();
        let database = OrderedDatabase::open(&path);
        let clock_ahead = Arc::default();
        Self {
            wire: Arc::new(AmazonWire::new(amazon.router())),
            queue: sqs.create_queue("events"),
            engine: engine_on(&database, &amazon, &clock_ahead, &settings),
            clock_ahead,
            amazon,
            sqs,
            settings,
            client_secret,
            pollers: setup.pollers,
            worlds: Cell::new(0),
            database,
            folder,
        }
    }

    /// Changes the settings, as a reload does.
    pub(crate) fn configure(&self, change: impl FnOnce(&mut Settings)) {
        let mut settings = Settings::clone(&self.engine.settings());
        change(&mut settings);
        self.engine.reload(settings);
    }

    pub(crate) fn schedule(&self, schedule: Schedule) {
        self.configure(|settings| settings.amazon.as_mut().unwrap().sweeps = schedule);
    }

    /// Runs the `sweep` command.
    pub(crate) async fn sweep(&self) -> Swept {
        self.engine.sweep(SweepRequest::default(), self.world(), |_| {}).await.unwrap()
    }

    pub(crate) async fn held(&self) -> Vec<HeldMessage> {
        self.engine.store().held_list(HeldFilter::default(), PageRequest::default()).await.unwrap().items
    }

    /// The feed's entries of the types that a filter names.
    pub(crate) async fn changes(&self, types: &str) -> Vec<Value> {
        let filter = ChangeFilter { types: ChangeType::matching(types).unwrap(), ..ChangeFilter::default() };
        let mut changes = Vec::new();
        let mut after = None;
        loop {
            let page = self
                .engine
                .store()
                .changes(filter.clone(), PageRequest { after, limit: MAX_PAGE })
                .await
                .unwrap();
            if page.items.is_empty() {
                return changes;
            }
            changes.extend(page.items.iter().map(|change| json!(change)));
            after = Some(page.next.to_string());
        }
    }

    pub(crate) fn database_pages(&self) -> i64 {
        let connection = rusqlite::Connection::open(self.folder.path().join("test.db")).unwrap();
        connection.query_row("PRAGMA page_count", [], |row| row.get(0)).unwrap()
    }

    /// An engine that shares only the database with the first, as another process does.
    pub(crate) fn another_engine(&self) -> Engine {
        engine_on(&self.database, &self.amazon, &self.clock_ahead, &self.settings)
    }

    /// The world of a command, which consumes no queue.
    pub(crate) fn world(&self) -> World {
        let seed = self.worlds.replace(self.worlds.get() + 1);
        World {
            delivery_clients: DeliveryClients {
                http: self.wire.clone(),
                sqs: trueshelf_engine::queue::Sqs::simulated("http://127.0.0.1:0"),
            },
            amazon: self.wire.clone(),
            queues: Vec::new(),
            dead_letters: Vec::new(),
            rng: fastrand::Rng::with_seed(seed),
        }
    }

    pub(crate) async fn serve(&self) -> Service {
        self.serve_on(self.engine.clone()).await
    }

    pub(crate) async fn serve_on(&self, engine: Engine) -> Service {
        let queue = Arc::new(QueueWire(self.queue.clone()));
        let queues = vec![QueueSource {
            name: "events".into(),
            queue,
            carries: MessageKind::Listings,
            pollers: self.pollers,
        }];
        let service = Service::start(engine, World { queues, ..self.world() });
        settle().await;
        service
    }

    /// Changes a listing at Amazon, and takes in the notifications.
    pub(crate) async fn change(&self, sku: &str, listing: Listing) {
        self.notify(&self.amazon.put(SELLER, US, sku, listing)).await;
    }

    /// Changes a listing at Amazon, which tells no one.
    pub(crate) fn change_silently(&self, sku: &str, listing: Listing) {
        self.amazon.put(SELLER, US, sku, listing);
    }

    /// Takes in a new notification of how the listing stands.
    pub(crate) async fn announce(&self, sku: &str) {
        self.notify(&[self.amazon.announce(SELLER, US, sku)]).await;
    }

    pub(crate) async fn notify(&self, notifications: &[Notification]) -> Counts {
        let lines: Vec<_> = notifications.iter().map(|it| it.bare().to_string()).collect();
        // As one body, many would be decoded on another thread, and split into commits by chance.
        let records = lines.iter().map(|line| Record::whole(line.as_bytes()));
        let outcomes = self.engine.ingest_records("test", records).await.unwrap();
        let mut counts = Counts::default();
        outcomes.iter().for_each(|outcome| counts.add(outcome));
        counts
    }

    /// Creates listings at Amazon, and gives one notification for each.
    pub(crate) fn create<S: AsRef<str>>(&self, seller: &str, skus: &[S]) -> Vec<Notification> {
        skus.iter().flat_map(|sku| self.amazon.put(seller, US, sku.as_ref(), mug())).collect()
    }

    /// Makes `count` new listings dirty in one go.
    pub(crate) async fn backlog(&self, seller: &str, count: usize) {
        self.notify(&self.create(seller, &skus(count))).await;
    }

    /// Puts notifications of `count` new listings on the queue.
    pub(crate) fn enqueue(&self, count: usize) {
        self.create(SELLER, &skus(count)).iter().for_each(|it| self.queue.send(it.envelope().to_string()));
    }

    pub(crate) async fn refresh(&self, sku: &str) -> Refreshed {
        let request = RefreshRequest { key: key(sku), delay: Duration::ZERO, wait: Some(secs(1.0)) };
        self.engine.refresh(request).await.unwrap()
    }

    pub(crate) async fn stored(&self, sku: &str) -> ListingWithDocument {
        self.engine.store().listing(key(sku)).await.unwrap().expect("the listing should be known")
    }

    pub(crate) async fn listing(&self, sku: &str) -> listing::Listing {
        self.stored(sku).await.listing
    }

    pub(crate) async fn status(&self) -> Status {
        self.engine.status().await.unwrap()
    }

    /// The kinds of the alerts that stand.
    pub(crate) async fn alerts(&self) -> Vec<String> {
        self.status().await.alerts.into_iter().map(|raised| raised.alert.kind).collect()
    }

    /// Those of the first seller.
    pub(crate) async fn credentials(&self) -> Credentials {
        self.status().await.sellers[0].status.accounts[0].credentials.clone()
    }

    pub(crate) async fn queue_report(&self) -> QueueReport {
        self.status().await.nodes[0].queues[0].clone()
    }

    /// The types of the feed's entries.
    pub(crate) async fn feed(&self) -> Vec<String> {
        let page = self.engine.store().changes(ChangeFilter::default(), PageRequest::default()).await;
        page.unwrap().items.into_iter().map(|change| change.kind).collect()
    }

    pub(crate) fn requests(&self, operation: Operation) -> Vec<Request> {
        self.amazon.requests().into_iter().filter(|request| request.operation == operation).collect()
    }

    /// Waits until no listing is dirty, and says how many seconds that took.
    pub(crate) async fn until_verified(&self, limit: f64) -> f64 {
        let first = || PageRequest { after: None, limit: 1 };
        until(limit, async || self.engine.store().dirty_keys(first()).await.unwrap().items.is_empty()).await
    }

    /// Fails unless the copy of each of the first seller's listings is Amazon's.
    pub(crate) async fn assert_equal_to_amazon(&self) {
        for (seller, marketplace, sku) in self.amazon.keys().into_iter().filter(|key| key.0 == SELLER) {
            assert_eq!(
                self.document(&marketplace, &sku).await,
                self.amazon.item(&seller, &marketplace, &sku)
            );
        }
    }

    /// The copy of one of the first seller's listings.
    pub(crate) async fn document(&self, marketplace: &str, sku: &str) -> Option<Value> {
        let key = ListingKey { marketplace_id: marketplace.parse().unwrap(), ..key(sku) };
        self.engine.store().listing(key).await.unwrap()?.document
    }

    /// Makes the database refuse the writes that a trigger such as `INSERT ON inbox` covers.
    pub(crate) fn break_database(&self, writes: &str) {
        self.sql(&format!(
            "CREATE TRIGGER fault BEFORE {writes} BEGIN SELECT raise(ABORT, 'disk fault'); END"
        ));
    }

    pub(crate) fn mend_database(&self) {
        self.sql("DROP TRIGGER fault");
    }

    pub(crate) fn sql(&self, sql: &str) {
        rusqlite::Connection::open(self.folder.path().join("test.db")).unwrap().execute_batch(sql).unwrap();
    }
}

pub(crate) struct Service {
    stop: CancellationToken,
    task: JoinHandle<()>,
}

impl Service {
    pub(crate) fn start(engine: Engine, world: World) -> Self {
        let stop = CancellationToken::new();
        let stopped = stop.clone();
        Self { stop, task: tokio::spawn(async move { engine.serve(world, stopped).await }) }
    }

    /// Shuts down cleanly, and says how many seconds that took.
    pub(crate) async fn stop(mut self) -> f64 {
        let start = Instant::now();
        self.stop.cancel();
        (&mut self.task).await.unwrap();
        start.elapsed().as_secs_f64()
    }

    /// Ends it with no chance to tidy up.
    pub(crate) async fn kill(self) {
        self.task.abort();
        settle().await;
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let ended_unasked = self.task.is_finished() && !self.stop.is_cancelled();
        // Only an abort or a panic ends it unasked, and a panic must fail the test.
        if ended_unasked && !std::thread::panicking() {
            let mut context = std::task::Context::from_waker(std::task::Waker::noop());
            let ending = std::pin::Pin::new(&mut self.task).poll(&mut context);
            assert!(!matches!(ending, std::task::Poll::Ready(Err(error)) if error.is_panic()));
        }
        self.task.abort();
    }
}

fn engine_on(
    database: &Arc<OrderedDatabase>,
    amazon: &Amazon,
    ahead: &Arc<Mutex<Duration>>,
    settings: &Settings,
) -> Engine {
    let amazon = amazon.clone();
    let ahead = ahead.clone();
    let clock = Arc::new(move || amazon.now() + *ahead.lock());
    Engine::new(Store::inline(database.clone(), clock), settings.clone())
}

pub(crate) fn source() -> Source {
    Source { carries: MessageKind::Listings, origin: "test".into(), actor: "test".into() }
}

fn settings(setup: &Setup, client_secret: SecretSource) -> Settings {
    let marketplaces: Vec<_> = setup.marketplaces.iter().map(|id| id.parse().unwrap()).collect();
    let scope = SellerScope { marketplaces: marketplaces.clone(), ..SellerScope::default() };
    let account = |seller: &String| AccountSettings {
        seller_id: seller.parse().unwrap(),
        region: marketplaces[0].region().unwrap(),
        refresh_token: secret(&refresh_token(seller)),
        marketplaces: marketplaces.clone(),
    };
    Settings {
        scope: Scope {
            application_id: Some(APPLICATION_ID.into()),
            sellers: setup.sellers.iter().map(|id| (id.parse().unwrap(), vec![scope.clone()])).collect(),
            ..Scope::default()
        },
        amazon: Some(AmazonSettings {
            application: Application {
                client_id: CLIENT_ID.into(),
                client_secret,
                endpoint: None,
                token_endpoint: None,
                quota_share: setup.quota_share,
            },
            accounts: setup.sellers.iter().map(account).collect(),
            reads: setup.reads,
            confirm_after: [5.0, 15.0, 30.0].map(secs).into(),
            sweeps: Schedule { enabled: false, ..Schedule::default() },
        }),
        ..Settings::default()
    }
}

pub(crate) fn secret(text: &str) -> SecretSource {
    let text = text.to_owned();
    Arc::new(move || Ok(text.clone().into()))
}

pub(crate) fn key(sku: &str) -> ListingKey {
    let (seller_id, marketplace_id) = (SELLER.parse().unwrap(), US.parse().unwrap());
    ListingKey { seller_id, marketplace_id, sku: sku.parse().unwrap() }
}

pub(crate) fn skus(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("SKU-{number:04}")).collect()
}

pub(crate) fn mug() -> Listing {
    Listing::new("Red mug")
}

pub(crate) fn unbuyable() -> Listing {
    Listing { buyable: false, ..mug() }
}

pub(crate) fn reply(status: u16, body: impl ToString) -> Fault {
    Fault::new(Effect::Reply { status, body: body.to_string() })
}

/// Has Amazon's search count `total` listings and show none, so that a sweep needs the report.
pub(crate) fn blind_search(total: u64) -> Fault {
    reply(200, json!({"numberOfResults": total, "items": []})).on(Operation::Search)
}

pub(crate) fn dead_letters(queue: &SqsQueue, carries: MessageKind) -> DeadLetters {
    DeadLetters { name: queue.name().into(), queue: Arc::new(QueueWire(queue.clone())), carries }
}

/// An error in the shape that Amazon gives.
pub(crate) fn error_reply(status: u16, code: &str, message: &str, details: &str) -> Fault {
    reply(status, json!({ "errors": [{ "code": code, "message": message, "details": details }] }))
}

pub(crate) fn secs(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

pub(crate) async fn pass(seconds: f64) {
    sleep(secs(seconds)).await;
}

/// Lets everything happen that waits for no timer.
pub(crate) async fn settle() {
    pass(0.001).await;
}

/// Says after how many seconds `done` held, and fails if that is over `limit`.
pub(crate) async fn until(limit: f64, done: impl AsyncFn() -> bool) -> f64 {
    let start = Instant::now();
    settle().await;
    while !done().await {
        assert!(start.elapsed() < secs(limit), "not done within {limit} s");
        pass(0.1).await;
    }
    start.elapsed().as_secs_f64()
}
