//! Which node should read which seller.
//!
//! Every node works this out for itself from the same rows, and comes to the same answer, so there
//! is no leader to elect. The plan only decides who asks for a lease: the lease decides who reads.

use std::collections::{BTreeMap, BTreeSet};

use crate::SellerId;

/// A live process that can read sellers.
#[derive(Debug, Clone)]
pub struct Candidate {
    pub node: String,
    /// A service, rather than a command that will soon exit. Commands get only what no service reads.
    pub is_service: bool,
    /// The sellers that it has configured.
    pub sellers: BTreeSet<SellerId>,
}

/// Spreads sellers evenly over the candidates that list them, and moves as few as it can away from
/// their `holders`.
pub fn plan<'a>(
    candidates: &'a [Candidate],
    holders: &BTreeMap<SellerId, String>,
) -> BTreeMap<&'a SellerId, &'a str> {
    let mut eligible: BTreeMap<&SellerId, Vec<&Candidate>> = BTreeMap::new();
    for candidate in candidates {
        candidate.sellers.iter().for_each(|seller| eligible.entry(seller).or_default().push(candidate));
    }
    for nodes in eligible.values_mut().filter(|nodes| nodes.iter().any(|node| node.is_service)) {
        nodes.retain(|node| node.is_service);
    }

    let mut plan = BTreeMap::new();
    let mut load: BTreeMap<&str, usize> =
        candidates.iter().map(|candidate| (candidate.node.as_str(), 0)).collect();
    for (&seller, nodes) in &eligible {
        if let Some(holder) = nodes.iter().find(|node| Some(&node.node) == holders.get(seller)) {
            plan.insert(seller, holder.node.as_str());
            *load.entry(&holder.node).or_default() += 1;
        }
    }
    // Each move narrows a gap of two or more, so this ends.
    let mut moved = true;
    while std::mem::take(&mut moved) {
        // Sellers with no holder go first: placing them may make a move needless.
        let (held, free): (Vec<_>, Vec<_>) =
            eligible.iter().partition(|(seller, _)| plan.contains_key(**seller));
        for (&seller, nodes) in free.into_iter().chain(held) {
            let lightest = nodes.iter().map(|node| node.node.as_str()).min_by_key(|node| (load[node], *node));
            let Some(to) = lightest else { continue };
            if plan.get(seller).is_none_or(|from| load[from] > load[to] + 1) {
                if let Some(from) = plan.insert(seller, to) {
                    *load.entry(from).or_default() -= 1;
                }
                *load.entry(to).or_default() += 1;
                moved = true;
            }
        }
    }
    plan
}

#[cfg(test)]
mod tests {
    use super::*;

    fn candidate(node: &str, is_service: bool, sellers: std::ops::Range<u32>) -> Candidate {
        Candidate {
            node: node.into(),
            is_service,
            sellers: sellers.map(|n| format!("S{n}").parse().unwrap()).collect(),
        }
    }

    fn owned(candidates: &[Candidate], holders: &BTreeMap<SellerId, String>) -> BTreeMap<SellerId, String> {
        plan(candidates, holders)
            .into_iter()
            .map(|(seller, node)| (seller.clone(), node.to_owned()))
            .collect()
    }

    fn load(plan: &BTreeMap<SellerId, String>, node: &str) -> usize {
        plan.values().filter(|owner| *owner == node).count()
    }

    #[test]
    fn a_new_node_takes_its_share_and_nothing_else_moves() {
        let mut nodes = vec![candidate("a", true, 0..9), candidate("b", true, 0..9)];
        let before = owned(&nodes, &BTreeMap::new());
        nodes.push(candidate("c", true, 0..9));
        let after = owned(&nodes, &before);

        assert_eq!(["a", "b", "c"].map(|node| load(&after, node)), [3, 3, 3]);
        assert!(after.iter().all(|(seller, node)| node == "c" || before[seller] == *node));
        assert_eq!(owned(&nodes, &after), after);
    }

    #[test]
    fn a_node_gets_only_sellers_that_it_has_configured() {
        let plan = owned(&[candidate("a", true, 0..10), candidate("b", true, 9..10)], &BTreeMap::new());
        assert_eq!((load(&plan, "a"), plan[&"S9".parse().unwrap()].as_str()), (9, "b"));
    }

    #[test]
    fn a_command_gives_way_to_a_service() {
        let command = candidate("command", false, 0..4);
        let alone = owned(std::slice::from_ref(&command), &BTreeMap::new());
        let beside = owned(&[command, candidate("service", true, 0..3)], &alone);
        assert_eq!((load(&alone, "command"), load(&beside, "command")), (4, 1));
    }
}
