//! Large imports beside a running service, and the check of a large warehouse.

use std::thread::sleep;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::rig::{Node, Process, Rig, TOKEN, client, send};
use crate::{Table, millis, timed};

const PRODUCTS: usize = 250_000;
const WAREHOUSES: usize = 5;
const CHECKED: usize = 300_000;

/// What a command cost, and how the service fared meanwhile.
struct Run {
    seconds: f64,
    peak_mb: u64,
    answer: Value,
    slowest_push: Duration,
    /// Pushes that were refused, and looks at which the service wasn't ready or its seller had no owner.
    faults: u32,
}

pub(crate) fn imports(table: &mut Table) {
    let [(_, usual), (rig, large)] = [PRODUCTS / 10, PRODUCTS].map(|products| {
        let rig = Rig::new();
        add_bins(&rig, WAREHOUSES, products);
        rig.write("products.csv", catalogue(products, WAREHOUSES));
        let run = beside_a_service(&rig, "products import products.csv --as-of now");
        assert_eq!(run.answer["changed"]["counts"]["assigned"], products * WAREHOUSES);
        (rig, run)
    });
    let ratio = large.peak_mb as f64 / usual.peak_mb as f64;
    table.row(
        format!(
            "{PRODUCTS} products in {WAREHOUSES} warehouses: {} MB, {:.0} s",
            large.peak_mb, large.seconds
        ),
        format!("At a tenth: {} MB, {:.0} s", usual.peak_mb, usual.seconds),
        format!("{ratio:.2}×"),
        "≤ 256 MB, ≤ 2×",
        large.peak_mb <= 256 && ratio <= 2.0,
    );
    table.row(
        format!("Meanwhile the slowest notification: {:.0} ms", millis(large.slowest_push)),
        String::new(),
        format!("{} refused, unready or unowned", large.faults),
        "None",
        large.faults == 0,
    );

    measure(&rig, None, "assignments export assignments.csv");
    rig.write("assignments.csv", rig.read("assignments.csv").replacen(",B-0,", ",SPARE,", 1));
    let again = beside_a_service(&rig, "assignments import assignments.csv");
    assert_eq!([&again.answer["rows"], &again.answer["updated"]], [&json!(PRODUCTS * WAREHOUSES), &json!(1)]);
    table.row(
        format!("Their export, with one row edited: {} MB, {:.0} s", again.peak_mb, again.seconds),
        String::new(),
        String::new(),
        "≤ 256 MB",
        again.peak_mb <= 256 && again.faults == 0,
    );
    preview_over_http(table);
}

fn preview_over_http(table: &mut Table) {
    let rig = Rig::new();
    add_bins(&rig, 20, 100);
    let node = rig.start();
    let url = format!("{}/v1/products/import?as_of=now&dry_run=true", node.url);
    let request =
        client().post(url).bearer_auth(TOKEN).timeout(Duration::from_mins(10)).body(catalogue(60_000, 20));
    let time = timed(|| assert_eq!(send(request).1["changed"]["counts"]["waiting"], 20 * (60_000 - 100)));
    let peak = peak_mb(&node.process).unwrap();
    table.row(
        format!(
            "A dry run over HTTP of 60000 products in 20 warehouses: {peak} MB, {:.0} s",
            time.as_secs_f64()
        ),
        String::new(),
        String::new(),
        "≤ 256 MB",
        peak <= 256,
    );
}

/// In one warehouse, which is the costliest way to have so many. Nothing is odd, so no page fills early.
pub(crate) fn check(table: &mut Table) {
    let rig = Rig::new();
    add_bins(&rig, 1, CHECKED);
    let catalogue = catalogue(CHECKED, 1);
    let lines: Vec<_> = catalogue.lines().collect();
    for half in lines[1..].chunks(CHECKED / 2) {
        rig.write("products.csv", [&lines[..1], half].concat().join("\n"));
        measure(&rig, None, "products import products.csv --as-of now");
    }
    let run = measure(&rig, None, "warehouses check");
    assert_eq!(run.answer["items"], json!([]));
    table.row(
        format!("{CHECKED} assignments: {:.2} s, {} MB", run.seconds, run.peak_mb),
        String::new(),
        String::new(),
        "< 2 s, 100 MB",
        run.seconds < 2.0 && run.peak_mb < 100,
    );
}

/// Each warehouse also has a `SPARE` bin, which is not handed out.
pub(crate) fn add_bins(rig: &Rig, warehouses: usize, bins: usize) {
    for warehouse in 1..=warehouses {
        for first in (0..bins).step_by(PRODUCTS / 2) {
            let rows: String =
                (first..bins.min(first + PRODUCTS / 2)).map(|bin| format!("B-{bin},yes\n")).collect();
            rig.write("bins.csv", format!("bin,auto\nSPARE,no\n{rows}"));
            measure(rig, None, &format!("bins import bins.csv --auto --warehouse W{warehouse}"));
        }
    }
}

fn catalogue(products: usize, warehouses: usize) -> String {
    let ids = Vec::from_iter((1..=warehouses).map(|number| format!("W{number}"))).join("|");
    let rows = (0..products).map(|number| format!("US,SKU-{number:07},yes,{ids},INT-{number:09}\n"));
    rows.fold("country,sku,active,warehouses,barcode\n".to_owned(), |file, row| file + &row)
}

fn beside_a_service(rig: &Rig, line: &str) -> Run {
    let node = rig.start();
    node.await_ownership();
    let run = measure(rig, Some(&node), line);
    node.stop(Signal::SIGTERM).exits(0);
    run
}

fn measure(rig: &Rig, node: Option<&Node>, line: &str) -> Run {
    let arguments: Vec<_> = line.split(' ').chain(["--json"]).collect();
    let started = Instant::now();
    let mut process = Process::spawn(&mut rig.command(&arguments));
    let mut run =
        Run { seconds: 0.0, peak_mb: 0, answer: Value::Null, slowest_push: Duration::ZERO, faults: 0 };
    for look in 0_u32.. {
        run.peak_mb = peak_mb(&process).unwrap_or(run.peak_mb);
        if process.has_ended() {
            break;
        }
        if let Some(node) = node.filter(|_| look.is_multiple_of(50)) {
            let event = rig.list_healthy(&format!("{line} {look}"));
            let mut statuses = vec![node.request("GET", "/readyz", "").0];
            let push = timed(|| statuses.push(node.request("POST", "/v1/events", event).0));
            let is_owned = !node.get("/v1/sellers")["items"][0]["owner"].is_null();
            run.slowest_push = run.slowest_push.max(push);
            run.faults += u32::from(statuses != [200, 200] || !is_owned);
        }
        sleep(Duration::from_millis(10));
    }
    run.seconds = started.elapsed().as_secs_f64();
    run.answer = serde_json::from_str(&process.wait().exits(0).stdout).unwrap_or_default();
    run
}

/// None once the process has ended.
pub(crate) fn peak_mb(process: &Process) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).ok()?;
    Some(status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<u64>().ok()? / 1000)
}
