//! Each limit, just under and far over, with the real program's memory and processor time capped.
//!
//! The cases of hundreds of megabytes take minutes, and have `full_size` in their names.

mod events;
mod files;
mod reports;
mod workbooks;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::rig::{Ended, Process, Rig, within};

const MIB: usize = 1 << 20;
/// For what is read as a stream, or refused unread.
const STREAMING: usize = 256 * MIB;
/// For a file of the largest size, which is held in memory while it is read.
const IMPORTING: usize = 1536 * MIB;
/// Of processor time, which other work on the machine doesn't use up. It allows for a debug build: the
/// slowest case, a workbook of 17 million cells, takes about 20 s in a release build.
const SECONDS: u32 = 300;

/// The program, which the system ends if it takes more than `memory` bytes, or too long.
fn capped(rig: &Rig, memory: usize, line: &str) -> Command {
    let plain = rig.command(&line.split(' ').collect::<Vec<_>>());
    let caps = format!("ulimit -c 0 && ulimit -d {} && ulimit -t {SECONDS} && exec \"$@\"", memory >> 10);
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &caps, "sh"]).arg(plain.get_program()).args(plain.get_args());
    shell.env_clear().envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    // Each thread's stack counts, so their number must not depend on the machine.
    shell.env("TOKIO_WORKER_THREADS", "2").current_dir(rig.path("")).stdin(Stdio::null());
    shell
}

/// Runs a capped command to its end.
#[track_caller]
fn run(rig: &Rig, memory: usize, line: &str) -> Ended {
    let mut process = Process::spawn(&mut capped(rig, memory, line));
    within(Duration::from_mins(20), "the command ends", || process.has_ended());
    process.wait()
}

/// Text too long to build in memory: each piece, so many times.
type Repeats<'a> = &'a [(&'a str, usize)];

fn write_repeats(to: impl Write, repeats: Repeats<'_>) {
    let mut to = BufWriter::with_capacity(MIB, to);
    for (piece, times) in repeats {
        let in_block = (MIB / piece.len()).clamp(1, *times);
        let block = piece.repeat(in_block);
        (0..times / in_block).for_each(|_| to.write_all(block.as_bytes()).unwrap());
        to.write_all(piece.repeat(times % in_block).as_bytes()).unwrap();
    }
    to.flush().unwrap();
}

fn write_file(rig: &Rig, name: &str, repeats: Repeats<'_>) {
    write_repeats(File::create(rig.path(name)).unwrap(), repeats);
}

/// A file of 100 GiB that takes no room on the disk.
fn write_endless(rig: &Rig, name: &str) {
    File::create(rig.path(name)).unwrap().set_len(100 << 30).unwrap();
}

#[test]
fn the_cap_ends_a_program_that_needs_more() {
    let rig = Rig::new();
    write_endless(&rig, "file");
    run(&rig, 60 * MIB, "status").exits(0);
    run(&rig, 60 * MIB, "classes import file").complains("memory").never_says("over 256 MiB");
}
