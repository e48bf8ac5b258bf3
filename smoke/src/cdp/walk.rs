//! What a person does in the DevTools frontend to debug `debuggee.js`, and what the frontend must then show.

use std::pin::Pin;

use debugspec_fixtures::DEBUGGEE;
use debugspec_harness::case::outcome::Outcome;

use super::frontend::{Frontend, Key, Modifier};

pub struct Step {
    pub name: &'static str,
    pub requirement: &'static str,
    /// Whether the steps after it can do without it.
    pub optional: bool,
    pub run: for<'a> fn(&'a Frontend) -> Pin<Box<dyn Future<Output = Outcome> + 'a>>,
}

macro_rules! step {
    ($run:ident, $optional:expr, $requirement:literal) => {
        Step { name: stringify!($run), requirement: $requirement, optional: $optional, run: |ui| Box::pin($run(ui)) }
    };
}

const OPTIONAL: bool = true;
const NEEDED: bool = false;

/// It starts on a frontend that has just been opened, with the program running.
pub const WALK: &[Step] = &[
    step!(connect, NEEDED, "The frontend connects and is told of a JavaScript context."),
    step!(open_file, NEEDED, "The script is in the navigator, and its source in the editor."),
    step!(earlier_log, OPTIONAL, "A log from before the connection is shown, with its object and its place."),
    step!(console, OPTIONAL, "The console evaluates an expression."),
    step!(log_preview, OPTIONAL, "A logged object is shown with a preview of its properties."),
    step!(error_stack, OPTIONAL, "An uncaught error is shown with its message and its stack."),
    step!(breakpoint, NEEDED, "A click in the gutter sets a breakpoint, and the server binds it."),
    step!(pause, NEEDED, "A call from the console stops at the breakpoint."),
    step!(call_stack, OPTIONAL, "The call stack names the paused function and its line."),
    step!(scopes, OPTIONAL, "The scope pane shows a number, an object's preview and a function's signature."),
    step!(watch, OPTIONAL, "A watch expression is evaluated in the paused frame."),
    step!(step_over, NEEDED, "Step over goes past a call to the next line."),
    step!(console_on_frame, OPTIONAL, "While paused, the console sees the frame's variables."),
    step!(step_in, NEEDED, "Step into enters the function that is called."),
    step!(step_out, NEEDED, "Step out returns to the caller."),
    step!(resume, NEEDED, "Resume lets the call finish, and its result reaches the console."),
    step!(conditional_breakpoint, NEEDED, "A conditional breakpoint stops only where its condition holds."),
    step!(pause_on_exceptions, NEEDED, "With pausing on caught exceptions turned on, a throw stops."),
    step!(pause_button, NEEDED, "The pause button stops a running program at its next statement."),
    step!(reload_while_paused, NEEDED, "After a reload while paused, the program runs and breakpoints work again."),
];

/// The steps of the scenario `debug`, and of each feature.
#[rustfmt::skip]
const EXCERPTS: &[(&str, &[&str])] = &[
    ("debug", &["connect", "open_file", "breakpoint", "pause", "scopes", "step_over", "console_on_frame", "resume"]),
    ("breakpoints", &["connect", "open_file", "conditional_breakpoint"]),
    ("console", &["connect", "console", "log_preview", "error_stack"]),
    ("exceptions", &["connect", "open_file", "pause_on_exceptions"]),
    ("profiles", &["connect", "profile"]),
    ("scopes", &["connect", "open_file", "breakpoint", "pause", "call_stack", "scopes", "resume"]),
    ("steps", &["connect", "open_file", "breakpoint", "pause", "step_over", "step_in", "step_out", "resume"]),
    ("watches", &["connect", "open_file", "breakpoint", "pause", "watch", "resume"]),
];

/// It is no part of the walk, since many engines have no profiler.
const PROFILE: Step = step!(profile, NEEDED, "The Performance panel records a profile, and shows it.");

pub fn excerpt(scenario: &str) -> Option<Vec<&'static Step>> {
    let (_, names) = EXCERPTS.iter().find(|(name, _)| *name == scenario)?;
    Some(WALK.iter().chain([&PROFILE]).filter(|step| names.contains(&step.name)).collect())
}

/// The start of the scenario `startup`, in which the frontend opens on the fixture site's first page.
pub async fn elements(ui: &Frontend) -> Outcome {
    ui.shows("the Elements panel", ".webkit-html-tag-name", "button").await?;
    ui.shows("the Styles pane", ".webkit-css-property", "margin").await
}

pub async fn page_console(ui: &Frontend) -> Outcome {
    ui.press(Key::Escape).await?;
    has_context(ui).await?;
    enter(ui, "/*assert*/ 6 * 7").await?;
    result_is(ui, "42").await
}

pub const BREAK_AT: &str = "const subtotal = price(item, quantity);";
const PROMPT: &str = "#console-prompt >> .cm-content";
const MESSAGES: &str = ".console-message-text";
const RESULTS: &str = ".console-user-command-result >> .console-message-text";
const GUTTER: &str = ".cm-lineNumbers .cm-gutterElement";
const VARIABLES: &str = ".scope-chain-sidebar-pane-section + ol >> .name-and-value";

