//! Faults that users of other warehouse software have reported in public.

use super::*;

#[tokio::test]
async fn report_01_two_products_handled_together_get_two_bins() {
    assert_eq!(Depot::with("A1 A2", "X Y").await.view().await, "X assigned A1, Y assigned A2");
}

#[tokio::test]
async fn report_02_a_later_event_leaves_a_persons_choice_alone() {
    let depot = Depot::with("A1 B7", "X").await;
    depot.work([relocate("X", "B7")]).await;
    depot.hear([wanted("X").with("published", false)]).await;
    assert_eq!(depot.view().await, "X assigned B7");
}

#[tokio::test]
async fn report_03_the_previous_bin_must_pass_every_filter() {
    let depot = Depot::with("A1", "X").await;
    depot.hear([inactive("X")]).await;
    depot.work([release("X"), set_class("X", "frozen")]).await;
    depot.load(BINS, "warehouse,bin,class\nW1,F1,frozen").await;
    depot.hear([wanted("X")]).await;
    assert_eq!(depot.view().await, "X assigned F1");
}

#[tokio::test]
async fn report_04_a_bin_in_one_warehouse_has_no_bearing_on_another() {
    let depot = Depot::from("warehouse,bin\nW1,A1\nW2,A0\nW2,A1").await;
    depot.hear([wanted("X"), changed("X", "W1 W2")]).await;
    assert_eq!(depot.view().await, "X assigned A1, W2/X assigned A0");
}

#[tokio::test]
async fn report_05_an_inactive_product_stays_in_look_ups_and_exports() {
    let depot = Depot::with("A1", "X").await;
    depot.hear([inactive("X")]).await;
    assert_eq!([depot.scan("X").await, depot.scan("A1").await], ["X by sku", "X by bin"]);
    assert!(depot.unstamped(FileKind::Assignments).await.ends_with("\nW1,X,A1,home,draining,\n"));
}

#[tokio::test]
async fn report_06_a_bin_with_a_draining_sku_names_it_and_is_not_retired() {
    let depot = Depot::with("A1", "X").await;
    depot.hear([inactive("X")]).await;
    depot.assert_declines(retire("A1"), "still has \"X\"").await;
    depot.assert_rejects(BINS, "warehouse,bin,retired\nW1,A1,yes", "while it has \"X\"").await;
    assert_eq!(depot.all_bins().await[0].bin.occupants, 1);
}

#[tokio::test]
async fn report_07_a_blocked_bin_refuses_events_people_and_imports() {
    let depot = Depot::with("A1", "").await;
    depot.work([block("A1", Blocked::Both)]).await;
    depot.hear([wanted("X")]).await;
    depot.assert_declines(relocate("X", "A1"), "it is blocked (leak)").await;
    depot.assert_rejects(ASSIGNMENTS, "warehouse,sku,bin\nW1,X,A1", "it is blocked").await;
    assert_eq!(depot.view().await, "X waiting no_free_bin");
}

#[tokio::test]
async fn report_08_the_place_for_returns_is_filled_only_by_a_person() {
    let depot = Depot::from("warehouse,bin,auto\nW1,RETURNS,no").await;
    depot.hear([wanted("X")]).await;
    assert_eq!(depot.view().await, "X waiting no_free_bin");
    depot.work([relocate("X", "returns")]).await;
    assert_eq!(depot.view().await, "X assigned RETURNS");
}

#[tokio::test]
async fn report_09_a_sku_is_not_counted_against_itself() {
    let depot = Depot::with("A1", "X").await;
    let before = depot.everything().await;
    assert_eq!(depot.load(ASSIGNMENTS, "warehouse,sku,bin\nW1,X,a1").await.unchanged, 1);
    depot.work([relocate("X", "A1"), add_bin("X", "A1")]).await;
    assert_eq!(depot.everything().await, before);
}

