//! A scratch folder, a database and a simulated Amazon, with the real program to run against them.

mod manual;
mod node;
mod process;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;
use tokio::runtime::Runtime;
use trueshelf_sim::{self as sim, Amazon, AmazonOptions, Listing, Notification, Sqs, SqsOptions, US};

pub(crate) use manual::timeless;
pub(crate) use node::{Node, client, send};
pub(crate) use process::{Ended, Process};

pub(crate) const SELLER: &str = "A1EXAMPLESELLER";
pub(crate) const TOKEN: &str = "token-of-the-tests";

/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

pub(crate) struct Rig {
    pub(crate) amazon: Amazon,
    pub(crate) sqs: Sqs,
    /// Where both are served.
    pub(crate) endpoint: String,
    /// The `database` setting of every process.
    database: String,
    folder: TempDir,
    server: tokio::task::JoinHandle<std::io::Result<()>>,
}

impl Rig {
    /// One seller in the US, one admin token, no queue and no scheduled sweep, on SQLite.
    pub(crate) fn new() -> Self {
        Self::on("shelf.db", AmazonOptions::default())
    }

    pub(crate) fn on(database: &str, options: AmazonOptions) -> Self {
        Self::with(database, options, SqsOptions::default())
    }

    pub(crate) fn with(database: &str, amazon: AmazonOptions, sqs: SqsOptions) -> Self {
        let _inside = runtime().enter();
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (amazon, sqs) = (Amazon::new(amazon), Sqs::new(sqs));
        amazon.add_seller(SELLER);
        let rig = Self {
            endpoint: format!("http://{}", listener.local_addr().unwrap()),
            server: tokio::spawn(sim::serve(listener.try_into().unwrap(), amazon.clone(), sqs.clone(), None)),
            database: database.to_owned(),
            folder: tempfile::tempdir().unwrap(),
            amazon,
            sqs,
        };
        rig.configure(rig.config());
        rig
    }

    /// The configuration that a rig starts with. Sections can be added to its end.
    pub(crate) fn config(&self) -> String {
        let Self { database, endpoint, .. } = self;
        format!(
            r#"database = "{database}"

[http]
listen = "127.0.0.1:0"

[[http.tokens]]
name = "ops"
role = "admin"
secret = "{TOKEN}"

[amazon]
application_id = "{}"
client_id = "{}"
client_secret = "{}"
endpoint = "{endpoint}"
token_endpoint = "{endpoint}/auth/o2/token"

[amazon.sweeps]
enabled = false
{}"#,
            sim::APPLICATION_ID,
            sim::CLIENT_ID,
            sim::CLIENT_SECRET,
            seller_section(SELLER)
        )
    }

