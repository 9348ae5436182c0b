//! No hot operation reads a whole table. A plan's text can call a walk over one seller's every row a search, so
//! these count what each operation's plans really do: SQLite's instructions, and PostgreSQL's rows.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use trueshelf_core::Scope;
use trueshelf_core::change::ChangeType;
use trueshelf_core::event::Event;
use trueshelf_core::listing::{Claim, Freshness, LossKind, ReasonCode, State};
use trueshelf_core::problem::{MuteTarget, Period, ProblemKind, ReportRequest};
use trueshelf_core::warehouse::LookupRequest;
use trueshelf_core::write::{NewCheck, Verdict};
use trueshelf_store::*;

use crate::conformance::writes::check;
use crate::lived_in::{LivedIn, kept_for, product};
use crate::postgres::Schema;
use crate::support::*;

const ROWS: u64 = 10_000;

type Work = Box<dyn Fn(Store, Fence) -> Pin<Box<dyn Future<Output = ()>>>>;

macro_rules! work {
    ($store:ident, $fence:ident; $($call:expr),+ $(,)?) => {
        vec![$((stringify!($call), Box::new(|$store: Store, $fence: Fence| -> Pin<Box<dyn Future<Output = ()>>> {
            Box::pin(async move {
                let _ = $fence;
                $call.await.unwrap();
            })
        }) as Work)),+]
    };
}

