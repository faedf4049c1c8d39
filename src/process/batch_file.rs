//! Windows runs a `.cmd` or `.bat` file, such as `npm`, through `cmd`, which reads its command line by rules of its own.

use std::ffi::OsString;
use std::io;
use std::path::Path;

/// `cmd` acts on these, and no quoting stops all of them.
const SYNTAX: [char; 9] = ['"', '%', '^', '&', '|', '<', '>', '\r', '\n'];

/// The program to start, followed by its arguments.
pub fn command_line(
    program: &Path,
    arguments: &[OsString],
    shell: OsString,
) -> io::Result<Vec<OsString>> {
    let words = [&[program.into()], arguments].concat();
    if !program
        .extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("cmd") || end.eq_ignore_ascii_case("bat"))
    {
        return Ok(words);
    }
    if words
        .iter()
        .any(|word| word.to_string_lossy().contains(SYNTAX))
    {
        return Err(io::Error::other(
            "a batch file's path and arguments cannot hold \" % ^ & | < > or a line end; start the program behind it",
        ));
    }
    // Without `call`, a line that starts with a quote loses its first and its last one.
    Ok([
        vec![shell],
        ["/d", "/v:off", "/c", "call"].map(OsString::from).into(),
        words,
    ]
    .concat())
}

#[test]
fn a_batch_file_goes_through_the_shell_with_plain_arguments_only() {
    let line = |program: &str, argument: &str| {
        command_line(Path::new(program), &[argument.into()], "cmd.exe".into())
    };
    assert_eq!(
        line("a b/node.exe", "x & y").unwrap(),
        ["a b/node.exe", "x & y"]
    );
    assert_eq!(
        line("a b/npm.CMD", "x y").unwrap(),
        [
            "cmd.exe",
            "/d",
            "/v:off",
            "/c",
            "call",
            "a b/npm.CMD",
            "x y"
        ]
    );
    assert!(line("npm.cmd", "x&y").is_err() && line("50%/run.bat", "x").is_err());
}