async fn connect(ui: &Frontend) -> Outcome {
    ui.appears("the Sources panel", &button("Step over")).await?;
    ui.press(Key::Escape).await?;
    has_context(ui).await
}

async fn open_file(ui: &Frontend) -> Outcome {
    open_by_search(ui).await?;
    ui.shows("the navigator", ".navigator-file-tree-item", DEBUGGEE).await
}

async fn open_by_search(ui: &Frontend) -> Outcome {
    let folder = ui.program.trim_end_matches(DEBUGGEE);
    let found = |texts: &[String]| texts.first().is_some_and(|it| it.starts_with(DEBUGGEE) && it.contains(folder));
    ui.press(Key::ControlP).await?;
    ui.fill("the file search", ".filtered-list-widget >> *", &ui.program).await?;
    ui.until(format!("the file search should find {DEBUGGEE}"), ".filtered-list-widget-item", found).await?;
    ui.press(Key::Enter).await?;
    ui.shows("the editor", ".cm-line", BREAK_AT).await
}

async fn earlier_log(ui: &Frontend) -> Outcome {
    let logged = |texts: &[String]| texts.iter().any(|text| text.starts_with("debuggee ready"));
    ui.until("the console should show `debuggee ready`", MESSAGES, logged).await?;
    ui.shows("the log's link", ".console-message-anchor", &place_of("console.log(")).await?;
    // V8 sends no preview with a log that it has kept for a later client, so the object is opened instead.
    ui.click("the logged object", &format!("{MESSAGES} >> .console-object")).await?;
    ui.shows("the logged object", &format!("{MESSAGES} >> .name-and-value"), "answer: 42").await
}

async fn console(ui: &Frontend) -> Outcome {
    enter(ui, "/*assert*/ debuggee.sumTo(4)").await?;
    ui.draws("the console", RESULTS, "", "10").await
}

async fn log_preview(ui: &Frontend) -> Outcome {
    enter(ui, "/*assert*/ console.log('order', { cups: 2 })").await?;
    ui.shows("the console", MESSAGES, "order {cups: 2}").await
}

async fn error_stack(ui: &Frontend) -> Outcome {
    let place = place_of("throw new Error(");
    let thrown = |text: &String| text.starts_with("Uncaught Error: planned") && text.contains(&place);
    enter(ui, "/*assert*/ debuggee.fail('planned')").await?;
    let expectation = format!("the console should show `Uncaught Error: planned` at {place}");
    ui.until(expectation, MESSAGES, |texts| texts.iter().any(thrown)).await
}

async fn breakpoint(ui: &Frontend) -> Outcome {
    ui.click_on("the gutter", GUTTER, &line_of(BREAK_AT).to_string(), Modifier::None).await?;
    breakpoint_is_bound(ui).await
}

async fn pause(ui: &Frontend) -> Outcome {
    enter(ui, "/*assert*/ debuggee.checkout(2)").await?;
    paused_at(ui, BREAK_AT).await?;
    ui.shows("the status", ".paused-status", "Paused on breakpoint").await
}

async fn call_stack(ui: &Frontend) -> Outcome {
    ui.draws("the top of the call stack", ".call-frame-title-text", "", "checkout").await?;
    ui.shows("the call stack", ".call-frame-location", &place_of(BREAK_AT)).await
}

async fn scopes(ui: &Frontend) -> Outcome {
    ui.shows("the scope pane", ".scope-chain-sidebar-pane-section-title", "Local").await?;
    for (name, value) in [("quantity: ", "2"), ("item: ", "{name: 'tea', cost: 3}"), ("withFee: ", "ƒ addFee(amount)")]
    {
        ui.draws("the scope pane", VARIABLES, name, value).await?;
    }
    Ok(())
}

async fn watch(ui: &Frontend) -> Outcome {
    ui.click_on("the sidebar", ".expandable-view-title", "Watch", Modifier::None).await?;
    ui.click("the button that adds a watch", &button("Add watch expression")).await?;
    ui.fill("the new watch", ".watch-expressions >> .text-prompt", "quantity * 10").await?;
    ui.press(Key::Enter).await?;
    ui.shows("the watch pane", ".watch-expression-title", "quantity * 10: 20").await
}

async fn step_over(ui: &Frontend) -> Outcome {
    control(ui, "Step over").await?;
    paused_at(ui, "const total = withFee(subtotal);").await
}

async fn console_on_frame(ui: &Frontend) -> Outcome {
    enter(ui, "/*assert*/ subtotal").await?;
    result_is(ui, "6").await
}

async fn step_in(ui: &Frontend) -> Outcome {
    control(ui, "Step into").await?;
    paused_at(ui, "return amount + 1;").await
}

