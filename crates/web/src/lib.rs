//! the HTTP API
