//! What goes wrong. A history draws on only some kinds, since all at once would leave little working.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use strum::VariantArray;
use tokio::time::{Instant, sleep};
use trueshelf_sim::{Effect, Fault, Flaw, Operation, SqsAction, SqsEffect};

use crate::cluster::Cluster;
use crate::model::{Role, Sight};
use crate::process::{Mishap, Moment, Process};
use crate::stage::Stage;
use crate::{incident, journal};

#[derive(Debug, Clone, Copy, VariantArray)]
enum Kind {
    Crash,
    Freeze,
    Stall,
    Overthrow,
    CutOff,
    Restart,
    Reload,
    Command,
    BrokenTable,
    FailingAmazon,
    DoubtfulAmazon,
    PartialAnswer,
    Mishandling,
    Incident,
    ClockJump,
    LaggingAmazon,
    Credentials,
    FailingQueue,
}

/// Strikes until `calm`, and leaves nothing wrong behind.
pub(crate) async fn rage(cluster: &Cluster, calm: Instant) {
    let stage = &cluster.stage;
    let mut kinds: Vec<_> = Kind::VARIANTS.iter().copied().filter(|_| stage.one_in(3)).collect();
    kinds.push(stage.pick(Kind::VARIANTS));
    loop {
        sleep(stage.millis(200..=2500).min(calm - Instant::now())).await;
        if Instant::now() >= calm {
            break;
        }
        if stage.one_in(3) {
            mend_services(stage);
        }
        let kind = stage.pick(&kinds);
        stage.model().note(format!("fault: {kind:?}"));
        strike(cluster, kind, calm);
    }
    mend_services(stage);
    cluster.nodes.all().iter().for_each(|node| node.process.set_trap(None));
}

fn mend_services(stage: &Stage) {
    stage.model().note("the services are mended".into());
    stage.model().put_clock_back();
    stage.amazon.clear_faults();
    stage.amazon.set_lag(Duration::ZERO);
    stage.plan.sellers.iter().for_each(|seller| stage.amazon.restore(seller));
    stage.notifications.clear_faults();
    stage.catalog.clear_faults();
    journal::break_table(&stage.database.lock(), None);
}

fn strike(cluster: &Cluster, kind: Kind, calm: Instant) {
    let (stage, node) = (&cluster.stage, cluster.nodes.any(&cluster.stage));
    // A lease lasts ten seconds, and coming back just as it has passed to another is the hardest case.
    let length = stage.millis(stage.pick(&[100..=3000, 9500..=12_500, 9500..=12_500, 12_500..=40_000]));
    let until = (Instant::now() + length).min(calm + Duration::from_secs(2));
    let befall = |mishap| {
        let Some(node) = &node else { return };
        let moments =
            [Moment::MessagesReceived, Moment::WorkCommitted, Moment::ListingRead, Moment::ListingRead];
        match stage.one_in(5) {
            true => node.process.suffer(mishap),
            false => node.process.set_trap(Some((stage.pick(&moments), mishap))),
        }
    };
    match kind {
        Kind::Crash => befall(Mishap::Crash),
        Kind::Freeze => befall(Mishap::Freeze(until)),
        Kind::Stall => befall(Mishap::Stall(until)),
        Kind::Overthrow => node.iter().for_each(|node| overthrow(cluster, node.process.clone())),
        Kind::CutOff => befall(Mishap::CutOff(until)),
        Kind::Restart => node.iter().for_each(|node| node.stop.cancel()),
        Kind::Reload => node.iter().for_each(|node| node.engine.reload(stage.plan.settings())),
        Kind::Command => {
            let (process, engine) = Process::start(stage, Role::Observer);
            // It may well fail, as a table is broken under it.
            cluster.spawn(async move { drop(engine.catch_up(process.command_world(), |_| {}).await) });
        }
        Kind::BrokenTable => {
            let table = stage.pick(&journal::BREAKABLE);
            stage.model().see(Sight::BrokenTable, table.into());
            journal::break_table(&stage.database.lock(), Some(table));
        }
        Kind::FailingAmazon => {
            let delay = Effect::Delay(stage.millis(500..=8000));
            let effects = [
                Effect::ServerError,
                Effect::Throttle,
                Effect::Forbidden,
                Effect::Hang,
                Effect::CutOff,
                delay,
            ];
            let fault = Fault::new(stage.pick(&effects)).chance(stage.pick(&[0.3, 1.0])).times(8);
            stage.amazon.fault(if stage.one_in(3) { fault.on_any_operation() } else { fault });
        }
        Kind::DoubtfulAmazon => stage.amazon.fault(Fault::new(doubtful(stage)).chance(0.6).times(8)),
        Kind::PartialAnswer => answer_partly(stage),
        // Until it is noticed, another store's price would pass for a write that is live.
        Kind::Mishandling if stage.plan.has_writes => {}
        Kind::Mishandling => {
            let flaws = stage.pick(&[&Flaw::OF_SEARCH[..], &Flaw::OF_SEVERAL_STORES]);
            stage.amazon.fault(Fault::new(Effect::Mishandle(stage.pick(flaws))));
        }
        Kind::Incident => stage.amazon.fault(incident::any(stage)),
        Kind::ClockJump => {
            let minutes = stage.pick(&[2, 20, 3 * 60, 2 * 24 * 60, 60 * 24 * 60]);
            stage.model().jump_clock(Duration::from_mins(minutes));
        }
        Kind::LaggingAmazon => stage.amazon.set_lag(stage.millis(200..=8000)),
        Kind::Credentials if stage.one_in(2) => stage.amazon.expire_tokens(),
        Kind::Credentials => stage.amazon.revoke(stage.pick(stage.plan.sellers)),
        Kind::FailingQueue => {
            let effects = [
                SqsEffect::Error { status: 500, code: "InternalError".into() },
                SqsEffect::Hang,
                SqsEffect::FailEntries { sender_fault: stage.one_in(2) },
                SqsEffect::OmitEntries,
            ];
            let action = stage.pick(&[SqsAction::Receive, SqsAction::Delete, SqsAction::Delete]);
            stage.pick(&[&stage.notifications, &stage.catalog]).fault(action, stage.pick(&effects), Some(3));
        }
    }
}