/// Each filter matches nothing, which is when a scan costs the most.
fn hot() -> Vec<(&'static str, Work)> {
    fn only(set: fn(&mut ListingFilter)) -> ListingFilter {
        let mut filter = ListingFilter::default();
        set(&mut filter);
        filter
    }
    fn problems(set: fn(&mut ProblemFilter)) -> ProblemFilter {
        let mut filter = ProblemFilter::default();
        set(&mut filter);
        filter
    }
    fn writes(set: fn(&mut WriteFilter)) -> WriteFilter {
        let mut filter = WriteFilter::default();
        set(&mut filter);
        filter
    }
    fn stock_event() -> Event {
        let claim = Some(Claim::Quantity { channel: "DEFAULT".into(), quantity: 5 });
        Event { claim, event_time: Some(at(0)), ..event("stock", "X5001") }
    }
    fn target() -> MuteTarget {
        MuteTarget {
            seller_id: seller("S1"),
            marketplace_id: None,
            sku: key("X1").sku,
            kind: ProblemKind::OutOfStock,
        }
    }
    fn next_hour() -> ReportRequest {
        let period = Period::new(at(1), at(3600), jiff::tz::TimeZone::UTC).unwrap();
        ReportRequest {
            seller_id: seller("S1"),
            marketplaces: Vec::new(),
            period,
            with_muted: true,
            limit: 10,
        }
    }
    fn past(sku: &str) -> PageRequest {
        after(hex::encode(serde_json::json!(["S1", "M1", sku]).to_string()), 10)
    }
    async fn read(store: &Store, fence: Fence) -> Result<Vec<Saved>> {
        let ticket = store.ticket(key("B"), fence).await?.unwrap();
        store.finish_reads(vec![Read { ticket, outcome: found("B", broken(&["1"])) }], by_reconciler()).await
    }
    work![store, fence;
        store.ingest(arrival([event("new", "X5000"), event("S1", "B")])),
        store.ingest(arrival([stock_event()])),
        store.add_writes(vec![NewCheck { accepted_at: Some(at(-600)), ..check("new", "B", 5) }, check("S1", "A", 5)], "test".into()),
        store.make_checked_due(vec![key("A").storefront()]),
        store.due(key("A").seller_id, vec![key("A").marketplace_id], fence, 40),
        store.due_among(vec![key("A"), key("B")], fence),
        store.due_storefronts(vec![key("A").storefront()]),
        read(&store, fence),
        store.heartbeat(service(0, &["S1", "S2"])),
        store.sweep_oldest(&key("A").storefront(), at(1), 2),
        store.overview(),
        store.outstanding(at(0), Duration::ZERO),
        store.retry_failing([seller("S1")].into()),
        store.alert_inputs(vec![key("A").storefront()]),
        store.join_wave(&seller("S1"), LossKind::Vanished, &confirm_after()),
        store.stock_due(key("A").storefront(), fence, 50),
        store.count_stock_due([key("A").storefront()].into(), at(0)),
        store.correct_future_times([key("A").storefront()].into()),
        store.sample(),
        store.index_for_search(10, 0),
        store.expire(kept_for(1000), 10),
        store.listing(key("X9999")),
        store.timeline(key("X9999"), first(10)),
        store.listing_as_of(key("X9999"), at(-10)),
        store.changes(ChangeFilter { sku: "NONE".parse().ok(), ..ChangeFilter::default() }, first(10)),
        store.changes(ChangeFilter { since: Some(at(1)), ..ChangeFilter::default() }, first(10)),
        store.destinations(),
        store.listings(ListingFilter::default(), first(10)),
        store.listings(only(|it| it.sku = "NONE".parse().ok()), first(10)),
        store.listings(only(|it| it.asins = vec!["NONE".into()]), first(10)),
        store.listings(only(|it| it.states = vec![State::Incomplete]), first(10)),
        store.listings(only(|it| it.freshnesses = vec![Freshness::Failing]), first(10)),
        store.listings(only(|it| it.issue_codes = vec!["NONE".into()]), first(10)),
        store.listings(only(|it| it.reason_codes = vec![ReasonCode::NoPrice]), first(10)),
        store.listings(only(|it| it.unbuyable = true), first(10)),
        store.listings(only(|it| it.sellers = vec![seller("S0"), seller("S2")]), first(10)),
        store.listings(only(|it| it.sellers = vec![seller("S1"), seller("S2")]), past("X9990")),
        store.listings(only(|it| it.asins = vec!["NONE".into(), "NOR".into()]), first(10)),
        store.listings(only(|it| it.states = vec![State::Incomplete, State::NotFound]), first(10)),
        store.listings(only(|it| it.freshnesses = vec![Freshness::Failing, Freshness::Unconfirmed]), first(10)),
        store.listings(only(|it| it.issue_codes = vec!["NONE".into(), "NOR".into()]), first(10)),
        store.listings(only(|it| it.reason_codes = vec![ReasonCode::NoPrice, ReasonCode::Suppressed]), first(10)),
        store.known_sellers([seller("S1"), seller("NONE")].into()),
        store.unbuyable(ReasonCode::NoPrice, None, first(10)),
        store.unbuyable_counts(None),
        store.problems(problems(|it| it.needs_attention = true), first(10)),
        store.problems(problems(|it| (it.open, it.sellers) = (Some(true), vec![seller("S1")])), first(10)),
        store.problems(problems(|it| it.sellers = vec![seller("S2")]), first(10)),
        store.problems(problems(|it| it.kinds = vec![ProblemKind::Suppressed]), first(10)),
        store.problems(problems(|it| it.issue_codes = vec!["NONE".into()]), first(10)),
        store.problems(problems(|it| it.sku = "X9999".parse().ok()), first(10)),
        store.problems(problems(|it| it.since = Some(at(1))), first(10)),
        store.open_kinds(vec![key("A"), key("X9999")]),
        store.mute(MuteScope::Sku(target()), NewMute { until: None, note: None, by: "test".into() }),
        store.report(next_hour()),
        store.writes(WriteFilter::default(), first(10)),
        store.writes(writes(|it| it.id = "NONE".parse().ok()), first(10)),
        store.writes(writes(|it| it.batch = "NONE".parse().ok()), first(10)),
        store.writes(writes(|it| it.sku = "NONE".parse().ok()), first(10)),
        store.writes(writes(|it| it.sellers = vec![seller("S0")]), first(10)),
        store.writes(writes(|it| it.verdicts = vec![Verdict::Rejected, Verdict::NeverShowed]), first(10)),
        store.count_writes(writes(|it| it.batch = "B7".parse().ok())),
        store.count_recent_writes(at(1)),
        store.write_standings(vec![1, 5000]),
        store.numbered_writes(vec![1]),
        store.changes(ChangeFilter::default(), first(10)),
        store.held_list(HeldFilter::default(), first(10)),
        store.look_up(LookupRequest::anything("P1")),
        store.recent_releases(None),
        store.resume_jobs(),
        store.ingest_catalog(CatalogArrival { origin: "test".into(), actor: "test".into(), messages: vec![product("P3", true)] }),
    ]
}

