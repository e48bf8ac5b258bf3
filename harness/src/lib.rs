//! Protocol models, server launcher, cases and reports for debugspec.
