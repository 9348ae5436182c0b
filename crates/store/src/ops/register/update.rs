//! Changing the register: take its lock, run the rules, and save what they give.
//!
//! There is one lock. Locks by warehouse or by bin would let more run at once, but one event spans
//! warehouses and one import can remap them, and writers already queue for the feed. With a single lock the
//! same inputs give the same bins on either database.

use std::sync::Arc;

use trueshelf_core::event::catalog::{Event, Fate, Message};
use trueshelf_core::warehouse::{
    Action, ChangedAssignments, Counters, EventResult, ForcedEvent, InboxEntry, Register, Seen,
};

use super::jobs::{self, JobId, NewJob};
use super::save::save;
use super::source;
use crate::ops::held;
use crate::sql::{Access, Asked, Tx, params};
use crate::{Group, Mergeable, Outcome, Result, Store};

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

impl Mergeable for CatalogArrival {
    type Answer = Vec<EventResult>;
    /// A second group could only wait for the register's lock.
    const AT_ONCE: usize = 1;
    /// Senders that the last commit has just answered would else all miss the next.
    const TAKES_LATECOMERS: bool = true;

    fn size(&self) -> usize {
        self.messages.len()
    }

    async fn run(store: Store, group: Arc<Group<Self>>) -> Result<Vec<Vec<EventResult>>> {
        let storing = store.when_register_is_free(group.access(), move |tx| {
            ingest(tx, &Vec::from_iter(group.members().iter().map(|it| &**it))).map(|all| group.split(all))
        });
        storing.await
    }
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
    /// Acts, unless something is no longer as its sender has `seen` it.
    pub async fn act(&self, actor: String, action: Action, seen: Vec<Seen>) -> Result<ChangedAssignments> {
        if action.only_warehouse().is_none() {
            self.require_everything()?;
        }
        let step_size = self.step_size;
        let job = NewJob { actor, cause: (&action).into(), origin: String::new(), exclusive: true };
        let starting = self.when_register_is_free(Access::Write, move |tx| {
            job.start(tx, step_size, |_, register| Ok(((), register.act(action.clone(), &seen)?)))
        });
        let ((), started) = starting.await?;
        self.finish(started).await
    }

    /// Stores and applies messages durably, and gives what became of each in order.
    pub async fn ingest_catalog(&self, arrival: CatalogArrival) -> Result<Vec<EventResult>> {
        self.require_everything()?;
        self.mergers.catalog.run(self, arrival).await
    }

    /// Applies events in order, whatever their time or type.
    pub async fn force_catalog(
        &self,
        events: Vec<Event>,
        actor: String,
        dry_run: bool,
    ) -> Result<Vec<ForcedEvent>> {
        self.require_everything()?;
        if dry_run {
            return self.read(move |tx| Ok(preview(tx, &actor)?.force_events(events)?)).await;
        }
        self.when_register_is_free(Access::Write, move |tx| {
            let mut register = lock(tx, &actor, None)?;
            let forced = register.force_events(events.clone())?;
            let writes = register.into_writes();
            save(tx, writes, "").map(|()| forced)
        })
        .await
    }
}

/// Starts a change that will be saved, and keeps other writers off the register until the commit. Fails if a job has
/// the register to itself, unless that is the caller's `own`.
pub(super) fn lock<'t>(tx: &'t Tx<'_>, actor: &str, own: Option<JobId>) -> Result<Register<'t>> {
    Opening::send(tx, "{for update}")?.lock(tx, actor, own)
}

/// Starts a change that will be dropped.
pub(super) fn preview<'t>(tx: &'t Tx<'_>, actor: &str) -> Result<Register<'t>> {
    Opening::send(tx, "")?.open(tx, actor).map(|(register, _)| register)
}

/// The queries that every change starts with. Whatever is asked after them sees the register as the lock found it.
struct Opening {
    counters: Asked,
    directory: Asked,
}