/// What a small client asks for beside a large one. The crowd is all S1's and W1's.
fn scoped() -> Vec<(&'static str, Work)> {
    fn small(store: &Store) -> Store {
        store.within(&Scope::only([seller("S0"), seller("S2")], ["W2".parse().unwrap()]))
    }
    fn empty(store: &Store) -> Store {
        store.within(&Scope::only([], []))
    }
    work![store, fence;
        small(&store).changes(ChangeFilter::default(), first(1000)),
        small(&store).changes(ChangeFilter { types: vec![ChangeType::Discovered], ..ChangeFilter::default() }, first(10)),
        small(&store).changes(ChangeFilter { sku: "A".parse().ok(), ..ChangeFilter::default() }, first(10)),
        small(&store).changes(ChangeFilter { since: Some(at(-1)), ..ChangeFilter::default() }, first(10)),
        small(&store).feed_mentions(seller("S0")),
        small(&store).overview(),
        small(&store).activity(Duration::from_secs(5), 60),
        small(&store).listings(ListingFilter::default(), first(1000)),
        small(&store).listings(ListingFilter { search: Some("none".into()), ..ListingFilter::default() }, first(10)),
        small(&store).listings(ListingFilter { states: vec![State::Buyable], ..ListingFilter::default() }, first(1000)),
        small(&store).unbuyable(ReasonCode::NoPrice, None, first(10)),
        small(&store).unbuyable_counts(None),
        small(&store).problems(ProblemFilter::default(), first(10)),
        small(&store).problems(ProblemFilter { kinds: vec![ProblemKind::OutOfStock], ..ProblemFilter::default() }, first(10)),
        small(&store).writes(WriteFilter::default(), first(10)),
        small(&store).count_writes(WriteFilter::default()),
        small(&store).count_recent_writes(at(-1)),
        small(&store).held_list(HeldFilter::default(), first(10)),
        small(&store).held_mark(),
        small(&store).bins(BinFilter::default(), first(10)),
        small(&store).warehouses(first(10)),
        small(&store).products(ProductFilter::default(), first(10)),
        small(&store).mismatches(Default::default(), first(10)),
        empty(&store).overview(),
        empty(&store).problems(ProblemFilter::default(), first(10)),
        empty(&store).count_writes(WriteFilter::default()),
    ]
}

/// What does read a whole table, to show that it would be noticed.
fn scan() -> Work {
    work![store, fence; store.verify()].remove(0).1
}

