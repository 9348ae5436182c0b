//! The answer to a get or a search.

use super::call::Call;
use super::faults::Distortion;
use super::reply::Reply;
use super::search::Search;
use super::state::State;
use super::{Operation, item};

pub(super) fn look_up(call: &Call, state: &mut State, distortion: &Distortion) -> Result<Reply, Reply> {
    let marketplace = call.query.marketplace()?;
    let datasets = call.query.datasets()?;
    let index = state.truth.visible(&call.seller, marketplace);
    let body = if call.operation == Operation::Get {
        let sku = &call.skus[0];
        let shown = index.get(sku).filter(|_| !distortion.omitted.contains(sku));
        let record = shown.ok_or_else(|| Reply::not_found(sku, marketplace))?;
        item::answer(record, marketplace, &datasets, distortion)
    } else {
        let page = Search::parse(&call.seller, &call.query, &state.page_clock)?.run(index, distortion);
        page.render(marketplace, &datasets, distortion, &mut state.request_ids)
    };
    Ok(Reply::ok(&body))
}
