//! The time and memory of importing and replaying a log, at two sizes.

fn main() {}
