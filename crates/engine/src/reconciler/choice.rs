//! What to ask Amazon next.
//!
//! Get and search have a quota each, and a search reads twenty listings to a get's one. So a backlog
//! goes by search alone: gets could speed it by only a twentieth, and are worth more kept free for the
//! event that has just come in behind it.

use std::time::Duration;

use trueshelf_amazon::{SEARCH_SIZE, SELLER_BURST, search_can_carry};
use trueshelf_core::listing::Cause;
use trueshelf_store::{DueKeys, Ticket};

/// As many as can go out at once by get.
const FEW: usize = SELLER_BURST;
/// An event is fresh for this long, unless more than a few others came within [`CROWD`] of it.
const FRESH_FOR: Duration = Duration::from_secs(2);
const CROWD: Duration = Duration::from_millis(250);

/// The keys for a search, if one is called for. Any that a search can't carry come along, to be sent to get.
pub(super) fn for_search(due: DueKeys, get_has_quota: bool) -> Vec<Ticket> {
    let few = if get_has_quota { few(&due) } else { 1 };
    if due.searchable.len() <= few {
        return Vec::new();
    }
    let mut carried = 0;
    let room = |ticket: &Ticket| {
        carried += usize::from(search_can_carry(&ticket.key.sku));
        carried <= SEARCH_SIZE
    };
    due.searchable.into_iter().take_while(room).collect()
}

/// The key for a get, and whether it is jumping the line.
///
/// `may_jump` is false right after a jump, so that one busy SKU can't starve those that need a get.
pub(super) fn for_get(due: &DueKeys, searching: bool, may_jump: bool) -> Option<(&Ticket, bool)> {
    let left_to_search = searching && due.searchable.len() > few(due);
    let heads = due.by_get.first().into_iter().chain(due.searchable.first().filter(|_| !left_to_search));
    let in_line = heads.min_by_key(|ticket| (ticket.due.cause, ticket.due.at));

    let urgent = refreshed(due).or_else(|| fresh(due)).filter(|_| may_jump || in_line.is_none());
    urgent.map(|ticket| (ticket, true)).or(in_line.map(|ticket| (ticket, false)))
}

/// The most that go by get, which is quicker and dearer. Write checks are in no such hurry.
fn few(due: &DueKeys) -> usize {
    if due.searchable.first().is_some_and(|ticket| ticket.due.cause == Cause::Write) { 1 } else { FEW }
}

fn refreshed(due: &DueKeys) -> Option<&Ticket> {
    let count = due.searchable.iter().take_while(|ticket| ticket.due.cause == Cause::Refresh).count();
    due.searchable.first().filter(|_| (1..=FEW).contains(&count))
}

fn fresh(due: &DueKeys) -> Option<&Ticket> {
    let newest = due.newest.first().filter(|ticket| ticket.waited() < FRESH_FOR)?;
    let together = due.newest.iter().take_while(|ticket| ticket.due.at >= newest.due.at - CROWD).count();
    due.newest.get(together - 1).filter(|_| together <= FEW)
}
