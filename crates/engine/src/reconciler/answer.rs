//! A call that takes a shortcut, and the last thing heard of each listing in it.

use std::collections::{BTreeMap, BTreeSet};

use trueshelf_amazon::{CallError, Operation, Permit, Shown};
use trueshelf_core::listing::{Cause, Document, Observation};
use trueshelf_core::self_check::{self, Background, Kind, Position, Route};
use trueshelf_core::{ListingKey, MarketplaceId, Sku};
use trueshelf_store::Ticket;

/// Every one of some SKUs, in every one of some stores.
#[derive(Clone)]
pub(super) struct Lookup {
    pub(super) route: Route,
    pub(super) stores: Vec<MarketplaceId>,
    pub(super) skus: Vec<Sku>,
}

impl Lookup {
    pub(super) fn operation(&self) -> Operation {
        if self.route == Route::SharedGet { Operation::Get } else { Operation::Search }
    }

    /// Gives none for a get's 404, which says nothing of any one store.
    pub(super) async fn ask(&self, permit: Permit) -> Result<Option<Shown>, CallError> {
        match self.route {
            Route::SharedGet => permit.get_in_stores(&self.stores, &self.skus[0]).await,
            Route::Search | Route::SharedSearch => permit.search(&self.stores, &self.skus).await.map(Some),
        }
    }
}

pub(super) enum Heard {
    /// The shortcut's word.
    Shown(Document, BTreeSet<Kind>),
    /// The shortcut left it out, or it couldn't be told from the other stores.
    Unsettled,
    /// A plain get's word.
    Got(Observation),
    /// A call that was made to check it failed, or put it in doubt.
    Nothing,
}

pub(super) fn background(Ticket { last_read_at, due, claim, .. }: &Ticket) -> Background {
    let news_at = (due.cause != Cause::Sweep).then_some(due.at);
    Background { last_read_at: *last_read_at, news_at, claim: claim.clone() }
}

pub(super) struct Answer {
    pub(super) lookup: Lookup,
    pub(super) listings: BTreeMap<ListingKey, (Background, Heard)>,
    /// How many calls have been made to check it.
    pub(super) checks: u32,
}

impl Answer {
    /// Keeps what is `shown` of the `wanted` listings.
    pub(super) fn new(
        lookup: Lookup,
        wanted: impl Iterator<Item = (ListingKey, Background)>,
        shown: Shown,
    ) -> Self {
        let listings = wanted.map(|(key, background)| (key, (background, Heard::Nothing))).collect();
        let mut answer = Self { lookup, listings, checks: 0 };
        answer.replace(Some(shown));
        answer
    }

    /// Takes the answer to the same call made again, or none if that failed.
    pub(super) fn replace(&mut self, shown: Option<Shown>) {
        let Some(mut shown) = shown else {
            return self.listings.values_mut().for_each(|(_, heard)| *heard = Heard::Nothing);
        };
        let kinds: Vec<_> =
            self.listings.iter().map(|(key, (background, _))| self.kinds(key, background, &shown)).collect();
        for ((key, (_, heard)), kinds) in self.listings.iter_mut().zip(kinds) {
            let document = shown.remove(key).flatten();
            *heard = document
                .zip(kinds)
                .map_or(Heard::Unsettled, |(document, kinds)| Heard::Shown(document, kinds));
        }
    }

    fn kinds(&self, key: &ListingKey, background: &Background, shown: &Shown) -> Option<BTreeSet<Kind>> {
        let Lookup { route, stores, .. } = &self.lookup;
        let in_store = |store: &MarketplaceId| {
            shown.get(&ListingKey { marketplace_id: store.clone(), ..key.clone() })?.as_ref()
        };
        let others: Vec<_> =
            stores.iter().filter(|it| **it != key.marketplace_id).filter_map(in_store).collect();
        let position = match route {
            Route::Search => Position::Only,
            _ if stores[0] == key.marketplace_id => Position::First,
            _ if stores.iter().find(|it| in_store(it).is_some()) == Some(&key.marketplace_id) => {
                Position::FirstToShowIt
            }
            _ => Position::Later,
        };
        let document = in_store(&key.marketplace_id)?;
        Some(self_check::kinds(document, &others, position, background))
    }

    /// The listings for which there is only the shortcut's word.
    pub(super) fn shown(&self) -> impl Iterator<Item = (&ListingKey, &Document, &BTreeSet<Kind>)> {
        self.listings.iter().filter_map(|(key, (_, heard))| match heard {
            Heard::Shown(document, kinds) => Some((key, document, kinds)),
            _ => None,
        })
    }

    pub(super) fn sample(&self, key: &ListingKey) -> Option<(Document, BTreeSet<Kind>)> {
        self.shown()
            .find(|(shown, ..)| *shown == key)
            .map(|(_, document, kinds)| (document.clone(), kinds.clone()))
    }

    pub(super) fn hear(&mut self, key: &ListingKey, news: Heard) {
        if let Some((_, heard)) = self.listings.get_mut(key) {
            *heard = news;
        }
    }
}
