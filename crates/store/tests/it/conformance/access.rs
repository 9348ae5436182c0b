//! Clients, stored tokens and the audit trail.

use std::time::Duration;

use trueshelf_core::Scope;
use trueshelf_core::audit::{AuditAction, NewAuditEntry};
use trueshelf_core::change::FeedCursor;
use trueshelf_core::client::{ClientName, Members};
use trueshelf_core::destination::Lane;
use trueshelf_core::token::Reach;
use trueshelf_core::warehouse::{Action, WarehouseId};
use trueshelf_store::*;

use crate::lived_in::{LivedIn, kept_for};
use crate::support::*;

fn name(text: &str) -> ClientName {
    text.parse().unwrap()
}

fn sellers(ids: &[&str]) -> Members {
    Members::new(ids.iter().map(|id| seller(id)).collect(), Vec::new())
}

fn token(number: u8, clients: &[&str], members: Members) -> NewToken {
    let reach = Some(Reach { clients: clients.iter().map(|it| name(it)).collect(), members });
    NewToken {
        name: format!("t{number}"),
        digest: [number; 32],
        role: "read".into(),
        reach,
        expires_at: None,
    }
}

/// `acme` has `S1` and `W1`. The token `t1` has `acme`, and a session.
pub(crate) async fn fill(shelf: &Shelf) {
    let members = Members::new(vec![seller("S1")], vec!["W1".parse().unwrap()]);
    shelf.add_client(name("Acme"), members, "ana".into()).await.unwrap();
    shelf.create_token(token(1, &["acme"], sellers(&[])), "ana".into()).await.unwrap();
    shelf.start_session([9; 32], [1; 32], Duration::from_secs(100)).await.unwrap();
}

async fn reach_of(shelf: &Shelf, credential: Credential) -> Option<String> {
    shelf.find_token(credential).await.unwrap().map(|token| token.members.unwrap().in_words())
}

async fn trail(store: &Store) -> Vec<String> {
    let entries = store.audit_trail(AuditFilter::default(), first(100)).await.unwrap().items;
    entries
        .iter()
        .rev()
        .map(|it| format!("{} {} {}: {}", it.actor, it.action, it.subject, it.detail))
        .collect()
}

#[tokio::test]
async fn a_token_follows_its_client_and_never_reaches_a_later_one_of_that_name() {
    let shelf = Shelf::new().await;
    fill(&shelf).await;
    shelf.create_token(token(2, &["acme"], sellers(&["S9"])), "ana".into()).await.unwrap();
    shelf.change_client(name("acme"), sellers(&["S2"]), sellers(&["S1"]), "bo".into()).await.unwrap();
    assert_eq!(reach_of(&shelf, Credential::Session([9; 32])).await.unwrap(), "seller S2, warehouse W1");

    assert_eq!(shelf.remove_client(name("acme"), "bo".into()).await.unwrap().revoked_tokens, ["t1"]);
    shelf.add_client(name("acme"), sellers(&["S3"]), "bo".into()).await.unwrap();
    assert_eq!(reach_of(&shelf, Credential::Secret([1; 32])).await, None);
    assert_eq!(reach_of(&shelf, Credential::Session([9; 32])).await, None);
    assert_eq!(reach_of(&shelf, Credential::Secret([2; 32])).await.unwrap(), "seller S9");
    assert_eq!(
        trail(&shelf).await,
        [
            "ana client_added acme: has seller S1, warehouse W1",
            "ana token_created t1: read, for client acme",
            "ana token_created t2: read, for client acme, seller S9",
            "bo client_changed acme: gained seller S2",
            "bo client_changed acme: lost seller S1",
            "bo token_revoked t1: with the client acme",
            "bo client_removed acme: had seller S2, warehouse W1",
            "bo client_added acme: has seller S3",
        ]
    );
}

#[tokio::test]
async fn no_client_or_token_reaches_a_later_warehouse_with_the_name_of_one_that_was_removed() {
    let shelf = &LivedIn::new().await.shelf;
    fill(shelf).await;
    let warehouse: WarehouseId = "W1".parse().unwrap();
    let only_it = Members::new(Vec::new(), vec![warehouse.clone()]);
    shelf.create_token(token(2, &[], only_it), "ana".into()).await.unwrap();
    let remove = Action::RemoveWarehouse { warehouse, holding: 1 };
    shelf.act("bo".into(), remove, Default::default()).await.unwrap();

    assert_eq!(reach_of(shelf, Credential::Secret([1; 32])).await.unwrap(), "seller S1");
    assert_eq!(reach_of(shelf, Credential::Secret([2; 32])).await, None);
    let entries = ["bo client_changed acme: lost warehouse W1", "bo token_revoked t2: with the warehouse W1"];
    assert!(trail(shelf).await.ends_with(&entries.map(String::from)));
}