    pub(crate) fn configure(&self, text: impl AsRef<[u8]>) {
        self.write("trueshelf.toml", text);
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Changes some words of the configuration.
    #[track_caller]
    pub(crate) fn edit(&self, from: &str, to: &str) {
        let text = self.read("trueshelf.toml");
        assert!(text.contains(from), "no {from:?} in:\n{text}");
        self.configure(text.replace(from, to));
    }

    /// Adds to the end of the configuration.
    pub(crate) fn append(&self, section: &str) {
        self.configure(self.read("trueshelf.toml") + section);
    }

    /// The program, in an environment that has no real credentials and leads only to the simulator.
    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_trueshelf"));
        command.args(arguments).current_dir(&self.folder).stdin(Stdio::null()).env_clear().envs([
            ("AWS_ENDPOINT_URL", self.endpoint.as_str()),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_ACCESS_KEY_ID", "test"),
            ("AWS_SECRET_ACCESS_KEY", "test"),
            ("AWS_REGION", "us-east-1"),
            ("AWS_CONFIG_FILE", "/dev/null"),
            ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
        ]);
        // Some systems find their root certificates only through these.
        command
            .envs(std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SSL_CERT_")));
        command
    }

    /// Runs a command to its end.
    #[track_caller]
    pub(crate) fn cli(&self, arguments: &[&str]) -> Ended {
        Process::spawn(&mut self.command(arguments)).wait()
    }

    /// As `cli`, for arguments that have no spaces in them.
    #[track_caller]
    pub(crate) fn run(&self, line: &str) -> Ended {
        self.cli(&line.split(' ').collect::<Vec<_>>())
    }

    /// What a command that succeeds prints with `--json`.
    #[track_caller]
    pub(crate) fn json(&self, arguments: &[&str]) -> Value {
        self.cli(&[arguments, &["--json"]].concat()).exits(0).json()
    }

    /// Runs `ingest` on standard input.
    #[track_caller]
    pub(crate) fn ingest(&self, events: impl AsRef<[u8]>) -> Ended {
        self.write("input", events);
        Process::spawn(self.command(&["ingest", "-"]).stdin(File::open(self.path("input")).unwrap())).wait()
    }

    /// Starts a service. Each has its own port and log, and all share the database.
    pub(crate) fn start(&self) -> Node {
        Node::start(&mut self.command(&["run"]))
    }

    /// Lists a product at Amazon, and gives the events that tell of it.
    pub(crate) fn list(&self, sku: &str, listing: Listing) -> String {
        lines(self.amazon.put(SELLER, US, sku, listing))
    }

    /// As `list`, for a healthy listing: one event.
    pub(crate) fn list_healthy(&self, sku: &str) -> String {
        self.list(sku, Listing::default())
    }

    /// Gets and searches so far.
    pub(crate) fn reads(&self) -> u64 {
        let calls = self.amazon.calls();
        calls.gets + calls.searches
    }

    #[track_caller]
    pub(crate) fn assert_copy_equals_amazon(&self) {
        let mut copy = BTreeMap::new();
        let mut page = self.json(&["listings", "list", "--limit", "1000"]);
        loop {
            for item in page["items"].as_array().unwrap().iter().filter(|item| item["state"] != "not_found") {
                let part = |name: &str| item[name].as_str().unwrap().to_owned();
                copy.insert(
                    (part("seller_id"), part("marketplace_id"), part("sku")),
                    item["document"].clone(),
                );
            }
            let Some(next) = page["next"].as_str() else { break };
            page = self.json(&["listings", "list", "--limit", "1000", "--after", next]);
        }
        for key in self.amazon.keys() {
            assert_eq!(copy.remove(&key), self.amazon.item(&key.0, &key.1, &key.2), "{key:?}");
        }
        assert!(copy.is_empty(), "Amazon has none of {:?}", copy.keys());
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.server.abort();
    }
}

pub(crate) fn seller_section(id: &str) -> String {
    let token = sim::refresh_token(id);
    format!("\n[[amazon.sellers]]\nid = \"{id}\"\nrefresh_token = \"{token}\"\nmarketplaces = [\"US\"]\n")
}

pub(crate) fn queue_section(address: &str) -> String {
    format!("\n[[queues]]\nqueue = \"{address}\"\n")
}

/// JSON Lines of EventBridge envelopes.
pub(crate) fn lines(notifications: impl IntoIterator<Item = Notification>) -> String {
    notifications.into_iter().map(|notification| format!("{}\n", notification.envelope())).collect()
}

#[track_caller]
pub(crate) fn until(what: &str, holds: impl FnMut() -> bool) {
    within(PATIENCE, what, holds);
}

#[track_caller]
pub(crate) fn within(limit: Duration, what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + limit;
    while !holds() {
        assert!(Instant::now() < deadline, "waited {limit:?} until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Runs cases that spend their time waiting, several at once.
pub(crate) fn side_by_side<T: Sync>(cases: &[T], run: impl Fn(&T) + Sync) {
    for batch in cases.chunks(10) {
        std::thread::scope(|scope| {
            for case in batch {
                scope.spawn(|| run(case));
            }
        });
    }
}

/// Serves the simulators, so that the tests themselves can be plain blocking code.
pub(crate) fn runtime() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
    &RUNTIME
}
