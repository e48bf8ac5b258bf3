printSources(_);
const rows = _.times(50, (id) => ({ id, group: id % 4, tags: [id, { deep: new Set([id]) }] }));
print(() => _(rows).filter("group").groupBy("group").mapValues((group) => _.sumBy(group, "id")).value());
print(() => _.isEqual(_.cloneDeep(rows), _.merge([], rows)));
print(() => _.template("<% _.each(words, (word) => { %><%- _.startCase(word) %> <% }) %>")({ words: ["fooBar", "<déjà vu>"] }));
for (const name of ["map", "sortBy", "cloneDeepWith", "reduce", "uniqBy", "dropWhile", "chunk"]) print(() => _[name](rows, fail));
