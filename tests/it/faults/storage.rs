//! A service's whole life on SQLite, from an empty folder to its last checkpoint, with a fault at the Nth
//! operation of its disk. `disk.c` is that disk, and needs Linux.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use trueshelf_sim::AmazonOptions;

use crate::cluster::postgres::succeed;
use crate::register::changed;
use crate::rig::{Process, Rig, TOKEN, client, runtime, until};

const SECTOR: usize = 512;

static DISK: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join("disk.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/faults/disk.c");
    succeed(
        Command::new("cc")
            .args(["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", source, "-o"])
            .arg(&library),
    );
    library
});

#[derive(Debug, Clone, Copy, PartialEq)]
enum Fault {
    Error,
    Full,
    /// All that wasn't synced is lost.
    Power,
    /// Of what wasn't synced, some sectors are lost and others aren't.
    Torn,
    Lie,
}

struct Life {
    was_struck: bool,
    acknowledged: usize,
    lost: usize,
}

fn live(fault: Fault, at: u64) -> Life {
    let rig = Rig::on("disk/shelf.db", AmazonOptions::default());
    let [folder, platter] = ["disk", "platter"].map(|name| {
        fs::create_dir(rig.path(name)).unwrap();
        rig.path(name).canonicalize().unwrap()
    });
    let mut command = rig.command(&["run"]);
    let kind = if fault == Fault::Torn { "power".to_owned() } else { format!("{fault:?}").to_lowercase() };
    command.env("LD_PRELOAD", &*DISK).env("DISK_FAULT", kind).env("DISK_AT", at.to_string());
    command.env("DISK_FOLDER", &folder).env("DISK_PLATTER", &platter).env("DISK_STRUCK", rig.path("struck"));

    let (mut service, mut url) = (Process::spawn(&mut command), None);
    until("it listens or ends", || {
        url = service.stderr().lines().find_map(|line| Some(line.split_once("listening on ")?.1.to_owned()));
        url.is_some() || service.has_ended()
    });
    let acknowledged = url.map(|url| work(&rig, &url, fault)).unwrap_or_default();
    if !service.has_ended() {
        kill(Pid::from_raw(service.id().cast_signed()), Signal::SIGTERM).unwrap();
    }
    service.wait().never_says("panicked");
    if matches!(fault, Fault::Power | Fault::Torn | Fault::Lie) {
        cut_power(&folder, &platter, fault == Fault::Torn, at);
    }

    rig.run("migrate").exits(0);
    rig.run("verify").exits(0);
    let database = rusqlite::Connection::open(folder.join("shelf.db")).unwrap();
    let mut ids = database
        .prepare("SELECT notification_id FROM inbox UNION SELECT message_id FROM catalog_inbox")
        .unwrap();
    let stored: BTreeSet<String> = ids.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
    Life {
        was_struck: rig.path("struck").exists(),
        acknowledged: acknowledged.len(),
        lost: acknowledged.difference(&stored).count(),
    }
}

/// Sends bins and both kinds of event, and gives the ids that were acknowledged.
fn work(rig: &Rig, url: &str, fault: Fault) -> BTreeSet<String> {
    let mut requests = vec![("/v1/bins/import?auto=true", "warehouse,bin\nW1,A1\nW1,A2".to_owned(), None)];
    for sku in ["MUG", "CUP", "POT"] {
        let (notification, mut product) = (rig.list_healthy(sku), changed(sku, true));
        let id =
            notification.parse::<Value>().unwrap()["detail"]["NotificationMetadata"]["NotificationId"].take();
        product["id"] = sku.into();
        requests.push(("/v1/events", notification, id.as_str().map(str::to_owned)));
        requests.push(("/v1/catalog-events", product.to_string(), Some(sku.to_owned())));
    }
    let (client, mut acknowledged) = (client(), BTreeSet::new());
    for (route, body, id) in requests {
        let send = || {
            let request = client.post(format!("{url}{route}")).bearer_auth(TOKEN).body(body.clone());
            runtime().block_on(async { request.send().await }).map(|answer| answer.status().as_u16()).ok()
        };
        match (send(), fault) {
            (Some(200), _) => {}
            (Some(503), Fault::Error) => assert_eq!(send(), Some(200), "it didn't get over one error"),
            (Some(503), Fault::Full) => continue,
            (None, Fault::Power | Fault::Torn | Fault::Lie) => break,
            (status, _) => panic!("{route}: {status:?}"),
        }
        acknowledged.extend(id);
    }
    acknowledged
}

/// Leaves in `folder` what a machine would find there as it started again.
fn cut_power(folder: &Path, platter: &Path, is_torn: bool, seed: u64) {
    let mut rng = fastrand::Rng::with_seed(seed);
    for name in ["shelf.db", "shelf.db-wal", "shelf.db-journal", "shelf.db-shm"] {
        let [mut synced, written] =
            [platter, folder].map(|place| fs::read(place.join(name)).unwrap_or_default());
        for (index, sector) in written.chunks(SECTOR).enumerate().filter(|_| is_torn && rng.u8(..4) > 0) {
            let place = index * SECTOR..index * SECTOR + sector.len();
            synced.resize(synced.len().max(place.end), 0);
            synced[place].copy_from_slice(sector);
        }
        fs::write(folder.join(name), synced).unwrap();
    }
}

/// Strikes at every `step`th operation, until a life is over before its fault comes.
fn survives(fault: Fault, step: usize) {
    let (mut lives, mut with_events) = (0, 0);
    for at in (fastrand::u64(1..=step as u64)..).step_by(step) {
        let life = std::panic::catch_unwind(|| live(fault, at))
            .unwrap_or_else(|_| panic!("{fault:?} at operation {at}"));
        assert_eq!(life.lost, 0, "{fault:?} at operation {at} lost acknowledged events");
        if !life.was_struck {
            break;
        }
        (lives, with_events) = (lives + 1, with_events + usize::from(life.acknowledged > 0));
    }
    assert!(with_events > 0, "no fault met a service that had taken an event");
    println!(
        "{fault:?}: {lives} faults, {with_events} in a life with acknowledged events, none of which was lost"
    );
}

#[test]
fn guarantee_01_a_failing_or_full_disk_loses_nothing_that_was_acknowledged() {
    [Fault::Error, Fault::Full].into_iter().for_each(|fault| survives(fault, 90));
}

#[test]
fn guarantee_01_power_loss_loses_nothing_that_was_acknowledged() {
    [Fault::Power, Fault::Torn].into_iter().for_each(|fault| survives(fault, 90));
}

#[test]
fn a_disk_that_only_pretends_to_sync_is_caught() {
    let mut lives = (30..).step_by(60).map(|at| live(Fault::Lie, at)).take_while(|life| life.was_struck);
    assert!(lives.any(|life| life.lost > 0));
}

#[test]
#[ignore = "takes minutes: run scripts/faults"]
fn full_size_with_errors_and_a_full_disk() {
    [Fault::Error, Fault::Full].into_iter().for_each(|fault| survives(fault, 1));
}

#[test]
#[ignore = "takes minutes: run scripts/faults"]
fn full_size_with_power_loss() {
    [Fault::Power, Fault::Torn].into_iter().for_each(|fault| survives(fault, 1));
}
