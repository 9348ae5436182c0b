//! Scripted misbehaviour.

use std::time::Duration;

use fastrand::Rng;

use super::reply::Reply;
use super::{Flaw, Operation};

/// What a [`Fault`] does to a call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    /// Answers 500.
    ServerError,
    /// Answers 429, whatever quota is left. A download gets the file store's 503.
    Throttle,
    /// Answers 403 with empty details, as for a missing role. A download is told that its link has expired.
    Forbidden,
    /// Answers exactly this.
    Reply {
        status: u16,
        /// The body, which need not be JSON.
        body: String,
    },
    /// Adds to the latency.
    Delay(Duration),
    Hang,
    /// Leaves the fault's SKU out of search results, or every SKU if it names none.
    OmitFromSearch,
    /// Sends half of the answer's body, and breaks the connection.
    CutOff,
    /// An incident: a get answers 404 and a search finds nothing, for the fault's SKU or for every one.
    NotFound,
    /// An incident: the summary's `status` is empty, for the fault's SKU or for every one.
    EmptyStatus,
    /// Gets a search, or a read of several stores, wrong. A get for one store stays right.
    Mishandle(Flaw),
}

/// An [`Effect`] and the calls that meet it.
#[derive(Debug, Clone, PartialEq)]
#[must_use = "a fault does nothing until it is passed to `Amazon::fault`"]
pub struct Fault {
    pub(crate) effect: Effect,
    pub(crate) operation: Option<Operation>,
    pub(crate) seller: Option<String>,
    pub(crate) marketplace: Option<String>,
    pub(crate) sku: Option<String>,
    pub(crate) times: Option<u32>,
    pub(crate) chance: f64,
    pub(crate) on_any_operation: bool,
    pub(crate) skip: u32,
    pub(crate) after_effect: bool,
}

impl Fault {
    /// A fault on every get and search, but on no other call, until it is cleared.
    pub fn new(effect: Effect) -> Self {
        Self {
            effect,
            operation: None,
            seller: None,
            marketplace: None,
            sku: None,
            times: None,
            chance: 1.0,
            on_any_operation: false,
            skip: 0,
            after_effect: false,
        }
    }

    pub fn on(self, operation: Operation) -> Self {
        Self { operation: Some(operation), ..self }
    }

    /// On calls of every operation, token requests included.
    pub fn on_any_operation(self) -> Self {
        Self { operation: None, on_any_operation: true, ..self }
    }

    /// Lets this many matching calls pass first.
    pub fn skip(self, calls: u32) -> Self {
        Self { skip: calls, ..self }
    }

    /// Only on this matching call, counted from 1 and from when the fault is added.
    pub fn nth(self, call: u32) -> Self {
        self.skip(call.saturating_sub(1)).times(1)
    }

    /// The call has its effect, and only its answer is replaced. Without this, a replaced call changes nothing.
    pub fn after_effect(self) -> Self {
        Self { after_effect: true, ..self }
    }

    pub fn seller(self, seller: &str) -> Self {
        Self { seller: Some(seller.to_owned()), ..self }
    }

    /// Only on a call whose query names this marketplace and no other.
    pub fn marketplace(self, marketplace: &str) -> Self {
        Self { marketplace: Some(marketplace.to_owned()), ..self }
    }

    /// Only on a get of this SKU or another call that names it. [`Effect::OmitFromSearch`] and the
    /// incidents also cover searches that name no SKU.
    pub fn sku(self, sku: &str) -> Self {
        Self { sku: Some(sku.to_owned()), ..self }
    }

    /// Ends after striking this many calls.
    pub fn times(self, times: u32) -> Self {
        Self { times: Some(times), ..self }
    }

    /// Strikes each matching call with this probability.
    pub fn chance(self, chance: f64) -> Self {
        Self { chance, ..self }
    }

    fn covers(
        &self,
        operation: Operation,
        seller: &str,
        marketplaces: Option<&str>,
        skus: &[String],
    ) -> bool {
        let omits = self.effect == Effect::OmitFromSearch;
        let distorts = omits || matches!(self.effect, Effect::NotFound | Effect::EmptyStatus);
        self.times != Some(0)
            && (!omits || operation == Operation::Search)
            && self
                .operation
                .map_or(self.on_any_operation || operation.is_listing_read(), |only| only == operation)
            && self.seller.as_ref().is_none_or(|only| only == seller)
            && self.marketplace.as_deref().is_none_or(|only| Some(only) == marketplaces)
            && self.sku.as_ref().is_none_or(|only| skus.contains(only) || (distorts && skus.is_empty()))
    }
}

/// How an answer that looks sound differs from the truth.
#[derive(Default)]
pub(super) struct Distortion {
    pub(super) omitted: Skus,
    pub(super) without_status: Skus,
    pub(super) flaws: Vec<Flaw>,
}

