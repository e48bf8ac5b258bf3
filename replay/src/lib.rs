//! Replays recordings of real clients as debugspec cases.
