//! Which word of a command says what an interpreter runs.

use std::path::Path;

/// Programs whose first file argument is code, each with the flags that give it its code in another way. Any other
/// file argument is data, which replays must not change.
const INTERPRETERS: [(&str, &str); 10] = [
    ("sh", "c"),
    ("bash", "c"),
    ("zsh", "c"),
    ("python", "cm"),
    ("node", "ep"),
    ("deno", ""),
    ("bun", "ep"),
    ("ruby", "e"),
    ("perl", "eE"),
    ("php", "r"),
];

fn flags_for_code(program: &str) -> Option<&'static str> {
    let name = Path::new(program)
        .file_stem()?
        .to_str()?
        .trim_end_matches(|character: char| character.is_ascii_digit());
    INTERPRETERS
        .iter()
        .find(|(known, _)| *known == name)
        .map(|(_, flags)| *flags)
}

pub fn is_interpreter(program: &str) -> bool {
    flags_for_code(program).is_some()
}

/// The index of the word that says what an interpreter runs: a file, a module, or the code itself.
pub fn script_of(command: &[String]) -> Option<usize> {
    flags_for_code(&command[0])?;
    (1..command.len()).find(|index| !command[*index].starts_with('-'))
}

/// The same, if that word names a file.
pub fn script_file_of(command: &[String]) -> Option<usize> {
    let (index, letters) = (script_of(command)?, flags_for_code(&command[0])?);
    let gives_code = |flag: &String| match flag.strip_prefix("--") {
        Some(long) => long.starts_with("eval") || long.starts_with("print"),
        None => flag.contains(|letter| letters.contains(letter)),
    };
    (!command[1..index].iter().any(gives_code)).then_some(index)
}

#[test]
fn a_file_after_inline_code_is_data() {
    let script =
        |line: &str| script_file_of(&line.split(' ').map(String::from).collect::<Vec<_>>());
    assert_eq!(
        ["sh -eu x.sh", "python3.13 x.py"].map(script),
        [Some(2), Some(1)]
    );
    assert_eq!(
        ["perl -pi -es/a/b/ x.sh", "node --eval=f() x.js", "cat x.sh"].map(script),
        [None; 3]
    );
}
