//! One of Amazon's own incidents, in a history that has come to rest. With no other fault, event or sweep
//! after it, the time that recovery may take can be stated.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;
use trueshelf_engine::SweepRequest;
use trueshelf_sim::{Effect, Fault};

use crate::model::Role;
use crate::process::Process;
use crate::stage::{LAST_FOLLOW_UP, Stage};

/// The quota of gets.
const BETWEEN_READS: Duration = Duration::from_millis(200);
/// For a node to notice that a read is due, and to commit it.
const OVERHEAD: Duration = Duration::from_secs(1);

pub(crate) fn any(stage: &Stage) -> Fault {
    Fault::new(stage.pick(&[Effect::NotFound, Effect::EmptyStatus])).seller(stage.plan.sellers[0])
}

pub(crate) async fn play(stage: &Arc<Stage>) {
    // A notification that is still being followed up could pass for an announcement of the loss.
    while stage.model().any_listing(|row| row.has_claim) {
        sleep(Duration::from_millis(250)).await;
    }
    stage.model().note("an incident starts".into());
    stage.amazon.fault(any(stage));
    let (process, engine) = Process::start(stage, Role::Observer);
    engine.sweep(SweepRequest::default(), process.command_world(), |_| {}).await.unwrap();
    // It outlasts the follow-ups that a loss gets by itself.
    sleep(2 * LAST_FOLLOW_UP + stage.millis(0..=4000)).await;

    stage.amazon.clear_faults();
    let lost = stage.model().count_wrong(&stage.amazon);
    stage.model().note(format!("the incident ends, with {lost} listings wrong"));
    // Listings that were really lost may be in the wave too, and take their turns.
    let in_line = stage.model().count_listings(stage.plan.sellers[0]);
    let one_call = Duration::from_millis(stage.plan.amazon_latency);
    sleep(LAST_FOLLOW_UP + BETWEEN_READS * in_line as u32 + one_call + OVERHEAD).await;
    stage.model().check_recovery(lost, &stage.amazon);
}