impl Opening {
    fn send(tx: &Tx<'_>, lock: &str) -> Result<Self> {
        let sql = format!("SELECT entries, messages, latest, held_by FROM register {lock}");
        Ok(Self { counters: tx.ask(&sql, params![])?, directory: source::ask_directory(tx)? })
    }

    fn lock<'t>(self, tx: &'t Tx<'_>, actor: &str, own: Option<JobId>) -> Result<Register<'t>> {
        match self.open(tx, actor)? {
            (_, Some(job)) if Some(job) != own => Err(jobs::busy(tx)?),
            (register, _) => Ok(register),
        }
    }

    /// Also gives the job that has the register to itself.
    fn open<'t>(self, tx: &'t Tx<'_>, actor: &str) -> Result<(Register<'t>, Option<JobId>)> {
        let row = tx.only_answer(self.counters)?;
        let counters = Counters {
            last_history_id: row.get("entries")?,
            last_inbox_id: row.get("messages")?,
            time: row.get("latest")?,
        };
        let register = Register::open(tx, source::directory(tx, self.directory)?, counters, tx.now, actor);
        Ok((register, row.get::<Option<u64>>("held_by")?.map(JobId)))
    }
}

/// Gives what became of each message of each arrival, in order.
pub(super) fn ingest(tx: &mut Tx<'_>, arrivals: &[&CatalogArrival]) -> Result<Vec<EventResult>> {
    let all = arrivals.iter().flat_map(|arrival| arrival.messages.iter().map(move |it| (*arrival, it)));
    let (origins, messages): (Vec<_>, Vec<_>) =
        all.map(|(arrival, it)| (arrival.origin.as_str(), (arrival.actor.as_str(), it))).unzip();
    let opening = Opening::send(tx, "{for update}")?;
    let inbox = source::ask_inbox(tx, messages.iter().filter_map(|(_, it)| it.metadata.id.as_deref()))?;
    let mut register = opening.lock(tx, "", None)?;
    let (results, entries) = register.apply_messages(&messages, source::inbox(tx, inbox)?)?;
    tx.batch(
        "INSERT INTO catalog_inbox (id, message_id, fingerprint, origin, sent_at, received_at, outcome, body) {rows}",
        entries.iter().map(|InboxEntry { id, position, fingerprint, received_at, fate }| {
            let (_, Message { metadata, content }) = messages[*position];
            let body = content.as_ref().ok().map(|event| event.body.as_slice());
            params![*id, metadata.id.as_deref(), fingerprint, origins[*position], metadata.sent_at, *received_at, *fate, body]
        }),
    )?;
    let writes = register.into_writes();
    // Only an import holds anything in its writes.
    save(tx, writes, "")?;
    let to_hold = results.iter().zip(origins).zip(messages);
    held::keep_each(
        tx,
        to_hold.filter_map(|((it, origin), (_, message))| {
            Some((origin, it.held.as_ref()?, Some(&message.metadata)))
        }),
    )?;
    Ok(results)
}

/// Puts every warehouse in manual mode, and gives how many there are. The jobs that the backup has are abandoned,
/// as is any that this leaves.
pub(crate) fn after_restore(tx: &mut Tx<'_>, actor: &str) -> Result<u64> {
    let holder =
        tx.one("SELECT held_by FROM register {for update}", params![])?.scalar::<Option<u64>>()?.map(JobId);
    let mut register = lock(tx, actor, holder)?;
    let warehouses = register.after_restore()?;
    let mut writes = register.into_writes();
    let steps = std::mem::take(&mut writes.steps);
    save(tx, writes, "")?;
    if !steps.is_empty() {
        let job =
            NewJob { actor: actor.to_owned(), cause: "restore", origin: String::new(), exclusive: false };
        jobs::put_first(tx, job.insert(tx)?, &Vec::from(steps))?;
    }
    tx.execute("UPDATE register_jobs SET touched_at = 0", params![]).map(|()| warehouses)
}
