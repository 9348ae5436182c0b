use serde_json::json;
use trueshelf_core::problem::{MuteTarget, ProblemKind};
use trueshelf_store::*;

use super::{all, by_ann, item, matching, names};
use crate::lived_in::kept_for;
use crate::support::*;

fn sell_outs_of_a(marketplace: Option<&str>) -> MuteTarget {
    MuteTarget {
        seller_id: seller("S1"),
        marketplace_id: marketplace.map(|id| id.parse().unwrap()),
        sku: "A".parse().unwrap(),
        kind: ProblemKind::OutOfStock,
    }
}

async fn need_attention(shelf: &Shelf) -> Vec<String> {
    let listed =
        names(&matching(shelf, ProblemFilter { needs_attention: true, ..ProblemFilter::default() }).await);
    let sellers = shelf.overview().await.unwrap().sellers;
    assert_eq!(sellers.values().map(|it| it.problems.need_attention).sum::<u64>(), listed.len() as u64);
    listed
}

async fn sku_mutes(shelf: &Shelf) -> usize {
    shelf.sku_mutes(Vec::new(), None, first(10)).await.unwrap().items.len()
}

#[tokio::test]
async fn a_muted_problem_needs_no_attention_until_its_date() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, item(&["sold out", "suppressed"])).await;
    let id = all(&shelf).await[1].id;
    let muted = shelf.mute(MuteScope::Problem(id), by_ann(Some(at(60)))).await.unwrap();
    assert_eq!(
        json!(muted[0].mute),
        json!({"until": at(60), "note": "Discontinued", "by": "ann", "at": at(0)})
    );
    shelf.set_clock(59);
    assert_eq!(need_attention(&shelf).await, ["A suppressed"]);
    shelf.set_clock(60);
    assert_eq!(need_attention(&shelf).await, ["A suppressed", "A out_of_stock"]);
    assert_eq!(all(&shelf).await[1].mute, None);
}

#[tokio::test]
async fn a_mute_ends_with_its_problem_whose_closing_is_muted_too() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, item(&["sold out"])).await;
    shelf.mute(MuteScope::OpenOfSku(sell_outs_of_a(None)), by_ann(None)).await.unwrap();
    shelf.learn("A", fence, item(&[])).await;
    assert_eq!(shelf.feed().await.last().unwrap()["data"]["muted"], true);
    shelf.learn("A", fence, item(&["sold out"])).await;
    assert_eq!(all(&shelf).await.iter().map(|it| it.is_worth_telling()).collect::<Vec<_>>(), [false, true]);
}

#[tokio::test]
async fn a_kind_that_is_muted_for_a_sku_is_muted_when_it_comes_again_and_no_other_is() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, item(&[])).await;
    assert_eq!(shelf.mute(MuteScope::Sku(sell_outs_of_a(None)), by_ann(Some(at(60)))).await.unwrap(), []);
    shelf.learn("S1/M2/A", fence, item(&["sold out"])).await;
    assert_eq!(shelf.feed().await.last().unwrap()["data"]["mute"]["by"], "ann");
    shelf.learn("A", fence, item(&["sold out", "suppressed"])).await;
    shelf.learn("B", fence, item(&["sold out"])).await;
    shelf.learn("S2/M1/A", fence, item(&["sold out"])).await;
    assert_eq!(need_attention(&shelf).await, ["A suppressed", "B out_of_stock", "A out_of_stock"]);
    assert_eq!(sku_mutes(&shelf).await, 1);

    shelf.set_clock(61);
    assert_eq!((need_attention(&shelf).await.len(), sku_mutes(&shelf).await), (5, 0));
    shelf.expire(kept_for(1 << 30), 10).await.unwrap();
    shelf.set_clock(0);
    assert_eq!(sku_mutes(&shelf).await, 0, "retention has removed it");
}

#[tokio::test]
async fn a_mute_for_one_marketplace_leaves_the_others_and_can_be_ended() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, item(&["sold out"])).await;
    let here = MuteScope::Sku(sell_outs_of_a(Some("M1")));
    assert_eq!(shelf.mute(here.clone(), by_ann(None)).await.unwrap().len(), 1);
    shelf.learn("S1/M2/A", fence, item(&["sold out"])).await;
    assert_eq!(need_attention(&shelf).await.len(), 1);

    let everywhere = MuteScope::Sku(sell_outs_of_a(None));
    shelf.mute(everywhere.clone(), by_ann(None)).await.unwrap();
    assert!(matches!(shelf.unmute(here).await, Err(Error::Declined(_))));
    assert_eq!((need_attention(&shelf).await.len(), sku_mutes(&shelf).await), (0, 1));
    shelf.unmute(everywhere).await.unwrap();
    assert_eq!((need_attention(&shelf).await.len(), sku_mutes(&shelf).await), (2, 0));
}

#[tokio::test]
async fn a_mute_that_could_mute_nothing_is_refused() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, item(&["sold out"])).await;
    shelf.learn("A", fence, item(&[])).await;
    let closed = all(&shelf).await[0].id;
    for (scope, words) in [
        (MuteScope::Problem(closed), "has closed"),
        (MuteScope::Problem(u64::MAX), "no problem has the id"),
        (MuteScope::OpenOfSku(sell_outs_of_a(None)), "has no open `out_of_stock` problem"),
        (MuteScope::Sku(sell_outs_of_a(Some("M2"))), "has no listing"),
    ] {
        let refusal = shelf.mute(scope, by_ann(None)).await.unwrap_err().to_string();
        assert!(refusal.contains(words), "{refusal}");
    }
    assert_eq!(sku_mutes(&shelf).await, 0);
}
