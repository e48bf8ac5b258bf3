// Never returns to the event loop.
globalThis.count = 0;
for (;;) {
  globalThis.count += 1;
}
