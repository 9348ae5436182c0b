//! Several people in one warehouse: versions, undoing a release, putting away, and who did what.

use trueshelf_core::warehouse::Seen;

use super::*;

fn undo(sku: &str) -> Action {
    Action::UndoRelease { warehouse: id("W1"), sku: id(sku) }
}

fn put_away(scan: &str, bin: &str) -> Action {
    Action::PutAway { warehouse: id("W1"), sku: None, scan: Some(scan.into()), bin: id(bin) }
}

fn unblock(bin: &str) -> Action {
    Action::Unblock { warehouse: id("W1"), bin: id(bin) }
}

impl Depot {
    async fn seen(&self, sku: &str) -> Vec<Seen> {
        let Assignment { warehouse, sku, version, .. } =
            self.all().await.into_iter().find(|it| it.sku == id(sku)).unwrap();
        vec![Seen::Assignment { warehouse, sku, version }]
    }

    async fn seen_bin(&self, code: &str) -> Vec<Seen> {
        let bin = self.all_bins().await.into_iter().find(|it| it.bin.code == id(code)).unwrap().bin;
        vec![Seen::Bin { warehouse: bin.warehouse, bin: bin.code, version: bin.version }]
    }

    async fn as_ben(&self, action: Action) {
        self.act("ben".into(), action, Vec::new()).await.unwrap();
    }

    async fn assert_is_stale(&self, action: Action, seen: Vec<Seen>, cause: &str) {
        self.assert_refuses(self.act("ana".into(), action, seen), cause).await;
    }

    async fn to_put_away(&self) -> String {
        let filter = AssignmentFilter { to_put_away: true, ..AssignmentFilter::default() };
        listed(self.assignments(filter, first(99)).await.unwrap().page.items.iter().map(describe))
    }
}

#[tokio::test]
async fn guarantee_12_an_action_on_an_assignment_that_has_moved_on_is_refused_and_says_who_changed_it() {
    let depot = Depot::with("A1 A2 A3", "X Y").await;
    depot.hear([inactive("X")]).await;
    let seen = depot.seen("X").await;
    depot.as_ben(relocate("X", "A3")).await;
    let cause = "\"X\" in W1 has changed since you saw it: draining in A1 -> draining in A3, by ben 0 s ago";
    for action in [release("X"), relocate("X", "A1"), add_bin("X", "A1"), swap("Y", "X"), undo("X")] {
        depot.assert_is_stale(action, seen.clone(), cause).await;
    }
    let ahead = vec![Seen::Assignment { warehouse: id("W1"), sku: id("X"), version: 9 }];
    depot.assert_is_stale(release("X"), ahead, "is at version 3, and not 9").await;
    depot.act("ana".into(), release("X"), depot.seen("X").await).await.unwrap();
    assert_eq!(depot.view().await, "X released, Y assigned A2");
}

#[tokio::test]
async fn guarantee_12_a_bin_moves_on_with_its_block_and_with_what_is_in_it() {
    let depot = Depot::from("warehouse,bin,max_skus\nW1,A1,2").await;
    depot.hear([wanted("X"), wanted("Y"), inactive("X")]).await;
    let seen = depot.seen_bin("A1").await;
    depot.hear([inactive("Y")]).await;
    let cause = "\"Y\" assigned in A1 -> draining in A1, by catalogue";
    depot.assert_is_stale(releasing("", "a1", false), seen, cause).await;

    depot.work([block("A1", Blocked::In)]).await;
    let seen = depot.seen_bin("A1").await;
    depot.as_ben(unblock("A1")).await;
    depot.as_ben(block("A1", Blocked::In)).await;
    depot
        .assert_is_stale(unblock("A1"), seen, "not blocked -> blocked in (leak), by ben 0 s ago; before that")
        .await;

    let history = depot.history(HistoryOf::Bin(id("W1"), id("A1")), false, first(99)).await.unwrap().items;
    let told = history.iter().map(|it| format!("{} {}", it.actor, it.cause));
    assert!(listed(told).ends_with("catalogue event, ana block, ben unblock, ben block"));
    assert_eq!(history.len() as u64 + 1, depot.all_bins().await[0].bin.version);
}

#[tokio::test]
async fn guarantee_12_a_class_is_set_only_over_the_one_that_was_seen() {
    let depot = Depot::with("A1", "X").await;
    depot.as_ben(set_class("X", "frozen")).await;
    let seen = vec![Seen::Class { sku: id("X"), class: None }];
    depot.assert_is_stale(set_class("X", "dry"), seen, "class: unknown -> frozen, by ben").await;
}

#[tokio::test]
async fn undoing_a_release_takes_the_bin_back_and_leaves_the_line_as_it_was() {
    let depot = Depot::with("A1 A2", "X W Z Y").await;
    depot.hear([inactive("X"), inactive("W")]).await;
    depot.work([release("X")]).await;
    assert_eq!(depot.recent_releases(None).await.unwrap()[0].freed, [id("A1")]);
    depot.work([undo("X")]).await;
    assert_eq!(
        depot.view().await,
        "W draining A2, X draining A1, Y waiting no_free_bin, Z waiting no_free_bin"
    );
    assert!(depot.recent_releases(None).await.unwrap().is_empty());
    depot.assert_declines(undo("X"), "has no release to undo").await;
    depot.assert_declines(put_away("Z", "A1"), "has no home bin yet").await;

    depot.work([release("W")]).await;
    assert_eq!(depot.to_put_away().await, "Z assigned A2");
}

