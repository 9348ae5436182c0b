//! One `trueshelf run`, and a client for its API.

use std::process::Command;

use nix::sys::signal::Signal;
use serde_json::Value;

use super::{Ended, PATIENCE, Process, TOKEN, runtime, until};

pub(crate) struct Node {
    pub(crate) process: Process,
    /// What requests are sent with.
    pub(crate) token: &'static str,
    pub(crate) url: String,
}

impl Node {
    /// Returns once it is listening.
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut process = Process::spawn(command);
        Self { url: process.await_log("listening on "), token: TOKEN, process }
    }

    pub(crate) fn request(&self, method: &str, target: &str, body: impl Into<Vec<u8>>) -> (u16, Value) {
        let request = client().request(method.parse().unwrap(), format!("{}{target}", self.url));
        send(request.bearer_auth(self.token).body(body.into()))
    }

    #[track_caller]
    pub(crate) fn get(&self, target: &str) -> Value {
        let (status, body) = self.request("GET", target, "");
        assert_eq!(status, 200, "{target}: {body}");
        body
    }

    /// Sends events, and gives the counts.
    #[track_caller]
    pub(crate) fn push(&self, events: impl Into<Vec<u8>>) -> Value {
        let (status, body) = self.request("POST", "/v1/events", events);
        assert_eq!(status, 200, "{body}");
        body
    }

    pub(crate) fn status(&self) -> Value {
        self.get("/v1/status")
    }

    #[track_caller]
    pub(crate) fn await_clean(&self) {
        until("nothing is dirty", || self.status()["dirty"] == 0);
    }

    /// An alert is raised moments after its cause, and so adds to the feed at a time of its own.
    #[track_caller]
    pub(crate) fn await_alert(&self) {
        until("an alert is raised", || self.status()["alerts"][0].is_object());
    }

    /// Waits until some node owns each seller.
    #[track_caller]
    pub(crate) fn await_ownership(&self) {
        until("every seller has an owner", || {
            self.status()["sellers"].as_array().unwrap().iter().all(|seller| !seller["owner"].is_null())
        });
    }

    #[track_caller]
    pub(crate) fn stop(self, signal: Signal) -> Ended {
        self.process.stop(signal)
    }
}

pub(crate) fn client() -> reqwest::Client {
    // This fails only if another test was first.
    #[allow(deprecated, reason = "it is the provider that the program uses")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE).build().unwrap()
}

pub(crate) fn send(request: reqwest::RequestBuilder) -> (u16, Value) {
    runtime().block_on(async {
        let response = request.send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap())
    })
}
