printSources(library);
const text = "# Title\n\n> *quoted* [link](https://example.com)\n\n1. one\n   - `two`\n\n| a | b |\n|---|--:|\n| é | ~~x~~ |\n";
print(() => library.marked.parse(text));
print(() => library.marked.parse(text, { walkTokens: fail }));
print(() => library.marked.parse(null));
