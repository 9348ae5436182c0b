//! Databases for the tests: a schema on the shared server, or a whole server.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

/// A schema of its own on the tests' server, dropped with this.
pub(crate) struct Schema {
    name: String,
    pub(crate) url: String,
}

impl Schema {
    pub(crate) fn new() -> Self {
        let server =
            std::env::var("TRUESHELF_TEST_POSTGRES").expect("scripts/test starts a server and sets this");
        let name = format!("test_{:x}", fastrand::u64(..));
        let joint = if server.contains('?') { '&' } else { '?' };
        sql(&server, &format!("CREATE SCHEMA {name}"));
        Self { url: format!("{server}{joint}options=-csearch_path%3D{name}"), name }
    }

    #[track_caller]
    pub(crate) fn sql(&self, statements: &str) -> String {
        sql(&self.url, statements)
    }
}

impl Drop for Schema {
    fn drop(&mut self) {
        let _ = psql(&self.url, &format!("DROP SCHEMA {} CASCADE", self.name)).output();
    }
}

/// A server that one test may stop and configure. Such a test has `own_server` in its name.
pub(super) struct Server {
    folder: TempDir,
    pub(super) port: u16,
}

impl Server {
    pub(super) fn new() -> Self {
        let server = Self { folder: tempfile::tempdir().unwrap(), port: free_port() };
        succeed(server.script("create").arg(server.port.to_string()));
        server
    }

    /// The superuser's.
    pub(super) fn url(&self) -> String {
        format!("postgres://postgres@127.0.0.1:{}/postgres", self.port)
    }

    #[track_caller]
    pub(super) fn sql(&self, statements: &str) -> String {
        sql(&self.url(), statements)
    }

    pub(super) fn crash(&self) {
        succeed(&mut self.script("stop"));
    }

    pub(super) fn start(&self) {
        succeed(&mut self.script("start"));
    }

    pub(super) fn restart(&self) {
        self.crash();
        self.start();
    }

    /// The user and group that it runs as.
    pub(super) fn owner(&self) -> (u32, u32) {
        let data = fs::metadata(self.path("")).unwrap();
        (data.uid(), data.gid())
    }

    /// Puts a file in its data folder, for its owner's eyes only.
    pub(super) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::write(&path, content).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        chown(&path, Some(self.owner().0), None).unwrap();
        path
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("data").join(name)
    }

    fn script(&self, action: &str) -> Command {
        let mut script = Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/scratch-postgres"));
        script.arg(action).arg(self.folder.path());
        script
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.script("stop").output();
    }
}

/// One below the range that the system hands out, so that it stays free while its server is down.
pub(super) fn free_port() -> u16 {
    let mut ports = std::iter::repeat_with(|| fastrand::u16(20_000..32_000)).take(100);
    ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).expect("a port is free")
}

pub(super) fn psql(url: &str, statements: &str) -> Command {
    let mut psql = Command::new("psql");
    psql.args(["--no-psqlrc", "--no-password", "--quiet", "--tuples-only", "--no-align"]);
    psql.args(["--command", statements, url]);
    psql
}

#[track_caller]
fn sql(url: &str, statements: &str) -> String {
    succeed(&mut psql(url, statements))
}

/// Gives what the command prints.
#[track_caller]
pub(crate) fn succeed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } =
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(status.success(), "{command:?}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap().trim().to_owned()
}
