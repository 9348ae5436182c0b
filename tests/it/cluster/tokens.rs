//! A stored token is the same on every node.

use super::postgres::Schema;
use super::{rig_with, start_together};
use crate::rig::{TOKEN, client, runtime};

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_token_that_is_revoked_on_one_node_loses_its_session_on_another_at_once() {
    let schema = Schema::new();
    let (rig, _) = rig_with(&schema.url, 1);
    rig.edit(&format!("[[http.tokens]]\nname = \"ops\"\nrole = \"admin\"\nsecret = \"{TOKEN}\"\n"), "");
    let secret = rig.run("tokens create ana --role admin").exits(0).stdout.trim().to_owned();
    rig.run("doctor").never_says("no token");
    let [mut one, two] = start_together(&rig);

    // The answer that has the cookie is a redirect, which a client would follow.
    let mut connection = std::net::TcpStream::connect(one.url.trim_start_matches("http://")).unwrap();
    let form = format!("token={secret}");
    let head =
        format!("POST /sign-in HTTP/1.1\r\nhost: x\r\nconnection: close\r\ncontent-length: {}", form.len());
    std::io::Write::write_all(&mut connection, format!("{head}\r\n\r\n{form}").as_bytes()).unwrap();
    let answer = std::io::read_to_string(connection).unwrap();
    let cookie = answer.split_once("set-cookie: ").unwrap().1.split_once(';').unwrap().0;
    let on_the_other = || {
        let request = client().get(format!("{}/tokens", two.url)).header("cookie", cookie);
        runtime().block_on(async { request.send().await.unwrap().status().as_u16() })
    };
    assert_eq!(on_the_other(), 200);

    one.token = secret.clone().leak();
    assert_eq!(one.request("POST", "/v1/tokens/revoke?name=ana", "").0, 200);
    assert_eq!(on_the_other(), 401);
    for node in [one, two] {
        node.stop(nix::sys::signal::Signal::SIGTERM).exits(0).never_says(&secret).never_says("no token");
    }
}
