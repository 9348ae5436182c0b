//! Puts, patches and deletes. Amazon accepts one at once, and what becomes of it afterwards is its [`Fate`].
//!
//! A write takes up to two steps: it is recorded in `attributes`, and it goes live. No task takes them. Whoever
//! next looks at the simulator first takes the steps that are due, each dated as if it had been on time.

mod edit;
mod effect;
mod fate;
mod normalise;
mod request;
mod schedule;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use self::edit::Edit;
pub use self::fate::Fate;
use self::request::Refusal;
pub use self::request::Write;
pub(super) use self::schedule::{Writes, take_due_steps};
use super::call::Call;
use super::reply::{Content, Reply};
use super::state::State;
use super::truth::Key;
use super::{Amazon, Notification, Operation, ShopperView, item};

/// A write that Amazon accepted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Submission {
    pub submission_id: String,
    pub operation: Operation,
    pub seller: String,
    pub marketplace: String,
    pub sku: String,
    pub accepted_at: Timestamp,
    /// `live`, `rejected`, `recorded` or `dropped`.
    pub fate: &'static str,
}

impl Amazon {
    /// Takes a write with this fate, past tokens, quota and faults, and gives the body of Amazon's answer.
    pub fn submit(&self, seller: &str, marketplace: &str, sku: &str, write: &Write, fate: Fate) -> Value {
        let key = Key { seller, marketplace, sku };
        let reply = answer(&mut self.state(), key, write, Mode::Submit(Some(fate)));
        let Content::Json(body) = reply.body else { unreachable!("a write is answered in JSON") };
        serde_json::from_str(&body).expect("the simulator wrote it")
    }

    /// Decides what becomes of the writes that arrive over HTTP from now on. At first they go live at once.
    pub fn set_usual_fate(&self, fate: Fate) {
        self.state().writes.fates.usual = fate;
    }

    /// Decides what becomes of the next write over HTTP, or the next of this seller or SKU. Several play in order.
    pub fn plan_write(&self, seller: Option<&str>, sku: Option<&str>, fate: Fate) {
        self.state().writes.fates.plan(seller, sku, fate);
    }

    /// The latest 10,000 accepted writes, oldest first.
    pub fn submissions(&self) -> Vec<Submission> {
        self.state().writes.log.iter().cloned().collect()
    }

    /// The notifications that writes have caused since this was last called, up to the latest 10,000.
    /// [`serve`](crate::serve) calls it if it has a queue.
    pub fn take_notifications(&self) -> Vec<Notification> {
        self.state().writes.outbox.drain(..).collect()
    }

    /// The latest 1,000 states in which a shopper could have found the listing, oldest first, whatever the lag.
    pub fn shopper_saw(&self, seller: &str, marketplace: &str, sku: &str) -> Vec<ShopperView> {
        self.state().truth.shopper_saw(Key { seller, marketplace, sku })
    }
}

enum Mode {
    Preview,
    /// With no fate, it gets the one that is planned.
    Submit(Option<Fate>),
}

pub(super) fn receive(call: &Call, state: &mut State) -> Result<Reply, Reply> {
    let key = Key { seller: &call.seller, marketplace: call.query.marketplace()?, sku: &call.skus[0] };
    if !state.sellers.sells_in(call, key.marketplace) {
        return Err(super::query::invalid("marketplaceIds"));
    }
    let write = match call.operation {
        Operation::Put => Write::Put(call.json()?),
        Operation::Patch => Write::Patch(call.json()?),
        _ => return Ok(answer(state, key, &Write::Delete, Mode::Submit(None))),
    };
    let is_preview = !call.query.choices("mode", &["VALIDATION_PREVIEW"])?.is_empty();
    Ok(answer(state, key, &write, if is_preview { Mode::Preview } else { Mode::Submit(None) }))
}

fn answer(state: &mut State, key: Key<'_>, write: &Write, mode: Mode) -> Reply {
    let submission_id = state.writes.ids.hex();
    let (status, issues) = match (Edit::parse(write, key.marketplace), mode) {
        (Err(Refusal::Malformed(why)), _) => return Reply::invalid_input(&why),
        (Err(Refusal::Invalid(issue)), _) => ("INVALID", vec![item::issue(&issue, key.marketplace)]),
        (Ok(_), Mode::Preview) => ("VALID", Vec::new()),
        (Ok(edit), Mode::Submit(fate)) => {
            let fate = fate.unwrap_or_else(|| state.writes.fates.next(key));
            let submission = Submission {
                submission_id: submission_id.clone(),
                operation: write.operation(),
                seller: key.seller.to_owned(),
                marketplace: key.marketplace.to_owned(),
                sku: key.sku.to_owned(),
                accepted_at: state.clock.now(),
                fate: fate.name(),
            };
            state.writes.accept(submission, edit, fate);
            ("ACCEPTED", Vec::new())
        }
    };
    Reply::ok(&json!({ "sku": key.sku, "status": status, "submissionId": submission_id, "issues": issues }))
}
