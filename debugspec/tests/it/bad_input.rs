//! What a user gets wrong, and what a server does that is no protocol at all: each gives one message, and status 2.

use std::io::Write;
use std::net::TcpListener;

use libtest_mimic::Trial;

use crate::support::{Folder, test};

pub fn trials() -> Vec<Trial> {
    vec![
        test("bad_input::servers_that_do_not_start", &[], servers_that_do_not_start),
        test("bad_input::servers_that_are_not_debug_servers", &[], servers_that_are_not_debug_servers),
        test("bad_input::command_lines", &[], command_lines),
        test("bad_input::damaged_files", &[], damaged_files),
    ]
}

fn refuses(folder: &Folder, line: &str, words: &str) {
    let ended = folder.run(line).says(2, words);
    assert_eq!((ended.stdout.as_str(), ended.stderr.matches("error: ").count()), ("", 1), "{}", ended.stderr);
}

fn servers_that_do_not_start(folder: &Folder) {
    refuses(
        folder,
        "debugspec check -- no-such-server {port}",
        "found no program to run, here or on PATH, named no-such-server",
    );
    refuses(
        folder,
        r#"debugspec check -- sh -c 'printf "bad \033[31mflag\n" >&2; exit 3' {port}"#,
        "the server `sh` exited before it listened (exit status: 3)\n  | bad \\u{1b}[31mflag",
    );
    folder.write("slow.toml", "command = ['sh', '-c', 'exec sleep 600', '{port}']\nstart-timeout = 0.2");
    refuses(folder, "debugspec check --server slow.toml", "did not listen on 127.0.0.1:");
    folder.write("mute.toml", "command = ['sleep', '600']\nstart-timeout = 0.2");
    refuses(folder, "debugspec manifest --server mute.toml", "printed no ws:// address within 200ms");
}

fn servers_that_are_not_debug_servers(folder: &Folder) {
    let serve = |answer: &'static [u8]| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        std::thread::spawn(move || {
            let answered = listener.incoming().flatten().inspect(|mut stream| {
                let _ = stream.peek(&mut [0]);
                let _ = stream.write_all(answer);
            });
            // The connections stay open, so that the client sees the answer and no reset.
            answered.collect::<Vec<_>>()
        });
        address
    };
    refuses(folder, &format!("debugspec check --url http://{}", serve(b"SSH-2.0-x\r\n")), "an answer that is not HTTP");
    refuses(
        folder,
        &format!("debugspec check --timeout 0.2 --url http://{}", serve(b"")),
        "got no answer within 200ms",
    );
    let web_site = serve(b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\n<html>");
    refuses(folder, &format!("debugspec check --url http://{web_site}"), "advertises no WebSocket");
}

fn command_lines(folder: &Folder) {
    for (arguments, words) in [
        ("check --server chrom", "is neither a server file nor a preset (cdt-gdb, chromium, "),
        ("check --server missing.toml", "missing.toml: No such file"),
        ("check --url localhost:9222", "must start with http://, https://, ws:// or wss://"),
        ("check --server node --filter 'replay::selenium::*'", "selects no case"),
        ("check --server node --timeout 0", "a timeout is between"),
        ("check --server node --bless", "--bless needs a file"),
        ("check --server node --url http://127.0.0.1:1", "cannot be used with"),
        ("explain nothing", "there is no case \"nothing\""),
    ] {
        refuses(folder, &format!("debugspec {arguments}"), words);
    }
}

fn damaged_files(folder: &Folder) {
    let header =
        r#"{"format":1,"protocol":"cdp","client":{"name":"c","version":"1"},"server":{"name":"s","version":"1"}}"#;
    for (flag, name, contents, words) in [
        ("--server", "s.toml", "command = ['a']\ncomand = 1", "s.toml:2: unknown field `comand`"),
        ("--server", "s.toml", "\n\ncommand = 'a b'", "s.toml:3: invalid type: string"),
        ("--server", "s.toml", "format = 1\nurl = 'ftp://x'", "s.toml:2: the URL"),
        ("--server", "s.toml", "format = 9\nnew-key = 1", "s.toml: has format 9, and this debugspec reads up to 1"),
        ("--server", "s.toml", "url =\u{a0}'x'", "the line has a no-break space"),
        ("--server", "s.toml", "name = 'x'", "either `command` or `url`"),
        (
            "--server node --manifest",
            "m.toml",
            "[page]\nmethods = [\n\"enable\"]",
            "m.toml:3: \"enable\" is not of the form",
        ),
        ("--server node --manifest", "m.toml", "[pages]", "m.toml:1: unknown field `pages`"),
        (
            "--server node --known-failures",
            "k.toml",
            "[[known]]\ncase = 'a'\nreason = ' '",
            "k.toml:3: a needs a reason",
        ),
        ("--server node --protocol", "p.json", "{\n\"domains\": 1}", "p.json:2: invalid type"),
        ("--server node --recording", "r.jsonl", &format!("{header}\n{{\"send\":\n{{}}\n"), "r.jsonl:2: damaged"),
        ("--server node --recording", "r.jsonl", &format!("{header}\n"), "r.jsonl: the recording has no command"),
        ("--server node --recording", "r.jsonl", "[]\n", "r.jsonl:1: not a recording"),
    ] {
        folder.write(name, contents);
        refuses(folder, &format!("debugspec check {flag} {name}"), words);
    }
}
