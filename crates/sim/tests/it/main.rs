//! The simulator, seen as its callers see it.

mod auth;
mod catalog;
mod control;
mod faults;
mod fifo;
mod inventory;
mod items;
mod notifications;
mod queue;
mod reads;
mod reports;
mod search;
mod sqs_protocol;
mod subscriptions;
mod support;
mod writes;
