//! The values that must not leave this process. All text for the console or a file passes [`hide`] last.
//!
//! What a target has drawn is hidden earlier and more closely, by `screen::Masks`, which also finds the pieces of a
//! value, and a value that is an ordinary word. Here such a word stays, since it may be part of a path or a format.

use std::borrow::Cow;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE};
use regex::Regex;

use crate::text::{compiled, hex};

/// It is plain text in JSON, XML, HTML and Markdown.
const HIDDEN: &str = "[SECRET]";
/// Anything shorter occurs by chance.
const SHORTEST_FORM: usize = 6;
const LONGEST_WORD: usize = 11;
const SHORTEST_VARIABLE: usize = 4;

struct Secret {
    name: String,
    value: String,
    /// Longest first.
    forms: Vec<String>,
}

fn kept() -> MutexGuard<'static, Vec<Secret>> {
    static KEPT: Mutex<Vec<Secret>> = Mutex::new(Vec::new());
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn is_name_of_a_secret(name: &str) -> bool {
    static SECRET_NAME: LazyLock<Regex> =
        LazyLock::new(|| compiled(r"(?i)tok|secret|pass|pw|key|pin|cred|auth|otp|cookie"));
    SECRET_NAME.is_match(name)
}

/// Whether the value of a variable in the user's environment is surely no secret.
pub fn is_plainly_public(name: &str, value: &str) -> bool {
    static USUAL_NAME: LazyLock<Regex> = LazyLock::new(|| {
        compiled(
            r"(?i)^(LANG|LANGUAGE|LC_\w+|TZ|TERM\w*|\w*COLOR\w*|\w*PATH|HOME|USER|USERNAME|LOGNAME|SHELL|EDITOR|VISUAL|PAGER|DISPLAY|XDG_\w+|\w+_(DIR|HOME|ROOT)|(NODE|RAILS|APP)_ENV|RUST_(LOG|BACKTRACE)|\w*FLAGS|LLVM_PROFILE_FILE|NODE_V8_COVERAGE|COVERAGE_\w+|GOCOVERDIR)$",
        )
    });
    static PLAIN_VALUE: LazyLock<Regex> = LazyLock::new(|| {
        compiled(r"(?i)^(|\d|true|false|yes|no|on|off|[a-z]+://[\w.-]+(:\d+)?/?)$")
    });
    let is_path =
        value.contains(['/', '\\']) && std::env::split_paths(value).all(|path| path.exists());
    let is_harmless = USUAL_NAME.is_match(name) || value.chars().count() < SHORTEST_FORM;
    PLAIN_VALUE.is_match(value) || is_path || (is_harmless && !is_name_of_a_secret(name))
}

/// For a variable on the command line: it has the value that the user's environment has, which may be a secret.
pub fn is_passed_on_secret(name: &str, value: &str) -> bool {
    std::env::var(name).is_ok_and(|own| own == value) && !is_plainly_public(name, value)
}

fn with_small_escapes(in_url: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| compiled("%.."));
    ESCAPE
        .replace_all(in_url, |found: &regex::Captures| found[0].to_lowercase())
        .into()
}

fn as_ascii_json(character: char) -> String {
    if character.is_ascii() {
        return character.into();
    }
    let mut units = [0; 2];
    character
        .encode_utf16(&mut units)
        .iter()
        .map(|unit| format!("\\u{unit:04x}"))
        .collect()
}

fn password_in_url(value: &str) -> Option<&str> {
    let (login, _) = value.split_once("://")?.1.rsplit_once('@')?;
    Some(login.split_once(':')?.1).filter(|password| !is_ordinary(password))
}

