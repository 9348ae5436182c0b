//! Guarantee 5, as far as it says that one process owns a seller at a time.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use super::{ProcessId, Sight, Sights, Verdict, count, guarantee};
use crate::journal::Row;

const LEASE: Duration = Duration::from_secs(10);

/// One process's unbroken hold on one seller.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Term {
    process: ProcessId,
    fence: u64,
}

#[derive(Default)]
pub(super) struct Owners {
    /// In true time, and by the database's clock.
    heartbeats: BTreeMap<ProcessId, (Instant, Timestamp)>,
    terms: BTreeMap<String, Term>,
    fences: BTreeMap<String, u64>,
}

impl Owners {
    /// None, unless `process` owns the seller.
    pub(super) fn term(&self, process: ProcessId, seller: &str) -> Option<Term> {
        self.terms.get(seller).copied().filter(|term| term.process == process)
    }

    /// The leases that it dated ahead are cut short, and so end with the next jump like any other.
    pub(super) fn put_clock_back(&mut self, now: Timestamp) {
        self.heartbeats.values_mut().for_each(|(_, dated)| *dated = now.min(*dated));
    }

    pub(super) fn commit(
        &mut self,
        process: ProcessId,
        rows: &[Row],
        now: Timestamp,
        sights: &mut Sights,
    ) -> Verdict {
        for row in rows {
            match row {
                Row::Heartbeat {} => drop(self.heartbeats.insert(process, (Instant::now(), now))),
                Row::Lease { seller, held: 0, .. } => {
                    guarantee!(
                        5,
                        self.term(process, seller).is_some(),
                        "p{process} freed another's {seller}"
                    );
                    self.terms.remove(seller);
                    count(sights, Sight::HandOver);
                }
                Row::Lease { seller, fence, .. } => {
                    let last = self.fences.insert(seller.clone(), *fence);
                    guarantee!(5, last < Some(*fence), "the fence of {seller} didn't rise from {last:?}");
                    if let Some(old) = self.terms.insert(seller.clone(), Term { process, fence: *fence }) {
                        let (heard, dated) = self.heartbeats[&old.process];
                        let silence = heard.elapsed();
                        // A jump ahead ends every lease, for as long as the clock stays there.
                        let has_ended = silence >= LEASE || now >= dated + LEASE;
                        guarantee!(5, has_ended, "{seller} was taken from {old:?} after {silence:?}");
                        if silence < LEASE {
                            count(sights, Sight::TakeOverByJump);
                        }
                        count(sights, Sight::TakeOver);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}