/// Many healthy listings, each with its event, its change, a closed problem and a live write; and as many settled messages, products and full bins.
async fn crowd(lived_in: &LivedIn, blob: &str) {
    let n = format!("WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS})");
    let (key, digest) = ("'S1', 'M1', 'X' || i", format!("CAST('X' || i AS {blob})"));
    let now = at(0).as_millisecond();
    for insert in [
        format!("listings (seller_id, marketplace_id, sku, state, generation, applied_generation, verified_at) SELECT {key}, 'buyable', 1, 1, {now}"),
        format!("snapshots (seller_id, marketplace_id, sku, saved_at, version, asin, facts) SELECT {key}, {now}, 1, 'B' || i, '{{}}'"),
        format!(
            "listing_history (seller_id, marketplace_id, sku, revision, saved_at, replaced_at, read_generation, state, version, is_whole, content)
             SELECT {key}, 0, {now}, {now}, 1, 'buyable', 1, 0, {digest}"
        ),
        format!(
            "problems (seller_id, marketplace_id, sku, kind, detail, opened_at, closed_at, preexisting)
             SELECT {key}, 'out_of_stock', '', {now} - i, {now}, 0"
        ),
        format!(
            "writes (seller_id, marketplace_id, sku, id, batch, kind, position, actor, received_at, accepted_at, deadline_at,
                     verdict, detail, settled_at, next_read_at, watched, memory, fields)
             SELECT {key}, 'W' || i, 'B' || i % 100, 'price', 0, '', {now}, {now} - i, {now},
                    'live', '', {now}, {now} + 3600000, 1, '{{\"fields\": []}}', '[]'"
        ),
        format!("listing_issues SELECT 'C' || i % 100, {key}"),
        format!("changes (seller_id, marketplace_id, sku, sequence, type, at, data) SELECT {key}, 1000 + i, 'listing.discovered', {now}, '{{}}'"),
        format!(
            "inbox (seller_id, marketplace_id, sku, identity, fingerprint, body, form, source, subscription, notification_id, kind, received_at)
             SELECT {key}, {digest}, {digest}, {digest}, '', '', '', '', '', {now}"
        ),
        format!(
            "held (digest, reason, detail, origin, count, first_at, last_at, resolved_at) SELECT {digest}, 'malformed', '', '', 1, 0, 0, {now}"
        ),
        format!(
            "bins (warehouse, folded, code, class, max_skus, occupants, auto, retired, open, walk) SELECT 'W1', 'x' || i, 'X' || i, 'standard', 1, 1, 1, 0, 0, {digest}"
        ),
    ] {
        lived_in.sql(&format!("{n} INSERT INTO {insert} FROM n"));
    }
    lived_in.sql(&format!("UPDATE feed SET head = {}", 1000 + ROWS));
    lived_in.shelf.sample().await.unwrap();
}

/// Gives the cost of some work on a store.
enum Meter {
    Sqlite { store: Store, steps: Arc<AtomicU64> },
    Postgres,
}

struct OneConnection(Mutex<rusqlite::Connection>);

#[async_trait::async_trait]
impl Executor for OneConnection {
    async fn run(&self, _: bool, transaction: Transaction<'_>) -> std::io::Result<()> {
        transaction(&self.0.lock());
        Ok(())
    }
}

impl Meter {
    fn on(home: &LivedIn) -> Self {
        let Database::Sqlite(path) = &home.shelf.database else { return Self::Postgres };
        let mut connection = rusqlite::Connection::open(path).unwrap();
        let steps = Arc::new(AtomicU64::new(0));
        let counter = steps.clone();
        connection.progress_handler(1, Some(move || counter.fetch_add(1, Relaxed) == u64::MAX)).unwrap();
        let store = Store::inline(Arc::new(OneConnection(connection.into())), Arc::new(|| at(0)));
        Self::Sqlite { store, steps }
    }

