//! The controller, with no transport.

use std::sync::mpsc::{self, Receiver};

use debugspec_runner::{Debugger, Error, Start, Stop, StopReason, Target, Variable};
use libtest_mimic::Trial;

use crate::support::{DEADLINE, URL, printing, quiet};

pub fn trials() -> Vec<Trial> {
    trials![
        a_breakpoint_stops_until_it_is_cleared,
        locals_are_those_in_scope,
        setting_respects_const_and_makes_no_global,
        steps_go_into_over_and_out,
        a_busy_loop_takes_a_breakpoint_and_can_be_terminated,
        a_script_that_waits_on_a_timer_takes_a_breakpoint,
        a_resume_that_races_a_stop_is_not_lost,
        the_debuggers_own_code_hits_no_breakpoint,
        dropping_the_debugger_resumes,
        exceptions_stop_as_chosen,
        it_can_be_switched_off_and_cleared,
        evaluated_code_is_a_script,
    ]
}

const SHOP: &str = "function price(item) {
  const base = item * 2;
  return base + 1;
}
let total = price(1);
total += price(2);
console.log(total);";

/// A script on a thread of its own, held until the debugger starts it.
struct Debugged {
    debugger: Debugger,
    stops: Receiver<(u32, StopReason)>,
    printed: Receiver<String>,
    ended: Receiver<Result<(), Error>>,
    _target: Target,
}

impl Debugged {
    fn new(source: &'static str) -> Self {
        let (builder, printed) = printing();
        let target = builder.start(Start::Wait).spawn().unwrap();
        let ((stopped, stops), (end, ended)) = (mpsc::channel(), mpsc::channel());
        let debugger = target.attach(move |stop| _ = stopped.send((stop.frames()[0].line, stop.reason())));
        target.post(move |host| _ = end.send(host.run_script(URL, source)));
        Self { debugger, stops, printed, ended, _target: target }
    }

    fn after(&self, order: fn(&Debugger)) -> (u32, StopReason) {
        order(&self.debugger);
        self.stops.recv_timeout(DEADLINE).unwrap()
    }

    fn printed(&self) -> String {
        self.printed.recv_timeout(DEADLINE).unwrap()
    }
}

/// Runs a script on this thread, and collects what `look` finds at each stop.
fn at_each_stop<T: Send + 'static>(source: &str, look: fn(&Stop) -> T) -> Vec<T> {
    let (host, (found, all)) = (quiet().build().unwrap(), mpsc::channel());
    let _debugger = host.target().attach(move |stop| {
        found.send(look(stop)).unwrap();
        stop.resume();
    });
    host.run_script(URL, source).unwrap();
    all.try_iter().collect()
}

fn listed(variables: Vec<Variable>) -> String {
    let shown =
        variables.into_iter().map(|it| format!("{}={}", it.name, it.value.map_or("?".into(), |value| value.text)));
    shown.collect::<Vec<_>>().join(" ")
}

fn a_breakpoint_stops_until_it_is_cleared() {
    let script = Debugged::new(SHOP);
    let id = script.debugger.set_breakpoint(URL, 3);
    assert!(matches!(script.debugger.with_stop(|_| ()), Err(Error::NotStopped)));
    assert_eq!(script.after(Debugger::start), (3, StopReason::Breakpoint(vec![id])));
    let frames = script.debugger.with_stop(|stop| stop.frames()).unwrap();
    let frames: Vec<_> = frames.iter().map(|it| (it.function.as_str(), it.url.as_str(), it.line, it.column)).collect();
    assert_eq!(frames, [("price", URL, 3, 3), ("", URL, 5, 13)]);
    script.debugger.clear_breakpoint(id);
    script.debugger.resume();
    assert_eq!(script.printed(), "8");
}

fn locals_are_those_in_scope() {
    let source = "const top = 1; (function (a) {
        { const a = 'inner', ended = 2; debugger; }
        debugger;
        let late = 3;
    })('outer')";
    assert_eq!(
        at_each_stop(source, |stop| listed(stop.locals(0).unwrap())),
        ["a=inner ended=2 late=?", "a=outer late=?"]
    );
    assert!(at_each_stop(source, |stop| listed(stop.globals().unwrap()))[0].starts_with("top=1 "));
    assert!(at_each_stop(source, |stop| matches!(stop.locals(2), Err(Error::NoSuchFrame(2))))[0]);
}

fn setting_respects_const_and_makes_no_global() {
    let source = "let outer = 1; const limit = 1;
        (function () { let n = 1; const fixed = 1; debugger; if (n + outer !== 12) throw n; })()";
    let found = at_each_stop(source, |stop| {
        let set = |name| stop.set(0, name, "fixed + 5").map_or_else(|error| error.to_string(), |value| value.text);
        (
            ["n", "outer", "fixed", "limit", "nowhere"].map(set),
            stop.get(0, "nowhere").is_err(),
            stop.get(0, "n").unwrap().value.unwrap().type_of,
        )
    });
    let outcomes = ["6", "6", "'fixed' is a constant", "'limit' is a constant", "There is no variable 'nowhere'"];
    assert_eq!(found, [(outcomes.map(String::from), true, "number")]);
}

