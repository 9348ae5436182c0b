//! What to ask Amazon next.
//!
//! Get and search have a quota each, and a search reads twenty SKUs to a get's one. So a backlog goes by search
//! alone: gets could speed it by only a twentieth, and are worth more kept free for the event that has just come in
//! behind it.
//!
//! Where stores share calls, the line is one of SKUs, whichever stores they are due in. A listing that a shared call
//! didn't settle is a **leftover**. Leftovers go by get, or by search once a store has enough of them to fill one.

use std::collections::BTreeSet;
use std::time::Duration;

use trueshelf_amazon::{SEARCH_SIZE, SELLER_BURST, search_can_carry};
use trueshelf_core::listing::Cause;
use trueshelf_core::{ListingKey, MarketplaceId};
use trueshelf_store::{DueKeys, Ticket};

/// As many as can go out at once by get.
const FEW: usize = SELLER_BURST;
/// An event is fresh for this long, unless more than a few others came within [`CROWD`] of it.
const FRESH_FOR: Duration = Duration::from_secs(2);
const CROWD: Duration = Duration::from_millis(250);

/// What is due, sorted by which search could carry it.
pub(super) struct Line<'a> {
    due: &'a DueKeys,
    groups: Vec<Group<'a>>,
}

/// Never empty, and has no SKU twice.
struct Group<'a> {
    /// None for the one that stores share.
    store: Option<&'a MarketplaceId>,
    tickets: Vec<&'a Ticket>,
    is_leftovers: bool,
    may_search: bool,
}

impl<'a> Line<'a> {
    /// `leftovers` is given where stores share searches. `may_search` is asked of each store's own.
    pub(super) fn new(
        due: &'a DueKeys,
        leftovers: Option<&BTreeSet<ListingKey>>,
        may_search: impl Fn(&MarketplaceId) -> bool,
    ) -> Self {
        let mut groups: Vec<Group<'a>> = Vec::new();
        let mut shared = BTreeSet::new();
        for ticket in &due.searchable {
            let is_shared = leftovers.is_some_and(|keys| !keys.contains(&ticket.key));
            if is_shared && !shared.insert(&ticket.key.sku) {
                continue;
            }
            let store = (!is_shared).then_some(&ticket.key.marketplace_id);
            match groups.iter_mut().find(|group| group.store == store) {
                Some(group) => group.tickets.push(ticket),
                None => groups.push(Group {
                    store,
                    tickets: vec![ticket],
                    is_leftovers: leftovers.is_some() && !is_shared,
                    may_search: store.is_none_or(&may_search),
                }),
            }
        }
        Self { due, groups }
    }

    /// The keys for a search, if one is called for, and whether other stores may share it. Any that a search can't
    /// carry come along, to be sent to get.
    pub(super) fn for_search(&self, get_has_quota: bool) -> Option<(Vec<Ticket>, bool)> {
        let worth = || self.groups.iter().filter(|group| group.is_worth_a_search(get_has_quota));
        let shared = worth().find(|group| group.store.is_none());
        let can_wait = |group: &Group<'_>| {
            group.is_leftovers
                && group.tickets.len() < SEARCH_SIZE
                && shared.is_some_and(|it| it.cause() <= group.cause())
        };
        // They are in the order of their first tickets.
        let group = worth().find(|group| !can_wait(group))?;
        let mut carried = 0;
        let room = |ticket: &Ticket| {
            carried += usize::from(search_can_carry(&ticket.key.sku));
            carried <= SEARCH_SIZE
        };
        Some((group.tickets.iter().copied().cloned().take_while(room).collect(), group.store.is_none()))
    }

    /// The key for a get, and whether it is jumping the line.
    ///
    /// `may_jump` is false right after a jump, so that one busy SKU can't starve those that need a get.
    pub(super) fn for_get(&self, may_jump: bool) -> Option<(&'a Ticket, bool)> {
        let left_to_get =
            self.groups.iter().filter(|group| group.is_leftovers || !group.is_worth_a_search(true));
        let heads = self.due.by_get.first().into_iter().chain(left_to_get.map(|group| group.tickets[0]));
        let in_line = heads.min_by_key(|ticket| ticket.place());

        let urgent =
            refreshed(self.due).or_else(|| fresh(self.due)).filter(|_| may_jump || in_line.is_none());
        urgent.map(|ticket| (ticket, true)).or(in_line.map(|ticket| (ticket, false)))
    }
}

impl Group<'_> {
    fn cause(&self) -> Cause {
        self.tickets[0].due.cause
    }

    /// A few go by get, which is quicker and dearer. Write checks are in no such hurry.
    fn is_worth_a_search(&self, get_has_quota: bool) -> bool {
        let few = if get_has_quota && self.cause() != Cause::Write { FEW } else { 1 };
        self.may_search && self.tickets.len() > few
    }
}

fn refreshed(due: &DueKeys) -> Option<&Ticket> {
    let count = due.searchable.iter().take_while(|ticket| ticket.due.cause == Cause::Refresh).count();
    due.searchable.first().filter(|_| count > 0 && are_few(&due.searchable[..count]))
}

fn fresh(due: &DueKeys) -> Option<&Ticket> {
    let newest = due.newest.first().filter(|ticket| ticket.waited() < FRESH_FOR)?;
    let together = due.newest.iter().take_while(|ticket| ticket.due.at >= newest.due.at - CROWD).count();
    due.newest.get(together - 1).filter(|_| are_few(&due.newest[..together]))
}

/// One event can make its SKU due in every store.
fn are_few(tickets: &[Ticket]) -> bool {
    tickets.iter().map(|ticket| &ticket.key.sku).collect::<BTreeSet<_>>().len() <= FEW
}
