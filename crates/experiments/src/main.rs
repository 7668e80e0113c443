//! The `experiments` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(experiments::main(std::env::args_os()))
}
