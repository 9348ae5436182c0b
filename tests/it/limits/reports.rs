//! Compressed reports that expand hugely.

use std::time::Duration;

use trueshelf_sim::{AmazonOptions, Listing, ReportPlan, US};

use super::{MIB, Repeats, STREAMING, run, write_repeats};
use crate::rig::{Ended, Rig, SELLER};

/// One more than a search can show.
const LISTINGS: usize = 1001;

/// Sweeps a seller whose report has its listings, and then `rest`.
#[track_caller]
fn sweep(rest: Repeats<'_>) -> Ended {
    let unlimited =
        AmazonOptions { rate: f64::INFINITY, application_rate: f64::INFINITY, ..AmazonOptions::default() };
    let (rig, mut content) = (Rig::on("shelf.db", unlimited), b"item-name\tseller-sku\n".to_vec());
    for number in 0..LISTINGS {
        rig.amazon.put(SELLER, US, &format!("S{number}"), Listing::default());
        content.extend(format!("Mug\tS{number}\n").bytes());
    }
    write_repeats(&mut content, rest);
    let (queued_for, in_progress_for) = (Duration::ZERO, Duration::ZERO);
    rig.amazon.set_report_plan(ReportPlan {
        content: Some(content),
        queued_for,
        in_progress_for,
        ..ReportPlan::default()
    });
    run(&rig, STREAMING, "sweep")
}

#[test]
#[ignore = "takes minutes: run scripts/faults"]
fn full_size_a_report_of_twice_the_memory_is_read_to_its_end() {
    let longest_row = format!("{}\tS0\n", "x".repeat(MIB - 3));
    sweep(&[(&longest_row, 2 * STREAMING / MIB)]).exits(0).prints("lists 1001 SKUs");
    sweep(&[("x\ty\tz\n", 9_990_000)]).exits(0).prints("lists 1001 SKUs");
}

#[test]
#[ignore = "takes minutes: run scripts/faults"]
fn full_size_a_report_of_one_endless_row_or_of_endless_rows_fails_its_sweep() {
    sweep(&[("x", 2 * STREAMING)]).exits(1).prints("too long");
    sweep(&[("\n", 2 * STREAMING)]).exits(1).prints("over 10000000 lines");
    sweep(&[("\tS0\n", STREAMING / 2)]).exits(1).prints("over 10000000 lines");
}
