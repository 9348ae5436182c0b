//! A store on a clock that only the test moves, and builders of what goes into it.

use std::any::Any;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use trueshelf_core::event::{
    Digest, Event, Form, HeldMessage, Identity, NotificationKind, Record, Scope, Verdict, decode,
};
use trueshelf_core::listing::{Claim, Document, Failure, Listing, Observation};
use trueshelf_core::node::NodeId;
use trueshelf_core::seller::SellerStatus;
use trueshelf_core::{Clock, ListingKey, SellerId};
use trueshelf_store::*;

pub(crate) const LEASE: Duration = Duration::from_secs(10);

/// Set where the conformance suite is to run on PostgreSQL.
pub(crate) const ON_POSTGRES: &str = "TRUESHELF_CONFORMANCE_ON_POSTGRES";

/// An empty database, and what removes it when dropped. The conformance suite gets all of its stores here.
pub(crate) fn empty_database() -> (Database, Box<dyn Any + Send + Sync>) {
    if std::env::var_os(ON_POSTGRES).is_some() {
        let schema = crate::postgres::Schema::new();
        return (schema.on_given_clock(), Box::new(schema));
    }
    let folder = tempfile::tempdir().unwrap();
    (Database::Sqlite(folder.path().join("shelf.db")), Box::new(folder))
}

/// Runs statements behind the store's back, in what [`empty_database`] gave.
pub(crate) fn execute(database: &Database, scratch: &dyn Any, sql: &str) {
    match database {
        Database::Sqlite(path) => rusqlite::Connection::open(path).unwrap().execute_batch(sql).unwrap(),
        Database::Postgres(_) => drop(scratch.downcast_ref::<crate::postgres::Schema>().unwrap().sql(sql)),
    }
}

pub(crate) async fn open(database: &Database, clock: impl Clock) -> Result<Store> {
    Store::open(database, Arc::new(clock), &mut fastrand::Rng::new()).await
}

pub(crate) fn at(seconds: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + seconds).unwrap()
}

pub(crate) struct Shelf {
    store: Store,
    pub(crate) database: Database,
    now: Arc<Mutex<Timestamp>>,
    _scratch: Box<dyn Any + Send + Sync>,
}

impl Deref for Shelf {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

impl Shelf {
    pub(crate) async fn new() -> Self {
        let (database, scratch) = empty_database();
        Self::on(database, scratch).await
    }

    pub(crate) async fn on(database: Database, scratch: Box<dyn Any + Send + Sync>) -> Self {
        Self::opened_at(at(0), database, scratch).await
    }

    pub(crate) async fn opened_at(
        now: Timestamp,
        database: Database,
        scratch: Box<dyn Any + Send + Sync>,
    ) -> Self {
        let now = Arc::new(Mutex::new(now));
        let store = open(&database, reading(&now)).await.unwrap();
        Self { store, database, now, _scratch: scratch }
    }

    /// A store in which one node owns sellers `S1` and `S2` for good, each under the fence given.
    pub(crate) async fn owned() -> (Self, Fence) {
        let shelf = Self::new().await;
        let beat = Heartbeat { lease: Duration::from_secs(1 << 30), ..service(0, &["S1", "S2"]) };
        let fence = shelf.heartbeat(beat).await.unwrap().leases[&seller("S1")].fence;
        (shelf, fence)
    }

    pub(crate) async fn reopen(&mut self) {
        self.store = open(&self.database, reading(&self.now)).await.unwrap();
    }

    /// Ends its connections to PostgreSQL, until it is reopened.
    pub(crate) fn close(&mut self) {
        self.store = Store::inline(Arc::new(Closed), Arc::new(reading(&self.now)));
    }

    pub(crate) fn set_clock(&self, seconds: i64) {
        *self.now.lock() = at(seconds);
    }

    /// Moves the clock on in steps that retention believes, as under a running service.
    pub(crate) async fn run_clock_to(&self, seconds: i64) {
        while self.now() < at(seconds) {
            let next = at(seconds).min(self.now() + Duration::from_hours(24));
            *self.now.lock() = next;
            self.expire(crate::lived_in::kept_for(1 << 30), 1).await.unwrap();
        }
    }

