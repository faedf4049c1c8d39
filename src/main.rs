fn main() -> std::process::ExitCode {
    playtestr::main()
}
