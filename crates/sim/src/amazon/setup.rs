//! Setting up a simulated Amazon: its sellers, subscriptions, reports, limits and faults.

use std::time::Duration;

use super::report_file::Document;
use super::{
    Amazon, Destination, DestinationResource, Effect, Fault, Hold, Operation, ReportPlan, Role, Subscription,
};
use crate::marketplace::Region;

impl Amazon {
    /// Leaves a seller only these roles; it starts with all. A call without its role gets 403 with empty details.
    pub fn set_roles(&self, seller: &str, roles: &[Role]) {
        self.state().sellers.roles.insert(seller.into(), roles.into());
    }

    /// Leaves a seller only these marketplaces; it starts in all. It decides the seller's participations and
    /// which reports it can ask for.
    pub fn set_marketplaces(&self, seller: &str, marketplaces: &[&str]) {
        let ids = marketplaces.iter().map(|&id| id.into()).collect();
        self.state().sellers.marketplaces.insert(seller.into(), ids);
    }

    /// Sets `hasSuspendedListings` in the seller's participation there. It changes no listing.
    pub fn set_suspended(&self, seller: &str, marketplace: &str, is_suspended: bool) {
        let suspended = &mut self.state().sellers.suspended;
        let store = (seller.to_owned(), marketplace.to_owned());
        if is_suspended {
            suspended.insert(store);
        } else {
            suspended.remove(&store);
        }
    }

    /// Adds a destination with no check, as if made earlier. Returns its id.
    pub fn add_destination(&self, region: Region, name: &str, resource: DestinationResource) -> String {
        self.state().destinations.add(region, name.into(), resource).id
    }

    /// The destinations of every region, oldest first.
    pub fn destinations(&self) -> Vec<Destination> {
        self.state().destinations.all.clone()
    }

    /// Adds a subscription with no check, so its version can be a withdrawn one. Returns its id.
    pub fn add_subscription(
        &self,
        region: Region,
        seller: &str,
        notification_type: &str,
        payload_version: &str,
        destination_id: &str,
    ) -> String {
        let subscription =
            Subscription::new(region, seller, notification_type, payload_version, destination_id);
        let id = subscription.id.clone();
        self.state().subscriptions.all.push(subscription);
        id
    }

    /// Removes the subscription with this id, in every region.
    pub fn remove_subscription(&self, id: &str) {
        self.state().subscriptions.all.retain(|subscription| subscription.id != id);
    }

    /// The subscriptions of every region and seller, oldest first.
    pub fn subscriptions(&self) -> Vec<Subscription> {
        self.state().subscriptions.all.clone()
    }

    /// Makes answers give the payload version `1.0` as a number, as Amazon has been seen to.
    pub fn set_numeric_payload_versions(&self, numeric: bool) {
        self.state().subscriptions.numeric_versions = numeric;
    }

    /// Decides how reports turn out from now on.
    pub fn set_report_plan(&self, plan: ReportPlan) {
        self.state().reports.usual_plan = plan;
    }

    /// Decides how one report turns out. Several of these play in order, before the usual plan.
    pub fn plan_next_report(&self, plan: ReportPlan) {
        self.state().reports.next_plans.push_back(plan);
    }

    /// The report as Seller Central would save it now: written by `plan`, but never compressed.
    pub fn report_file(&self, seller: &str, marketplace: &str, plan: ReportPlan) -> Vec<u8> {
        let rows = self.state().truth.visible(seller, marketplace).snapshot();
        Document { plan, marketplace: marketplace.into(), rows }.plain_bytes()
    }

    /// Changes [`rate`](crate::AmazonOptions::rate).
    pub fn set_rate(&self, rate: f64) {
        self.state().quota.set_rate(rate);
    }

    /// Gives one operation another limit for each seller, with full buckets. Token requests and downloads have
    /// no limit to replace.
    pub fn set_quota(&self, operation: Operation, rate: f64, burst: u32) {
        self.state().quota.set_limit(operation, rate, burst);
    }

    /// Changes [`latency`](crate::AmazonOptions::latency) for calls yet to arrive.
    pub fn set_latency(&self, latency: Duration) {
        self.state().latency = latency;
    }

    /// Changes [`lag`](crate::AmazonOptions::lag), also for changes that reads don't show yet.
    pub fn set_lag(&self, lag: Duration) {
        self.state().truth.set_lag(lag);
    }

    /// Ends the life of every access token issued so far.
    pub fn expire_tokens(&self) {
        self.state().auth.expire_tokens();
    }

    /// Ends the life of every page token issued so far. Otherwise a search's lasts 24 hours.
    pub fn expire_page_tokens(&self) {
        self.state().page_clock.expire_tokens();
    }

    /// Withdraws a seller's consent: its refresh token gets `invalid_grant` and its access tokens get 403.
    pub fn revoke(&self, seller: &str) {
        self.state().auth.revoke(seller);
    }

    /// Undoes [`revoke`](Self::revoke).
    pub fn restore(&self, seller: &str) {
        self.state().auth.restore(seller);
    }

    /// Replaces the client secret. An old one still buys tokens, but every call with them gets 403.
    pub fn rotate_secret(&self, new: &str) {
        self.state().auth.rotate_secret(new);
    }

    /// Adds a fault. Calls meet faults only once they have passed authorisation and the quota.
    ///
    /// Delays, omissions and incidents add up. Of the faults that replace the answer, a call meets only the
    /// oldest that matches, so a run of them with [`Fault::times`] plays in order.
    pub fn fault(&self, fault: Fault) {
        self.state().faults.add(fault);
    }

    /// Removes every fault. A call that already hangs stays hung.
    pub fn clear_faults(&self) {
        self.state().faults.clear();
    }

    /// Removes the faults that have this effect and leaves the others, as when one incident ends.
    pub fn clear_faults_with(&self, effect: &Effect) {
        self.state().faults.clear_with(effect);
    }

    /// Makes the next call of `operation` decide its answer and then wait until the hold is released.
    pub fn hold_next(&self, operation: Operation) -> Hold {
        self.state().holds.add(operation)
    }
}
