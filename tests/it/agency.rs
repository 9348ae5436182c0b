//! `docs/agency.md`, followed word for word.
