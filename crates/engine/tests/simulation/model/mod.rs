//! The guarantees, written again from the manual with none of the product's logic.
//!
//! The model knows what each message means, because it saw it made, and what Amazon told each process. It
//! is shown each commit's rows, and asks whether that knowledge allows them.

mod bins;
mod calls;
mod causes;
mod clock;
mod feed;
mod items;
mod listing;
mod listings;
mod messages;
mod owners;
mod problems;
mod quota;
mod truth;
mod writes;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bytes::Bytes;
use jiff::Timestamp;
use tokio::time::Instant;
use trueshelf_sim::Amazon;
use trueshelf_store::ChangePage;

use crate::journal::{AssignmentRow, ListingRow, Row};
pub(crate) use bins::{BINS, Product};
pub(crate) use calls::Call;
pub(crate) use messages::{Meaning, Notice};
pub(crate) use writes::Wanted;

/// The fewest losses that make a wave.
const WAVE: usize = 10;

/// Seller, marketplace and SKU.
pub(crate) type Key = (String, String, String);
pub(crate) type ProcessId = usize;
/// The error says which guarantee is broken, and how.
type Verdict<T = ()> = Result<T, String>;

macro_rules! guarantee {
    ($number:expr, $holds:expr, $($how:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!("guarantee {} is broken: {}", $number, format_args!($($how)+)));
        }
    };
}
use guarantee;

/// What a process was started to do.
#[derive(Debug, PartialEq)]
pub(crate) enum Role {
    Node,
    /// With its delay.
    Refresh(Key, Duration),
    /// With the assignment whose version it names, if it names one.
    Warehouse(Option<AssignmentRow>),
    Observer,
}

/// The hard cases. A run in which one never came up has not tested it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::VariantArray)]
pub(crate) enum Sight {
    Crash,
    Freeze,
    Stall,
    CutOff,
    BrokenTable,
    LostEvent,
    StoredEvent,
    Redelivery,
    Conflict,
    Unusable,
    Secret,
    SavedRead,
    SavedSharedRead,
    FailedRead,
    OvertakenRead,
    SavedOvertakenRead,
    DeposedRead,
    ConfirmedLack,
    ForgottenKey,
    StoreLeftOut,
    SavedStock,
    SameFactsRespelled,
    TrueReason,
    OpenedProblem,
    ClosedProblem,
    SeveralProblems,
    PreexistingProblem,
    ProblemAwaitingStock,
    UnannouncedLoss,
    Wave,
    ReadInWave,
    RecoveredWave,
    ClockJump,
    TimeBroughtBack,
    TakeOverByJump,
    HandOver,
    TakeOver,
    QuotaUsedUp,
    LateCall,
    FeedEntryRead,
    CursorGone,
    StaleProduct,
    NoFreeBin,
    Draining,
    BinGivenUp,
    StaleAction,
    Sale,
    LiveWrite,
    LateWrite,
    UndoneWrite,
    RejectedWrite,
    SupersededWrite,
    WriteNeverShowed,
    UnclearWrite,
}

type Sights = BTreeMap<Sight, u64>;

fn count(sights: &mut Sights, sight: Sight) {
    *sights.entry(sight).or_default() += 1;
}

pub(crate) struct Model {
    clock: clock::Clock,
    roles: Vec<Role>,
    messages: messages::Messages,
    owners: owners::Owners,
    listings: listings::Listings,
    problems: problems::Problems,
    writes: writes::Writes,
    quota: quota::Quota,
    feed: feed::Feed,
    bins: bins::Register,
    pub(crate) trace: Vec<String>,
    pub(crate) sights: Sights,
    /// The first. The trace ends with it.
    pub(crate) failure: Option<String>,
}

impl Model {
    pub(crate) fn new() -> Self {
        Self {
            clock: clock::Clock::new(),
            roles: Vec::new(),
            messages: Default::default(),
            owners: Default::default(),
            listings: Default::default(),
            problems: Default::default(),
            writes: Default::default(),
            quota: Default::default(),
            feed: Default::default(),
            bins: Default::default(),
            trace: Vec::new(),
            sights: Sights::new(),
            failure: None,
        }
    }

