//! Slow and stalled clients, over real sockets.

use std::net::SocketAddr;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::support::{Api, event};

const KEY: &str = "host: x\r\nx-api-key: secret-of-admin\r\n";

async fn serve(api: &Api, room: usize) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(trueshelf_web::serve_at_most(room, listener, api.router.clone(), api.stop.clone()));
    address
}

async fn say(address: SocketAddr, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(text.as_bytes()).await.unwrap();
    stream
}

async fn answer(mut stream: TcpStream) -> String {
    let mut text = String::new();
    // A connection that is closed with bytes unread is reset.
    let _ = stream.read_to_string(&mut text).await;
    text
}

async fn push(address: SocketAddr, body: &str) -> String {
    let head = format!(
        "POST /v1/events HTTP/1.1\r\n{KEY}connection: close\r\ncontent-length: {}\r\n\r\n",
        body.len()
    );
    answer(say(address, &(head + body)).await).await
}

#[tokio::test]
async fn clients_that_stall_at_any_point_hold_up_no_other() {
    let api = Api::new().await;
    let address = serve(&api, 100).await;
    let stalls = [
        String::new(),
        "GET /v1/status HT".to_owned(),
        format!("POST /v1/events HTTP/1.1\r\n{KEY}content-length: 1000\r\n\r\n{{"),
        format!("POST /v1/bins/import HTTP/1.1\r\n{KEY}content-length: 1000\r\n\r\nwarehouse,"),
        format!("GET /v1/changes?wait=5m&type=feed.reset HTTP/1.1\r\n{KEY}\r\n"),
        // These ask for far more than a socket holds, and read none of it.
        format!("GET /assets/console.css HTTP/1.1\r\n{KEY}\r\n").repeat(400),
    ];
    let mut stalled = Vec::new();
    for stall in stalls.iter().cycle().take(60) {
        stalled.push(say(address, stall).await);
    }
    assert!(push(address, &event("MUG").to_string()).await.contains(r#""accepted":1"#));
}

#[tokio::test]
async fn with_no_room_left_the_idlest_connection_goes_and_one_being_served_stays() {
    let api = Api::new().await;
    let address = serve(&api, 4).await;
    let body = event("CUP").to_string();
    let head = format!(
        "POST /v1/events HTTP/1.1\r\n{KEY}connection: close\r\nexpect: 100-continue\r\ncontent-length: {}\r\n\r\n",
        body.len()
    );
    let mut served = say(address, &head).await;
    served.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).await.unwrap();

    let mut idle = Vec::new();
    for _ in 0..20 {
        idle.push(say(address, "GET /hea").await);
    }
    assert!(push(address, &event("MUG").to_string()).await.starts_with("HTTP/1.1 200"));
    assert_eq!(answer(idle.remove(0)).await, "");
    served.write_all(body.as_bytes()).await.unwrap();
    assert!(answer(served).await.contains(r#""accepted":1"#));
}

#[tokio::test]
async fn in_a_room_full_of_stalled_requests_one_newcomer_does_not_push_out_another() {
    let api = Api::new().await;
    let address = serve(&api, 4).await;
    let head = format!("POST /v1/events HTTP/1.1\r\n{KEY}expect: 100-continue\r\ncontent-length: 9\r\n\r\n");
    let mut stalled = Vec::new();
    for _ in 0..4 {
        let stream = stalled.push_mut(say(address, &head).await);
        stream.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).await.unwrap();
    }

    let request = "GET /healthz HTTP/1.1\r\nhost: x\r\nconnection: close\r\n";
    let newcomers = [say(address, request).await, say(address, request).await];
    for stream in stalled.drain(..2) {
        assert_eq!(answer(stream).await, "");
    }
    for mut stream in newcomers {
        stream.write_all(b"\r\n").await.unwrap();
        let answer = answer(stream).await;
        assert!(answer.starts_with("HTTP/1.1 200") && answer.contains("content-length"), "{answer}");
    }
}
