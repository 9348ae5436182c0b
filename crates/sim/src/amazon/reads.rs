//! The answer to a get or a search.

use super::call::Call;
use super::faults::Omitted;
use super::reply::Reply;
use super::search::Search;
use super::{Operation, State, item};

pub(super) fn look_up(call: &Call, state: &mut State, omitted: &Omitted) -> Result<Reply, Reply> {
    let (marketplace, datasets) = (call.query.marketplace()?, call.query.datasets()?);
    let shelf = state.truth.shelf(&call.seller, marketplace);
    let body = if call.operation == Operation::Get {
        let sku = &call.skus[0];
        let record = shelf.get(sku).ok_or_else(|| Reply::not_found(sku, marketplace))?;
        item::render(record, marketplace, &datasets)
    } else {
        let page = Search::parse(&call.seller, &call.query, &state.page_clock)?.run(shelf, omitted);
        page.render(marketplace, &datasets, &mut state.request_ids)
    };
    Ok(Reply::ok(&body))
}