fn steps_go_into_over_and_out() {
    let script = Debugged::new(SHOP);
    script.debugger.set_breakpoint(URL, 5);
    let orders = [Debugger::start, Debugger::step_into, Debugger::step_over, Debugger::step_out, Debugger::step_over];
    assert_eq!(orders.map(|order| script.after(order).0), [5, 2, 3, 6, 7]);
}

fn a_busy_loop_takes_a_breakpoint_and_can_be_terminated() {
    let script = Debugged::new(
        "console.log('started'); let n = 0;\ntry { for (;;) {\nn++;\n} } finally { console.log('finally') }",
    );
    script.debugger.start();
    assert_eq!(script.printed(), "started");
    script.debugger.set_conditional_breakpoint(URL, 3, "n % 7 === 3");
    assert_eq!(script.after(|_| {}).0, 3);
    assert_eq!(script.debugger.with_stop(|stop| stop.evaluate(0, "n % 7")).unwrap().unwrap().text, "3");
    script.debugger.terminate();
    assert!(matches!(script.ended.recv_timeout(DEADLINE), Ok(Err(Error::Terminated))));
    assert!(script.printed.try_recv().is_err());
}

fn a_script_that_waits_on_a_timer_takes_a_breakpoint() {
    let script = Debugged::new("setInterval(() => {\nMath.abs(1);\n}, 1)");
    script.debugger.start();
    script.ended.recv_timeout(DEADLINE).unwrap().unwrap();
    script.debugger.set_breakpoint(URL, 2);
    assert_eq!(script.after(|_| {}).0, 2);
}

fn a_resume_that_races_a_stop_is_not_lost() {
    let script = Debugged::new("for (let n = 1; ; n++) if (n % 1000 === 0) console.log(n);");
    script.debugger.start();
    for round in 0..200 {
        script.debugger.pause();
        (0..round % 4).for_each(|_| std::thread::yield_now());
        script.debugger.resume();
        assert!(matches!(script.debugger.with_stop(|_| ()), Err(Error::NotStopped)));
        script.printed.try_iter().count();
        script.printed();
    }
}

fn the_debuggers_own_code_hits_no_breakpoint() {
    let found =
        at_each_stop("function f() { debugger; return 7 } debugger;", |stop| stop.evaluate(0, "f()").unwrap().text);
    assert_eq!(found, ["7"]);
}

fn dropping_the_debugger_resumes() {
    let script = Debugged::new(SHOP);
    script.debugger.set_breakpoint(URL, 2);
    script.after(Debugger::start);
    drop(script.debugger);
    assert_eq!(script.printed.recv_timeout(DEADLINE).unwrap(), "8");
}

fn exceptions_stop_as_chosen() {
    let script = Debugged::new("try { throw 1 } catch {}\nthrow [2];");
    script.debugger.stop_on_exceptions(false, true);
    let (2, StopReason::Exception(thrown)) = script.after(Debugger::start) else { panic!("stopped elsewhere") };
    assert_eq!((thrown.type_of, thrown.text.as_str()), ("object", "[ 2 ]"));
}

fn it_can_be_switched_off_and_cleared() {
    let script = Debugged::new("setInterval(() => {\nconsole.log('tick');\nMath.abs(1);\n}, 1)");
    let debugger = &script.debugger;
    let runs_freely = || {
        assert!(matches!(debugger.with_stop(|_| ()), Err(Error::NotStopped)) && !debugger.is_paused());
        script.printed.try_iter().count();
        (0..3).for_each(|_| _ = script.printed());
        assert!(script.stops.try_recv().is_err());
    };
    [2, 3].into_iter().for_each(|line| _ = debugger.set_breakpoint(URL, line));
    assert!(!debugger.is_paused());
    assert_eq!((script.after(Debugger::start).0, debugger.is_paused()), (2, true));
    debugger.set_enabled(false);
    runs_freely();
    script.after(|debugger| debugger.set_enabled(true));
    assert!(debugger.is_paused());
    debugger.clear_breakpoints();
    debugger.resume();
    runs_freely();
}

fn evaluated_code_is_a_script() {
    let (host, (found, all)) = (quiet().build().unwrap(), mpsc::channel());
    let _debugger = host.target().attach(move |stop| {
        found.send((stop.frames().len(), stop.frames()[0].line, stop.evaluate(0, "++n").unwrap().text)).unwrap();
        stop.resume();
    });
    let source = "var n = 10;
        const direct = (function (n) { eval('var made = 1;\\ndebugger'); return n + made })(0);
        (0, eval)('let n = 20; debugger'); new Function('n', 'debugger')(30)";
    host.run_script(URL, source).unwrap();
    assert_eq!(host.with(|ctx| ctx.eval::<i32, _>("debugger; n + direct").unwrap()), 13);
    let expected = [(3, 2, "1"), (2, 1, "21"), (2, 3, "31"), (1, 1, "11")];
    assert_eq!(Vec::from_iter(all.try_iter()), expected.map(|(depth, line, n)| (depth, line, n.to_owned())));
}
