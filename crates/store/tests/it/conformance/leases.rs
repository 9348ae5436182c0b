use std::time::Duration;

use trueshelf_core::node::QueueReport;
use trueshelf_core::self_check::{Route, SelfChecks};
use trueshelf_core::{Calls, Credentials};
use trueshelf_store::{AccountReport, Fence, Heartbeat, Lease, Saved};

use crate::support::*;

async fn lease(shelf: &Shelf, beat: &Heartbeat) -> Option<Lease> {
    shelf.heartbeat(beat.clone()).await.unwrap().leases.remove(&seller("S1"))
}

fn command(node: u64) -> Heartbeat {
    Heartbeat { is_service: false, ..service(node, &["S1"]) }
}

fn report(fence: Fence, credentials: Credentials) -> AccountReport {
    let calls = Calls { gets: 1, searches: 2, throttled: 3 };
    AccountReport { calls, ..crate::lived_in::report("S1", fence, credentials) }
}

#[tokio::test]
async fn guarantee_05_a_seller_has_one_owner_until_its_lease_expires() {
    let shelf = Shelf::new().await;
    let (one, two) = (service(1, &["S1"]), service(2, &["S1"]));
    let held = lease(&shelf, &one).await.unwrap();
    shelf.set_clock(9);
    assert_eq!(lease(&shelf, &one).await, Some(held));
    shelf.set_clock(18);
    assert_eq!(lease(&shelf, &two).await, None);

    shelf.set_clock(19);
    assert!(lease(&shelf, &two).await.unwrap().fence > held.fence);
    assert_eq!(lease(&shelf, &one).await, None);
    assert_eq!(shelf.status().await.owner, Some(two.node));
}

#[tokio::test]
async fn several_reports_of_one_account_in_one_heartbeat_all_count() {
    let (shelf, one) = (Shelf::new().await, service(1, &["S1"]));
    let fence = lease(&shelf, &one).await.unwrap().fence;
    let accounts = [Credentials::Untried, Credentials::Ok, Credentials::Untried].map(|it| report(fence, it));
    lease(&shelf, &Heartbeat { accounts: accounts.into(), ..one }).await;

    let account = shelf.accounts().await.unwrap().remove(&seller("S1")).unwrap().remove(0);
    assert_eq!((account.credentials, account.calls.searches), (Credentials::Ok, 6));
}

#[tokio::test]
async fn an_expired_lease_gives_no_tickets_until_it_is_renewed() {
    let (shelf, one) = (Shelf::new().await, service(1, &["S1"]));
    let fence = lease(&shelf, &one).await.unwrap().fence;
    shelf.touch(&["A"]).await;
    shelf.set_clock(10);
    assert!(shelf.line(fence).await.is_empty());
    assert_eq!(shelf.status().await.owner, None);

    let fence = lease(&shelf, &one).await.unwrap().fence;
    assert_eq!(shelf.line(fence).await, ["A"]);
}

#[tokio::test]
async fn guarantee_05_leaving_hands_over_at_once_and_fences_the_leaver() {
    let (shelf, one) = (Shelf::new().await, service(1, &["S1"]));
    shelf.touch(&["A"]).await;
    let ticket = shelf.begin("A", lease(&shelf, &one).await.unwrap().fence).await;
    shelf.leave(one.node, Vec::new()).await.unwrap();
    assert_eq!(shelf.finish(&ticket, found("A", stocked(1))).await, Saved::Fenced);

    shelf.set_clock(2);
    let next = lease(&shelf, &service(2, &["S1"])).await.unwrap();
    assert_eq!((next.fence > ticket.fence, next.idle_for), (true, Some(Duration::from_secs(2))));
}

#[tokio::test]
async fn guarantee_08_a_dead_owners_quota_has_rested_only_since_its_lease_ended() {
    let (shelf, one, three) = (Shelf::new().await, service(1, &["S1"]), service(3, &["S1"]));
    lease(&shelf, &one).await;
    shelf.leave(one.node, Vec::new()).await.unwrap();
    lease(&shelf, &service(2, &["S1"])).await;
    shelf.set_clock(500);
    for idle_for in [Some(Duration::from_secs(490)), None] {
        assert_eq!(lease(&shelf, &three).await.unwrap().idle_for, idle_for);
    }
}

#[tokio::test]
async fn a_command_gets_nothing_that_a_service_reads() {
    let shelf = Shelf::new().await;
    lease(&shelf, &service(1, &["S1"])).await;
    let standing =
        shelf.heartbeat(Heartbeat { is_service: false, ..service(2, &["S1", "S2"]) }).await.unwrap();
    assert_eq!((standing.leases.into_keys().collect(), standing.all_sellers), (vec![seller("S2")], 2));
}

