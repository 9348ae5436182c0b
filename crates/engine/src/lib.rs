//! the background tasks
