//! A child process whose output goes to files, and that never outlives its test.

use std::fs::{self, File};
use std::process::{Child, Command, ExitStatus};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::TempDir;

use super::until;

pub(crate) struct Process {
    child: Child,
    output: TempDir,
}

/// What a process that has ended left behind.
#[derive(Debug)]
pub(crate) struct Ended {
    pub(crate) status: ExitStatus,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Process {
    pub(crate) fn spawn(command: &mut Command) -> Self {
        Self::spawn_with(command, |_| {})
    }

    /// `redirect` can send the output somewhere else.
    pub(crate) fn spawn_with(command: &mut Command, redirect: impl FnOnce(&mut Command)) -> Self {
        let output = tempfile::tempdir().unwrap();
        let file = |name| File::create(output.path().join(name)).unwrap();
        redirect(command.stdout(file("stdout")).stderr(file("stderr")));
        Self { child: command.spawn().unwrap(), output }
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn stdout(&self) -> String {
        self.whole_lines("stdout")
    }

    pub(crate) fn stderr(&self) -> String {
        self.whole_lines("stderr")
    }

    /// Waits for `words` on standard error, and gives the rest of their line.
    #[track_caller]
    pub(crate) fn await_log(&mut self, words: &str) -> String {
        let mut rest = None;
        until(&format!("{words:?} is logged"), || {
            let ended = self.has_ended();
            rest = self.stderr().lines().find_map(|line| Some(line.split_once(words)?.1.to_owned()));
            assert!(rest.is_some() || !ended, "it ended without logging {words:?}");
            rest.is_some()
        });
        rest.unwrap()
    }

    pub(crate) fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub(crate) fn signal(&mut self, signal: Signal) {
        assert!(!self.has_ended(), "it ended before {signal}");
        kill(Pid::from_raw(self.child.id().try_into().unwrap()), signal).unwrap();
    }

    #[track_caller]
    pub(crate) fn wait(mut self) -> Ended {
        until("the process ends", || self.has_ended());
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| self.written(name));
        Ended { status: self.child.wait().unwrap(), stdout, stderr }
    }

    #[track_caller]
    pub(crate) fn stop(mut self, signal: Signal) -> Ended {
        self.signal(signal);
        self.wait()
    }

    fn written(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.output.path().join(name)).unwrap()).into_owned()
    }

    fn whole_lines(&self, name: &str) -> String {
        let mut text = self.written(name);
        text.truncate(text.rfind('\n').map_or(0, |last| last + 1));
        text
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("--- standard error of process {}:\n{}", self.child.id(), self.stderr());
        }
    }
}

impl Ended {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.status.code(), Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Checks standard output for `words`, however its columns are padded.
    #[track_caller]
    pub(crate) fn prints(self, words: &str) -> Self {
        let unpadded = self.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(unpadded.contains(words), "no {words:?} in:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub(crate) fn complains(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "no {words:?} in:\n{}", self.stderr);
        self
    }

    /// Checks both outputs.
    #[track_caller]
    pub(crate) fn never_says(self, words: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(!all.contains(words), "{words:?} is in:\n{all}");
        self
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
