//! The bare controller: it traces a function line by line, with no protocol and no socket.

use debugspec_runner::Target;

const URL: &str = "file:///gcd.js";
const SCRIPT: &str = "function gcd(a, b) {
  while (b !== 0) {
    [a, b] = [b, a % b];
  }
  return a;
}
console.log(gcd(48, 18));";

fn main() -> Result<(), debugspec_runner::Error> {
    let host = Target::builder().build()?;
    let debugger = host.target().attach(|stop| {
        let frame = stop.frames().remove(0);
        if frame.function != "gcd" {
            return stop.resume();
        }
        let locals = stop.locals(0).unwrap_or_default().into_iter();
        let locals: Vec<_> =
            locals.filter_map(|local| Some(format!("{} = {}", local.name, local.value?.text))).collect();
        println!("line {}: {}", frame.line, locals.join(", "));
        stop.step_over();
    });
    debugger.set_breakpoint(URL, 2);
    host.run_script(URL, SCRIPT)
}
