//! Daily work.

use trueshelf_core::warehouse::{Mode, State};

use super::*;

#[tokio::test]
async fn whatever_makes_room_serves_the_oldest_that_waits() {
    let depot =
        Depot::from("warehouse,bin,auto,blocked,retired\nW1,A1,,,\nW1,A2,,yes,\nW1,A3,,,yes\nW1,DOCK,no,,")
            .await;
    depot.hear(["X", "F", "E", "D", "C", "B", "A"].map(wanted).into_iter().chain([inactive("X")])).await;
    let unblock = Action::Unblock { warehouse: id("W1"), bin: id("A2") };
    let reinstate = Action::Reinstate { warehouse: id("W1"), bin: id("A3") };
    for (action, served) in [
        (release("X"), "X released, F assigned A1"),
        (unblock, "E assigned A2"),
        (reinstate, "D assigned A3"),
        (relocate("F", "DOCK"), "F assigned DOCK, C assigned A1"),
    ] {
        assert_eq!(
            listed(
                depot.act("ana".into(), action, Vec::new()).await.unwrap().assignments.iter().map(describe)
            ),
            served
        );
    }
    let report = depot.load(BINS, "warehouse,bin,max_skus\nW1,A2,2").await;
    assert_eq!(listed(report.changed.assignments.iter().map(describe)), "B assigned A2");
}

#[tokio::test]
async fn a_long_line_is_served_in_order_past_those_of_another_class() {
    let depot = Depot::from("warehouse,bin,class,auto\nW1,F,frozen,no\nW1,S,,no").await;
    let classes: String = (0..90).map(|n| format!("\nK{n},{}", ["standard", "frozen"][n % 2])).collect();
    depot.load(Import::Classes, format!("sku,class{classes}")).await;
    depot.hear((0..90).map(|n| wanted(&format!("K{n}")))).await;
    let bins: String = (0..40).rev().map(|n| format!("\nW1,A{n}")).collect();
    let served = depot.load(BINS, format!("warehouse,bin{bins}")).await.changed.assignments;
    assert_eq!(
        listed(served.iter().map(describe)),
        listed((0..40).map(|n| format!("K{} assigned A{n}", 2 * n)))
    );
}

#[tokio::test]
async fn a_new_warehouse_hands_out_nothing_until_it_is_turned_on() {
    let depot = Depot(Shelf::new().await);
    depot.hear(["Y", "X"].map(wanted)).await;
    assert!(depot.load(MANUAL_BINS, "warehouse,bin\nW1,A1").await.notes[0].contains("manual mode"));
    assert_eq!(depot.view().await, "X waiting manual_mode, Y waiting manual_mode");
    depot.work([set("W1", |it| it.mode = Some(Mode::Auto))]).await;
    assert_eq!(depot.view().await, "X waiting no_free_bin, Y assigned A1");
}

#[tokio::test]
async fn among_several_classes_a_sku_waits_for_its_own_or_a_default() {
    let depot = Depot::from("warehouse,bin,class\nW1,A1,\nW1,F1,frozen").await;
    depot.hear(["ICE", "X"].map(wanted)).await;
    depot.work([set_class("ICE", "Frozen")]).await;
    assert_eq!(depot.view().await, "ICE assigned F1, X waiting unknown_class");
    depot.work([set("W1", |it| it.default_class = Some(Some(id("standard"))))]).await;
    assert_eq!(depot.view().await, "ICE assigned F1, X assigned A1");
    depot.assert_declines(swap("ICE", "X"), "the bin is standard and the SKU is frozen").await;
}

#[tokio::test]
async fn two_full_bins_can_be_swapped_and_a_blocked_one_can_be_left() {
    let depot = Depot::with("A1 A2 A3", "X Y").await;
    depot.work([swap("X", "Y"), block("A2", Blocked::Both)]).await;
    assert_eq!(
        (depot.view().await, depot.oddities().await),
        ("X assigned A2, Y assigned A1".into(), vec![FindingKind::BlockedBin])
    );
    depot.assert_declines(swap("X", "Y"), "blocked").await;
    depot.work([relocate("X", "A3"), retire("A2")]).await;
    depot.assert_declines(relocate("X", "A2"), "retired").await;
}

#[tokio::test]
async fn extra_bins_are_occupied_and_are_moved_and_emptied_one_by_one() {
    let depot = Depot::with("A1 A2 A3 A4", "X").await;
    let from_extra = Action::Move { warehouse: id("W1"), sku: id("X"), to: id("A4"), from: Some(id("a2")) };
    depot.work([add_bin("X", "A2"), add_bin("X", "A3"), from_extra]).await;
    depot.hear(["Y", "Z"].map(wanted)).await;
    assert_eq!(depot.view().await, "X assigned A1+A3+A4, Y assigned A2, Z waiting no_free_bin");
    depot.work([releasing("X", "A3", false)]).await;
    depot.hear([inactive("X")]).await;
    depot.work([releasing("", "A1", false)]).await;
    assert_eq!(depot.view().await, "X draining A4, Y assigned A2, Z assigned A3");
}

#[tokio::test]
async fn a_release_can_be_said_twice_and_a_forced_one_joins_the_back_of_the_line() {
    let depot = Depot::with("A1", "X Y Z").await;
    depot.hear([inactive("X")]).await;
    depot.work([release("X"), release("X"), releasing("Y", "", true)]).await;
    assert_eq!(depot.view().await, "X released, Y waiting no_free_bin, Z assigned A1");
    assert_eq!(
        (depot.all().await[0].last_bin.clone(), depot.all().await[2].state),
        (Some(id("A1")), State::Assigned)
    );
}

#[tokio::test]
async fn a_refusal_says_why_and_changes_nothing() {
    let depot = Depot::from("warehouse,bin,country,event_id\nW1,A1,MX,\nW2,A1,MX,7").await;
    depot.hear([wanted("X"), wanted("Y"), wanted("Z").with("country", "CO")]).await;
    for (action, cause) in [
        (release("X"), "is not draining"),
        (releasing("", "A1", false), "nothing is draining in A1"),
        (releasing("", "", false), "name the SKU or the bin"),
        (release("TYPO"), "has no bin in W1"),
        (relocate("X", "Z9"), "W1 has no bin \"Z9\""),
        (relocate("Z", "A1"), "waits as country_not_served"),
        (add_bin("Y", "A1"), "has no home bin yet"),
        (set("w1", |_| {}), "but there is W1"),
        (set("W1", |it| it.event_id = Some(id("7"))), "would both be the warehouse 7 in MX"),
    ] {
        depot.assert_declines(action, cause).await;
    }
}

#[tokio::test]
async fn a_new_mapping_places_what_waited_and_drains_what_it_no_longer_means() {
    let depot = Depot::with("A1 A2", "OLD").await;
    depot.hear([changed("X", "7"), changed("Y", "7").with("country", "ES")]).await;
    depot.work([set("W1", |it| it.event_id = Some(id("7")))]).await;
    assert_eq!(
        depot.view().await,
        "7/X released, 7/Y released, OLD draining A1, X assigned A2, Y waiting no_free_bin"
    );
    depot.load(BINS, "warehouse,bin,country,event_id\nMAD,M1,ES,7").await;
    assert!(depot.view().await.ends_with("MAD/Y assigned M1, OLD draining A1, X assigned A2, Y released"));
}
