fn main() -> std::process::ExitCode {
    debugspec_runner::cli::main(std::env::args_os())
}
