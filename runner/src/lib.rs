//! An embeddable JavaScript debugger for QuickJS that speaks the Chrome DevTools Protocol.
