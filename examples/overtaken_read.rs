//! A duplicate, a conflict, a restart, a read that an event overtakes, and a read that fails.
//!
//! Run it with `cargo run --example overtaken_read`. It prints the same JSON every time.

use serde_json::{Value, json};
use trueshelf::{Finished, Ingested, Key, ReadResult, Shelf};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[tokio::main]
async fn main() -> Result<()> {
    println!("{:#}", story().await?);
    Ok(())
}

async fn story() -> Result<Value> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("shelf.db");
    let red = Key::new("seller-A", "market-A", "SKU-RED")?;
    let mut story = Story { shelf: Shelf::open(&path).await?, watched: red.clone(), steps: Vec::new() };

    story.ingest("an event arrives", event("notice-001", &red, "10:00", "status")).await?;
    story.ingest("it arrives again", event("notice-001", &red, "10:00", "status")).await?;
    story
        .ingest("its identity arrives with other content", event("notice-001", &red, "10:00", "other"))
        .await?;
    story.read("the listing is read", "read-1").await?;
    story.ingest("an older event arrives late", event("notice-002", &red, "09:00", "late")).await?;

    drop(story.shelf);
    story.shelf = Shelf::open(&path).await?;
    let dirty = story.shelf.dirty_keys().await?.len();
    story.note("the program restarts", format!("{dirty} dirty key")).await?;

    let ticket = story.shelf.begin_read(&red).await?.ok_or("the key should be dirty")?;
    story.note("a read begins", format!("ticket for generation {}", ticket.generation())).await?;
    story.ingest("an event arrives during the read", event("notice-003", &red, "10:05", "newer")).await?;
    let finished = story.shelf.finish_read(ticket, answer(&red, "read-2")).await?;
    story.note("that read ends", name(finished)).await?;

    let ticket = story.shelf.begin_read(&red).await?.ok_or("the key should still be dirty")?;
    let finished = story.shelf.finish_read(ticket, ReadResult::failed(red.clone(), "timed out")).await?;
    story.note("the next read fails", name(finished)).await?;
    story.read("the listing is read again", "read-3").await?;

    // The same SKU is another listing for another seller, or in another store.
    for (id, seller, marketplace) in
        [("notice-004", "seller-B", "market-A"), ("notice-005", "seller-A", "market-B")]
    {
        story.watched = Key::new(seller, marketplace, "SKU-RED")?;
        let step = format!("an event arrives for {seller} in {marketplace}");
        story.ingest(&step, event(id, &story.watched, "10:10", "status")).await?;
        story.read("that listing is read", "read-1").await?;
    }

    let counts = story.shelf.counts().await?;
    Ok(json!({
        "steps": story.steps,
        "totals": {
            "inbox_rows": counts.inbox,
            "clean_keys": counts.listings - counts.dirty,
            "dirty_keys": counts.dirty,
            "held_messages": counts.held,
        },
    }))
}

/// A shelf, and a record of what each step did to one listing.
struct Story {
    shelf: Shelf,
    watched: Key,
    steps: Vec<Value>,
}

impl Story {
    async fn ingest(&mut self, step: &str, event: String) -> Result<()> {
        let outcome = match self.shelf.ingest(event).await? {
            Ingested::Held { reason, .. } => format!("held as {reason}"),
            other => format!("{other:?}").to_lowercase(),
        };
        self.note(step, outcome).await
    }

    async fn read(&mut self, step: &str, title: &str) -> Result<()> {
        let ticket = self.shelf.begin_read(&self.watched).await?.ok_or("the key should be dirty")?;
        let finished = self.shelf.finish_read(ticket, answer(&self.watched, title)).await?;
        self.note(step, name(finished)).await
    }

    async fn note(&mut self, step: &str, outcome: String) -> Result<()> {
        let listing = self.shelf.listing(&self.watched).await?.ok_or("the listing should be known")?;
        let document: Value = serde_json::from_str(listing.document.as_deref().unwrap_or("null"))?;
        self.steps.push(json!({
            "action": step,
            "outcome": outcome,
            "generation": listing.generation,
            "applied_generation": listing.applied_generation,
            "freshness": listing.freshness,
            "stored_read": document["summaries"][0]["itemName"],
        }));
        Ok(())
    }
}

fn name(finished: Finished) -> String {
    format!("{finished:?}").to_lowercase()
}

/// What an event adapter makes of a notification that it has checked.
fn event(id: &str, key: &Key, time: &str, hint: &str) -> String {
    let record = json!({
        "schema_version": 1,
        "source": "example:bus",
        "subscription": "example-subscription",
        "notification_id": id,
        "seller_id": key.seller_id(),
        "sku": key.sku(),
        "marketplace_id": key.marketplace_id(),
        "notification_type": "listing_status_changed",
        "event_time": format!("2026-09-16T{time}:00Z"),
        "payload": {"hint": hint},
    });
    record.to_string()
}

/// What a read adapter gets from getListingsItem. The title tells the reads apart.
fn answer(key: &Key, title: &str) -> ReadResult {
    let summary = json!({"marketplaceId": key.marketplace_id(), "status": ["BUYABLE"], "itemName": title});
    ReadResult::found(key.clone(), json!({"sku": key.sku(), "summaries": [summary]}).to_string())
}

#[tokio::test]
async fn the_story_is_the_same_every_time() {
    let recorded: Value = serde_json::from_str(include_str!("overtaken_read.json")).unwrap();
    assert_eq!(story().await.unwrap(), recorded);
}
