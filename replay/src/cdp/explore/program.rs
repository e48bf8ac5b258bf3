//! Small programs to debug, with one statement on each line.

use fastrand::Rng;

/// Each may come in any order, and more than once. `#` stands for a number that keeps its names apart.
const STATEMENTS: &[&str] = &[
    "total += count * #;",
    "total = debugspecAdd(total, #);",
    "const cup# = { size: #, leaves: ['green', 'black'] };\ntotal += cup#.size;",
    "for (let round = 0; round < 2; round++) {\n  total += round;\n}",
    "if (count > 2) {\n  total -= #;\n}",
    "const scale# = function debugspecScale(factor) {\n  return count * factor;\n};\ntotal += scale#(#);",
    "try {\n  total = debugspecAdd(total, 1);\n} finally {\n  total += 1;\n}",
    "let [left#, right#] = [count, #];\ntotal += left# + right#;",
];

pub struct Program {
    /// It defines `debugspecRun(count, how)`, where `how` may be `stop` or `catch`.
    pub source: String,
    /// Lines that every run comes to, from 0.
    pub lines: Vec<usize>,
}

impl Program {
    pub fn new(dice: &mut Rng) -> Self {
        let statement = |number: usize| STATEMENTS[dice.usize(..STATEMENTS.len())].replace('#', &number.to_string());
        let body: Vec<_> = (1..=4).map(statement).collect();
        // Engines differ on a variable that is not yet initialised, and on whether a stop at `return` is before its value.
        let source = format!(
            "(() => {{
function debugspecAdd(count, more) {{
var total = count + more;
var result = total;
return result;
}}
globalThis.debugspecRun = function debugspecRun(count, how) {{
var total = count;
if (how === 'stop')
debugger;
{}
try {{
if (how === 'catch') throw new Error('caught');
}} catch (error) {{
total += error.message.length;
}}
total += 1;
var result = total;
return result;
}};
}})()",
            body.join("\n")
        );
        let lines = source.lines().enumerate().filter(|(_, line)| line.starts_with("total ")).map(|(line, _)| line);
        Self { lines: lines.collect(), source }
    }
}