async fn step_out(ui: &Frontend) -> Outcome {
    // Engines differ on whether the statement that made the call is then finished.
    let lines = ["const total = withFee(subtotal);", "return total;"];
    control(ui, "Step out").await?;
    let in_caller = |texts: &[String]| texts.iter().any(|text| lines.contains(&text.as_str()));
    ui.until("the editor should mark a line of `checkout`", ".cm-executionLine", in_caller).await
}

async fn resume(ui: &Frontend) -> Outcome {
    carry_on(ui).await?;
    result_is(ui, "7").await
}

async fn conditional_breakpoint(ui: &Frontend) -> Outcome {
    let line = "sum += term;";
    ui.click_on("the gutter", GUTTER, &line_of(line).to_string(), Modifier::Control).await?;
    ui.fill("the condition", ".sources-edit-breakpoint-dialog >> .cm-content", "term === 3").await?;
    ui.press(Key::Enter).await?;
    ui.appears("a bound conditional breakpoint", ".cm-breakpoint-conditional:not(.cm-breakpoint-unbound)").await?;
    enter(ui, "/*assert*/ debuggee.sumTo(5)").await?;
    paused_at(ui, line).await?;
    // A stop at any other term would leave the call unfinished.
    carry_on(ui).await?;
    result_is(ui, "15").await
}

async fn pause_on_exceptions(ui: &Frontend) -> Outcome {
    let toggle = async || {
        ui.click("the box for caught exceptions", ".pause-on-caught-exceptions >> input").await?;
        // Its row takes the focus a frame later, and would take it from the console's prompt.
        ui.appears("the focus on that box's row", ".pause-on-caught-exceptions:focus").await
    };
    toggle().await?;
    enter(ui, "/*assert*/ debuggee.recover()").await?;
    paused_at(ui, "throw new Error(message);").await?;
    let explained = |texts: &[String]| texts.concat().starts_with("Paused on exceptionError: handled");
    ui.until("the status should name the exception", ".paused-status", explained).await?;
    toggle().await?;
    carry_on(ui).await?;
    result_is(ui, "'handled'").await
}

async fn pause_button(ui: &Frontend) -> Outcome {
    control(ui, "Pause script").await?;
    paused_at(ui, "return true;").await
}

async fn reload_while_paused(ui: &Frontend) -> Outcome {
    ui.reload().await?;
    has_context(ui).await?;
    // The frontend restores the file's tab by itself, and may then leave the navigator folded.
    open_by_search(ui).await?;
    breakpoint_is_bound(ui).await?;
    enter(ui, "debuggee.checkout(3)").await?;
    paused_at(ui, BREAK_AT).await?;
    carry_on(ui).await?;
    result_is(ui, "10").await
}

async fn profile(ui: &Frontend) -> Outcome {
    ui.click("the tab of the Performance panel", "#tab-timeline").await?;
    ui.click("the button `Record`", &format!(".timeline >> {}:enabled", button("Record"))).await?;
    ui.shows("the panel", ".timeline-status-dialog >> .status .content", "Tracing…").await?;
    ui.click("the button `Stop`", ".timeline-status-dialog >> .stop-button devtools-button").await?;
    ui.appears("the profile", ".timeline-flamechart").await
}

async fn has_context(ui: &Frontend) -> Outcome {
    let selector = "[aria-label^='JavaScript context:']:not([aria-label$='Not selected'])";
    ui.appears("a JavaScript context in the console", selector).await
}

async fn breakpoint_is_bound(ui: &Frontend) -> Outcome {
    let bound = ".cm-breakpoint:not(.cm-breakpoint-unbound)";
    ui.shows("the gutter's bound breakpoints", bound, &line_of(BREAK_AT).to_string()).await
}

async fn enter(ui: &Frontend, expression: &str) -> Outcome {
    ui.click("the console's prompt", PROMPT).await?;
    ui.fill("the console's prompt", PROMPT, expression).await?;
    ui.press(Key::Enter).await?;
    ui.shows("the console", ".console-user-command", expression).await
}

async fn result_is(ui: &Frontend, value: &str) -> Outcome {
    let is_last = |texts: &[String]| texts.last().is_some_and(|text| text == value);
    ui.until(format!("the console's last result should be `{value}`"), RESULTS, is_last).await
}

async fn paused_at(ui: &Frontend, line: &str) -> Outcome {
    ui.shows("the editor's paused line", ".cm-executionLine", line).await
}

async fn carry_on(ui: &Frontend) -> Outcome {
    control(ui, "Resume script").await?;
    ui.until("the program should run on", ".cm-executionLine", <[String]>::is_empty).await
}

async fn control(ui: &Frontend, label: &str) -> Outcome {
    ui.click(&format!("the button `{label}`"), &format!("{}:enabled", button(label))).await
}

fn button(label: &str) -> String {
    format!("button[aria-label^='{label}']")
}

fn place_of(code: &str) -> String {
    format!("{DEBUGGEE}:{}", line_of(code))
}

/// Counted from 1.
pub fn line_of(code: &str) -> usize {
    let program = debugspec_fixtures::program(DEBUGGEE).expect("the debuggee is bundled");
    program.lines().position(|line| line.contains(code)).expect("the walk quotes the debuggee") + 1
}
