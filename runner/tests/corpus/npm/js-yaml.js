printSources(jsyaml);
print(() => jsyaml.dump(jsyaml.load("base: &b { n: 0x1f, when: 2020-01-02 }\nlist:\n  - *b\n  - |\n    text é\n  - [~, true]")));
print(() => jsyaml.load("a: [1, {b: }}"));
print(() => jsyaml.dump({ a: [1] }, { replacer: fail }));
