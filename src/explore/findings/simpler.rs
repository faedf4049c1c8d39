//! Making a list of inputs as short and as plain as it can be while a test of it holds. No I/O.

use std::rc::Rc;

use crate::explore::moves;
use crate::explore::way::{self, Inputs};
use crate::input::Input;
use crate::terminal::{Key, KeyCode, MouseAction, Size};

/// Up to this length, each character of a text is tried by itself.
const SHORT_TEXT: usize = 16;

pub struct Simplifier<F> {
    pub inputs: Inputs,
    /// Whether these inputs still show the bug. Once it says no to all, because its time is up, the work soon ends.
    pub still_fails: F,
    pub usual_size: Size,
}

/// The characters of a text, or the presses of a key.
fn length(input: &Input) -> usize {
    match input {
        Input::Key(_, times) => *times,
        Input::Text(text) | Input::Paste(text) | Input::Burst(text) => text.chars().count(),
        _ => 1,
    }
}

/// With its characters or presses changed by `change`. `None` if there are none left.
fn with_characters(input: &Input, change: impl FnOnce(&mut Vec<char>)) -> Option<Input> {
    let mut characters = match input {
        Input::Key(_, times) => vec![' '; *times],
        Input::Text(text) | Input::Paste(text) | Input::Burst(text) => text.chars().collect(),
        _ => return None,
    };
    change(&mut characters);
    let text = String::from_iter(&characters);
    match input {
        _ if text.is_empty() => None,
        Input::Key(key, _) => Some(Input::Key(*key, characters.len())),
        Input::Paste(_) => Some(Input::Paste(text)),
        Input::Burst(_) => Some(Input::Burst(text)),
        _ => Some(Input::Text(text)),
    }
}

/// The key without modifiers that many programs take for the same.
fn plain_key_for(key: Key) -> Option<KeyCode> {
    match key.code {
        KeyCode::Character('m' | 'j') => Some(KeyCode::Enter),
        KeyCode::Character('i') => Some(KeyCode::Tab),
        KeyCode::Character('h') => Some(KeyCode::Backspace),
        KeyCode::Character(_) => None,
        named => Some(named),
    }
}

/// How many things about it are not the plainest that they could be.
fn oddness(input: &Input, usual: Size) -> usize {
    let odd_characters = way::text_of(input)
        .chars()
        .filter(|character| *character != 'a')
        .count();
    odd_characters
        + match input {
            Input::Paste(_) | Input::Burst(_) => 1,
            Input::Resize(size) => {
                usize::from(size.width != usual.width) + usize::from(size.height != usual.height)
            }
            Input::Mouse(action, ..) => usize::from(*action != MouseAction::Click),
            Input::Key(key, _) => usize::from(!key.modifiers.is_empty()),
            _ => 0,
        }
}

impl<F: FnMut(&[Rc<Input>]) -> bool> Simplifier<F> {
    /// The one order: a candidate is tried only if it is shorter, or as long and plainer.
    fn weight(&self, inputs: &[Rc<Input>]) -> (usize, usize) {
        (
            inputs.iter().map(|input| length(input)).sum(),
            inputs
                .iter()
                .map(|input| oddness(input, self.usual_size))
                .sum(),
        )
    }
    fn accept(&mut self, candidate: Inputs) -> bool {
        let is_better =
            self.weight(&candidate) < self.weight(&self.inputs) && (self.still_fails)(&candidate);
        if is_better {
            self.inputs = candidate;
        }
        is_better
    }

    fn replace(&mut self, index: usize, input: Option<Input>) -> bool {
        let mut candidate = self.inputs.clone();
        input.is_some_and(|input| {
            candidate[index] = input.into();
            self.accept(candidate)
        })
    }

    /// Most bugs need only the last few inputs, or those and the first few, which lead to their screen.
    fn keep_only_the_ends(&mut self) {
        let count = self.inputs.len();
        for (first, last) in [(0, 1), (0, 2), (0, 4), (4, 4), (0, 12), (12, 12), (0, 40)] {
            if first + last < count
                && self.accept([&self.inputs[..first], &self.inputs[count - last..]].concat())
            {
                return;
            }
        }
    }

