//! What it gains to read several stores in one call.

use std::time::Duration;

use trueshelf_sim::{Catalog, EUROPE};

use crate::rig::{Rig, SELLER, lines};
use crate::{Table, reads, timed};

/// 900 searches of twenty, at five a second after a burst of five.
const ONE_STORE_A_CALL: f64 = 179.0;

fn in_europe() -> (Rig, Catalog) {
    let rig = reads::rig();
    rig.edit(r#"marketplaces = ["US"]"#, &format!("marketplaces = {EUROPE:?}"));
    let catalog = Catalog::new(rig.amazon.clone(), 1);
    (rig, catalog)
}

pub(crate) fn stores(table: &mut Table) {
    let (rig, mut catalog) = in_europe();
    rig.ingest(lines(catalog.stock_everywhere(SELLER, &EUROPE, 2_000))).exits(0);
    let time = timed(|| rig.start().await_clean());
    rig.assert_copy_equals_amazon();
    let ratio = ONE_STORE_A_CALL / time.as_secs_f64();
    table.row(
        format!("{time:.2?} and {} calls", rig.reads()),
        format!("The quota's {ONE_STORE_A_CALL} s, with one store a call"),
        format!("{ratio:.2}×"),
        "≥ 8×",
        ratio >= 8.0,
    );
}

pub(crate) fn first_sweep(table: &mut Table) {
    for (spread, is_everywhere) in [("Each SKU in all nine", true), ("Each SKU in about five", false)] {
        // Both mostly wait for their quota.
        let [(shared, calls), (alone, calls_alone)] = std::thread::scope(|scope| {
            [true, false]
                .map(|shares| scope.spawn(move || sweep(is_everywhere, shares)))
                .map(|it| it.join().unwrap())
        });
        let ratio = alone.div_duration_f64(shared);
        table.row(
            format!("{spread}: {shared:.1?} and {calls} calls"),
            format!("One store a call: {alone:.1?} and {calls_alone}"),
            format!("{ratio:.2}×"),
            "≥ 4×",
            ratio >= 4.0,
        );
    }
}

fn sweep(is_everywhere: bool, shares: bool) -> (Duration, u64) {
    let (rig, mut catalog) = in_europe();
    let stock = if is_everywhere { Catalog::stock_everywhere } else { Catalog::stock_stores };
    stock(&mut catalog, SELLER, &EUROPE, 1_000);
    rig.append(&format!("\n[amazon.reads]\nseveral_stores = {shares}\nself_checks = {shares}\n"));
    // It takes longer than the rig waits for a command.
    let time = timed(|| assert!(rig.command(&["sweep"]).output().unwrap().status.success()));
    rig.assert_copy_equals_amazon();
    (time, rig.reads())
}