/// The ways in which programs store or show a value: in base64 at any offset, in hexadecimal, in a URL, in JSON and in
/// another case.
pub fn encodings(value: &str) -> Vec<String> {
    let mut forms = vec![hex(value.as_bytes()), hex(value.as_bytes()).to_uppercase()];
    for engine in [BASE64_STANDARD, BASE64_URL_SAFE] {
        forms.push(engine.encode(value));
        for offset in 0..3 {
            let encoded = engine.encode([&[0; 2][..offset], value.as_bytes()].concat());
            // The characters at either end also depend on what stands around the value.
            let own = (offset * 4).div_ceil(3)..(offset + value.len()) * 4 / 3;
            forms.extend(encoded.get(own).map(String::from));
        }
    }
    let in_url = |byte: u8| match byte {
        b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'-' | b'.' | b'_' | b'~' => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    let in_url: String = value.bytes().map(in_url).collect();
    forms.extend([
        in_url.replace("%20", "+"),
        with_small_escapes(&in_url),
        in_url,
    ]);
    let quoted = serde_json::Value::from(value).to_string();
    let in_json = &quoted[1..quoted.len() - 1];
    for in_json in [
        in_json.to_string(),
        in_json.chars().map(as_ascii_json).collect(),
    ] {
        forms.extend([in_json.replace('/', "\\/"), in_json]);
    }
    if !is_ordinary(value) {
        forms.extend([value.to_uppercase(), value.to_lowercase()]);
    }
    forms.extend(password_in_url(value).map(String::from));
    forms.retain(|form| form.len() >= SHORTEST_FORM && form != value);
    forms.sort_by(|one, other| other.len().cmp(&one.len()).then(one.cmp(other)));
    forms.dedup();
    forms
}

fn is_ordinary(value: &str) -> bool {
    let is_word_or_number =
        value.chars().all(char::is_alphabetic) || !value.contains(char::is_alphabetic);
    value.len() < SHORTEST_FORM || (value.len() <= LONGEST_WORD && is_word_or_number)
}

/// From now on the value of the variable `name` is hidden.
pub fn keep(name: &str, value: &str) {
    let mut kept = kept();
    if value.is_empty() || kept.iter().any(|known| known.value == value) {
        return;
    }
    let mut forms = encodings(value);
    if !is_ordinary(value) {
        forms.push(value.into());
    }
    kept.push(Secret {
        name: name.into(),
        value: value.into(),
        forms,
    });
    kept.sort_by_key(|secret| std::cmp::Reverse(secret.value.len()));
}

pub fn hide(text: &str) -> Cow<'_, str> {
    let mut text = Cow::from(text);
    for form in kept().iter().flat_map(|secret| &secret.forms) {
        if text.contains(form) {
            text = text.replace(form, HIDDEN).into();
        }
    }
    text
}

/// For a string that a new spec gives to its program: each secret in it becomes the variable that holds it.
pub fn as_variables(text: &str) -> String {
    let kept = kept();
    let usable = kept
        .iter()
        .filter(|secret| secret.value.len() >= SHORTEST_VARIABLE);
    let found = usable
        .filter_map(|secret| Some((text.find(&secret.value)?, secret)))
        .min_by_key(|(at, _)| *at);
    let Some((at, secret)) = found else {
        return text.into();
    };
    let (start, rest) = (
        format!("{}${{env:{}}}", &text[..at], secret.name),
        at + secret.value.len(),
    );
    drop(kept);
    start + &as_variables(&text[rest..])
}

#[test]
fn a_value_is_found_in_base64_whatever_stands_around_it() {
    let value = "tok-9f/3?>x";
    for around in ["", "a", "ab", "user:"] {
        let encoded = BASE64_STANDARD.encode(format!("{around}{value}{around}"));
        assert!(
            encodings(value).iter().any(|form| encoded.contains(form)),
            "{encoded}"
        );
    }
    assert!(encodings(value).contains(&"tok-9f%2F3%3F%3Ex".into()));
}

#[test]
fn a_value_is_found_as_libraries_escape_it() {
    let forms = encodings("Pä/ss w0rd");
    for form in [
        r"P\u00e4/ss w0rd",
        r"P\u00e4\/ss w0rd",
        r"Pä\/ss w0rd",
        "P%C3%A4%2Fss+w0rd",
        "P%c3%a4%2fss%20w0rd",
        "PÄ/SS W0RD",
    ] {
        assert!(forms.contains(&form.into()), "{form}");
    }
    assert!(encodings("pg://me:hunter22@host/db").contains(&"hunter22".into()));
}

#[test]
fn only_what_is_plainly_no_secret_is_public() {
    let here = env!("CARGO_MANIFEST_DIR");
    for (name, value) in [
        ("LANG", "de_DE.UTF-8"),
        ("MODE", "dev"),
        ("USE_TOKEN", "true"),
        ("KEY_FILE", here),
        ("API", "http://localhost:80"),
    ] {
        assert!(is_plainly_public(name, value), "{name}");
    }
    for (name, value) in [
        ("PIN", "1234"),
        ("X", "swordfish"),
        ("DB", "postgres://me:pw@host/db"),
        ("TOKEN_PATH", "a/b+c9Zk"),
    ] {
        assert!(!is_plainly_public(name, value), "{name}");
    }
}