    pub(crate) async fn send(&self, messages: impl IntoIterator<Item = impl Message>) -> Vec<Outcome> {
        self.ingest(arrival(messages)).await.unwrap()
    }

    /// Sends one new event for each listing.
    pub(crate) async fn touch(&self, names: &[&str]) {
        let events = names.iter().map(|name| event(&fastrand::u64(..).to_string(), name));
        assert!(self.send(events).await.iter().all(|outcome| *outcome == Outcome::Accepted));
    }

    pub(crate) async fn begin(&self, name: &str, fence: Fence) -> Ticket {
        self.ticket(key(name), fence).await.unwrap().expect("a read is ahead")
    }

    pub(crate) async fn finish(&self, ticket: &Ticket, outcome: ReadOutcome) -> Saved {
        self.finish_reads(vec![Read { ticket: ticket.clone(), outcome }], by_reconciler()).await.unwrap()[0]
    }

    pub(crate) async fn read(&self, name: &str, fence: Fence, outcome: ReadOutcome) -> Saved {
        self.finish(&self.begin(name, fence).await, outcome).await
    }

    /// An event, and a read that finds `item`.
    pub(crate) async fn learn(&self, name: &str, fence: Fence, item: Value) {
        self.touch(&[name]).await;
        assert_eq!(self.read(name, fence, found(name, item)).await, Saved::Applied);
    }

    pub(crate) async fn get(&self, name: &str) -> Listing {
        self.listing(key(name)).await.unwrap().expect("the listing is known").listing
    }

    /// The SKUs that a search may read now in the default storefront, in order.
    pub(crate) async fn line(&self, fence: Fence) -> Vec<String> {
        skus(
            &self
                .due(key("A").seller_id, vec![key("A").marketplace_id], fence, 100)
                .await
                .unwrap()
                .searchable,
        )
    }

    pub(crate) async fn feed(&self) -> Vec<Value> {
        let page = self.changes(ChangeFilter::default(), first(MAX_PAGE)).await.unwrap();
        page.items.iter().map(|change| json!(change)).collect()
    }

    /// The feed's entries of the types `listing.*`.
    pub(crate) async fn listing_changes(&self) -> Vec<Value> {
        let is_wanted = |change: &Value| change["type"].as_str().unwrap().starts_with("listing.");
        self.feed().await.into_iter().filter(is_wanted).collect()
    }

    pub(crate) async fn held(&self) -> Vec<HeldMessage> {
        self.held_list(HeldFilter::default(), first(MAX_PAGE)).await.unwrap().items
    }

