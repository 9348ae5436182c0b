//! The answer to a get or a search, for one store or several.

use serde_json::Value;

use super::call::Call;
use super::faults::Distortion;
use super::index::ListingIndex;
use super::query::invalid;
use super::reply::Reply;
use super::search::Search;
use super::state::State;
use super::{Flaw, Operation, item};

pub(super) fn look_up(call: &Call, state: &mut State, distortion: &Distortion) -> Result<Reply, Reply> {
    let mut marketplaces = call.query.marketplaces()?;
    let is_search = call.operation == Operation::Search;
    let applies =
        |flaw: &Flaw| if Flaw::OF_SEARCH.contains(flaw) { is_search } else { marketplaces.len() > 1 };
    let flaws: Vec<_> = distortion.flaws.iter().copied().filter(applies).collect();
    if flaws.contains(&Flaw::StoresRefused) {
        return Err(invalid("marketplaceIds"));
    } else if flaws.contains(&Flaw::FirstStoreOnly) {
        marketplaces.truncate(1);
    }
    let indexes = state.truth.visible_in(&call.seller, &marketplaces);
    let read = Read { datasets: call.query.datasets()?, marketplaces, indexes, flaws, distortion };

    let body = if is_search {
        let search = Search::parse(&call.seller, &call.query, &state.page_clock)?;
        // Any other search is judged in the first store alone.
        let anywhere = search.is_by_sku_alone().then(|| ListingIndex::of_skus(&call.skus, &read.indexes));
        let page = search.run(anywhere.as_ref().unwrap_or(read.indexes[0]), distortion);
        page.render(|sku| read.item(sku), &mut state.request_ids)
    } else {
        let sku = &call.skus[0];
        let shown = read.item(sku).filter(|_| !distortion.omitted.contains(sku));
        shown.ok_or_else(|| Reply::not_found(sku, read.marketplaces[0]))?
    };
    Ok(Reply::ok(&body))
}

struct Read<'a> {
    datasets: Vec<&'a str>,
    marketplaces: Vec<&'a str>,
    /// One for each marketplace.
    indexes: Vec<&'a ListingIndex>,
    flaws: Vec<Flaw>,
    distortion: &'a Distortion,
}

impl Read<'_> {
    /// None if no store has the SKU.
    fn item(&self, sku: &str) -> Option<Value> {
        let in_store = |(marketplace, index): (_, &&ListingIndex)| {
            let record = index.get(sku)?;
            let stale = record.previous.as_deref().filter(|_| self.flaws.contains(&Flaw::SearchIsStale));
            Some((
                marketplace,
                item::answer(stale.unwrap_or(record), marketplace, &self.datasets, self.distortion),
            ))
        };
        let mut items: Vec<_> =
            self.marketplaces.iter().copied().zip(&self.indexes).filter_map(in_store).collect();
        self.flaws.iter().for_each(|flaw| flaw.spoil(&mut items));
        item::merge(items.into_iter().map(|(_, item)| item))
    }
}
