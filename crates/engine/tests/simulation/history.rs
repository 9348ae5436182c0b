//! One history: a storm of changes and faults, then calm, a sweep, a comparison with Amazon, and perhaps an
//! incident.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::Builder;
use tokio::time::{Instant, sleep, timeout};
use trueshelf_core::warehouse::{Import, ImportRequest};
use trueshelf_engine::SweepRequest;
use trueshelf_store::Store;

use crate::cluster::Cluster;
use crate::journal::ListingRow;
use crate::model::{BINS, Model, Role, Sight};
use crate::process::Process;
use crate::stage::Stage;
use crate::{faults, incident, journal, repricer, traffic};

/// Far longer than any backoff that a storm can build up.
const CONVERGE_WITHIN: Duration = Duration::from_mins(10);
/// In real time. A history takes under a second of it.
const SPINNING_AFTER: Duration = Duration::from_mins(2);

pub(crate) struct History {
    /// All that happened, with its time: each fault, message, call and written row.
    pub(crate) trace: Vec<String>,
    pub(crate) sights: BTreeMap<Sight, u64>,
    pub(crate) failure: Option<String>,
}

/// Plays a history on a thread of its own, which has its own hash keys and its own random generator inside tokio.
pub(crate) fn run(seed: u64) -> History {
    let runtime = Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    let model = runtime.block_on(async { Arc::new(Mutex::new(Model::new())) });
    let (shared, (end, ended)) = (model.clone(), mpsc::channel());
    std::thread::spawn(move || {
        runtime.block_on(async {
            let cluster = Cluster::new(Stage::new(seed, shared));
            tokio::select! {
                biased;
                () = cluster.until_failure() => {}
                () = play(&cluster) => {}
            }
        });
        // Its tasks tell the model when they are dropped, which is no part of the history.
        end.send(runtime)
    });
    let outcome = ended.recv_timeout(SPINNING_AFTER);
    let trouble = match outcome {
        Ok(_) => None,
        Err(RecvTimeoutError::Disconnected) => Some("something panicked, as printed above".to_owned()),
        Err(RecvTimeoutError::Timeout) => Some("a task spins, so the clock stands still".to_owned()),
    };
    let model = &mut *model.lock();
    History {
        trace: std::mem::take(&mut model.trace),
        sights: std::mem::take(&mut model.sights),
        failure: model.failure.take().or(trouble),
    }
}

async fn play(cluster: &Cluster) {
    let stage = &cluster.stage;
    let (_, engine) = Process::start(stage, Role::Warehouse(None));
    prepare(stage, engine.store()).await;
    cluster.spawn(traffic::follow_feed(stage.clone()));
    cluster.start_nodes();

    let calm = Instant::now() + stage.plan.storm;
    tokio::join!(biased; traffic::flow(cluster, calm), repricer::work(cluster, calm), faults::rage(cluster, calm));
    stage.model().note("calm".into());
    let swept = timeout(CONVERGE_WITHIN, settle(stage)).await.is_ok();
    stage.model().compare_with_amazon(swept, &stage.amazon);
    if stage.plan.has_waves {
        incident::play(stage).await;
    }

    for check in engine.store().verify().await.unwrap() {
        assert_eq!(check.problem, None, "`verify` says it is not true that {}", check.check);
    }
}

async fn prepare(stage: &Stage, store: &Store) {
    store.migrate(&mut stage.fork_dice()).await.unwrap();
    journal::watch(&stage.database.lock());
    let bins: String = BINS.map(|(warehouse, bin, room)| format!("{warehouse},{bin},{room}\n")).concat();
    // This reads the file on another thread, which is safe only while nothing else is running.
    let request = ImportRequest {
        import: Import::Bins { auto: true },
        bytes: format!("warehouse,bin,max_skus\n{bins}").into(),
        options: Default::default(),
        origin: "bins.csv".into(),
        actor: "operator".into(),
        dry_run: false,
        previewed: None,
    };
    store.import(request).await.unwrap();
}

/// Waits for every message that is on its way and every check, runs `sweep` until it says that it has read
/// everything, and waits for the reads that a sweep leaves out.
async fn settle(stage: &Arc<Stage>) {
    while !stage.model().all_stored() {
        sleep(Duration::from_millis(250)).await;
    }
    // A sweep's reads would settle checks too, and none may need one.
    while stage.model().has_unsettled_check() {
        sleep(Duration::from_millis(250)).await;
    }
    // The services must see to this, though the sweep would too.
    let now = || stage.model().now().as_millisecond();
    while let now = Some(now())
        && stage.model().any_listing(|row| row.verified_at > now)
    {
        sleep(Duration::from_millis(250)).await;
    }
    loop {
        let (process, engine) = Process::start(stage, Role::Observer);
        let swept = engine.sweep(SweepRequest::default(), process.command_world(), |_| {}).await;
        if swept.unwrap().is_complete() {
            break;
        }
        sleep(Duration::from_secs(2)).await;
    }
    // A sweep leaves a delayed refresh to its own time.
    while stage.model().any_listing(ListingRow::is_dirty) {
        sleep(Duration::from_millis(250)).await;
    }
    // Each read in a wave makes stock due again, so there may be no moment when none is.
    let mut awaited = stage.model().awaiting_stock();
    while !awaited.is_empty() {
        sleep(Duration::from_millis(250)).await;
        awaited = &awaited & &stage.model().awaiting_stock();
    }
}
