//! Report files with only the keys that every release has written.

use serde_json::{Value, json};

/// Each case is its name and its verdict, then perhaps its message: `cdp::ws::ping fail no pong came`.
pub fn report(server: &str, cases: &[&str], clients: &[Value]) -> Value {
    let case = |line: &&str| {
        let mut words = line.splitn(3, ' ');
        let [name, verdict, message] = [(); 3].map(|()| words.next().unwrap_or_default());
        json!({"name": name, "level": "required", "verdict": verdict, "message": message, "millis": 1})
    };
    let server = json!({"name": server, "version": "1", "protocol": "cdp"});
    json!({"format": 1, "server": server, "cases": cases.iter().map(case).collect::<Value>(), "clients": clients})
}

pub fn client(name: &str, verdict: &str, because: Option<&str>) -> Value {
    json!({"client": name, "version": "2", "scenario": "page", "verdict": verdict, "step": null, "because": because})
}
