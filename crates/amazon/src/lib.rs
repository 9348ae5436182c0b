//! the Selling Partner API client