    pub(crate) fn note(&mut self, line: String) {
        if self.failure.is_none() {
            self.trace.push(format!("{:>7} ms  {line}", self.clock.started.elapsed().as_millis()));
        }
    }

    pub(crate) fn see(&mut self, sight: Sight, detail: String) {
        count(&mut self.sights, sight);
        self.note(format!("{sight:?} {detail}"));
    }

    fn judge(&mut self, check: impl FnOnce(&mut Self) -> Verdict) {
        if self.failure.is_none() {
            self.failure = check(self).err();
        }
    }

    pub(crate) fn start(&mut self, role: Role) -> ProcessId {
        self.note(format!("p{} starts: {role:?}", self.roles.len()));
        self.roles.push(role);
        self.roles.len() - 1
    }

    pub(crate) fn keep_feed_for(&mut self, length: Duration) {
        self.feed.kept_for = length;
    }

    /// What the database's clock says.
    pub(crate) fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// Does nothing while the clock is ahead already.
    pub(crate) fn jump_clock(&mut self, by: Duration) {
        if self.clock.ahead.is_zero() {
            self.see(Sight::ClockJump, format!("by {by:?}"));
            self.clock.jump(by);
            self.quota.jump_clock();
        }
    }

    pub(crate) fn put_clock_back(&mut self) {
        if !std::mem::take(&mut self.clock.ahead).is_zero() {
            self.note("the clock is put back".into());
            self.listings.put_clock_back();
            self.owners.put_clock_back(self.clock.now());
        }
    }

    pub(crate) fn held_up(&mut self, process: ProcessId, until: Instant) {
        self.quota.held_up(process, until);
    }

    /// Learns of a message that is about to be sent. `forms` writes it, given its serial number.
    pub(crate) fn invent(
        &mut self,
        meaning: Meaning,
        forms: impl FnOnce(usize) -> Vec<String>,
    ) -> Vec<String> {
        self.note(format!("message {} is {meaning:?}", self.messages.next_serial()));
        self.messages.add(meaning, forms)
    }

    pub(crate) fn has_secret(&self) -> bool {
        self.messages.secret().is_some()
    }

    pub(crate) fn any_listing(&self, is_so: impl Fn(&ListingRow) -> bool) -> bool {
        self.listings.all.values().any(|listing| is_so(&listing.row))
    }

    pub(crate) fn count_listings(&self, seller: &str) -> usize {
        self.listings.all.keys().filter(|key| key.0 == seller).count()
    }

    pub(crate) fn awaiting_stock(&self) -> BTreeSet<Key> {
        let waiting = self.listings.all.iter().filter(|(_, listing)| listing.row.stock_due_at.is_some());
        waiting.map(|(key, _)| key.clone()).collect()
    }

    pub(crate) fn all_stored(&self) -> bool {
        self.messages.unstored().is_none()
    }

    pub(crate) fn offer(&mut self, process: ProcessId, body: &str) {
        let serial = self.messages.serial_of(body);
        self.note(format!("p{process} receives message {serial}"));
        if self.messages.is_stored(serial) {
            count(&mut self.sights, Sight::Redelivery);
        }
    }

    /// A push was answered, or a delete was asked of a queue.
    pub(crate) fn acknowledge(&mut self, body: &str, by_deleting: bool) {
        let serial = self.messages.serial_of(body);
        self.note(format!("message {serial} is {}", if by_deleting { "deleted" } else { "answered" }));
        self.judge(|model| model.messages.acknowledge(serial, by_deleting));
    }

    /// Learns of a check that is about to be sent, and gives its id.
    pub(crate) fn ask_for_check(&mut self, key: Key, wanted: Wanted) -> String {
        let id = self.writes.add(key, wanted);
        self.note(format!("that is {id}"));
        id
    }

    pub(crate) fn acknowledge_check(&mut self, id: &str) {
        self.note(format!("{id} is answered"));
        self.judge(|model| model.writes.acknowledge(id));
    }

    pub(crate) fn has_unsettled_check(&self) -> bool {
        self.writes.unsettled().is_some()
    }

    pub(crate) fn call(&mut self, process: ProcessId, call: &Call) {
        self.note(format!("p{process} calls {call}"));
        self.judge(|Self { clock, listings, owners, quota, sights, .. }| {
            quota.spend(process, call, sights)?;
            listings.start_read(process, call, clock.now().as_millisecond(), owners)
        });
    }

