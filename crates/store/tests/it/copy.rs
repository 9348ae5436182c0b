//! Moving from SQLite to PostgreSQL.

use std::sync::Arc;

use serde_json::{Value, json};
use trueshelf_core::Region;
use trueshelf_core::database::Copied;
use trueshelf_core::event::SellerScope;
use trueshelf_core::roster::StoredAccount;
use trueshelf_core::warehouse::LookupRequest;
use trueshelf_store::*;

use crate::conformance::writes::check;
use crate::postgres::Schema;
use crate::support::*;

/// A SQLite store with something in every table, whose one node has died.
async fn lived_in() -> Shelf {
    let shelf = Shelf::new().await;
    let fence = shelf.heartbeat(service(0, &["S1"])).await.unwrap().leases[&seller("S1")].fence;
    let calls = trueshelf_core::Calls { gets: 3, searches: 2, throttled: 1 };
    let (region, credentials) = (Region::Na, trueshelf_core::Credentials::Ok);
    let accounts = vec![AccountReport {
        seller_id: seller("S1"),
        region,
        fence,
        credentials,
        is_throttled: false,
        suspended: None,
        calls,
    }];
    shelf.heartbeat(Heartbeat { accounts, ..service(0, &["S1"]) }).await.unwrap();
    shelf.learn("A", fence, stocked(3)).await;
    shelf.learn("B", fence, broken(&["8541"])).await;
    let storefront = key("A").storefront();
    shelf.sweep_oldest(&storefront, at(1), 2).await.unwrap();
    shelf.read("A", fence, found("A", stocked(2))).await;
    crate::conformance::access::fill(&shelf).await;
    shelf.end_session([1; 32], at(3600)).await.unwrap();
    shelf.request_discovery([storefront].into()).await.unwrap();
    shelf.set_alerts(vec![crate::lived_in::alert("S1")]).await.unwrap();
    shelf.send([event("old", "C")]).await;
    shelf.send([junk(b"\xff\0"), junk("{")]).await;
    crate::conformance::register::fill(&shelf).await;
    shelf.record_destinations(vec![("erp".to_owned(), "webhook")]).await.unwrap();
    crate::conformance::destinations::skip_a_refusal(&shelf).await;
    shelf.add_writes(vec![check("1", "A", 5)], "ana".into()).await.unwrap();
    shelf.index_for_search(1, 0).await.unwrap();
    shelf.sample().await.unwrap();
    shelf.set_clock(60);
    shelf
}

async fn copy(source: &Shelf, target: &Schema) -> Result<Copied> {
    let (now, target) = (source.now(), target.on_given_clock());
    Store::copy(&source.database, &target, Arc::new(move || now), &mut fastrand::Rng::new(), |_, _| {}).await
}

async fn answers(shelf: &Shelf) -> Value {
    let listings = shelf.listings(ListingFilter::default(), first(10)).await.unwrap();
    let register = shelf.look_up(LookupRequest::anything("A1")).await.unwrap();
    json!([
        listings.page.items,
        listings.feed_cursor,
        register,
        format!("{:?}", shelf.listing_as_of(key("A"), at(0)).await.unwrap()),
        shelf.held().await,
        shelf.writes(WriteFilter::default(), first(10)).await.unwrap().items,
        shelf.feed().await,
        shelf.status().await
    ])
}

