//! The parts of the specification that several suites cite.

use crate::case::Source;

pub(super) const BASE_PROTOCOL: Source = Source::Other("the overview of the Debug Adapter Protocol, Base Protocol");
pub(super) const SEQUENCING: Source = Source::Other("the overview of the Debug Adapter Protocol, Launch Sequencing");
