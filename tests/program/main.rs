//! The program that tests drive.

mod script;

fn main() -> std::io::Result<()> {
    script::run(std::env::args().skip(1))
}
