//! How the binaries behave in a shell: completion, colour and pipes.

use std::process::{Command, Stdio};

use libtest_mimic::Trial;

use crate::support::{Folder, finish, test};

pub fn trials() -> Vec<Trial> {
    vec![
        test("command_line::bash_completes_each_program", &[], bash_completes_each_program),
        test("command_line::no_color_wins", &[], no_color_wins),
        test("command_line::a_pipe_gets_only_the_result", &[], a_pipe_gets_only_the_result),
        test("command_line::a_reader_may_leave", &[], a_reader_may_leave),
    ]
}

const CHECK: &str = "debugspec check --timeout 60 --filter cdp::ws::fragmented_text";
const ESCAPE: char = '\u{1b}';

fn bash_completes_each_program(folder: &Folder) {
    for (line, completed) in [
        ("debugspec protocol diff --man", "--manifest"),
        ("recorder cap", "capture"),
        ("debugspec-runner --dap", "--dap-stdio"),
    ] {
        let program = line.split(' ').next().unwrap();
        folder.write("script", folder.run(&format!("debugspec completions bash {program}")).says(0, "").stdout);
        let press_tab = r#"
            source ./script; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            function=$(complete -p "$1" | sed 's/.*-F \([^ ]*\).*/\1/')
            $function "$1" "${COMP_WORDS[$# - 1]}" "${COMP_WORDS[$# - 2]}"; echo "${COMPREPLY[@]}""#;
        let mut bash = Command::new("bash");
        bash.args(["-c", press_tab, "bash"]).args(line.split(' ')).current_dir(&folder.0);
        assert_eq!(finish(bash).stdout.trim(), completed, "{line}");
    }
}

fn no_color_wins(folder: &Folder) {
    for line in [CHECK, "debugspec --help", "recorder --help", "debugspec-runner --help"] {
        let is_coloured = |no_color| {
            let mut command = folder.command(line);
            command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color);
            finish(command).says(0, "").stdout.contains(ESCAPE)
        };
        assert_eq!([is_coloured(""), is_coloured("1")], [true, false], "{line}");
    }
}

fn a_pipe_gets_only_the_result(folder: &Folder) {
    let mut command = folder.command(CHECK);
    command.env_remove("CLICOLOR_FORCE");
    let ended = finish(command).says(0, "1 pass");
    assert!(ended.stderr.is_empty() && !ended.stdout.contains([ESCAPE, '\r']), "{ended:?}");
}

fn a_reader_may_leave(folder: &Folder) {
    for line in ["debugspec list", "debugspec completions zsh", "debugspec protocol diff pinned pinned"] {
        let (_, closed) = std::io::pipe().unwrap();
        let output = folder.command(line).stdout(closed).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{line}: {output:?}");
    }
}