fn refusal(result: Result<Copied>) -> String {
    let Err(Error::CopyRefused(why)) = result else { panic!("expected a refusal, got {result:?}") };
    why
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn every_table_arrives_and_identities_cursors_and_ids_carry_on() {
    let (source, schema) = (lived_in().await, Schema::new());
    source.keep_upload("file", b"sku").await.unwrap();
    let job = "INSERT INTO register_jobs VALUES (1, 'ana', 'import', '', 0, 0); INSERT INTO register_steps VALUES (1, 0, x'00')";
    execute(&source.database, &(), job);
    let problems = "INSERT INTO mutes VALUES ('S1', 'A', 'no_price', '', 1, 0, 'ana', NULL);
                    INSERT INTO unread_periods (seller_id, started_at, ended_at, why) VALUES ('S1', 0, 1, '')";
    execute(&source.database, &(), problems);
    let account = StoredAccount {
        seller_id: seller("S3"),
        region: Region::Na,
        scope: SellerScope::default(),
        sealed_token: vec![0, 255],
        authorised_at: at(0),
    };
    source.add_account(account, "ana".into()).await.unwrap();
    source.set_paused(seller("S3"), true, "ana".into()).await.unwrap();
    source.note_recipient("erp".into(), [seller("S3")].into()).await.unwrap();
    execute(&source.database, &(), "INSERT INTO erased_sellers VALUES ('S4')");
    let (before, cursor) = (answers(&source).await, source.feed_head().await.unwrap());

    let copied = copy(&source, &schema).await.unwrap();
    assert!(copied.tables.values().all(|rows| *rows > 0), "{copied:?}");
    let on_target = "SELECT string_agg(tablename, ' ' ORDER BY tablename) FROM pg_tables WHERE schemaname = current_schema()";
    assert_eq!(copied.tables.into_keys().collect::<Vec<_>>().join(" "), schema.sql(on_target));

    let target = Shelf::on(schema.on_given_clock(), Box::new(())).await;
    target.set_clock(60);
    assert_eq!(answers(&target).await, before);
    assert_eq!(target.roster().await.unwrap().accounts[0].sealed_token, [0, 255]);
    assert_eq!(target.send([event("old", "C")]).await, [Outcome::Duplicate]);
    assert_eq!(target.add_writes(vec![check("2", "A", 6)], "ana".into()).await.unwrap().numbers, [2]);
    target.send([junk("new")]).await;
    assert_eq!(target.held().await.last().unwrap().id, 3);
    assert_eq!(target.changes(ChangeFilter::default(), after(cursor, 10)).await.unwrap().items.len(), 1);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn the_source_is_closed_to_new_programs_and_to_those_that_had_it_open() {
    let (source, schema) = (lived_in().await, Schema::new());
    copy(&source, &schema).await.unwrap();

    assert!(matches!(open(&source.database, || at(0)).await, Err(Error::Moved(_))));
    assert!(matches!(source.ingest(arrival([event("new", "A")])).await, Err(Error::Moved(_))));
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn a_live_node_on_either_side_or_data_in_the_target_refuses_the_copy() {
    let (source, schema) = (lived_in().await, Schema::new());
    source.heartbeat(service(0, &["S1"])).await.unwrap();
    assert!(refusal(copy(&source, &schema).await).contains("live on the source"));

    source.set_clock(120);
    let target = Shelf::on(schema.on_given_clock(), Box::new(())).await;
    target.set_clock(120);
    target.heartbeat(service(1, &["S1"])).await.unwrap();
    assert!(refusal(copy(&source, &schema).await).contains("live on the target"));

    source.set_clock(180);
    target.touch(&["A"]).await;
    assert!(refusal(copy(&source, &schema).await).contains("already holds data"));
    source.touch(&["A"]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn a_target_that_a_service_only_started_on_counts_as_empty() {
    let (source, schema) = (lived_in().await, Schema::new());
    let target = Shelf::on(schema.on_given_clock(), Box::new(())).await;
    target.expect_events([seller("S1")].into(), true).await.unwrap();
    target.set_alerts(vec![crate::lived_in::alert("S1")]).await.unwrap();

    let before = answers(&source).await;
    copy(&source, &schema).await.unwrap();
    let target = Shelf::on(schema.on_given_clock(), Box::new(())).await;
    target.set_clock(60);
    assert_eq!(answers(&target).await, before);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn a_copy_that_reads_back_differently_changes_neither_side() {
    let (source, schema) = (lived_in().await, Schema::new());
    open(&schema.on_given_clock(), || at(0)).await.unwrap();
    schema.sql(
        "CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.version = 7; RETURN NEW; END $$;
         CREATE TRIGGER spoil BEFORE INSERT ON snapshots FOR EACH ROW EXECUTE FUNCTION spoil()",
    );

    assert!(refusal(copy(&source, &schema).await).contains("`snapshots` read back differently"));
    assert_eq!(schema.sql("SELECT count(*) FROM inbox"), "0");
    source.touch(&["A"]).await;
}
