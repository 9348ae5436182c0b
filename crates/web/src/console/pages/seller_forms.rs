//! The forms that add, pause and remove sellers. No page ever holds a refresh token.

use maud::{Markup, html};
use trueshelf_app::Access;
use trueshelf_app::seller_changes::{SellerPause, Unsubscribed};
use trueshelf_app::sellers::Seller;
use trueshelf_core::seller::Purged;
use trueshelf_core::words::counted;

use crate::console::parts::{ask_first, button, post, prose};
use crate::console::visit::{Done, Visit};

fn administers(visit: &Visit) -> bool {
    visit.may(Access::Administer) && visit.sees_everything()
}

pub(super) fn add(visit: &Visit) -> Markup {
    let fields = html! {
        label { "Seller id" input.id name="id" required autocomplete="off" placeholder="A1EXAMPLESELLER"; }
        (token_field())
        label { "Stores" input name="marketplaces" placeholder="US,CA, or blank to see which it has"; }
        label { "Authorised on, if not today" input type="date" name="authorised_on"; }
    };
    html! {
        @if administers(visit) {
            (dialog("add-seller", "Add a seller", "Its refresh token is tried at Amazon, and stored encrypted.", "/sellers/add", fields))
        }
    }
}

/// `index` tells its dialogs from the other sellers'.
pub(super) fn actions(visit: &Visit, seller: &Seller, index: usize) -> Markup {
    let id = &seller.seller_id;
    let named = [("seller", id.as_str())];
    let naming = html! { input type="hidden" name="seller" value=(id); };
    html! {
        @if administers(visit) {
            div.card-foot.actions {
                @if seller.paused { (button("/sellers/resume", &named, "Resume")) }
                @if seller.is_read() { (button("/sellers/pause", &named, "Pause")) }
                @if seller.stored {
                    (dialog(&format!("token-{index}"), "Replace the token", "The new one is tried at Amazon first.", "/sellers/token", html! {
                        (naming) (token_field())
                        label { "Region, if it has several" select name="region" {
                            option value="" { "Its only one" }
                            @for region in ["NA", "EU", "FE"] { option { (region) } }
                        } }
                    }))
                    @let about = format!("{id} is no longer read, and its refresh token is forgotten. Its data stays until it is erased.");
                    (dialog(&format!("remove-{index}"), "Remove", &about, "/sellers/remove", html! {
                        (naming)
                        label.check { input type="checkbox" name="unsubscribe" value="true"; "Delete its subscriptions that go to our destination" }
                    }))
                }
                @if seller.marketplaces.is_empty() {
                    @let question = html! { "Erase all that is stored about " b { (id) } "? This can't be undone." };
                    (ask_first(&format!("erase-{index}"), "Erase", question, post("/sellers/purge", &named, html! { button.danger { "Erase" } })))
                }
            }
        }
    }
}

fn token_field() -> Markup {
    html! { label { "Refresh token" input type="password" name="refresh_token" required autocomplete="off"; } }
}

fn dialog(id: &str, text: &str, about: &str, path: &str, fields: Markup) -> Markup {
    html! {
        button type="button" popovertarget=(id) { (text) }
        div.ask id=(id) popover role="dialog" aria-label=(text) {
            form.stack method="post" action=(path) {
                p { (prose(about)) }
                (fields)
                div.actions {
                    button.primary { (text) }
                    button type="button" popovertarget=(id) popovertargetaction="hide" { "Cancel" }
                }
            }
        }
    }
}

pub(in crate::console) fn added(seller: Seller) -> Done {
    Done::well(format!(
        "{0} is added. To subscribe it, run `trueshelf setup --seller {0}`.",
        seller.seller_id
    ))
}

pub(in crate::console) fn pause_set(SellerPause { seller_id, paused }: SellerPause) -> Done {
    Done::well(format!("{seller_id} is {}.", if paused { "paused" } else { "no longer paused" }))
}

pub(in crate::console) fn token_replaced(seller: Seller) -> Done {
    Done::well(format!("{} has its new refresh token.", seller.seller_id))
}

pub(in crate::console) fn removed(Unsubscribed { seller_id, unsubscribed }: Unsubscribed) -> Done {
    Done::well(format!(
        "{seller_id} is removed, with {}.",
        counted(unsubscribed.len() as u64, "subscription")
    ))
}

pub(in crate::console) fn purged(purged: Purged) -> Done {
    Done::well(format!("{} is erased.", purged.seller_id))
}