    async fn costs(home: &mut LivedIn, works: &[(&'static str, Work)]) -> Vec<(&'static str, u64)> {
        let meter = Self::on(home);
        if let Self::Postgres = meter {
            home.sql("VACUUM ANALYZE listings, snapshots, listing_history, listing_issues, problems, changes, inbox, held, bins,
                                     tallies, writes, search_queue, search_texts");
            home.shelf.close();
        }
        let mut costs = Vec::new();
        let mut before = meter.read(home).await;
        for (name, work) in works {
            let store = match &meter {
                Self::Sqlite { store, .. } => store.clone(),
                Self::Postgres => Store::connect(&home.shelf.database, Arc::new(|| at(0))).await.unwrap(),
            };
            work(store, home.fence).await;
            let after = meter.read(home).await;
            costs.push((*name, after - std::mem::replace(&mut before, after)));
        }
        home.shelf.reopen().await;
        costs
    }

    async fn read(&self, home: &LivedIn) -> u64 {
        if let Self::Sqlite { steps, .. } = self {
            return steps.load(Relaxed);
        }
        // A connection reports what it has read as it closes.
        let others = "SELECT count(*) FROM pg_stat_activity WHERE application_name = current_schema AND pid <> pg_backend_pid()";
        while home.sql(others) != ["0"] {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        let sql = "SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables WHERE schemaname = current_schema)
                        + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE schemaname = current_schema)";
        home.sql(sql)[0].parse().unwrap()
    }
}

async fn assert_no_scan(mut home: LivedIn, blob: &str) {
    crowd(&home, blob).await;
    let works = Vec::from_iter([("a scan", scan())].into_iter().chain(hot()).chain(scoped()));
    let mut scans = Meter::costs(&mut home, &works).await;
    scans.retain(|(_, cost)| *cost >= ROWS);
    assert!(matches!(scans[..], [("a scan", _)]), "{scans:#?}");
}

/// These cost more than the others, but no more when five times as many listings are due.
async fn assert_no_growth(mut home: LivedIn) {
    fn search(text: &str) -> ListingFilter {
        ListingFilter { search: Some(text.into()), ..ListingFilter::default() }
    }
    let works = work![store, fence;
        store.overview(),
        store.sample(),
        store.listings(search("nowhere"), first(10)),
        store.listings(search("é"), first(10)),
        store.listings(search("x1999"), first(10)),
        store.listings(search("x"), first(10)),
        store.listings(ListingFilter { states: vec![State::Unknown], ..search("nowhere") }, first(10)),
        store.listings(ListingFilter { states: vec![State::Incomplete], ..search("x") }, first(10)),
    ];
    let mut costs = Vec::new();
    for (from, to) in [(1, 2000), (2001, 10_000)] {
        // A few are backing off, so that their line is only partly due.
        home.sql(&format!(
            "WITH RECURSIVE n (i) AS (SELECT {from} UNION ALL SELECT i + 1 FROM n WHERE i < {to})
             INSERT INTO listings (seller_id, marketplace_id, sku, generation, cause, due_at)
             SELECT 'S1', 'M1', 'X' || i, 1, 1, {} + 100 - i FROM n",
            at(0).as_millisecond()
        ));
        while home.shelf.index_for_search(1000, 0).await.unwrap() {}
        costs.push(Meter::costs(&mut home, &works).await);
    }
    // The index keeps more segments as it grows, and each is one more seek.
    let grown = costs[0].iter().zip(&costs[1]).filter(|((_, few), (_, many))| *many > few * 3 / 2 + 500);
    assert_eq!(Vec::from_iter(grown), []);
}

#[tokio::test]
async fn no_hot_operation_scans_a_table_on_sqlite() {
    assert_no_scan(LivedIn::on(None).await, "BLOB").await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn no_hot_operation_scans_a_table_on_postgres() {
    assert_no_scan(LivedIn::on(Some(Schema::new())).await, "BYTEA").await;
}

#[tokio::test]
async fn status_and_search_cost_no_more_among_more_listings_on_sqlite() {
    assert_no_growth(LivedIn::on(None).await).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn status_and_search_cost_no_more_among_more_listings_on_postgres() {
    assert_no_growth(LivedIn::on(Some(Schema::new())).await).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn a_bulk_insert_leaves_few_tallies_on_postgres() {
    let home = LivedIn::on(Some(Schema::new())).await;
    crowd(&home, "BYTEA").await;
    assert_eq!(home.sql("SELECT pg_relation_size('tallies') / current_setting('block_size')::int"), ["1"]);
}
