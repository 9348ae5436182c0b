//! The record of calls, for tests to assert on.

use std::collections::{BTreeMap, VecDeque};

use serde::Serialize;
use tokio::time::Instant;

use super::Operation;
use crate::marketplace::Region;

const REQUESTS_KEPT: usize = 10_000;

/// Counts of calls, whatever their answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Calls {
    pub tokens: u64,
    /// Calls of `getListingsItem`.
    pub gets: u64,
    /// Calls of `searchListingsItems`.
    pub searches: u64,
    /// How many calls of any operation were answered 429.
    pub throttled: u64,
}

impl Calls {
    fn count(&mut self, request: &Request) {
        match request.operation {
            Operation::Token => self.tokens += 1,
            Operation::Get => self.gets += 1,
            Operation::Search => self.searches += 1,
            _ => {}
        }
        self.throttled += u64::from(request.status == 429);
    }
}

/// One call, as recorded when it arrived.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    /// When it arrived.
    pub at: Instant,
    pub operation: Operation,
    /// The seller in the path, or the owner of the token or file. Empty for a grantless call.
    pub seller: String,
    /// The selling region that its host or path named.
    pub region: Option<Region>,
    /// The SKUs that it named, decoded.
    pub skus: Vec<String>,
    /// The path and query as they were sent.
    pub target: String,
    /// The status of its answer, sent or still to be sent; 0 for a call that hangs.
    pub status: u16,
}

#[derive(Default)]
pub(super) struct CallLog {
    total: Calls,
    by_seller: BTreeMap<String, Calls>,
    by_operation: BTreeMap<Operation, u64>,
    requests: VecDeque<Request>,
}

impl CallLog {
    pub(super) fn record(&mut self, request: Request) {
        self.total.count(&request);
        self.by_seller.entry(request.seller.clone()).or_default().count(&request);
        *self.by_operation.entry(request.operation).or_default() += 1;
        if self.requests.len() == REQUESTS_KEPT {
            self.requests.pop_front();
        }
        self.requests.push_back(request);
    }

    pub(super) fn calls(&self) -> Calls {
        self.total
    }

    pub(super) fn calls_of(&self, seller: &str) -> Calls {
        self.by_seller.get(seller).copied().unwrap_or_default()
    }

    pub(super) fn by_operation(&self) -> &BTreeMap<Operation, u64> {
        &self.by_operation
    }

    pub(super) fn requests(&self) -> Vec<Request> {
        self.requests.iter().cloned().collect()
    }
}
