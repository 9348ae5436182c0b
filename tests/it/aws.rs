//! The AWS SDK's environment: proxies and profiles.

use std::process::Command;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;

use crate::rig::{Ended, Process, Rig, queue_section, runtime};

const LOGIN_SESSION: &str = "arn:aws:iam::111122223333:user/operator";
/// `aws login` names a session's file for its SHA-256.
const LOGIN_CACHE: &str = "login/4aa1d64201ecfca7a717a31171b233a70c48bf2e87372af3ec78f5c8f1cb2b27.json";

/// Notes the head of each connection's first request. It refuses a tunnel, and takes all else to the simulator.
struct Proxy {
    url: String,
    heads: Arc<Mutex<String>>,
    server: JoinHandle<()>,
}

impl Proxy {
    fn start(rig: &Rig) -> Self {
        let listener = runtime().block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let heads = Arc::<Mutex<String>>::default();
        let noted = heads.clone();
        let simulator = address(rig).to_owned();
        let server = runtime().spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, simulator.clone(), noted.clone()));
            }
        });
        Self { url, heads, server }
    }

    #[track_caller]
    fn assert_saw(&self, words: &str) {
        let heads = self.heads.lock();
        assert!(heads.contains(words), "no {words:?} in:\n{heads}");
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn relay(client: TcpStream, simulator: String, heads: Arc<Mutex<String>>) -> std::io::Result<()> {
    let mut client = BufReader::new(client);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") && client.read_line(&mut head).await? > 0 {}
    heads.lock().push_str(&head);
    if head.starts_with("CONNECT ") {
        return client.write_all(b"HTTP/1.1 403 Forbidden\r\n\r\n").await;
    }
    let mut server = TcpStream::connect(simulator).await?;
    server.write_all(head.as_bytes()).await?;
    copy_bidirectional(&mut client, &mut server).await.map(drop)
}

fn address(rig: &Rig) -> &str {
    rig.endpoint.strip_prefix("http://").unwrap()
}

/// A rig in which `recover` has one message to fetch from SQS.
fn with_a_dead_letter() -> (Rig, Proxy) {
    let rig = Rig::new();
    let dead = rig.sqs.create_queue("dead");
    dead.send(rig.list_healthy("MUG"));
    rig.append(&queue_section(&rig.sqs.create_queue("events").arn()));
    rig.append(&format!("dead_letters = [{:?}]\n", dead.arn()));
    let proxy = Proxy::start(&rig);
    (rig, proxy)
}

/// `recover`, with its credentials from this profile in place of the environment.
fn recover_as(rig: &Rig, profile: &str) -> Command {
    rig.write("aws-config", profile);
    let mut command = rig.command(&["recover"]);
    command.env_remove("AWS_ACCESS_KEY_ID").env_remove("AWS_SECRET_ACCESS_KEY");
    command.env("AWS_CONFIG_FILE", rig.path("aws-config"));
    command.env("AWS_ENDPOINT_URL_STS", format!("{}/sts", rig.endpoint));
    command.env("AWS_ENDPOINT_URL_SIGNIN", format!("{}/signin", rig.endpoint));
    command
}

fn run(command: &mut Command) -> Ended {
    Process::spawn(command).wait()
}

#[test]
fn plain_calls_go_through_http_proxy() {
    for variable in ["HTTP_PROXY", "http_proxy", "ALL_PROXY"] {
        let (rig, proxy) = with_a_dead_letter();
        run(rig.command(&["recover"]).env(variable, &proxy.url)).exits(0).prints("1 accepted");
        proxy.assert_saw(&format!("POST {}/ ", rig.endpoint));
    }
}

#[test]
fn tls_calls_ask_https_proxy_for_a_tunnel() {
    let (rig, proxy) = with_a_dead_letter();
    let mut command = rig.command(&["recover"]);
    command.env("AWS_ENDPOINT_URL", format!("https://{}", address(&rig)));
    run(command.env("HTTPS_PROXY", &proxy.url)).exits(1).prints("NOT drained");
    proxy.assert_saw(&format!("CONNECT {} ", address(&rig)));
}

#[test]
fn a_host_in_no_proxy_is_called_directly() {
    let (rig, proxy) = with_a_dead_letter();
    let mut command = rig.command(&["recover"]);
    run(command.env("HTTP_PROXY", &proxy.url).env("NO_PROXY", "127.0.0.1")).exits(0).prints("1 accepted");
    assert_eq!(*proxy.heads.lock(), "");
}

#[test]
fn a_call_for_credentials_goes_through_the_proxy_too() {
    let (rig, proxy) = with_a_dead_letter();
    let profile = "[default]\nrole_arn = arn:aws:iam::111122223333:role/shelf\nsource_profile = keys\n\
                   [profile keys]\naws_access_key_id = test\naws_secret_access_key = test\n";
    // The simulator has no STS, so the role is asked for and never given.
    run(recover_as(&rig, profile).env("HTTP_PROXY", &proxy.url)).exits(1).prints("NOT drained");
    proxy.assert_saw(&format!("POST {}/sts", rig.endpoint));
}

#[test]
fn calls_are_signed_with_the_session_of_aws_login() {
    let (rig, proxy) = with_a_dead_letter();
    let session = json!({
        "accessToken": {
            "accessKeyId": "KEYOFTHELOGIN",
            "secretAccessKey": "test",
            "sessionToken": "test",
            "accountId": "111122223333",
            "expiresAt": "2099-01-01T00:00:00Z",
        },
        // These only renew a session that is about to end.
        "refreshToken": "unused",
        "clientId": "unused",
        "dpopKey": "unused",
    });
    rig.write(LOGIN_CACHE, session.to_string());
    let mut command = recover_as(&rig, &format!("[default]\nlogin_session = {LOGIN_SESSION}\n"));
    command.env("AWS_LOGIN_CACHE_DIRECTORY", rig.path("login"));
    run(command.env("HTTP_PROXY", &proxy.url)).exits(0).prints("1 accepted");
    proxy.assert_saw("Credential=KEYOFTHELOGIN/");
}
