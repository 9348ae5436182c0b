//! A clock that jumps ahead, and is put back.

use std::time::Duration;

use trueshelf_core::listing::State;
use trueshelf_core::sweep::Schedule;
use trueshelf_sim::Operation;

use crate::rig::*;

const JUMP: Duration = Duration::from_hours(60 * 24);

#[tokio::test(start_paused = true)]
async fn the_sweep_command_reads_what_it_counts() {
    let rig = Rig::new().await;
    rig.create(SELLER, &skus(40));
    *rig.clock_ahead.lock() = JUMP;
    rig.sweep().await;

    *rig.clock_ahead.lock() = Duration::ZERO;
    skus(41).iter().for_each(|sku| rig.change_silently(sku, unbuyable()));
    let swept = rig.sweep().await;
    assert_eq!((swept.is_complete(), swept.reads.due, swept.storefronts[0].listed), (true, 41, 41));
    assert_eq!(rig.status().await.states[&State::NotBuyable], 41);
}

#[tokio::test(start_paused = true)]
async fn a_service_keeps_its_history_through_a_jump_and_then_sweeps_and_reads_again() {
    let rig = Rig::new().await;
    rig.schedule(Schedule { discover_every: secs(30.0), ..Schedule::default() });
    let _service = rig.serve().await;
    rig.backlog(SELLER, 3).await;
    rig.until_verified(5.0).await;

    *rig.clock_ahead.lock() = JUMP;
    rig.amazon.fault(reply(500, "").on(Operation::Get).sku(MUG));
    rig.change(MUG, mug()).await;
    pass(65.0).await;
    assert_eq!((rig.status().await.inbox, rig.changes("listing.discovered").await.len() >= 3), (4, true));

    *rig.clock_ahead.lock() = Duration::ZERO;
    rig.amazon.clear_faults();
    rig.change_silently("NEW", mug());
    until(35.0, async || rig.status().await.freshness.clean == 5).await;
    rig.assert_equal_to_amazon().await;
    assert!(rig.listing(MUG).await.verified_at <= Some(rig.amazon.now()));
}
