//! Clients, with those who need attention first.

use maud::{Markup, html};
use trueshelf_app::clients::{ClientStatus, ShowClientOverview};
use trueshelf_core::client::{Client, RemovedClient};
use trueshelf_core::words::{counted, listed};

use super::Shown;
use crate::console::links::link;
use crate::console::parts::{Tone, ask_first, badge, card, empty, facts, heading, number, pager, post};
use crate::console::visit::{Done, Section, View, Visit};

const CLIENTS_SHOWN: usize = 30;

pub(in crate::console) async fn list(visit: Visit) -> Shown {
    let clients = visit.call(ShowClientOverview { paging: visit.paging(CLIENTS_SHOWN) }).await?;
    let about = "Each is a group of sellers and warehouses. Those who need attention come first.";
    Ok(View::new(
        Section::Clients,
        "Clients",
        html! {
            (heading("Clients", about, html! {}))
            @if visit.administers_everything() {
                details.card open[clients.items.is_empty()] {
                    summary { "Add a client" }
                    form.stack.padded method="post" action="/clients/add" {
                        label { "Name" input name="name" required maxlength="100" autocomplete="off"; }
                        (member_fields("sellers", "warehouses"))
                        div.actions { button.primary { "Add client" } }
                    }
                }
            }
            @if clients.items.is_empty() {
                div.card { (empty("There is no client yet", "A client can have its own tokens, destinations and reports.")) }
            }
            @for (index, client) in clients.items.iter().enumerate() { (summary(&visit, index, client)) }
            (pager(&visit, clients.next.as_deref()))
        },
    ))
}

pub(in crate::console) fn saved(client: Client) -> Done {
    Done::well(format!("{} has {}.", client.name, client.members.in_words()))
}

pub(in crate::console) fn removed(RemovedClient { client, revoked_tokens }: RemovedClient) -> Done {
    let revoked = counted(revoked_tokens.len() as u64, "token");
    Done::well(format!("{} is removed, with {revoked}.", client.name))
}

fn summary(visit: &Visit, index: usize, status: &ClientStatus) -> Markup {
    let Client { name, members, .. } = &status.client;
    let page = |path| link(path, [("client", name.as_str())]);
    let count = |count, href: String| html! { a href=(href) { (number(count)) } };
    let mut rows = Vec::new();
    if !members.sellers.is_empty() {
        let failing = link("/listings", [("freshness", "failing"), ("client", name.as_str())]);
        rows.extend([
            ("Need attention", count(status.problems, page("/problems"))),
            ("Failing to be read", count(status.failing, failing)),
            ("Listings", count(status.listings, page("/listings"))),
            ("Sellers", html! { (listed(&members.sellers)) }),
        ]);
    }
    if !members.warehouses.is_empty() {
        rows.extend([
            ("Waiting for a bin", count(status.waiting, page("/warehouse/waiting"))),
            ("Warehouses", html! { (listed(&members.warehouses)) }),
        ]);
    }
    card(
        html! { a href=(page("/")) { (name) } },
        condition(status),
        html! {
            @for raised in &status.alerts { p.notice.bad { (raised.alert.problem) } }
            @if rows.is_empty() { p.lede { "It has no seller or warehouse, so its tokens see nothing." } } @else { (facts(rows)) }
            @if visit.administers_everything() { (changes(index, &status.client)) }
        },
    )
}

fn condition(status: &ClientStatus) -> Markup {
    if !status.alerts.is_empty() {
        badge(Tone::Bad, counted(status.alerts.len() as u64, "alert"))
    } else if status.problems + status.failing + status.waiting > 0 {
        badge(Tone::Warn, "Needs attention")
    } else if status.client.members.is_empty() {
        badge(Tone::Plain, "Empty")
    } else {
        badge(Tone::Good, "All is well")
    }
}

fn changes(index: usize, Client { name, members, .. }: &Client) -> Markup {
    let question = format!("This removes {name} and revokes its tokens. Its sellers and warehouses stay.");
    let remove =
        post("/clients/remove", &[("name", name.as_str())], html! { button.danger { "Remove for good" } });
    html! {
        details.card-foot {
            summary { "Change " (name) }
            form.stack.more method="post" action="/clients/change" {
                input type="hidden" name="name" value=(name);
                (member_fields("add_sellers", "add_warehouses"))
                @for seller in &members.sellers {
                    label.check { input type="checkbox" name="remove_sellers" value=(seller); "Take out the seller " (seller) }
                }
                @for warehouse in &members.warehouses {
                    label.check { input type="checkbox" name="remove_warehouses" value=(warehouse); "Take out the warehouse " (warehouse) }
                }
                div.actions { button.primary { "Save" } }
            }
            div.actions.more { (ask_first(&format!("remove-{index}"), "Remove client", question, remove)) }
        }
    }
}

fn member_fields(sellers: &str, warehouses: &str) -> Markup {
    html! {
        label { "Sellers to add, with commas between their ids" input name=(sellers) autocomplete="off"; }
        label { "Warehouses to add, with commas between their names" input name=(warehouses) autocomplete="off"; }
    }
}
