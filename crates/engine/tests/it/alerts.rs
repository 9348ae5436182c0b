//! Each alert is raised once and cleared once, whatever restarts come between.

use trueshelf_core::Region;
use trueshelf_core::event::MessageKind;
use trueshelf_core::sweep::Schedule;
use trueshelf_engine::World;
use trueshelf_sim::{Effect, Fault, Operation, US};

use crate::rig::*;

/// The trouble has been made, or will come by itself, and `mend` ends it.
async fn raised_and_cleared_once(rig: &Rig, kind: &str, mend: impl AsyncFnOnce()) {
    let dead = rig.sqs.queue("dead").map(|queue| dead_letters(&queue, MessageKind::Listings));
    let serve = || {
        Service::start(
            rig.engine.clone(),
            World { dead_letters: dead.iter().cloned().collect(), ..rig.world() },
        )
    };
    let told = async || {
        let changes = rig.changes("alert.*").await.into_iter().filter(|it| it["data"]["kind"] == kind);
        changes.map(|it| it["type"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let stands = async || rig.status().await.alerts.iter().any(|it| it.alert.kind == kind);

    let service = serve();
    until(15.0, async || !told().await.is_empty()).await;
    service.stop().await;
    let _service = serve();
    pass(4.5).await;
    assert!(stands().await && told().await == ["alert.raised"], "{kind}: {:?}", told().await);

    mend().await;
    until(35.0, async || told().await.len() > 1).await;
    pass(2.0).await;
    assert!(!stands().await && told().await == ["alert.raised", "alert.cleared"], "{kind}");
}

#[tokio::test(start_paused = true)]
async fn refused_credentials_alert_until_they_are_accepted() {
    let rig = Rig::new().await;
    rig.change(MUG, mug()).await;
    rig.amazon.revoke(SELLER);
    raised_and_cleared_once(&rig, "credentials_refused", async || rig.amazon.restore(SELLER)).await;
}

#[tokio::test(start_paused = true)]
async fn refused_credentials_alert_no_longer_once_their_region_is_taken_out() {
    let rig = Rig::new().await;
    rig.configure(|it| it.amazon.as_mut().unwrap().accounts[0].region = Region::Eu);
    rig.change(MUG, mug()).await;
    rig.amazon.revoke(SELLER);
    let mend = async || {
        rig.engine.reload(rig.settings.clone());
        rig.amazon.restore(SELLER);
    };
    raised_and_cleared_once(&rig, "credentials_refused", mend).await;
}

#[tokio::test(start_paused = true)]
async fn a_secret_that_soon_expires_alerts_until_its_date_is_moved() {
    let rig = Rig::new().await;
    let expire_in = |days: f64| {
        rig.configure(|it| it.thresholds.secret_expires = Some(rig.amazon.now() + secs(days * 86_400.0)))
    };
    expire_in(29.0);
    raised_and_cleared_once(&rig, "secret_expiring", async || expire_in(31.0)).await;
}

#[tokio::test(start_paused = true)]
async fn report_04_and_09_a_stream_that_is_silent_or_was_never_heard_alerts_until_an_event_comes() {
    let rig = Rig::new().await;
    rig.configure(|it| it.thresholds.silent_after = Some(secs(6.0)));
    for kind in ["stream_never_heard", "stream_silent"] {
        raised_and_cleared_once(&rig, kind, async || rig.announce(MUG).await).await;
        // Its lease runs out.
        pass(10.0).await;
    }
}

#[tokio::test(start_paused = true)]
async fn an_old_backlog_alerts_until_it_is_read() {
    let rig = Rig::new().await;
    rig.configure(|it| it.thresholds.backlog_older_than = secs(1.0));
    rig.change(MUG, mug()).await;
    rig.amazon.fault(Fault::new(Effect::Throttle));
    raised_and_cleared_once(&rig, "backlog_too_old", async || rig.amazon.clear_faults()).await;
}

#[tokio::test(start_paused = true)]
async fn held_messages_and_a_flood_of_them_alert_until_they_are_dealt_with() {
    for (kind, count) in [("messages_held", 1), ("held_flood", 10_000)] {
        let rig = Rig::new().await;
        rig.sql(&format!(
            "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})
             INSERT INTO held (digest, reason, detail, origin, count, first_at, last_at)
             SELECT CAST(i AS BLOB), 'malformed', '', '', 1, 0, 0 FROM n"
        ));
        let mend =
            async || assert_eq!(rig.engine.discard_held(Default::default(), "ops").await.unwrap(), count);
        raised_and_cleared_once(&rig, kind, mend).await;
    }
}

#[tokio::test(start_paused = true)]
async fn dead_letters_alert_until_they_are_recovered() {
    let rig = Rig::new().await;
    let queue = rig.sqs.create_queue("dead");
    queue.send(rig.create(SELLER, &[MUG])[0].envelope().to_string());
    let mend =
        async || drop(rig.engine.recover(&dead_letters(&queue, MessageKind::Listings), "ops", |_| {}).await);
    raised_and_cleared_once(&rig, "dead_letters_waiting", mend).await;
}

#[tokio::test(start_paused = true)]
async fn a_failing_sweep_alerts_until_it_finishes_or_is_turned_off() {
    let every = secs(1.0);
    let rig = Rig::new().await;
    rig.schedule(Schedule { discover_every: every, ..Schedule::default() });
    rig.amazon.fault(reply(400, "").on(Operation::Search));
    raised_and_cleared_once(&rig, "sweep_failing", async || rig.amazon.clear_faults()).await;

    let rig = Rig::new().await;
    rig.schedule(Schedule { recent_every: every, ..Schedule::default() });
    rig.amazon.fault(reply(400, "").on(Operation::Search).skip(1));
    raised_and_cleared_once(&rig, "sweep_failing", async || rig.engine.reload(rig.settings.clone())).await;
}

#[tokio::test(start_paused = true)]
async fn a_wave_of_404s_alerts_until_reads_have_agreed_for_a_day() {
    let rig = Rig::new().await;
    rig.create(SELLER, &skus(12));
    rig.sweep().await;
    skus(10).iter().for_each(|sku| drop(rig.amazon.delete(SELLER, US, sku)));
    rig.sweep().await;
    let mend = async || rig.sql("UPDATE listings SET lost_at = lost_at - 86400000");
    raised_and_cleared_once(&rig, "not_found_wave", mend).await;
}

#[tokio::test(start_paused = true)]
async fn a_listing_that_always_fails_alerts_until_it_is_read() {
    let rig = Rig::new().await;
    rig.configure(|it| it.thresholds.backlog_older_than = secs(5.0));
    rig.change(MUG, mug()).await;
    rig.amazon.fault(reply(500, ""));
    raised_and_cleared_once(&rig, "backlog_too_old", async || rig.amazon.clear_faults()).await;
}

#[tokio::test(start_paused = true)]
async fn a_suspended_store_is_one_alert_and_no_wave() {
    let rig = Rig::new().await;
    rig.backlog(SELLER, 12).await;
    rig.sweep().await;
    let _service = rig.serve().await;
    rig.refresh(&skus(1)[0]).await;
    pass(10.0).await;
    rig.amazon.set_suspended(SELLER, US, true);
    skus(12).iter().for_each(|sku| rig.change_silently(sku, unbuyable()));
    rig.sweep().await;
    pass(10.0).await;
    assert_eq!(rig.alerts().await, ["listings_suspended"]);
    assert_eq!(rig.changes("alert.*").await.len(), 1);

    skus(12).iter().for_each(|sku| rig.change_silently(sku, mug()));
    rig.amazon.set_suspended(SELLER, US, false);
    pass(125.0).await;
    assert_eq!((rig.alerts().await.len(), rig.changes("alert.*").await.len()), (0, 2));
}

#[tokio::test(start_paused = true)]
async fn silence_counts_only_from_when_notifications_are_turned_on() {
    let rig = Rig::new().await;
    rig.configure(|it| it.thresholds.silent_after = None);
    let _service = rig.serve().await;
    pass(10.0).await;

    rig.configure(|it| it.thresholds.silent_after = Some(secs(6.0)));
    pass(5.0).await;
    assert_eq!(rig.status().await.alerts, []);
    until(4.0, async || !rig.status().await.alerts.is_empty()).await;
}

#[tokio::test(start_paused = true)]
async fn a_heartbeat_that_lapses_clears_no_alert() {
    let rig = Rig::new().await;
    rig.configure(|it| it.thresholds.silent_after = Some(secs(1.0)));
    let _service = rig.serve().await;
    until(5.0, async || !rig.status().await.alerts.is_empty()).await;

    rig.break_database("UPDATE ON nodes");
    pass(15.0).await;
    assert_eq!((rig.status().await.nodes.len(), rig.changes("alert.*").await.len()), (0, 1));
}

#[tokio::test(start_paused = true)]
async fn a_task_that_keeps_failing_shows_at_once_and_alerts_in_time() {
    let rig = Rig::new().await;
    rig.break_database("INSERT ON snapshots");
    let _service = rig.serve().await;
    rig.change(MUG, mug()).await;
    let failing = async || rig.status().await.nodes.remove(0).failing_tasks;
    until(3.0, async || !failing().await.is_empty()).await;
    let task = failing().await.remove(0);
    assert!(task.task.starts_with("saving the reads") && task.error.contains("disk fault"), "{task:?}");
    assert_eq!(rig.alerts().await, [""; 0]);

    pass(95.0).await;
    assert_eq!(rig.alerts().await, ["task_failing"]);
    rig.mend_database();
    until(10.0, async || failing().await.is_empty() && rig.alerts().await.is_empty()).await;
}
