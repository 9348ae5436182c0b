//! A relay on loopback that makes a server seem far away.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread::{sleep, spawn};
use std::time::{Duration, Instant};

/// Gives an address that leads to `server` and adds `round_trip` to each exchange, until the process ends.
pub(crate) fn start(server: SocketAddr, round_trip: Duration) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    spawn(move || {
        for client in listener.incoming() {
            connect(client.unwrap(), TcpStream::connect(server).unwrap(), round_trip);
        }
    });
    address
}

/// The whole delay is on the way there, which neither side can tell from half of it each way.
fn connect(mut client: TcpStream, mut server: TcpStream, delay: Duration) {
    let [mut to_client, mut to_server] = [&client, &server].map(|stream| {
        stream.set_nodelay(true).unwrap();
        stream.try_clone().unwrap()
    });
    let (sender, on_the_way) = mpsc::channel();
    spawn(move || {
        let mut buffer = vec![0; 1 << 18];
        while let Ok(length @ 1..) = client.read(&mut buffer) {
            let _ = sender.send((Instant::now() + delay, buffer[..length].to_vec()));
        }
    });
    spawn(move || {
        let _ = on_the_way.iter().try_for_each(|(arrives_at, bytes)| {
            sleep(arrives_at.duration_since(Instant::now()));
            to_server.write_all(&bytes)
        });
        let _ = to_server.shutdown(Shutdown::Write);
    });
    spawn(move || {
        let _ = io::copy(&mut server, &mut to_client);
        let _ = to_client.shutdown(Shutdown::Both);
    });
}