/// Holds a read's save back until its seller has just passed to another node. Any later and the new owner's read
/// would have superseded it, so only now does the fence alone stop it.
fn overthrow(cluster: &Cluster, process: Arc<Process>) {
    let (stage, until) = (cluster.stage.clone(), Instant::now() + Duration::from_secs(15));
    process.set_trap(Some((Moment::ListingRead, Mishap::Stall(until))));
    cluster.spawn(async move {
        let takeovers = || stage.model().sights.get(&Sight::TakeOver).copied();
        let before = takeovers();
        while Instant::now() < until && takeovers() == before {
            sleep(Duration::from_millis(10)).await;
        }
        process.end_stall();
    });
}

/// Has the next gets of some listings lack a part or two, and not always the same.
fn answer_partly(stage: &Stage) {
    for (seller, marketplace, sku) in stage.amazon.keys().into_iter().filter(|_| stage.one_in(2)) {
        let mut item = stage.amazon.item(&seller, &marketplace, &sku).unwrap();
        for _ in 0..stage.pick(&[1, 2, 3]) {
            match stage.below(8) {
                0 => item["summaries"] = json!([]),
                1 => item["attributes"] = json!({}),
                2 => item["offers"] = json!([]),
                3 => item["fulfillmentAvailability"] = json!([]),
                4 => {
                    drop(item.pointer_mut("/summaries/0").and_then(|it| it.as_object_mut()?.remove("status")))
                }
                _ => {}
            }
            let reply = Fault::new(Effect::Reply { status: 200, body: item.to_string() });
            stage
                .amazon
                .fault(reply.on(Operation::Get).seller(&seller).marketplace(&marketplace).sku(&sku).times(1));
        }
    }
}

/// An answer that a careless client would take for the truth.
fn doubtful(stage: &Stage) -> Effect {
    let reply = |status, body: &dyn ToString| Effect::Reply { status, body: body.to_string() };
    // Whole, since a sweep can discover it, and then this is a true answer to a read of it.
    let stranger = json!({
        "sku": "STRANGER", "summaries": [], "attributes": {}, "issues": [], "offers": [],
        "fulfillmentAvailability": [], "relationships": [],
    });
    let missing = |code, message| json!({"errors": [{"code": code, "message": message}]});
    stage.pick(&[
        Effect::OmitFromSearch,
        reply(200, &"{}"),
        reply(200, &"<html>Please sign in</html>"),
        reply(200, &stranger),
        reply(200, &json!({"numberOfResults": 1, "items": [stranger]})),
        reply(404, &missing("NotFound", "No such route")),
        reply(404, &missing("NOT_FOUND", "SKU 'STRANGER' not found")),
    ])
}
