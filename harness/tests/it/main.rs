//! Tests of the harness that need no real server.

mod dap_codec;
mod frames;
mod hostile;
mod liveness;
mod schema;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(6455), failure_persistence: None, ..Config::default() }
}
