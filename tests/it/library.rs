//! The public Rust API.

use serde_json::json;
use tempfile::TempDir;
use trueshelf::{Error, Finished, Ingested, Key, ReadResult, Shelf, Ticket};
use trueshelf_sim::US;

fn key(sku: &str) -> Key {
    Key::new("ANN", US, sku).unwrap()
}

fn event(id: &str, key: &Key) -> String {
    let event = json!({
        "schema_version": 1, "source": "test", "subscription": "listings", "notification_id": id,
        "seller_id": key.seller_id(), "marketplace_id": key.marketplace_id(), "sku": key.sku(),
        "notification_type": "listing_status_changed", "event_time": "2026-03-02T09:14:05Z", "payload": {},
    });
    event.to_string()
}

fn item(sku: &str, attributes: &str) -> String {
    format!(r#"{{"sku": "{sku}", "summaries": [], "attributes": {attributes}}}"#)
}

fn found(sku: &str) -> ReadResult {
    ReadResult::found(key(sku), item(sku, "{}"))
}

/// A shelf on which JUG and MUG are dirty.
async fn shelf() -> (TempDir, Shelf) {
    let folder = tempfile::tempdir().unwrap();
    let shelf = Shelf::open(folder.path().join("shelf.db")).await.unwrap();
    for sku in ["JUG", "MUG"] {
        assert_eq!(shelf.ingest(event(sku, &key(sku))).await.unwrap(), Ingested::Accepted);
    }
    (folder, shelf)
}

async fn begin(shelf: &Shelf, sku: &str) -> Ticket {
    shelf.begin_read(&key(sku)).await.unwrap().expect("the key is dirty")
}

#[tokio::test]
async fn a_doubtful_result_is_refused_and_leaves_the_key_dirty_with_its_last_good_copy() {
    let (_folder, shelf) = shelf().await;
    shelf.finish_read(begin(&shelf, "MUG").await, found("MUG")).await.unwrap();
    let good = shelf.listing(&key("MUG")).await.unwrap().unwrap().document;
    shelf.ingest(event("later", &key("MUG"))).await.unwrap();

    let mug = |item: String| ReadResult::found(key("MUG"), item);
    let results = [
        found("JUG"),
        ReadResult::not_found(key("JUG")),
        ReadResult::found(Key::new("BOB", US, "MUG").unwrap(), item("MUG", "{}")),
        mug(item("JUG", "{}")),
        mug("{}".to_owned()),
        mug("<html>".to_owned()),
        mug(item("MUG", &format!(r#"{{"a": "{}"}}"#, "x".repeat(1 << 20)))),
        mug(item("MUG", &format!(r#"{{"a": {}{}}}"#, "[".repeat(63), "]".repeat(63)))),
    ];
    for (case, result) in results.into_iter().enumerate() {
        let finished = shelf.finish_read(begin(&shelf, "MUG").await, result).await;
        assert!(matches!(finished, Err(Error::ResultRefused(_))), "case {case}: {finished:?}");
        assert_eq!(shelf.dirty_keys().await.unwrap(), [key("JUG"), key("MUG")]);
        assert_eq!(shelf.listing(&key("MUG")).await.unwrap().unwrap().document, good);
    }
    assert_eq!(shelf.finish_read(begin(&shelf, "MUG").await, found("MUG")).await.unwrap(), Finished::Applied);
}

#[tokio::test]
async fn a_key_has_one_read_at_a_time() {
    let (_folder, shelf) = shelf().await;
    let (mug, jug) = (begin(&shelf, "MUG").await, begin(&shelf, "JUG").await);
    for _ in 0..2 {
        assert!(matches!(shelf.clone().begin_read(&key("MUG")).await, Err(Error::AlreadyReading(_))));
    }

    drop(mug);
    assert_eq!(shelf.finish_read(begin(&shelf, "MUG").await, found("MUG")).await.unwrap(), Finished::Applied);
    assert!(shelf.begin_read(&key("MUG")).await.unwrap().is_none());
    assert!(shelf.begin_read(&key("NEVER-SEEN")).await.unwrap().is_none());
    assert_eq!(shelf.finish_read(jug, found("JUG")).await.unwrap(), Finished::Applied);
}

#[tokio::test]
async fn an_overtaken_read_is_dropped() {
    let (_folder, shelf) = shelf().await;
    let ticket = begin(&shelf, "MUG").await;
    shelf.ingest(event("later", &key("MUG"))).await.unwrap();
    assert_eq!(shelf.finish_read(ticket, found("MUG")).await.unwrap(), Finished::Overtaken);
    let listing = shelf.listing(&key("MUG")).await.unwrap().unwrap();
    assert_eq!((listing.state, listing.freshness, listing.generation), ("unknown", "dirty", 2));
}

#[tokio::test]
async fn a_seller_is_another_shelfs_only_while_that_one_reads_it() {
    let (folder, first) = shelf().await;
    let second = Shelf::open(folder.path().join("shelf.db")).await.unwrap();
    let ticket = begin(&first, "MUG").await;

    assert!(matches!(second.begin_read(&key("JUG")).await, Err(Error::OwnedElsewhere(_))));
    let bobs = Key::new("BOB", US, "POT").unwrap();
    second.ingest(event("bob", &bobs)).await.unwrap();
    assert!(second.begin_read(&bobs).await.unwrap().is_some());

    assert_eq!(first.finish_read(ticket, found("MUG")).await.unwrap(), Finished::Applied);
    assert_eq!(
        second.finish_read(begin(&second, "JUG").await, found("JUG")).await.unwrap(),
        Finished::Applied
    );
}

#[tokio::test]
async fn what_is_no_event_is_held() {
    let (_folder, shelf) = shelf().await;
    for bytes in [&b""[..], b"{", b"\xFF", b"[]"] {
        let ingested = shelf.ingest(bytes).await.unwrap();
        assert!(matches!(ingested, Ingested::Held { reason: "malformed", .. }), "{ingested:?}");
    }
    let counts = shelf.counts().await.unwrap();
    assert_eq!((counts.inbox, counts.held), (2, 4));
}
