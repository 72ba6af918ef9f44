//! The `agentguard` command.

fn main() -> std::process::ExitCode {
    agentguard::internal::main()
}