    /// None, if no whole answer reached the process.
    pub(crate) fn answer(&mut self, process: ProcessId, call: &Call, answer: Option<(u16, Bytes)>) {
        self.note(format!("p{process} gets {:?} from {call}", answer.as_ref().map(|(status, _)| status)));
        self.listings.end_read(process, call, answer, &self.owners, &mut self.sights);
    }

    /// Says whether the commit was more than a heartbeat.
    pub(crate) fn commit(&mut self, process: ProcessId, lines: Vec<String>, amazon: &Amazon) -> bool {
        let rows: Vec<Row> = lines.iter().map(|line| serde_json::from_str(line).unwrap()).collect();
        lines.into_iter().for_each(|line| self.note(format!("p{process} commits {line}")));
        self.judge(
            |Self {
                 clock, roles, messages, owners, listings, problems, writes, feed, bins, sights, ..
             }| {
                let now = clock.now();
                let news = messages.commit(&rows, sights)?;
                listings.notify(&news.notices, sights);
                if let (Role::Refresh(key, delay), false) = (&roles[process], rows.is_empty()) {
                    listings.refresh(key, (!delay.is_zero()).then(|| (now + *delay).as_millisecond()));
                }
                owners.commit(process, &rows, now, sights)?;
                writes.commit(process, &rows, listings, amazon, sights)?;
                let changed = listings.commit(process, &rows, now.as_millisecond(), owners, sights)?;
                problems.commit(&rows, listings, &changed, sights)?;
                let by_hand = matches!(roles[process], Role::Warehouse(_));
                if let (Role::Warehouse(Some(seen)), false) = (&roles[process], rows.is_empty()) {
                    bins.check_is_as(seen)?;
                }
                let moved = bins.commit(&rows, news.products, by_hand, sights)?;
                feed.commit(&rows, changed, moved, clock, sights)
            },
        );
        rows.iter().any(|row| !matches!(row, Row::Heartbeat {}))
    }

    /// The `nth` SKU, counting round, that the warehouse has or waits for.
    pub(crate) fn someone_in(&self, warehouse: &str, nth: usize) -> Option<AssignmentRow> {
        self.bins.live_in(warehouse).cycle().nth(nth).cloned()
    }

    pub(crate) fn feed_length(&self) -> usize {
        self.feed.len()
    }

    /// A reader that had read up to `position` was given this page.
    pub(crate) fn feed_page(&mut self, position: usize, page: &ChangePage) {
        self.note(format!("the reader gets {} entries after {position}", page.items.len()));
        page.items.iter().for_each(|_| count(&mut self.sights, Sight::FeedEntryRead));
        self.judge(|model| model.feed.page(position, page));
    }

    pub(crate) fn cursor_gone(&mut self, position: usize) {
        self.see(Sight::CursorGone, format!("after {position}"));
        self.judge(|model| model.feed.gone(position));
    }

    pub(crate) fn compare_with_amazon(&mut self, swept: bool, amazon: &Amazon) {
        self.judge(|model| {
            let unstored = model.messages.unstored();
            guarantee!(9, unstored.is_none(), "message {unstored:?} was never stored");
            let unsettled = model.writes.unsettled();
            guarantee!(9, unsettled.is_none(), "{unsettled:?} was never settled");
            guarantee!(9, swept, "the copy never came to rest");
            model.writes.compare(amazon)?;
            truth::compare(&model.listings, amazon, &mut model.sights)
        });
    }

    pub(crate) fn count_wrong(&self, amazon: &Amazon) -> usize {
        truth::wrong(&self.listings, amazon).count()
    }

    /// An incident left `lost` listings wrong, and there has since been time to read each once.
    pub(crate) fn check_recovery(&mut self, lost: usize, amazon: &Amazon) {
        self.judge(|Self { listings, sights, .. }| {
            guarantee!(9, lost >= WAVE, "a sweep during an incident found only {lost} losses");
            let wrong: Vec<_> = truth::wrong(listings, amazon).collect();
            guarantee!(9, wrong.is_empty(), "a follow-up interval after an incident, {wrong:?} are wrong");
            count(sights, Sight::RecoveredWave);
            Ok(())
        });
    }
}
