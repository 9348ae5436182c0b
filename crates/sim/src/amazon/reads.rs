//! The way of a get or a search: authorisation, quota, faults, and then the listings.

use std::time::Duration;

use axum::http::{HeaderMap, Uri, header};

use super::faults::Omitted;
use super::query::{Query, decode};
use super::reply::Reply;
use super::search::Search;
use super::{Operation, State, item};

const ITEMS_PATH: &str = "/listings/2021-08-01/items/";
const LONGEST_USER_AGENT: usize = 500;

pub(super) struct Read {
    pub(super) operation: Operation,
    pub(super) seller: String,
    /// For a get, exactly one.
    pub(super) skus: Vec<String>,
    query: Query,
    /// As when a SKU's slash was not encoded.
    has_extra_segments: bool,
}

impl Read {
    /// `None` if the path is not one of the Listings Items API.
    pub(super) fn parse(uri: &Uri) -> Option<Self> {
        let path = uri.path().strip_prefix(ITEMS_PATH)?;
        let (seller, sku) = path.split_once('/').unwrap_or((path, ""));
        let query = Query::parse(uri.query().unwrap_or_default());
        let (operation, skus) = match (sku, query.get("identifiersType")) {
            ("", Some("SKU")) => {
                (Operation::Search, query.list("identifiers").into_iter().map(String::from).collect())
            }
            ("", _) => (Operation::Search, Vec::new()),
            _ => (Operation::Get, vec![decode(sku)]),
        };
        Some(Self { operation, seller: decode(seller), skus, query, has_extra_segments: sku.contains('/') })
    }

    /// The answer, and the delay that faults add to it.
    pub(super) fn settle(&self, state: &mut State, headers: &HeaderMap) -> (Reply, Duration) {
        if let Err(refusal) = self.admit(state, headers) {
            return (refusal, Duration::ZERO);
        }
        let mishap = state.faults.strike(self.operation, &self.seller, &self.skus);
        let reply = mishap
            .reply
            .unwrap_or_else(|| self.look_up(state, &mishap.omitted).unwrap_or_else(|error| error));
        (reply, mishap.delay)
    }

    fn admit(&self, state: &mut State, headers: &HeaderMap) -> Result<(), Reply> {
        if self.has_extra_segments {
            return Err(Reply::forbidden(""));
        }
        let token = headers.get("x-amz-access-token").map(|token| token.to_str().unwrap_or_default());
        state.auth.authorise(token, &self.seller)?;
        if !headers
            .get(header::USER_AGENT)
            .is_some_and(|agent| (1..=LONGEST_USER_AGENT).contains(&agent.len()))
        {
            return Err(Reply::invalid_input("A 'user-agent' header of at most 500 characters is required."));
        }
        if state.quota.charge(self.operation, &self.seller) { Ok(()) } else { Err(Reply::quota_exceeded()) }
    }

    fn look_up(&self, state: &mut State, omitted: &Omitted) -> Result<Reply, Reply> {
        let (marketplace, datasets) = (self.query.marketplace()?, self.query.datasets()?);
        let shelf = state.truth.shelf(&self.seller, marketplace);
        let body = if self.operation == Operation::Get {
            let sku = &self.skus[0];
            let record = shelf.get(sku).ok_or_else(|| Reply::not_found(sku, marketplace))?;
            item::render(record, marketplace, &datasets)
        } else {
            let page = Search::parse(&self.seller, &self.query)?.run(shelf, omitted);
            page.render(marketplace, &datasets, &mut state.request_ids)
        };
        Ok(Reply::ok(&body))
    }
}
