//! The views for analysts, asked as an analyst would ask them.

use serde_json::json;
use trueshelf_core::MarketplaceId;
use trueshelf_store::*;

use super::{all, by_ann, item};
use crate::lived_in::LivedIn;
use crate::support::*;

/// The columns as text, with a bar between them, spelled the same on both databases.
fn select(home: &LivedIn, columns: &[&str], source: &str) -> Vec<String> {
    let is_sqlite = matches!(home.shelf.database, Database::Sqlite(_));
    let spelled = |column: &&str| match column.split_once(' ') {
        Some(("flag", name)) => format!("CASE WHEN {name} THEN 'yes' ELSE 'no' END"),
        Some(("time", name)) if is_sqlite => format!("CAST(unixepoch({name}, 'subsec') * 1000 AS BIGINT)"),
        Some(("time", name)) => format!("CAST(extract(epoch FROM {name}) * 1000 AS BIGINT)"),
        _ => (*column).to_owned(),
    };
    let cells: Vec<_> =
        columns.iter().map(|it| format!("coalesce(CAST({} AS TEXT), '')", spelled(it))).collect();
    home.sql(&format!("SELECT {} FROM {source}", cells.join(" || '|' || ")))
}

#[tokio::test]
async fn the_views_give_listings_problems_and_assignments_with_real_times_numbers_and_json() {
    let home = LivedIn::new().await;
    let name = "S1/ATVPDKIKX0DER/LAMP";
    let mut lamp = item(&["suppressed"]);
    // PostgreSQL's JSON refuses a NUL, which must not spoil the whole view.
    lamp["attributes"]["color"] = json!([{"value": "re\0d"}, {"value": "\\u0000"}]);
    home.shelf.learn(name, home.fence, lamp).await;
    let id = all(&home.shelf).await.pop().unwrap().id;
    home.shelf.mute(MuteScope::Problem(id), by_ann(None)).await.unwrap();
    let now = at(0).as_millisecond();

    let columns = [
        "marketplace",
        "title",
        "freshness",
        "reason_code",
        "flag discoverable",
        "CAST(price*100 AS BIGINT)",
        "quantity+1",
        "time verified_at",
        "issues->0->>'code'",
        "document->'attributes'->'color'->1->>'value'",
    ];
    let expected = format!("US|Lamp|clean|suppressed|yes|1250|6|{now}|90220|\\u0000");
    assert_eq!(select(&home, &columns, "view_listings WHERE sku = 'LAMP'"), [expected]);
    let unread = select(
        &home,
        &["state", "freshness", "price", "version"],
        "view_listings WHERE sku = 'B' AND seller_id = 'S1'",
    );
    assert_eq!(unread, ["unknown|dirty||0"]);

    home.shelf.set_clock(5400);
    home.sql(&format!("UPDATE problems SET closed_at = {} WHERE id = {id}", at(5400).as_millisecond()));
    let columns = [
        "kind",
        "issue_codes->>0",
        "time opened_at",
        "CAST(hours*10 AS BIGINT)",
        "flag muted",
        "flag needs_attention",
        "time muted_until",
        "muted_by",
    ];
    assert_eq!(
        select(&home, &columns, "view_problems WHERE sku = 'LAMP'"),
        [format!("suppressed|90220|{now}|15|yes|no||ann")]
    );
    let attention = select(&home, &["count(*)"], "view_problems WHERE needs_attention AND seller_id = 'S2'");
    let counted = home.shelf.overview().await.unwrap().sellers[&seller("S2")].problems.need_attention;
    assert_eq!(attention, [counted.to_string()]);

    let columns = ["sku", "state", "bin", "bin_class", "extra_bins", "reason", "time since"];
    let expected =
        [format!("P1|assigned|A1|standard|[]||{now}"), format!("P2|waiting|||[]|no_free_bin|{now}")];
    assert_eq!(select(&home, &columns, "view_assignments ORDER BY sku"), expected);
}

#[tokio::test]
async fn the_views_name_marketplaces_as_the_program_does() {
    let rows = select(&LivedIn::new().await, &["marketplace_id", "marketplace"], "view_marketplaces");
    assert_eq!(rows.len(), 23);
    for (id, code) in rows.iter().filter_map(|row| row.split_once('|')) {
        assert_eq!(id.parse::<MarketplaceId>().unwrap().label(), code);
    }
}