#[tokio::test]
async fn guarantee_05_a_command_hands_over_to_a_service_only_once_its_reads_end() {
    let (shelf, service) = (Shelf::new().await, service(1, &["S1"]));
    shelf.touch(&["A"]).await;
    let ticket = shelf.begin("A", lease(&shelf, &command(2)).await.unwrap().fence).await;
    assert_eq!(lease(&shelf, &service).await, None);

    assert_eq!(lease(&shelf, &Heartbeat { reading: [seller("S1")].into(), ..command(2) }).await, None);
    assert_eq!(lease(&shelf, &service).await, None);
    assert_eq!(shelf.finish(&ticket, found("A", stocked(1))).await, Saved::Applied);

    assert_eq!(lease(&shelf, &command(2)).await, None);
    assert!(lease(&shelf, &service).await.unwrap().fence > ticket.fence);
}

#[tokio::test]
async fn guarantee_05_services_come_to_share_sellers_and_never_own_one_together() {
    let shelf = Shelf::new().await;
    let mut owned = [Vec::new(), Vec::new()];
    for node in [0, 1, 0, 1, 0, 1] {
        let standing = shelf.heartbeat(service(node as u64, &["S1", "S2", "S3", "S4"])).await.unwrap();
        owned[node] = standing.leases.into_keys().collect();
        assert!(owned[0].iter().all(|seller| !owned[1].contains(seller)), "{owned:?}");
    }
    assert_eq!(owned.map(|sellers| sellers.len()), [2, 2]);
}

#[tokio::test]
async fn a_seller_taken_out_of_the_configuration_is_let_go() {
    let shelf = Shelf::new().await;
    lease(&shelf, &service(1, &["S1"])).await;
    assert_eq!(lease(&shelf, &service(1, &[])).await, None);
    assert!(lease(&shelf, &command(2)).await.is_some());
}

#[tokio::test]
async fn calls_add_up_and_the_latest_owner_speaks_for_the_credentials() {
    let (shelf, one, two) = (Shelf::new().await, service(1, &["S1"]), service(2, &["S1"]));
    let old = lease(&shelf, &one).await.unwrap().fence;
    shelf.set_clock(10);
    let new = lease(&shelf, &two).await.unwrap().fence;
    lease(&shelf, &Heartbeat { accounts: vec![report(new, Credentials::Ok)], ..two }).await;
    shelf.leave(one.node, vec![report(old, Credentials::Untried)]).await.unwrap();

    let [account] = shelf.status().await.accounts.try_into().unwrap();
    assert_eq!((account.credentials, account.current), (Credentials::Ok, true));
    assert_eq!(account.calls, Calls { gets: 2, searches: 4, throttled: 6 });
    shelf.set_clock(20);
    assert!(!shelf.status().await.accounts[0].current);
}

#[tokio::test]
async fn only_live_nodes_are_shown_with_their_queues() {
    let shelf = Shelf::new().await;
    let queues = vec![QueueReport { queue: "events".to_owned(), received: 3, ..QueueReport::default() }];
    lease(&shelf, &command(1)).await;
    shelf.set_clock(5);
    lease(&shelf, &service(2, &[])).await;
    shelf.set_clock(10);
    lease(&shelf, &Heartbeat { queues: queues.clone(), ..service(2, &[]) }).await;

    let [node] = shelf.overview().await.unwrap().nodes.try_into().unwrap();
    assert_eq!((node.service, node.started_at, node.queues), (true, at(5), queues));
}

#[tokio::test]
async fn only_the_owner_saves_self_checks_and_its_reports_leave_them_as_they_are() {
    let shelf = Shelf::new().await;
    let (one, two) = (service(1, &["S1"]), service(2, &["S1"]));
    let fence = lease(&shelf, &one).await.unwrap().fence;
    let AccountReport { seller_id, region, .. } = report(fence, Credentials::Ok);
    let mut checks = SelfChecks::default();
    checks.confirm(Route::SharedSearch, at(0));
    shelf.save_self_checks(seller_id.clone(), region, fence, checks.clone()).await.unwrap();
    lease(&shelf, &Heartbeat { accounts: vec![report(fence, Credentials::Ok)], ..one }).await;

    shelf.set_clock(20);
    lease(&shelf, &two).await.unwrap();
    shelf.save_self_checks(seller_id.clone(), region, fence, SelfChecks::default()).await.unwrap();
    assert_eq!(shelf.self_checks(seller_id, region).await.unwrap(), checks);
    assert_eq!(shelf.status().await.accounts[0].shortcuts, checks.statuses());
}
