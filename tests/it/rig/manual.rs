//! Following a page of the manual.

use std::path::Path;
use std::process::Command;

use super::Rig;

impl Rig {
    /// One line of the manual, as Ana would type it into a shell.
    pub(crate) fn shell(&self, line: &str) -> Command {
        let program = self.command(&[]);
        let path = format!("{}:/usr/bin:/bin", Path::new(program.get_program()).parent().unwrap().display());
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", line])
            .current_dir(self.path(""))
            .env_clear()
            .envs([("PATH", &*path), ("USER", "ana")]);
        shell.envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
        shell
    }
}

/// The words, without the times, which differ on each run.
pub(crate) fn timeless(text: &str) -> Vec<&str> {
    let is_time = |word: &str| {
        word.len() >= 8
            && word.bytes().all(|byte| byte.is_ascii_digit() || b"-:".contains(&byte))
            && word.contains(['-', ':'])
    };
    let mut words: Vec<_> = text.split_whitespace().filter(|word| !is_time(word)).collect();
    while let Some(end) = words.iter().position(|word| *word == "ago") {
        words.drain(end - 2..=end);
    }
    words
}
