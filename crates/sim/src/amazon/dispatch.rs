//! Takes a call through the checks that every operation shares, then through the faults, to its operation.

use std::time::Duration;

use super::call::Call;
use super::faults::Distortion;
use super::reply::Reply;
use super::state::State;
use super::{Operation, inventory, reads, writes};

/// The answer, and the delay that faults add to it.
pub(super) fn answer(call: &mut Call, state: &mut State) -> (Reply, Duration) {
    if let Err(refusal) = admit(call, state) {
        return (refusal, Duration::ZERO);
    }
    let outcome =
        state.faults.trigger(call.operation, &call.seller, call.query.get("marketplaceIds"), &call.skus);
    let delay = outcome.delay;
    (outcome.apply(|distortion| perform(call, state, distortion).unwrap_or_else(|error| error)), delay)
}

fn admit(call: &mut Call, state: &mut State) -> Result<(), Reply> {
    let token = call.token.as_deref();
    match call.operation {
        Operation::NotSimulated => return Err(Reply::not_simulated(&call.line)),
        Operation::Download => {
            // The file store knows nothing of Amazon's tokens and quotas.
            call.seller = state.reports.owner_of_link(&call.subject).to_owned();
            return Ok(());
        }
        // As when a SKU's slash was not encoded.
        operation if operation.is_about_one_sku() && call.subject.contains('/') => {
            return Err(Reply::forbidden(""));
        }
        Operation::Get | Operation::Search | Operation::Put | Operation::Patch | Operation::Delete => {}
        _ => call.seller = state.auth.owner_of_token(token).to_owned(),
    }
    state.auth.authorise(token, &call.seller)?;
    if call.operation.is_grantless() != call.seller.is_empty()
        || !state.sellers.may_call(&call.seller, call.operation)
    {
        return Err(Reply::forbidden(""));
    }
    if !call.has_user_agent {
        return Err(Reply::invalid_input("A 'user-agent' header of at most 500 characters is required."));
    }
    let is_within_quota = state.quota.charge(call.operation, &call.seller, call.region);
    if is_within_quota { Ok(()) } else { Err(Reply::quota_exceeded()) }
}

fn perform(call: &Call, state: &mut State, distortion: &Distortion) -> Result<Reply, Reply> {
    match call.operation {
        Operation::Get | Operation::Search => reads::look_up(call, state, distortion),
        Operation::Put | Operation::Patch | Operation::Delete => writes::receive(call, state),
        Operation::GetInventorySummaries => inventory::summaries(call, state, distortion),
        Operation::CreateReport => state.reports.create(call, &mut state.truth, &state.sellers),
        Operation::GetReport => state.reports.get(call),
        Operation::GetReports => state.reports.list(call),
        Operation::GetReportDocument => state.reports.link(call),
        Operation::Download => state.reports.download(call),
        Operation::GetDestinations => Ok(state.destinations.list(call)),
        Operation::GetDestination => state.destinations.get(call),
        Operation::CreateDestination => state.destinations.create(call),
        Operation::GetSubscription => state.subscriptions.get(call),
        Operation::CreateSubscription => state.subscriptions.create(call, &state.destinations),
        Operation::DeleteSubscription => state.subscriptions.delete(call),
        Operation::GetMarketplaceParticipations => Ok(state.sellers.participations(call)),
        Operation::Token | Operation::NotSimulated => Err(Reply::not_simulated(&call.line)),
    }
}
