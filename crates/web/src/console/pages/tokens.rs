//! Tokens: making, listing and revoking them.

use maud::{Markup, html};
use trueshelf_app::clients::ListClients;
use trueshelf_app::stored_tokens::{CreateToken, CreatedToken, ListTokens};
use trueshelf_app::{Paging, Role};
use trueshelf_core::token::TokenStatus;

use super::{ROWS, Shown};
use crate::console::parts::{Tone, ago, ask_first, badge, card, facts, heading, label, pager, post};
use crate::console::visit::{Done, Fields, Section, View, Visit};

const ROLES: [(Role, &str); 4] = [
    (Role::Read, "look, and change nothing"),
    (Role::Operator, "daily work"),
    (Role::Push, "only send events and write checks"),
    (Role::Admin, "anything"),
];

pub(in crate::console) async fn list(visit: Visit) -> Shown {
    page(&visit, None).await
}

/// Unlike other forms it answers with its page, since a redirect would have to carry the secret.
pub(in crate::console) async fn create(visit: Visit, Fields(fields): Fields) -> Shown {
    let created = visit.call(fields.parse::<CreateToken>()?).await?;
    page(&visit, Some(created)).await
}

pub(in crate::console) fn revoked(token: TokenStatus) -> Done {
    Done::well(format!("{} is revoked, and its sessions have ended.", token.name))
}

async fn page(visit: &Visit, created: Option<CreatedToken>) -> Shown {
    let tokens = visit.call(ListTokens { paging: visit.paging(ROWS) }).await?;
    let clients = visit.call(ListClients { paging: Paging::LARGEST }).await?.items;
    Ok(View::new(
        Section::Tokens,
        "Tokens",
        html! {
            (heading("Tokens", "Who can sign in or call the API, and for what.", html! {}))
            @if let Some(CreatedToken { token, secret }) = &created {
                section.card role="status" {
                    div.card-head { h2 { "The secret of " (token.name) } }
                    p.lede { "Copy it now. It is not stored, and can't be shown again." }
                    pre #secret { (secret) }
                }
            }
            details.card {
                summary { "Create a token" }
                form.stack.padded method="post" action="/tokens" {
                    label { "Name" input name="name" required maxlength="100" autocomplete="off"; }
                    label {
                        "Role"
                        select name="role" { @for (role, may) in ROLES { option value=(role) { (label(role)) ": " (may) } } }
                    }
                    label {
                        "For"
                        // A client is first, so that no one hands out everything by overlooking this.
                        select name="clients" {
                            @for client in &clients { option value=(client.name) { "The client " (client.name) } }
                            option value="" { "No client: everything, unless limited below" }
                        }
                    }
                    label { "Sellers, with commas between their ids (optional)" input name="sellers" autocomplete="off"; }
                    label { "Warehouses, with commas between their names (optional)" input name="warehouses" autocomplete="off"; }
                    label { "Last day, in UTC (optional)" input type="date" name="expires"; }
                    div.actions { button.primary { "Create token" } }
                }
            }
            @for (index, token) in tokens.items.iter().enumerate() { (summary(visit, index, token)) }
            (pager(visit, tokens.next.as_deref()))
        },
    ))
}

fn summary(visit: &Visit, index: usize, token: &TokenStatus) -> Markup {
    let mut rows =
        vec![("Role", html! { (label(&token.role)) }), ("For", html! { (token.reach_in_words()) })];
    if token.in_file {
        return card(&token.name, badge(Tone::Plain, "In the configuration file"), facts(rows));
    }
    rows.extend([
        ("Last used", ago(token.last_used_at, visit.now)),
        ("Expires", ago(token.expires_at, visit.now)),
        ("Created", ago(token.created_at, visit.now)),
        ("Created by", html! { (token.created_by.as_deref().unwrap_or_default()) }),
    ]);
    let question =
        format!("{} stops working at once, and whoever signed in with it is signed out.", token.name);
    let revoke =
        post("/tokens/revoke", &[("name", &token.name)], html! { button.danger { "Revoke for good" } });
    let aside = html! {
        div.actions {
            @if token.has_expired(visit.now) { (badge(Tone::Warn, "Expired")) }
            (ask_first(&format!("revoke-{index}"), "Revoke", question, revoke))
        }
    };
    card(&token.name, aside, facts(rows))
}
