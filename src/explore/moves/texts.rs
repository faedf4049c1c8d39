//! Things to type: words from the screen, numbers at the edges of ranges, and text that programs seldom expect.

use std::sync::LazyLock;

use fastrand::Rng;
use regex::Regex;

use crate::explore::screens::{Noise, Segment};
use crate::terminal::Key;
use crate::text::compiled;

const MAX_REMEMBERED: usize = 3_000;
/// crossterm leaves what passes 1,024 bytes unread until the next key, which wastes the search's time.
const MAX_LONG_BYTES: usize = 900;
const MAX_TOKEN_CHARACTERS: usize = 30;
const COMMON_WORDS: &[&str] = &[
    "help",
    "yes",
    "no",
    "y",
    "n",
    "a",
    "test",
    "admin",
    "list",
    "add",
    "?",
    "all",
    "hello world",
    "a@b.co",
    "2024-02-30",
    "zzzz",
];
const COMMON_NUMBERS: &[&str] = &[
    "0", "0", "0", "1", "1", "2", "3", "-1", "-1", "5", "10", "99", "100", "1000",
];
const ODD_NUMBERS: &[&str] = &[
    "-0",
    "007",
    "7",
    "13",
    "42",
    "101",
    "128",
    "255",
    "256",
    "999",
    "9999",
    "32768",
    "65536",
    "1000000",
    "2147483647",
    "2147483648",
    "-2147483649",
    "4294967296",
    "9223372036854775808",
    "99999999999999999999999",
    "0.5",
    "1.",
    "-",
    "1e9",
    "1e999",
    "nan",
    "1,5",
    "0x10",
    "1/0",
    "50%",
    "²",
    "٣",
];
const ODD_PIECES: &[&str] = &[
    " ",
    "  a  ",
    "é",
    "ß",
    "İ",
    "日本語",
    "😀",
    "👩‍👩‍👧",
    "e\u{301}",
    "\u{200b}",
    "\u{301}",
    "\u{202e}",
    "שלום",
    "'",
    "\"",
    "\\",
    "%",
    "%s%n",
    "{}",
    "{0",
    "[",
    "(",
    "*",
    "[/]",
    "<b>",
    ".",
    "..",
    "/",
    "~",
    ",",
    ":",
    "=",
    "#",
    "$",
    "-",
    "a b",
    "a,b",
    "a=",
    "zqzq",
];
/// What a long text is made of.
const FILLINGS: &[&str] = &[
    "a", "a", "a", "a", "9", "word ", " ", "é", "日", "😀", "\u{200b}", "e\u{301}",
];

/// Text that the screen sets off, as a prompt does with the word that it wants.
static STRESSED: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r#"["'`“‘]([^"'`”’]{1,30})["'`”’]|(?i:type|enter|try|code|pin|password|word|key|user)\b(?::|\ is)? +(\S{2,30})|\b(\d{4,8})\b|\b([A-Z][A-Z0-9_-]{2,})\b|(?:^|\s)([:/.\\-]{1,2}[a-z]{2,})"#,
    )
});

pub fn pick<'a, T>(items: &'a [T], random: &mut Rng) -> &'a T {
    &items[random.usize(..items.len())]
}

fn bare(token: &str) -> &str {
    token.trim_matches(|character: char| !character.is_alphanumeric())
}

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', ',', '|', '/'])
        .map(bare)
        .filter(|token| (1..=MAX_TOKEN_CHARACTERS).contains(&token.chars().count()))
}

fn stressed(text: &str) -> impl Iterator<Item = &str> {
    let parts = STRESSED
        .captures_iter(text)
        .filter_map(|found| found.iter().skip(1).flatten().next());
    parts
        .map(|part| {
            part.as_str()
                .trim_end_matches(['.', ',', ':', ')'])
                .trim_matches(['"', '\''])
        })
        .filter(|part| !part.is_empty())
}

/// As in `show N`, `move <from> <to>` and `light red|green`.
static USAGE: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r"(?:^|[,;:] )([:/.]?[a-z][a-z-]+)((?: (?:<[^<>]+>|\[[^\[\]]+\]|[A-Z]+\b|\w+(?:\|\w+)+))+)",
    )
});

/// What earlier screens have shown, since a help page names the commands of a prompt elsewhere.
#[derive(Default)]
pub struct Lexicon {
    tokens: Vec<String>,
    stressed: Vec<String>,
    pub keys: Vec<Key>,
    /// Commands, each with the number of its arguments.
    usages: Vec<(String, usize)>,
}

impl Lexicon {
    pub fn remember(&mut self, segment: &Segment, noise: &Noise) {
        let keep = |list: &mut Vec<String>, token: &str| {
            if list.len() < MAX_REMEMBERED
                && !noise.was_typed(token)
                && !list.iter().any(|known| known == token)
            {
                list.push(token.into());
            }
        };
        for key in crate::explore::screens::hints::keys_in(&segment.text) {
            if !self.keys.contains(&key) {
                self.keys.push(key);
            }
        }
        tokens(&segment.text).for_each(|token| keep(&mut self.tokens, token));
        for usage in USAGE
            .captures_iter(&segment.text)
            .take(MAX_REMEMBERED - self.usages.len())
        {
            let usage = (usage[1].to_string(), usage[2].split_whitespace().count());
            if !self.usages.contains(&usage) && !noise.is_private(&usage.0) {
                self.usages.push(usage);
            }
        }
        // A list of commands has one at the start of each row.
        let first = tokens(&segment.text)
            .next()
            .filter(|first| first.starts_with(char::is_lowercase));
        stressed(&segment.text)
            .chain(first)
            .for_each(|token| keep(&mut self.stressed, token));
    }
}