    pub(crate) async fn status(&self) -> SellerStatus {
        self.overview().await.unwrap().sellers.remove(&seller("S1")).unwrap_or_default()
    }
}

struct Closed;

#[async_trait::async_trait]
impl Executor for Closed {
    async fn run(&self, _: bool, _: Transaction<'_>) -> std::io::Result<()> {
        Err(std::io::ErrorKind::NotConnected.into())
    }
}

fn reading(now: &Arc<Mutex<Timestamp>>) -> impl Clock + use<> {
    let now = now.clone();
    move || *now.lock()
}

pub(crate) fn seller(id: &str) -> SellerId {
    id.parse().unwrap()
}

/// `seller/marketplace/sku`, or a SKU of `S1` in `M1`.
pub(crate) fn key(name: &str) -> ListingKey {
    let [seller_id, marketplace, sku] =
        name.split('/').collect::<Vec<_>>().try_into().unwrap_or(["S1", "M1", name]);
    ListingKey {
        seller_id: seller(seller_id),
        marketplace_id: marketplace.parse().unwrap(),
        sku: sku.parse().unwrap(),
    }
}

pub(crate) fn skus(tickets: &[Ticket]) -> Vec<String> {
    tickets.iter().map(|ticket| ticket.key.sku.to_string()).collect()
}

pub(crate) fn event(id: &str, name: &str) -> Event {
    let ListingKey { seller_id, marketplace_id, sku } = key(name);
    let (source, subscription) = ("app".to_owned(), "sub".to_owned());
    Event {
        identity: Identity { form: Form::Amazon, source, subscription, notification_id: id.to_owned() },
        fingerprint: Digest([0; 16]),
        kind: NotificationKind::Status,
        seller_id,
        sku,
        marketplace_ids: vec![marketplace_id],
        names_marketplace: true,
        event_time: None,
        publish_time: None,
        claim: None,
        body: name.into(),
    }
}

/// The identity `id` with other content than [`event`] gives it.
pub(crate) fn rival(id: &str, name: &str) -> Event {
    Event { fingerprint: Digest([1; 16]), ..event(id, name) }
}

/// An event about `A` from `seconds`, which says whether it can be bought.
pub(crate) fn claiming(buyable: bool, seconds: i64) -> Event {
    let claim = Some(Claim::Status { buyable, discoverable: buyable });
    Event { claim, event_time: Some(at(seconds)), ..event(&format!("{buyable} at {seconds}"), "A") }
}

pub(crate) fn junk(bytes: impl AsRef<[u8]>) -> Verdict {
    decode(Record::whole(bytes.as_ref()), &Scope::default())
}

pub(crate) trait Message {
    fn verdict(self) -> Verdict;
}

impl Message for Verdict {
    fn verdict(self) -> Verdict {
        self
    }
}

impl Message for Event {
    fn verdict(self) -> Verdict {
        Verdict::Accept(self)
    }
}

pub(crate) fn arrival(messages: impl IntoIterator<Item = impl Message>) -> Arrival {
    Arrival { origin: "test".to_owned(), verdicts: messages.into_iter().map(Message::verdict).collect() }
}

/// A buyable item with this much stock. [`found`] names its listing.
pub(crate) fn stocked(quantity: i64) -> Value {
    json!({
        "summaries": [{"asin": "B0STOCKED", "status": ["BUYABLE", "DISCOVERABLE"]}],
        "fulfillmentAvailability": [{"fulfillmentChannelCode": "DEFAULT", "quantity": quantity}],
    })
}

/// An unbuyable item with these issues.
pub(crate) fn broken(codes: &[&str]) -> Value {
    let issues: Vec<_> = codes.iter().map(|code| json!({"code": code, "severity": "ERROR"})).collect();
    json!({"summaries": [{"asin": "B0BROKEN", "status": []}], "issues": issues})
}

pub(crate) fn found(name: &str, mut item: Value) -> ReadOutcome {
    let key = key(name);
    item["sku"] = json!(key.sku);
    item["summaries"][0]["marketplaceId"] = json!(key.marketplace_id);
    ReadOutcome::Observed(Observation::Found(Document::parse(&key, &item.to_string()).unwrap()))
}

pub(crate) fn failed() -> ReadOutcome {
    ReadOutcome::Failed { failure: Failure { error: "HTTP 500".to_owned(), isolate: false }, jitter: 0.0 }
}

pub(crate) fn confirm_after() -> Arc<[Duration]> {
    [60, 300].map(Duration::from_secs).into()
}

pub(crate) fn by_reconciler() -> ReadBy {
    ReadBy::Reconciler { confirm_after: confirm_after() }
}

pub(crate) fn gone() -> ReadOutcome {
    ReadOutcome::Observed(Observation::NotFound)
}

pub(crate) fn first(limit: usize) -> PageRequest {
    PageRequest { after: None, limit }
}

pub(crate) fn after(cursor: impl ToString, limit: usize) -> PageRequest {
    PageRequest { after: Some(cursor.to_string()), limit }
}

pub(crate) fn service(node: u64, sellers: &[&str]) -> Heartbeat {
    Heartbeat {
        node: NodeId::random(&mut fastrand::Rng::with_seed(node)),
        is_service: true,
        lease: LEASE,
        sellers: sellers.iter().map(|id| seller(id)).collect(),
        reading: [].into(),
        accounts: Vec::new(),
        queues: Vec::new(),
        failing_tasks: Vec::new(),
    }
}