#[tokio::test]
async fn what_is_refused_changes_nothing_and_leaves_no_entry() {
    let shelf = Shelf::new().await;
    fill(&shelf).await;
    let state = async || (shelf.clients().await.unwrap(), shelf.tokens().await.unwrap(), trail(&shelf).await);
    let before = state().await;
    let refusals = [
        (shelf.add_client(name("ACME"), sellers(&["S2"]), "bo".into()).await.err(), "already a client"),
        (
            shelf.change_client(name("acme"), sellers(&["S2"]), sellers(&["S7"]), "bo".into()).await.err(),
            "no seller S7",
        ),
        (shelf.remove_client(name("zed"), "bo".into()).await.err(), "no client"),
        (shelf.create_token(token(1, &[], sellers(&["S2"])), "bo".into()).await.err(), "already a token"),
        (shelf.create_token(token(2, &["zed"], sellers(&[])), "bo".into()).await.err(), "no client"),
        (shelf.revoke_token("t2".into(), "bo".into()).await.err(), "no token"),
    ];
    for (error, words) in refusals {
        assert!(error.unwrap().to_string().contains(words), "{words}");
    }
    assert_eq!(state().await, before);
}

#[tokio::test]
async fn a_session_ends_with_its_time_and_is_not_inherited_by_a_token_of_the_same_name() {
    let shelf = Shelf::new().await;
    fill(&shelf).await;
    shelf.start_session([8; 32], [1; 32], Duration::from_secs(200)).await.unwrap();
    shelf.set_clock(100);
    assert_eq!(reach_of(&shelf, Credential::Session([9; 32])).await, None);
    assert!(reach_of(&shelf, Credential::Session([8; 32])).await.is_some());

    shelf.revoke_token("t1".into(), "ana".into()).await.unwrap();
    let namesake = NewToken { digest: [2; 32], ..token(1, &["acme"], sellers(&[])) };
    shelf.create_token(namesake, "ana".into()).await.unwrap();
    assert_eq!(reach_of(&shelf, Credential::Session([8; 32])).await, None);
}

#[tokio::test]
async fn a_destination_gets_what_its_clients_have_and_nothing_for_one_that_is_unknown_or_empty() {
    let (shelf, fence) = Shelf::owned().await;
    fill(&shelf).await;
    shelf.add_client(name("empty"), sellers(&[]), "ana".into()).await.unwrap();
    shelf.learn("S1/M1/OURS", fence, stocked(1)).await;
    shelf.learn("S2/M1/THEIRS", fence, stocked(1)).await;
    let start = FeedCursor { sequence: 0, ..shelf.feed_head().await.unwrap() };
    for (client, expected) in [("acme", [true, false]), ("empty", [false; 2]), ("unknown", [false; 2])] {
        let filter = DestinationFilter { clients: vec![name(client)], ..Default::default() };
        let sent = shelf.undelivered(filter, Lane::All, start..FeedCursor::MAX, 100).await.unwrap().items;
        let sent = serde_json::json!(sent).to_string();
        assert_eq!(["OURS", "THEIRS"].map(|sku| sent.contains(sku)), expected, "{client}");
    }
}

#[tokio::test]
async fn a_scope_has_only_the_clients_and_entries_that_are_wholly_its_own() {
    let shelf = Shelf::new().await;
    for (client, ids) in [("own", &["S1"][..]), ("shared", &["S1", "S2"]), ("empty", &[])] {
        shelf.add_client(name(client), sellers(ids), "ana".into()).await.unwrap();
    }
    for id in ["S1", "S2"] {
        shelf.send([event(id, &format!("{id}/M1/A")), rival(id, &format!("{id}/M1/A"))]).await;
    }
    shelf.send([junk("x")]).await;
    let ids = shelf.held().await.iter().map(|message| message.id).collect();
    shelf.resolve(ids, Resolution::Discarded, "ana".into()).await.unwrap();
    assert_eq!(trail(&shelf).await.len(), 6);

    let own = shelf.within(&sellers(&["S1"]).into());
    assert_eq!(Vec::from_iter(own.clients().await.unwrap().into_iter().map(|it| it.name)), [name("own")]);
    assert_eq!(trail(&own).await, ["ana held_discarded 1 message: id 1"]);
    assert!(trail(&shelf.within(&Scope::only([], []))).await.is_empty());
}

#[tokio::test]
async fn the_trail_is_filtered_and_paged_latest_first_and_expires() {
    let shelf = Shelf::new().await;
    for (day, actor) in [(0, "ana"), (1, "bo"), (2, "ana"), (3, "ana")] {
        shelf.run_clock_to(day * 86_400).await;
        shelf.record_audit(NewAuditEntry::new(actor, AuditAction::DestinationTested, day)).await.unwrap();
    }
    let by_ana = AuditFilter { actor: Some("ana".into()), ..Default::default() };
    let one = shelf.audit_trail(by_ana.clone(), first(2)).await.unwrap();
    let two = shelf.audit_trail(by_ana, after(one.next.unwrap(), 2)).await.unwrap();
    assert_eq!(Vec::from_iter(one.items.iter().chain(&two.items).map(|it| &it.subject)), ["3", "2", "0"]);

    shelf.expire(Retention { audit: Duration::from_hours(36), ..kept_for(1 << 30) }, 100).await.unwrap();
    assert_eq!(trail(&shelf).await, ["ana destination_tested 2: ", "ana destination_tested 3: "]);
}