/// Some SKUs, or all.
#[derive(Default)]
pub(super) struct Skus {
    all: bool,
    skus: Vec<String>,
}

impl Skus {
    /// No SKU stands for all.
    fn add(&mut self, sku: Option<&String>) {
        self.all |= sku.is_none();
        self.skus.extend(sku.cloned());
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.all && self.skus.is_empty()
    }

    pub(super) fn contains(&self, sku: &str) -> bool {
        self.all || self.skus.iter().any(|each| each == sku)
    }
}

/// What all the faults together do to one call.
#[derive(Default)]
pub(super) struct FaultOutcome {
    pub(super) delay: Duration,
    reply: Option<Reply>,
    after_effect: bool,
    cuts_off: bool,
    distortion: Distortion,
}

impl FaultOutcome {
    /// What becomes of a call that would otherwise be `perform`ed.
    pub(super) fn apply(self, perform: impl FnOnce(&Distortion) -> Reply) -> Reply {
        let reply = match self.reply {
            Some(replacement) if self.after_effect => {
                perform(&self.distortion);
                replacement
            }
            Some(replacement) => replacement,
            None => perform(&self.distortion),
        };
        Reply { is_cut_off: self.cuts_off, ..reply }
    }
}

pub(super) struct Faults {
    script: Vec<Fault>,
    rng: Rng,
}

impl Faults {
    pub(super) fn new(seed: u64) -> Self {
        Self { script: Vec::new(), rng: Rng::with_seed(seed) }
    }

    pub(super) fn add(&mut self, fault: Fault) {
        self.script.push(fault);
    }

    pub(super) fn clear(&mut self) {
        self.script.clear();
    }

    pub(super) fn clear_with(&mut self, effect: &Effect) {
        self.script.retain(|fault| fault.effect != *effect);
    }

    pub(super) fn trigger(
        &mut self,
        operation: Operation,
        seller: &str,
        marketplaces: Option<&str>,
        skus: &[String],
    ) -> FaultOutcome {
        let mut outcome = FaultOutcome::default();
        for fault in
            self.script.iter_mut().filter(|fault| fault.covers(operation, seller, marketplaces, skus))
        {
            if fault.skip > 0 {
                fault.skip -= 1;
                continue;
            }
            let reply = reply_for(&fault.effect, operation);
            if (reply.is_some() && outcome.reply.is_some()) || self.rng.f64() >= fault.chance {
                continue;
            }
            fault.times = fault.times.map(|times| times - 1);
            match (&fault.effect, &fault.sku) {
                (Effect::Delay(delay), _) => outcome.delay = outcome.delay.saturating_add(*delay),
                (Effect::OmitFromSearch | Effect::NotFound, sku) => {
                    outcome.distortion.omitted.add(sku.as_ref())
                }
                (Effect::EmptyStatus, sku) => outcome.distortion.without_status.add(sku.as_ref()),
                (Effect::Mishandle(flaw), _) => outcome.distortion.flaws.push(*flaw),
                (Effect::CutOff, _) => outcome.cuts_off = true,
                _ => (outcome.reply, outcome.after_effect) = (reply, fault.after_effect),
            }
        }
        self.script.retain(|fault| fault.times != Some(0));
        outcome
    }
}

/// What is sent in place of the true answer, for the effects that replace it.
fn reply_for(effect: &Effect, operation: Operation) -> Option<Reply> {
    Some(match (effect, operation) {
        (Effect::Delay(_) | Effect::CutOff | Effect::Mishandle(_), _) => return None,
        (Effect::OmitFromSearch | Effect::NotFound | Effect::EmptyStatus, _) => return None,
        (Effect::Hang, _) => Reply::SILENCE,
        (Effect::Reply { status, body }, _) => Reply::new(*status, body.clone()),
        (Effect::ServerError, Operation::Token) => {
            Reply::login_error(500, "server_error", "The server encountered a runtime error")
        }
        (Effect::Throttle, Operation::Token) => Reply::login_error(429, "slow_down", "Too many requests"),
        (Effect::Forbidden, Operation::Token) => Reply::login_error(403, "access_denied", "Access denied"),
        (Effect::ServerError, Operation::Download) => {
            Reply::file_store_error(500, "InternalError", "Please try again.")
        }
        (Effect::Throttle, Operation::Download) => {
            Reply::file_store_error(503, "SlowDown", "Reduce your request rate.")
        }
        (Effect::Forbidden, Operation::Download) => {
            Reply::file_store_error(403, "AccessDenied", "Request has expired")
        }
        (Effect::ServerError, _) => Reply::internal_failure(),
        (Effect::Throttle, _) => Reply::quota_exceeded(),
        (Effect::Forbidden, _) => Reply::forbidden(""),
    })
}