    /// Leaves out each run of `run` inputs that is not needed, from the end, in steps of `stride`.
    fn leave_out(&mut self, run: usize, stride: usize) {
        let mut end = self.inputs.len();
        while end > 0 && (end >= run || stride > 1) {
            let start = end.saturating_sub(run);
            let is_gone = self.accept([&self.inputs[..start], &self.inputs[end..]].concat());
            end = if is_gone {
                start
            } else {
                end.saturating_sub(stride)
            };
        }
    }

    pub fn remove_inputs(&mut self) {
        self.keep_only_the_ends();
        let mut run = self.inputs.len() / 2;
        while run > 1 {
            self.leave_out(run, run);
            run = (run / 2).min(self.inputs.len() / 2);
        }
        self.leave_out(1, 1);
    }

    fn shorten(&mut self, index: usize) {
        let whole = self.inputs[index].clone();
        let (mut too_short, mut enough) = (0, length(&whole));
        // A list that wraps around, or a text with a word at its start, is not found by halving.
        let few = if matches!(*whole, Input::Key(..)) {
            4
        } else {
            1
        };
        while too_short + 1 < enough {
            let kept = if too_short < few {
                too_short + 1
            } else {
                (too_short + enough) / 2
            };
            if self.replace(
                index,
                with_characters(&whole, |characters| characters.truncate(kept)),
            ) {
                enough = kept;
            } else {
                too_short = kept;
            }
        }
    }

    fn plainer_text(&mut self, index: usize) {
        let mut run = length(&self.inputs[index]) / 2;
        while run > 0 && length(&self.inputs[index]) > SHORT_TEXT {
            let without_start = with_characters(&self.inputs[index], |characters| {
                _ = characters.drain(..run.min(characters.len()))
            });
            if !self.replace(index, without_start) {
                run /= 2;
            }
        }
        let count = length(&self.inputs[index]);
        for at in (0..count).rev().filter(|_| count <= SHORT_TEXT) {
            self.replace(
                index,
                with_characters(&self.inputs[index].clone(), |characters| {
                    _ = characters.remove(at)
                }),
            );
        }
        // The first character may be what opens a prompt.
        for kept in [0, 1] {
            let letters = with_characters(&self.inputs[index], |characters| {
                characters[kept..].fill('a')
            });
            if self.replace(index, letters) {
                break;
            }
        }
    }

    fn press_one_by_one(&mut self, index: usize, mut burst: &str) {
        let mut presses = Vec::new();
        while let Some((bytes, code)) = moves::BURST_KEYS
            .iter()
            .find(|(bytes, _)| burst.starts_with(bytes))
        {
            presses.push(Rc::new(Input::key(*code)));
            burst = &burst[bytes.len()..];
        }
        if burst.is_empty() {
            self.accept([&self.inputs[..index], &presses, &self.inputs[index + 1..]].concat());
        }
    }

    fn make_plainer(&mut self, index: usize) {
        self.shorten(index);
        let usual = self.usual_size;
        match (*self.inputs[index]).clone() {
            Input::Text(_) => self.plainer_text(index),
            Input::Paste(_) | Input::Burst(_) => {
                self.plainer_text(index);
                if let Input::Paste(text) | Input::Burst(text) = (*self.inputs[index]).clone()
                    && !text.contains('\x1b')
                    && text.len() <= SHORT_TEXT
                {
                    self.replace(index, Some(Input::Text(text)));
                }
                if let Input::Burst(keys) = (*self.inputs[index]).clone() {
                    self.press_one_by_one(index, &keys);
                }
            }
            Input::Resize(size) => {
                let _ = self.replace(
                    index,
                    Some(Input::Resize(Size {
                        width: usual.width,
                        ..size
                    })),
                ) || self.replace(
                    index,
                    Some(Input::Resize(Size {
                        height: usual.height,
                        ..size
                    })),
                );
            }
            Input::Mouse(_, at, _) => {
                _ = self.replace(index, Some(Input::Mouse(MouseAction::Click, at, None)))
            }
            Input::Key(key, times) if !key.modifiers.is_empty() => {
                let plain = plain_key_for(key).map(|code| Input::Key(Key::plain(code), times));
                self.replace(index, plain);
            }
            _ => {}
        }
    }

