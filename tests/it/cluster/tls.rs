//! Connecting: each case is put to psql too, since libpq's behaviour is the promise wherever the manual names no
//! difference.

use std::fs;
use std::process::Command;

use super::postgres::{Server, psql, succeed};
use crate::rig::{Ended, Process, Rig};

struct Bench {
    server: Server,
    rig: Rig,
}

impl Bench {
    fn new() -> Self {
        let bench = Self { server: Server::new(), rig: Rig::new() };
        for name in ["ca", "other-ca"] {
            bench.certify(name, name, "");
        }
        bench
    }

    fn openssl(&self, arguments: &str) {
        succeed(Command::new("openssl").args(arguments.split_whitespace()).current_dir(self.rig.path("")));
    }

    /// Makes `file.crt` and `file.key`, self-signed unless `more` names a signer.
    fn certify(&self, file: &str, name: &str, more: &str) {
        self.openssl(&format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} \
             -keyout {file}.key -out {file}.crt {more}"
        ));
    }

    /// Restarts the server with TLS, and the certificate made last.
    fn serve_tls(&self, access: &str) {
        for file in ["server.crt", "server.key", "ca.crt"] {
            self.server.write(file, fs::read(self.rig.path(file)).unwrap());
        }
        self.server.write("postgresql.auto.conf", "ssl = on\nssl_ca_file = 'ca.crt'");
        self.server.write("pg_hba.conf", access);
        self.server.restart();
    }

    /// Points the configuration at the server, and says whether psql can connect in the same way.
    fn configure(&self, who_and_where: &str, options: &str) -> bool {
        let url = format!("postgres://{who_and_where}:{}/postgres?{options}", self.server.port);
        self.rig.configure(format!("database = \"{url}\""));
        let mut libpq = psql(&url, "SELECT 1");
        libpq.current_dir(self.rig.path("")).env("HOME", self.rig.path("")).output().unwrap().status.success()
    }

    fn connect(&self, who_and_where: &str, options: &str, accepted: bool) -> Ended {
        assert_eq!(
            self.configure(who_and_where, options),
            accepted,
            "psql as {who_and_where} with {options}"
        );
        let ended = self.rig.cli(&["status"]);
        assert_eq!(ended.status.code(), Some(i32::from(!accepted)), "{options}: {}", ended.stderr);
        ended
    }

    fn refuses_unlike_libpq(&self, options: &str, words: &str) {
        assert!(self.configure(BY_NAME, options), "psql with {options}");
        self.rig.cli(&["status"]).exits(1).complains(words);
    }

    fn accepts(&self, who_and_where: &str, options: &str) {
        self.connect(who_and_where, options, true);
    }

    fn refuses(&self, who_and_where: &str, options: &str, words: &str) -> Ended {
        self.connect(who_and_where, options, false).complains("can't open the database").complains(words)
    }
}

