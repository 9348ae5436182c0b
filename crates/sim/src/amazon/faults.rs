//! Scripted misbehaviour.

use std::time::Duration;

use fastrand::Rng;

use super::Operation;
use super::reply::Reply;

/// What a [`Fault`] does to a call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    /// Answers 500.
    ServerError,
    /// Answers 429, whatever quota is left.
    Throttle,
    /// Answers 403 with empty details, as for a missing role.
    Forbidden,
    /// Answers exactly this.
    Reply {
        /// The HTTP status.
        status: u16,
        /// The body, which need not be JSON.
        body: String,
    },
    /// Adds to the latency.
    Delay(Duration),
    /// Never answers.
    Hang,
    /// Leaves the fault's SKU out of search results, or every SKU if it names none.
    OmitFromSearch,
}

/// An [`Effect`] and the calls that meet it.
#[derive(Debug, Clone, PartialEq)]
#[must_use = "a fault does nothing until it is passed to `Amazon::fault`"]
pub struct Fault {
    pub(crate) effect: Effect,
    pub(crate) operation: Option<Operation>,
    pub(crate) seller: Option<String>,
    pub(crate) sku: Option<String>,
    pub(crate) times: Option<u32>,
    pub(crate) chance: f64,
}

impl Fault {
    /// A fault on every get and search, but not on token requests, until it is cleared.
    pub fn new(effect: Effect) -> Self {
        Self { effect, operation: None, seller: None, sku: None, times: None, chance: 1.0 }
    }

    /// Only on this operation.
    pub fn on(self, operation: Operation) -> Self {
        Self { operation: Some(operation), ..self }
    }

    /// Only for this seller.
    pub fn seller(self, seller: &str) -> Self {
        Self { seller: Some(seller.to_owned()), ..self }
    }

    /// Only on a get of this SKU or a search that names it. [`Effect::OmitFromSearch`] also covers searches
    /// that name no SKU.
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

    fn covers(&self, operation: Operation, seller: &str, skus: &[String]) -> bool {
        let omits = self.effect == Effect::OmitFromSearch;
        self.times != Some(0)
            && (!omits || operation == Operation::Search)
            && self.operation.map_or(operation != Operation::Token, |only| only == operation)
            && self.seller.as_ref().is_none_or(|only| only == seller)
            && self.sku.as_ref().is_none_or(|only| skus.contains(only) || (omits && skus.is_empty()))
    }
}

/// The SKUs that a search leaves out.
#[derive(Default)]
pub(super) struct Omitted {
    all: bool,
    skus: Vec<String>,
}

impl Omitted {
    pub(super) fn is_empty(&self) -> bool {
        !self.all && self.skus.is_empty()
    }

    pub(super) fn contains(&self, sku: &str) -> bool {
        self.all || self.skus.iter().any(|omitted| omitted == sku)
    }
}

/// What all the faults together do to one call.
#[derive(Default)]
pub(super) struct Mishap {
    pub(super) reply: Option<Reply>,
    pub(super) delay: Duration,
    pub(super) omitted: Omitted,
}

pub(super) struct Faults {
    script: Vec<Fault>,
    dice: Rng,
}

impl Faults {
    pub(super) fn new(seed: u64) -> Self {
        Self { script: Vec::new(), dice: Rng::with_seed(seed) }
    }

    pub(super) fn add(&mut self, fault: Fault) {
        self.script.push(fault);
    }

    pub(super) fn clear(&mut self) {
        self.script.clear();
    }

    pub(super) fn strike(&mut self, operation: Operation, seller: &str, skus: &[String]) -> Mishap {
        let mut mishap = Mishap::default();
        for fault in self.script.iter_mut().filter(|fault| fault.covers(operation, seller, skus)) {
            let reply = reply_for(&fault.effect, operation);
            if (reply.is_some() && mishap.reply.is_some()) || self.dice.f64() >= fault.chance {
                continue;
            }
            fault.times = fault.times.map(|times| times - 1);
            match (&fault.effect, &fault.sku) {
                (Effect::Delay(delay), _) => mishap.delay = mishap.delay.saturating_add(*delay),
                (Effect::OmitFromSearch, Some(sku)) => mishap.omitted.skus.push(sku.clone()),
                (Effect::OmitFromSearch, None) => mishap.omitted.all = true,
                _ => mishap.reply = reply,
            }
        }
        self.script.retain(|fault| fault.times != Some(0));
        mishap
    }
}

/// What is sent in place of the true answer, for the effects that replace it.
fn reply_for(effect: &Effect, operation: Operation) -> Option<Reply> {
    Some(match (effect, operation) {
        (Effect::Delay(_) | Effect::OmitFromSearch, _) => return None,
        (Effect::Hang, _) => Reply::SILENCE,
        (Effect::Reply { status, body }, _) => Reply { status: *status, body: body.clone() },
        (Effect::ServerError, Operation::Token) => {
            Reply::login_error(500, "server_error", "The server encountered a runtime error")
        }
        (Effect::Throttle, Operation::Token) => Reply::login_error(429, "slow_down", "Too many requests"),
        (Effect::Forbidden, Operation::Token) => Reply::login_error(403, "access_denied", "Access denied"),
        (Effect::ServerError, _) => Reply::internal_failure(),
        (Effect::Throttle, _) => Reply::quota_exceeded(),
        (Effect::Forbidden, _) => Reply::forbidden(""),
    })
}