    /// `{"text": "b\n"}` sends the same as two steps would.
    fn type_enter_with_its_line(&mut self) {
        for index in (1..self.inputs.len()).rev() {
            let is_enter = *self.inputs[index] == Input::key(KeyCode::Enter);
            if let Some(line) = self.inputs[index - 1].typed().filter(|_| is_enter) {
                self.inputs
                    .splice(index - 1..=index, [Rc::new(Input::Text(line + "\n"))]);
            }
        }
    }

    /// Ends when no input can be left out or made plainer.
    pub fn polish(&mut self) {
        loop {
            let before = self.inputs.clone();
            for index in (0..self.inputs.len()).rev() {
                self.make_plainer(index);
            }
            // Going into a screen and out again can only be left out as a whole.
            for run in [4, 3, 2] {
                self.leave_out(run, 1);
            }
            self.inputs = way::joined(&self.inputs);
            self.type_enter_with_its_line();
            self.leave_out(1, 1);
            if self.inputs == before {
                return;
            }
        }
    }
}

#[test]
fn only_what_the_bug_needs_is_left() {
    let text = |text: &str| Input::Text(text.into());
    let resize = |width, height| Input::Resize(Size { width, height });
    let down = |times| Input::Key(crate::terminal::Key::plain(KeyCode::ArrowDown), times);
    let inputs = [
        Input::Focus(true),
        down(12),
        Input::key(KeyCode::Function(1)),
        resize(3, 2),
        Input::Paste("x".into()),
        text("é日wordy"),
        Input::key(KeyCode::Enter),
    ];
    let still_fails = |inputs: &[Rc<Input>]| {
        let has = |wanted: &dyn Fn(&Input) -> bool| inputs.iter().any(|input| wanted(input));
        has(&|input| matches!(input, Input::Key(_, times) if times % 5 == 2))
            && has(&|input| matches!(input, Input::Resize(size) if size.height == 2))
            && has(&|input| matches!(input, Input::Text(text) if text.chars().count() > 2))
    };
    let mut simplifier = Simplifier {
        inputs: inputs.map(Rc::new).into(),
        still_fails,
        usual_size: Size::DEFAULT,
    };
    simplifier.remove_inputs();
    simplifier.polish();
    assert_eq!(
        simplifier.inputs,
        [down(2), resize(80, 2), text("aaa")].map(Rc::new)
    );
}

#[cfg(test)]
fn shrunk(keys: &str, still_fails: impl Fn(&str) -> bool) -> String {
    let print = |inputs: &[Rc<Input>]| crate::input::print(inputs.iter().map(Rc::as_ref));
    let inputs = crate::input::parse(keys)
        .unwrap()
        .into_iter()
        .map(Rc::new)
        .collect();
    let mut simplifier = Simplifier {
        inputs,
        still_fails: |inputs: &[Rc<Input>]| still_fails(&print(inputs)),
        usual_size: Size::DEFAULT,
    };
    simplifier.remove_inputs();
    simplifier.polish();
    print(&simplifier.inputs)
}

#[test]
fn a_visit_to_a_screen_is_left_out_as_a_whole() {
    let is_balanced =
        |way: &str| way.contains("<F1>") == way.contains("<Escape>") && way.contains("<F2>");
    assert_eq!(shrunk("<F1><Escape><F2>", is_balanced), "<F2>");
}

#[test]
fn a_paste_or_a_burst_becomes_keys_where_those_do() {
    assert_eq!(shrunk("<paste:xyz>", |way| way.contains('y')), "y");
    assert_eq!(
        shrunk("<paste:xyz>", |way| way.starts_with("<paste")),
        "<paste:a>"
    );
    assert_eq!(
        shrunk(r"<burst:\u{1b}[A>", |way| way.contains("}[A")
            || way.contains("Up")),
        "<ArrowUp>"
    );
}

#[test]
fn nothing_is_left_of_inputs_that_do_not_matter_and_all_of_those_that_do() {
    assert_eq!(shrunk("ab<Tab><resize:9x9>", |_| true), "");
    assert_eq!(
        shrunk("ab<Tab><resize:9x9>", |_| false),
        "ab<Tab><resize:9x9>"
    );
}