#[tokio::test]
async fn report_10_a_sku_of_a_new_class_can_stay_and_can_be_cleared() {
    let depot = Depot::with("A1", "X").await;
    depot.work([set_class("X", "chilled")]).await;
    assert_eq!(
        (depot.view().await, depot.oddities().await),
        ("X assigned A1".into(), vec![FindingKind::WrongClass])
    );
    depot.work([releasing("X", "", true)]).await;
    assert_eq!(depot.view().await, "X waiting no_bin_of_class");
}

#[tokio::test]
async fn report_11_bin_2_comes_before_bin_10() {
    let depot = Depot::with("A10 A2 A1", "X Y Z").await;
    assert_eq!(depot.view().await, "X assigned A1, Y assigned A2, Z assigned A10");
    assert_eq!(listed(depot.all_bins().await.iter().map(|it| &it.bin.code)), "A1, A2, A10");
}

#[tokio::test]
async fn report_12_two_spellings_of_one_bin_are_an_error_that_names_both_rows() {
    let depot = Depot::with("B1", "").await;
    depot
        .assert_rejects(BINS, "warehouse,bin\nW1,a1\nW1,A1 ", "row 3: the bin \"A1\" is also in row 2")
        .await;
}

#[tokio::test]
async fn report_13_one_label_in_two_warehouses_is_two_bins() {
    let depot = Depot::from("warehouse,bin\nW1,A1\nW2,A1").await;
    depot.hear([wanted("X"), changed("Y", "W2")]).await;
    assert_eq!(depot.view().await, "X assigned A1, W2/Y assigned A1");
}

#[tokio::test]
async fn report_14_a_shared_barcode_is_odd_only_on_two_live_skus_in_one_warehouse() {
    let depot = Depot::from("warehouse,bin\nW1,A1\nW2,A1").await;
    let events = [wanted("X"), changed("Y", "W2").with("country", "CO"), wanted("Z"), inactive("Z")];
    depot.hear(events.map(|event| event.with("barcode", "96385074"))).await;
    assert_eq!(depot.scan("96385074").await, "X by barcode, Y by barcode, Z by barcode");
    assert_eq!(depot.oddities().await, []);
    depot.hear([wanted("Z").with("barcode", "00000096385074")]).await;
    assert_eq!(depot.oddities().await, [FindingKind::SharedBarcode]);
}

#[tokio::test]
async fn report_15_codes_of_8_and_14_digits_are_valid() {
    let depot = Depot::with("A1 A2", "").await;
    depot
        .hear([wanted("X").with("barcode", "96385074"), wanted("Y").with("barcode", "10036000291459")])
        .await;
    assert_eq!((depot.view().await, depot.oddities().await), ("X assigned A1, Y assigned A2".into(), vec![]));
}

#[tokio::test]
async fn report_16_units_with_the_old_label_are_still_found() {
    let (depot, [old, new]) = (Depot::with("A1", "").await, ["7501234567893", "7701234567897"]);
    depot.hear([old, new].map(|code| wanted("X").with("barcode", code))).await;
    assert_eq!([depot.scan(old).await, depot.scan(new).await], ["X by former_barcode", "X by barcode"]);
}

#[tokio::test]
async fn report_17_a_code_is_found_with_or_without_its_leading_zero() {
    let depot = Depot::with("A1", "").await;
    depot.hear([wanted("X").with("barcode", "0036000291452")]).await;
    assert_eq!([depot.scan("036000291452").await, depot.scan("10036000291459").await], ["X by barcode", ""]);
}

#[tokio::test]
async fn report_18_leading_zeros_survive_an_export_and_an_import() {
    let source = Depot::with("01", "00123").await;
    for format in [Format::Csv, Format::Xlsx] {
        let target = Depot(Shelf::new().await);
        target.load(BINS, source.saved(FileKind::Bins, format).await).await;
        target.load(ASSIGNMENTS, source.saved(FileKind::Assignments, format).await).await;
        assert_eq!(target.view().await, "00123 assigned 01");
    }
}

#[tokio::test]
async fn report_19_a_byte_order_mark_makes_no_difference() {
    let depot = Depot::from("\u{feff}warehouse,bin\nW1,A1").await;
    assert_eq!(depot.load(BINS, "warehouse,bin\nW1,A1").await.unchanged, 1);
}
