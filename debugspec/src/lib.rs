//! Tells the author of a debug server whether real clients will work with it.
