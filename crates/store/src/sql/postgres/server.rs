//! A `postgres://` URL, read as libpq reads it, and connecting to what it names.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::config::Host;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{Client, Config, Socket};
use tokio_postgres_rustls::MakeRustlsConnect;
use trueshelf_core::chain;

use super::tls::{Roots, Tls};
use crate::{Error, Result};

const CONNECT_WITHIN: Duration = Duration::from_secs(5);

/// The options that the driver lacks, each with the variable that libpq falls back on.
const TLS_OPTIONS: [(&str, &str); 4] = [
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];

type Connection = tokio_postgres::Connection<Socket, <MakeRustlsConnect as MakeTlsConnect<Socket>>::Stream>;

/// Where a PostgreSQL database is, and how to connect. Neither `Display` nor `Debug` shows the password.
#[derive(Debug, Clone, PartialEq)]
pub struct Server {
    config: Config,
    tls: Tls,
    /// Takes the time from the store's clock and not from the server's, so that a test can move it.
    pub uses_given_clock: bool,
}

impl Server {
    /// Relative paths start at `folder`. The error never quotes `url`.
    pub fn parse(
        url: &str,
        folder: &Path,
        environment: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, String> {
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let is_tls = |pair: &&str| TLS_OPTIONS.iter().any(|(name, _)| pair.split('=').next() == Some(name));
        let (tls_pairs, other_pairs): (Vec<_>, Vec<_>) =
            query.split('&').filter(|pair| !pair.is_empty()).partition(is_tls);
        let [mode, roots, certificate, key] = TLS_OPTIONS.map(|(name, variable)| {
            let given = tls_pairs.iter().rev().find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
            given
                .map(|value| percent_decode_str(value).decode_utf8_lossy().into_owned())
                .or_else(|| environment(variable))
        });

        // The driver's errors quote parts of the URL, and a password with a bare `@` or `?` ends up in any of them.
        let mut config: Config = format!("{address}?{}", other_pairs.join("&")).parse().map_err(|_| {
            "the URL has an unknown option or a bad value; in a password, write `@`, `/`, `?` and `%` percent-encoded"
        })?;
        if address.matches('@').count() > 1 {
            return Err("the URL has more than one `@`; write those in the password as %40".to_owned());
        }
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            config.host(environment("PGHOST").as_deref().unwrap_or("/var/run/postgresql"));
        }
        if let (None, Some(user)) = (config.get_user(), environment("PGUSER")) {
            config.user(user);
        }
        if let (None, Some(password)) = (config.get_password(), environment("PGPASSWORD")) {
            config.password(password);
        }
        if config.get_application_name().is_none() {
            config.application_name("trueshelf");
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_WITHIN);
        }
        config.keepalives_idle(config.get_keepalives_idle().min(Duration::from_secs(30)));

        let default_roots = environment("HOME").map(|home| Path::new(&home).join(".postgresql/root.crt"));
        let roots = match roots.as_deref() {
            Some("system") => Some(Roots::System),
            Some(path) => Some(Roots::File(folder.join(path))),
            None => default_roots.filter(|path| path.exists()).map(Roots::File),
        };
        let [certificate, key] = [certificate, key].map(|path| path.map(|path| folder.join(path)));
        Ok(Self { config, tls: Tls::new(mode.as_deref(), roots, certificate, key)?, uses_given_clock: false })
    }

    pub(super) async fn connect(&self) -> Result<(Client, Connection)> {
        // Certificates are read for each connection, so that renewing them needs no restart.
        let connector = MakeRustlsConnect::new(self.tls.client_config().map_err(Error::database)?);
        let over_socket_file = self.config.get_hostaddrs().is_empty()
            && self.config.get_hosts().iter().all(|host| matches!(host, Host::Unix(_)));
        let attempts = async {
            let mut errors = Vec::<String>::new();
            for &mode in self.tls.attempts(over_socket_file) {
                match self.config.clone().ssl_mode(mode).connect(connector.clone()).await {
                    Ok(connected) => {
                        if let Some(error) = errors.iter().find(|it| it.contains("invalid peer certificate"))
                        {
                            tracing::warn!("connected to {self} without encryption: {error}");
                        }
                        return Ok(connected);
                    }
                    Err(error) => errors.push(chain(&error)),
                }
            }
            // With TLS and without can fail differently, and either may be the one that matters.
            errors.dedup();
            Err(Error::database(errors.join("; and at the second attempt: ")))
        };
        // The driver's own limit covers only TCP's handshake, for each host in turn.
        let hosts = self.config.get_hosts().len().max(1) as u32;
        let limit = self.config.get_connect_timeout().unwrap_or(&CONNECT_WITHIN).saturating_mul(hosts);
        let silent = |_| Error::database(format!("the server didn't answer within {limit:?}"));
        tokio::time::timeout(limit, attempts).await.map_err(silent)?
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = match self.config.get_hosts().first() {
            Some(Host::Tcp(name)) => name.clone(),
            Some(Host::Unix(folder)) => folder.display().to_string(),
            None => self.config.get_hostaddrs().iter().take(1).map(ToString::to_string).collect(),
        };
        let port = self.config.get_ports().first().unwrap_or(&5432);
        let name = self.config.get_dbname();
        write!(f, "postgres://{host}:{port}/{}", name.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(url: &str, environment: &[(&str, &str)]) -> Result<Server, String> {
        let variable =
            |name: &str| environment.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
        Server::parse(url, Path::new("/etc/trueshelf"), variable)
    }

    #[test]
    fn the_password_shows_nowhere() {
        let server = parse("postgres://me:hunter2@db.example:6432/shelf?sslmode=require", &[]).unwrap();
        assert_eq!(server.to_string(), "postgres://db.example:6432/shelf");
        assert!(!format!("{server:?}").contains("hunter2"));
        for url in [
            "postgres://me:x@hunter2@db/shelf",
            "postgres://me:x?hunter2=1@db/shelf",
            "postgres://me:hunter2",
        ] {
            assert!(!format!("{:?}", parse(url, &[])).contains("hunter2"), "{url}");
        }
    }

    #[test]
    fn the_environment_fills_in_only_what_the_url_leaves_out() {
        let environment = [("PGUSER", "env"), ("PGPASSWORD", "secret"), ("PGSSLMODE", "require")];
        let same = |url, spelled_out| assert_eq!(parse(url, &environment), parse(spelled_out, &[]));
        same("postgres://db/shelf", "postgres://env:secret@db/shelf?sslmode=require");
        same("postgres://me:mine@db/shelf?sslmode=disable", "postgres://me:mine@db/shelf?sslmode=disable");
    }

    #[test]
    fn a_mode_that_cannot_be_honoured_is_refused() {
        let error = |options| parse(&format!("postgres://db/shelf?{options}"), &[]).unwrap_err();
        assert!(error("sslmode=verify_full").contains("verify-full"));
        assert!(error("sslmode=verify-full").contains("sslrootcert"));
        assert!(error("sslmode=require&sslrootcert=system").contains("verify-full"));
        assert!(error("sslcert=me.crt").contains("sslkey"));
    }
}
