//! PgBouncer in transaction mode, where nothing outlives a transaction.

use std::os::unix::process::CommandExt;
use std::process::Command;

use super::postgres::{Server, free_port};
use super::{await_spread, rig_with, start_together, stock, stop_untroubled};
use crate::rig::Process;

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn two_nodes_work_through_pgbouncer_in_front_of_their_own_server() {
    let (server, port) = (Server::new(), free_port());
    let settings = format!(
        "[databases]\nshelf = host=127.0.0.1 port={} dbname=postgres user=postgres\n\
         [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n\
         pool_mode = transaction\ndefault_pool_size = 4\nlog_connections = 0\nlog_disconnections = 0\n",
        server.port
    );
    // Like the server, it refuses to run as root.
    let ((user, group), file) = (server.owner(), server.write("pgbouncer.ini", settings));
    let mut pooler = Process::spawn(Command::new("pgbouncer").arg(file).uid(user).gid(group));
    pooler.await_log("process up");

    let (rig, sellers) = rig_with(&format!("postgres://postgres@127.0.0.1:{port}/shelf"), 4);
    let nodes = start_together::<2>(&rig);
    await_spread(2, &nodes);
    for step in 0..20 {
        let events = stock(&rig, &sellers, &format!("MUG-{}", step % 10), step + 1);
        assert_eq!(nodes[step as usize % 2].push(events.clone())["duplicate"], 0);
        assert_eq!(nodes[1 - step as usize % 2].push(events)["accepted"], 0);
    }
    nodes[0].await_clean();
    rig.assert_copy_equals_amazon();

    let [first, second] = nodes;
    stop_untroubled(first);
    second.push(stock(&rig, &sellers, "CUP", 1));
    second.await_clean();
    rig.assert_copy_equals_amazon();
    stop_untroubled(second);

    // It warns of each notification that it has no client for. Only each node's one trial may cause that.
    let log = pooler.stderr();
    assert!(log.matches("when not linked").count() <= 4, "{log}");
}
