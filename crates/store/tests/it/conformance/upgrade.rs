//! A database that an earlier release made opens whole.

use std::sync::Arc;

use serde_json::json;
use trueshelf_core::event::{MessageKind, Verdict};
use trueshelf_core::listing::State;
use trueshelf_store::*;

use crate::support::*;

#[tokio::test]
async fn a_database_of_the_first_schema_keeps_its_rows_and_gains_the_register() {
    let (database, scratch) = empty_database();
    let (schema, bytes): (_, fn(&[u8]) -> String) = match database {
        Database::Sqlite(_) => (include_str!("../../../migrations/sqlite/0001_listings.sql"), |it| {
            format!("x'{}'", hex::encode(it))
        }),
        Database::Postgres(_) => (include_str!("../../../migrations/postgres/0001_listings.sql"), |it| {
            format!("'\\x{}'", hex::encode(it))
        }),
    };
    let Verdict::Hold(held) = junk("{") else { panic!("junk is held") };
    let [identity, fingerprint, digest] =
        [event("1", "A").identity.digest(), event("1", "A").fingerprint, held.digest].map(|it| bytes(&it.0));
    let body = bytes(b"{");
    let rows = format!(
        r#"INSERT INTO schema_version VALUES (1, 1, NULL);
           INSERT INTO feed VALUES (7, 1, 0);
           INSERT INTO changes VALUES (1, 'event.held', 5, NULL, NULL, '{{"id":1}}');
           INSERT INTO inbox VALUES ({identity}, 'amazon', 'app', 'sub', '1', {fingerprint}, 'status', 'S1', 'M1', 'A',
                                     NULL, NULL, 5, {body});
           INSERT INTO held (digest, reason, detail, origin, count, first_at, last_at, body)
               VALUES ({digest}, 'malformed', 'not valid JSON', 'queue', 2, 5, 6, {body});
           INSERT INTO listings (seller_id, marketplace_id, sku, state, generation, applied_generation, verified_at)
               VALUES ('S1', 'M1', 'A', 'buyable', 1, 1, 5);
           INSERT INTO snapshots VALUES ('S1', 'M1', 'A', 5, 1, 'B0A', '{{"asin":"B0A"}}', '{{"sku":"A"}}');
           INSERT INTO sellers VALUES ('S1', 1, 5);"#
    );
    execute(&database, &*scratch, &format!("{schema}{rows}"));
    let unmigrated = Store::connect(&database, Arc::new(|| at(0))).await.unwrap();
    assert!(matches!(unmigrated.check_schema().await, Err(Error::NotMigrated { found: 1, .. })));

    let shelf = Shelf::on(database, scratch).await;
    let listing = shelf.get("A").await;
    assert_eq!(
        (listing.state, listing.facts.asin, shelf.status().await.events),
        (State::Buyable, Some("B0A".into()), 1)
    );
    assert_eq!(shelf.send([event("1", "A").verdict(), junk("{")]).await[0], Outcome::Duplicate);
    let [held] = &shelf.held().await[..] else { panic!("the junk has its old row") };
    assert_eq!(
        (held.id, held.count, held.carries, held.body.as_deref()),
        (1, 3, MessageKind::Listings, Some("{"))
    );

    super::register::fill(&shelf).await;
    let feed = shelf.feed().await;
    assert_eq!((&feed[0]["data"], &feed[1]["data"]["after"]["bin"]), (&json!({"id": 1}), &json!("A1")));
    assert_eq!(feed[1]["cursor"], "00000007000000000002");
}