#[tokio::test]
async fn a_release_can_not_be_undone_once_goods_have_been_put_in_the_bin() {
    for goods_come in [put_away("Z", "a1"), relocate("Y", "A1")] {
        let waits = if matches!(goods_come, Action::PutAway { .. }) { "X Y Z" } else { "X Y" };
        let depot = Depot::with("A1 A2", waits).await;
        depot.hear([inactive("X")]).await;
        depot.work([release("X")]).await;
        depot.as_ben(goods_come).await;
        depot.assert_declines(undo("X"), "can't have A1 back, since it now has").await;
        depot.assert_declines(undo("X"), "by ben").await;
    }
}

#[tokio::test]
async fn any_kind_of_release_is_undone_to_what_it_was() {
    for mistake in [releasing("X", "A3", false), releasing("X", "A1", true), releasing("X", "", true)] {
        let depot = Depot::with("A1 A2 A3", "X Y").await;
        depot.work([put_away("X", "A1"), put_away("Y", "A2"), add_bin("X", "A3")]).await;
        depot.hear([wanted("Z")]).await;
        depot.work([mistake.clone(), undo("X")]).await;
        assert_eq!(
            depot.view().await,
            "X assigned A1+A3, Y assigned A2, Z waiting no_free_bin",
            "{mistake:?}"
        );
        assert_eq!(depot.to_put_away().await, "");
    }
}

#[tokio::test]
async fn what_was_given_a_bin_is_listed_in_walk_order_until_its_product_and_bin_are_scanned() {
    let depot = Depot::with("A10 A2 A1 A11 A12", "").await;
    depot.hear([wanted("Z").with("barcode", "036000291452"), wanted("Y"), wanted("X"), wanted("W")]).await;
    depot.load(ASSIGNMENTS, "warehouse,sku,bin\nW1,V,A12").await;
    assert_eq!(depot.to_put_away().await, "Z assigned A1, Y assigned A2, X assigned A10, W assigned A11");

    depot.assert_declines(put_away("036000291452", "A2"), "\"Z\" belongs in A1, and not in \"A2\"").await;
    depot.assert_declines(put_away("A1", "A1"), "no product has the code").await;
    let other =
        Action::PutAway { warehouse: id("W1"), sku: Some(id("Z")), scan: Some("Y".into()), bin: id("A1") };
    depot.assert_declines(other, "is not what \"Y\" names").await;
    depot.work([block("A2", Blocked::In)]).await;
    depot.assert_declines(put_away("Y", "A2"), "it is blocked (leak)").await;

    depot.work([put_away("0036000291452", "a1"), put_away("z ", "A1"), swap("X", "V")]).await;
    depot.hear([inactive("W")]).await;
    assert_eq!(depot.to_put_away().await, "Y assigned A2");
}

#[tokio::test]
async fn a_bin_that_a_person_chooses_for_a_waiting_sku_is_still_to_be_filled() {
    let depot = Depot::from("warehouse,bin,auto\nW1,A1,no").await;
    depot.hear([wanted("X")]).await;
    depot.work([relocate("X", "A1")]).await;
    assert_eq!(depot.to_put_away().await, "X assigned A1");
}

#[tokio::test]
async fn a_warehouse_is_removed_only_with_the_number_of_skus_that_it_holds() {
    let depot = Depot::from("warehouse,bin,event_id\nW9,A1,W1\nW9,A2,").await;
    depot.hear([wanted("X")]).await;
    depot.load(ASSIGNMENTS, "warehouse,sku,bin\nW9,Y,A2").await;
    let remove = |holding| Action::RemoveWarehouse { warehouse: id("W9"), holding };
    depot.assert_declines(remove(0), "W9 has 2 SKUs in its bins").await;
    depot.work([remove(2)]).await;
    assert_eq!(depot.view().await, "X waiting unknown_warehouse, W9/X released, W9/Y released");
    assert_eq!(depot.unknown_warehouses().await.unwrap(), [(id("W1"), 1)].into());
    assert_eq!((depot.all_bins().await.len(), depot.warehouses(first(9)).await.unwrap().items.len()), (0, 0));

    depot.load(BINS, "warehouse,bin\nW1,A1").await;
    assert!(depot.view().await.starts_with("X assigned A1"));
}

#[tokio::test]
async fn a_look_up_forgives_spaces_and_case_and_then_tries_parts_of_skus() {
    let depot = Depot::with("A1", "MUG-RED MUG-RED-XL ÉCRU 100%").await;
    depot.hear([wanted("cup").with("barcode", "1")]).await;
    for (text, found) in [
        ("MUG-RED", "MUG-RED by sku"),
        ("mug-red ", "MUG-RED by similar_sku, MUG-RED-XL by part_of_sku"),
        ("CUP", "cup by similar_sku"),
        ("cup\t", "cup by similar_sku"),
        ("écru", "ÉCRU by similar_sku"),
        ("d-x", "MUG-RED-XL by part_of_sku"),
        ("%", "100% by part_of_sku"),
        ("_", ""),
    ] {
        assert_eq!(depot.scan(text).await, found, "{text}");
    }
}
