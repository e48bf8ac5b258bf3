printSources(moment);
const leap = moment.utc("2020-02-29T12:34:56Z");
print(() => [leap.clone().add(1, "year").endOf("quarter").format("LLLL [week] W"), leap.from("2019-01-01T00:00:00Z")]);
print(() => [moment.utc("31/02/2021", "DD/MM/YYYY", true).isValid(), moment.duration("P1DT2H").asMinutes()]);
print(() => leap.calendar(leap, { sameDay: fail }));
