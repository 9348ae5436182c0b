//! Changing the register: take its lock, run the rules, and save what they give.
//!
//! There is one lock. Locks by warehouse or by bin would let more run at once, but one event spans
//! warehouses and one import can remap them, and writers already queue for the feed. With a single lock the
//! same inputs give the same bins on either database.

use trueshelf_core::event::catalog::{Event, Fate, Message};
use trueshelf_core::warehouse::{
    Action, ChangedAssignments, Counters, EventResult, ForcedEvent, ImportFile, ImportReport, ImportRequest,
    InboxEntry, Register,
};

use super::save::save;
use crate::new_change::NewChange;
use crate::ops::held;
use crate::sql::{Access, Tx, params};
use crate::{Error, Outcome, Result, Store};

/// After this many new rows PostgreSQL's statistics may be so wrong that it stops using the indexes.
const ANALYZE_FROM: usize = 2000;

/// Decoded catalogue messages that came by one way.
#[derive(Debug)]
pub struct CatalogArrival {
    /// The queue, route or file.
    pub origin: String,
    /// Who is recorded as having made their changes.
    pub actor: String,
    /// In the order in which they came.
    pub messages: Vec<Message>,
}

impl From<&EventResult> for Outcome {
    fn from(result: &EventResult) -> Self {
        match &result.held {
            Some(held) => held.into(),
            None if result.fate == Fate::Applied => Self::Accepted,
            None => Self::Duplicate,
        }
    }
}

impl Store {
    pub async fn act(&self, actor: String, action: Action) -> Result<ChangedAssignments> {
        self.write(move |tx| {
            let (changed, feed) = tx.with_long_idle_timeout(|| {
                let mut register = lock(tx, &actor)?;
                Ok((register.act(action)?, save(tx, register.into_writes())?))
            })?;
            tx.changes.extend(feed);
            Ok(changed)
        })
        .await
    }

    /// Stores and applies messages durably, and gives what became of each in order.
    pub async fn ingest_catalog(&self, arrival: CatalogArrival) -> Result<Vec<EventResult>> {
        self.write_as(Access::write_of(arrival.messages.len()), move |tx| ingest(tx, &arrival)).await
    }

    /// Applies events in order, whatever their time or type.
    pub async fn force_catalog(
        &self,
        events: Vec<Event>,
        actor: String,
        dry_run: bool,
    ) -> Result<Vec<ForcedEvent>> {
        if dry_run {
            return self.read(move |tx| Ok(preview(tx, &actor)?.force_events(events)?)).await;
        }
        self.write(move |tx| {
            let mut register = lock(tx, &actor)?;
            let forced = register.force_events(events)?;
            let feed = save(tx, register.into_writes())?;
            tx.changes.extend(feed);
            Ok(forced)
        })
        .await
    }

    /// Imports a file, or says all that is wrong with it.
    pub async fn import(&self, request: ImportRequest) -> Result<ImportReport> {
        let ImportRequest { import, bytes, options, origin, actor, dry_run } = request;
        let reading = tokio::task::spawn_blocking(move || ImportFile::read(import, &bytes, &options));
        let file = reading.await.map_err(Error::database)??;
        if !dry_run {
            return self.write(move |tx| import_file(tx, file, &origin, &actor)).await;
        }
        let (report, _) =
            self.read(move |tx| tx.with_long_idle_timeout(|| Ok(preview(tx, &actor)?.import(file)?))).await?;
        Ok(ImportReport { dry_run, ..report })
    }
}

/// Starts a change that will be saved, and keeps other writers off the register until the commit.
fn lock<'t>(tx: &'t Tx<'_>, actor: &str) -> Result<Register<'t>> {
    open(tx, actor, "SELECT entries, messages, latest FROM register {for update}")
}

/// Starts a change that will be dropped.
fn preview<'t>(tx: &'t Tx<'_>, actor: &str) -> Result<Register<'t>> {
    open(tx, actor, "SELECT entries, messages, latest FROM register")
}

fn open<'t>(tx: &'t Tx<'_>, actor: &str, select: &str) -> Result<Register<'t>> {
    let row = tx.one(select, params![])?;
    let counters = Counters {
        last_history_id: row.get("entries")?,
        last_inbox_id: row.get("messages")?,
        time: row.get("latest")?,
    };
    Ok(Register::open(tx, counters, tx.now, actor)?)
}

pub(super) fn ingest(
    tx: &mut Tx<'_>,
    CatalogArrival { origin, actor, messages }: &CatalogArrival,
) -> Result<Vec<EventResult>> {
    let mut register = lock(tx, actor)?;
    let (results, entries) = register.apply_messages(messages)?;
    tx.batch(
        "INSERT INTO catalog_inbox (id, message_id, fingerprint, origin, sent_at, received_at, outcome, body) {rows}",
        entries.iter().map(|InboxEntry { id, message, fingerprint, received_at, fate }| {
            let message_id = message.metadata.id.as_deref();
            let body = message.content.as_ref().ok().map(|event| event.body.as_slice());
            params![*id, message_id, fingerprint, origin.as_str(), message.metadata.sent_at, *received_at, *fate, body]
        }),
    )?;
    let feed = save(tx, register.into_writes())?;
    tx.changes.extend(feed);
    let to_hold = results.iter().zip(messages);
    held::keep(
        tx,
        origin,
        to_hold.filter_map(|(it, message)| Some((it.held.as_ref()?, Some(&message.metadata)))),
    )?;
    Ok(results)
}

pub(super) fn import_file(
    tx: &mut Tx<'_>,
    file: ImportFile,
    origin: &str,
    actor: &str,
) -> Result<ImportReport> {
    let (report, to_hold, feed) = tx.with_long_idle_timeout(|| {
        let mut register = lock(tx, actor)?;
        let (report, to_hold) = register.import(file)?;
        let writes = register.into_writes();
        let is_large = writes.history.len() + writes.bins.len() >= ANALYZE_FROM;
        let feed = save(tx, writes)?;
        if is_large {
            tx.script("", "ANALYZE (SKIP_LOCKED) bins, assignments, occupants, products, sku_classes")?;
        }
        Ok((report, to_hold, feed))
    })?;
    tx.changes.extend(feed);
    held::keep(tx, origin, to_hold.iter().map(|(held, metadata)| (held, Some(metadata))))?;
    Ok(report)
}

/// Puts every warehouse in manual mode. Gives how many there are, and the entries for the feed.
pub(crate) fn after_restore(tx: &Tx<'_>, actor: &str) -> Result<(u64, Vec<NewChange>)> {
    let mut register = lock(tx, actor)?;
    Ok((register.after_restore()?, save(tx, register.into_writes())?))
}
