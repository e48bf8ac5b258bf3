fn main() -> std::process::ExitCode {
    debugspec::cli::recorder()
}