const BY_NAME: &str = "postgres@localhost";
const BY_ADDRESS: &str = "postgres@127.0.0.1";
const SIGNED: &str = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE";
const ONLY_TLS: &str = "hostssl all all 127.0.0.1/32 trust";

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn each_sslmode_accepts_and_refuses_its_own_server_as_libpq_does() {
    let bench = Bench::new();
    for mode in ["disable", "allow", "prefer"] {
        bench.accepts(BY_NAME, &format!("sslmode={mode}"));
    }
    for mode in ["require", "verify-ca", "verify-full"] {
        bench.refuses(BY_NAME, &format!("sslmode={mode}&sslrootcert=ca.crt"), "does not support TLS");
    }

    bench.certify("server", "127.0.0.2", &format!("{SIGNED} -addext subjectAltName=DNS:localhost"));
    bench.serve_tls(ONLY_TLS);
    bench.refuses(BY_NAME, "sslmode=disable", "no encryption");
    for mode in ["allow", "prefer", "require"] {
        bench.accepts(BY_ADDRESS, &format!("sslmode={mode}"));
    }
    for mode in ["require", "verify-ca", "verify-full"] {
        bench.accepts(BY_NAME, &format!("sslmode={mode}&sslrootcert=ca.crt"));
        bench.refuses(BY_NAME, &format!("sslmode={mode}&sslrootcert=other-ca.crt"), "certificate");
    }
    bench.accepts(BY_ADDRESS, "sslmode=verify-ca&sslrootcert=ca.crt");
    bench.refuses(BY_ADDRESS, "sslmode=verify-full&sslrootcert=ca.crt", "not valid for name");
    bench.refuses(BY_NAME, "sslmode=verify-ca&sslrootcert=absent.crt", "absent.crt");
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_self_signed_certificate_is_the_root_of_its_own_server_and_needs_an_alternative_name() {
    let bench = Bench::new();
    // As Debian makes it.
    bench.certify(
        "server",
        "localhost",
        "-addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost",
    );
    bench.serve_tls(ONLY_TLS);
    bench.accepts(BY_NAME, "sslmode=verify-full&sslrootcert=server.crt");
    bench.refuses(BY_ADDRESS, "sslmode=verify-full&sslrootcert=server.crt", "not valid for name");
    bench.refuses(BY_NAME, "sslmode=verify-full&sslrootcert=ca.crt", "certificate");

    // As PostgreSQL's manual makes it.
    bench.certify("server", "localhost", "");
    bench.serve_tls(ONLY_TLS);
    bench.accepts(BY_NAME, "sslmode=verify-ca&sslrootcert=server.crt");
    bench.refuses_unlike_libpq("sslmode=verify-full&sslrootcert=server.crt", "not valid for name");

    // As Cloud SQL's per-instance authority makes it.
    bench.certify("server", "project:instance", SIGNED);
    bench.serve_tls(ONLY_TLS);
    bench.accepts(BY_ADDRESS, "sslmode=verify-ca&sslrootcert=ca.crt");
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_version_1_certificate_of_its_own_server_is_refused_and_going_without_tls_is_logged() {
    let bench = Bench::new();
    bench.openssl("req -new -key other-ca.key -subj /CN=localhost -out server.csr");
    bench.openssl("x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt");
    fs::copy(bench.rig.path("other-ca.key"), bench.rig.path("server.key")).unwrap();
    // From 3.2 on, OpenSSL makes version 3 even with no extensions.
    if !succeed(Command::new("openssl").args(["x509", "-text", "-in"]).arg(bench.rig.path("server.crt")))
        .contains("Version: 1")
    {
        bench.openssl("req -x509v1 -in server.csr -CA ca.crt -CAkey ca.key -out server.crt");
    }
    bench.serve_tls("host all all 127.0.0.1/32 trust");
    bench.refuses_unlike_libpq("sslmode=require", "UnsupportedCertVersion");
    bench.accepts(BY_NAME, "sslmode=prefer");
    let logged = Process::spawn(bench.rig.command(&["status"]).env("TRUESHELF_LOG", "warn")).wait();
    logged.exits(0).complains("without encryption");
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn its_own_server_takes_a_password_or_a_certificate_and_a_wrong_password_is_not_shown() {
    let bench = Bench::new();
    bench.server.sql("CREATE ROLE typed LOGIN SUPERUSER PASSWORD 'p@ss'; CREATE ROLE signed LOGIN SUPERUSER");
    bench.certify("server", "localhost", SIGNED);
    bench.certify("client", "signed", SIGNED);
    bench.serve_tls("hostssl all typed 127.0.0.1/32 scram-sha-256\nhostssl all signed 127.0.0.1/32 cert");

    bench.accepts("typed:p%40ss@localhost", "sslmode=require&channel_binding=require");
    for mode in ["allow", "prefer", "require"] {
        let (options, words) = (format!("sslmode={mode}"), "password authentication failed");
        bench.refuses("typed:hunter2@localhost", &options, words).never_says("hunter2");
    }
    bench.accepts("signed@localhost", "sslmode=require&sslcert=client.crt&sslkey=client.key");
    bench.refuses("signed@localhost", "sslmode=require", "client certificate");
}
