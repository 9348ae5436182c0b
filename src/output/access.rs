//! Clients, tokens and the audit trail.

use jiff::Timestamp;
use trueshelf_app::clients::ClientStatus;
use trueshelf_core::audit::AuditEntry;
use trueshelf_core::client::{Client, RemovedClient};
use trueshelf_core::token::TokenStatus;
use trueshelf_core::words::listed;

use super::{ago, date_and_time, or_blank, plain, table};

const NO_CLIENT: &str = "There is no client.";

pub(crate) fn clients(clients: &[Client]) -> String {
    let row = |Client { name, members, .. }: &Client| {
        [name.to_string(), listed(&members.sellers), listed(&members.warehouses)]
    };
    table(["CLIENT", "SELLERS", "WAREHOUSES"], clients.iter().map(row), NO_CLIENT)
}

pub(crate) fn client_overview(clients: &[ClientStatus]) -> String {
    let row = |it: &ClientStatus| {
        [
            it.client.name.to_string(),
            listed(it.alerts.iter().map(|raised| &raised.alert.kind)),
            it.problems.to_string(),
            it.failing.to_string(),
            it.waiting.to_string(),
            it.listings.to_string(),
        ]
    };
    table(
        ["CLIENT", "ALERTS", "PROBLEMS", "FAILING", "WAITING", "LISTINGS"],
        clients.iter().map(row),
        NO_CLIENT,
    )
}

pub(crate) fn client(client: &Client) -> String {
    plain(&format!("{} has {}.", client.name, client.members.in_words()))
}

pub(crate) fn removed_client(RemovedClient { client, revoked_tokens }: &RemovedClient) -> String {
    let revoked =
        (!revoked_tokens.is_empty()).then(|| format!(" Revoked with it: {}.", listed(revoked_tokens)));
    plain(&format!("{} is removed.{}", client.name, or_blank(revoked)))
}

pub(crate) fn tokens(tokens: &[TokenStatus], now: Timestamp) -> String {
    let row = |token: &TokenStatus| {
        let when = |at: Option<Timestamp>| match at {
            Some(at) => ago(at, now),
            None if token.in_file => String::new(),
            None => "never".to_owned(),
        };
        [
            token.name.clone(),
            token.role.clone(),
            token.reach_in_words(),
            if token.in_file { "file" } else { "database" }.to_owned(),
            when(token.expires_at),
            when(token.last_used_at),
        ]
    };
    table(
        ["TOKEN", "ROLE", "FOR", "KEPT IN", "EXPIRES", "LAST USED"],
        tokens.iter().map(row),
        "There is no token.",
    )
}

pub(crate) fn created_token(token: &TokenStatus) -> String {
    let TokenStatus { name, role, .. } = token;
    plain(&format!(
        "{name} has the role {role}, for {}. Its secret is shown only this once.",
        token.reach_in_words()
    ))
}

pub(crate) fn audit_trail(entries: &[AuditEntry]) -> String {
    let row = |entry: &AuditEntry| {
        let seller = entry.seller_id.as_ref().filter(|id| id.as_str() != entry.subject);
        [
            date_and_time(entry.at),
            entry.actor.clone(),
            entry.action.to_string(),
            entry.subject.clone() + &or_blank(seller.map(|id| format!(" of {id}"))),
            entry.detail.clone(),
        ]
    };
    table(["AT (UTC)", "BY", "ACTION", "SUBJECT", "DETAIL"], entries.iter().map(row), "Nothing is recorded.")
}