/// Where words are drawn from.
pub struct Sources<'a> {
    pub segments: &'a [Segment],
    pub noise: &'a Noise,
    pub lexicon: &'a Lexicon,
    pub users_words: &'a [String],
}

impl Sources<'_> {
    fn on_screen<'s, I: Iterator<Item = &'s str>>(
        &'s self,
        find: impl Fn(&'s str) -> I,
        random: &mut Rng,
    ) -> Option<String> {
        let found: Vec<_> = self
            .segments
            .iter()
            .flat_map(|segment| find(&segment.text))
            .filter(|token| !self.noise.is_private(token))
            .collect();
        random.choice(found).map(String::from)
    }

    pub fn word(&self, random: &mut Rng) -> String {
        let from = |list: &[String], random: &mut Rng| random.choice(list).cloned();
        loop {
            let word = match random.u8(..100) {
                0..22 => from(self.users_words, random),
                22..45 => self.on_screen(stressed, random),
                45..67 => self.on_screen(tokens, random),
                67..82 => from(&self.lexicon.stressed, random),
                82..92 => from(&self.lexicon.tokens, random),
                _ => Some(pick(COMMON_WORDS, random).to_string()),
            };
            if let Some(word) = word {
                return if random.u8(..12) == 0 {
                    word.to_lowercase()
                } else {
                    word
                };
            }
        }
    }

    pub fn number(&self, random: &mut Rng) -> String {
        let shown = || {
            self.segments.iter().flat_map(|segment| {
                segment
                    .text
                    .split(|character: char| !character.is_ascii_digit())
            })
        };
        let numbers = || {
            shown()
                .filter(|digits| !self.noise.is_private(digits))
                .filter_map(|digits| digits.parse::<i32>().ok())
                .collect::<Vec<_>>()
        };
        match random.u8(..10) {
            0..3 => random.choice(numbers()).map_or("0".into(), |number| {
                (i64::from(number) + pick(&[0, 0, 1, 1, -1], random)).to_string()
            }),
            3..7 => pick(COMMON_NUMBERS, random).to_string(),
            _ => pick(ODD_NUMBERS, random).to_string(),
        }
    }

    /// A word, now and then with arguments. Commands that follow each other are often about the same thing.
    pub fn command(&self, typed_words: &[&str], random: &mut Rng) -> String {
        let mut command = self.word(random);
        for _ in 0..*pick(&[0, 0, 0, 0, 0, 1, 1, 1, 2], random) {
            command = format!("{command} {}", self.argument(typed_words, random));
        }
        command
    }

    fn argument(&self, typed_words: &[&str], random: &mut Rng) -> String {
        match random.u8(..20) {
            0..6 => self.number(random),
            6..9 if !typed_words.is_empty() => pick(typed_words, random).to_string(),
            6..14 => self.on_screen(tokens, random).unwrap_or_default(),
            14..19 => self.word(random),
            _ => odd(random),
        }
    }

    /// Some of what a field may want, each with how likely that is.
    pub fn answers(&self, typed_words: &[&str], random: &mut Rng) -> Vec<(String, f64)> {
        let mut answers = Vec::new();
        let is_fresh = |segment: &&Segment| !segment.is_stale;
        let shown = self
            .segments
            .iter()
            .filter(is_fresh)
            .flat_map(|segment| stressed(&segment.text));
        answers.extend(
            shown
                .filter(|word| !self.noise.is_private(word))
                .take(20)
                .map(|word| (word.to_string(), 1.0)),
        );
        let mut draw = |list: &[String], count: usize, value: f64| {
            answers.extend(
                (0..count)
                    .filter_map(|_| random.choice(list))
                    .map(|word| (word.clone(), value)),
            );
        };
        draw(self.users_words, 4, 1.0);
        let codes: Vec<_> = self
            .lexicon
            .stressed
            .iter()
            .filter(|word| !word.contains(char::is_lowercase))
            .cloned()
            .collect();
        draw(&codes, 6, 0.6);
        draw(&self.lexicon.stressed, 6, 0.3);
        draw(&self.lexicon.tokens, 2, 0.1);
        for _ in 0..3 {
            answers.extend(self.on_screen(tokens, random).map(|word| (word, 0.35)));
            answers.push((self.number(random), 0.3));
            if let Some((command, arguments)) = random.choice(&self.lexicon.usages) {
                let arguments: Vec<_> = (0..*arguments)
                    .map(|_| self.argument(typed_words, random))
                    .collect();
                answers.push((format!("{command} {}", arguments.join(" ")), 0.25));
            }
        }
        answers
    }
}

/// For an item. It is on no screen by chance, and two of them sort either way.
pub fn name(random: &mut Rng) -> String {
    (0..3)
        .map(|_| *pick(&["be", "lu", "mo", "ni", "ru", "ve"], random))
        .collect()
}

pub fn odd(random: &mut Rng) -> String {
    (0..*pick(&[1, 1, 1, 2, 3], random))
        .map(|_| *pick(ODD_PIECES, random))
        .collect()
}

pub fn long(random: &mut Rng) -> String {
    let filling = pick(FILLINGS, random);
    filling.repeat(
        *pick(&[12, 20, 40, 70, 100, 100, 130, 260], random).min(&(MAX_LONG_BYTES / filling.len())),
    )
}

pub fn pasted(random: &mut Rng) -> String {
    match random.u8(..10) {
        0..2 => odd(random),
        2..7 => long(random),
        7 if random.u8(..4) == 0 => long(random).repeat(10),
        _ => pick(&["line\n", "\n", "a\tb\n", "  é 日\n"], random)
            .repeat(*pick(&[1, 2, 3, 10, 60], random)),
    }
}
