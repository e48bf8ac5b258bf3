//! The recording proxy of debugspec, and the scenarios that drive real clients.
//!
//! This crate is internal: depend on `debugspec` instead.

pub mod cache;
pub mod capture;
pub mod child;
pub mod clients;
pub mod diff;
pub mod import;
mod journal;
pub mod needs;
pub mod npm;
mod proxy;
pub mod script;
pub mod show;
pub mod stage;
mod tamper;
pub mod wiretap;
