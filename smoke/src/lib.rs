//! Drives the real DevTools frontend against a live server, for debugspec.
