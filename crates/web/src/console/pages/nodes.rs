//! The processes that share the database.

use maud::{Markup, html};
use trueshelf_app::status::{ShowInstallation, Status};
use trueshelf_core::node::NodeStatus;
use trueshelf_core::words::counted;

use super::Shown;
use crate::console::parts::{Tone, ago, badge, card, empty, facts, heading, number};
use crate::console::visit::{Section, View, Visit};

pub(in crate::console) async fn list(visit: Visit) -> Shown {
    let status = visit.call(ShowInstallation).await?;
    Ok(View::new(
        Section::Nodes,
        "Nodes",
        html! {
            (heading("Nodes", "The trueshelf processes that are alive. If one dies, the others take over its work.", html! {}))
            @if status.nodes.is_empty() { div.card { (empty("No node has reported yet", "A service reports within moments of its start.")) } }
            @for node in &status.nodes { (summary(node, &status)) }
        },
    ))
}

fn summary(node: &NodeStatus, status: &Status) -> Markup {
    let sellers =
        status.sellers.iter().filter(|seller| seller.status.owner.as_ref() == Some(&node.id)).count();
    let destinations = status.destinations.iter().filter(|it| it.node.as_ref() == Some(&node.id)).count();
    let kind = if node.service { badge(Tone::Good, "Service") } else { badge(Tone::Plain, "Command") };
    card(
        html! { (node.host) " " span.id.quiet { (node.id) } },
        kind,
        html! {
            @for failing in &node.failing_tasks {
                p.notice.bad { b { "It is failing at " (failing.task) } ", and first did " (ago(failing.since, status.at)) ": " (failing.error) }
            }
            (facts([
                ("Started", ago(node.started_at, status.at)),
                ("Version", html! { (node.version) }),
                ("Process", html! { (node.pid) }),
                ("Reads", html! { (counted(sellers as u64, "seller")) }),
                ("Delivers to", html! { (counted(destinations as u64, "destination")) }),
            ]))
            @if !node.queues.is_empty() {
                table.fixed {
                    thead { tr { th { "Consumes" } th.short { "Last poll" } th.wide.short.figure { "Received" } th.wide.short.figure { "Deleted" } } }
                    tbody {
                        @for queue in &node.queues {
                            tr {
                                td { (queue.queue) @if let Some(problem) = &queue.problem { small { span.dot.bad {} (problem) } } }
                                td { (ago(queue.last_poll_at, status.at)) }
                                td.wide.figure { (number(queue.received)) }
                                td.wide.figure { (number(queue.deleted)) }
                            }
                        }
                    }
                }
            }
        },
    )
}
