//! domain operations on the database
