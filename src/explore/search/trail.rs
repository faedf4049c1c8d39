//! The inputs of one launch that have led to its present screen, without those that led nowhere.

use std::rc::Rc;

use crate::explore::way::Way;
use crate::input::Input;
use crate::terminal::Frame;

pub struct Trail {
    /// Without the inputs that changed nothing on the screen.
    pub effective: Way,
    /// Also without each round that came back to the very same screen.
    pub direct: Way,
    /// Each screen on the direct way, with the inputs and the stalls before it.
    stops: Vec<(Rc<Frame>, usize, usize)>,
    /// The latest input, if it was a key that did nothing. It may be the first of a sequence.
    idle_key: Option<Rc<Input>>,
}

impl Trail {
    pub fn new(root: usize, first: &Rc<Frame>) -> Self {
        let way = Way::new(root, Vec::new());
        Self {
            effective: way.clone(),
            direct: way,
            stops: vec![(first.clone(), 0, 0)],
            idle_key: None,
        }
    }

    pub fn add(&mut self, input: &Rc<Input>, is_idle: bool) {
        let is_character = |input: &Input| matches!(input, Input::Key(key, 1) if matches!(key.code, crate::terminal::KeyCode::Character(_)));
        if is_idle && !matches!(**input, Input::Given(_)) {
            self.idle_key = Some(input.clone()).filter(|input| is_character(input));
            return;
        }
        for input in self
            .idle_key
            .take()
            .filter(|_| is_character(input))
            .into_iter()
            .chain([input.clone()])
        {
            self.effective.inputs.push(input.clone());
            self.direct.inputs.push(input);
        }
    }

    pub fn add_stall(&mut self) {
        self.effective.stalls += 1;
        self.direct.stalls += 1;
    }

    pub fn arrive_at(&mut self, frame: &Rc<Frame>) {
        const MAX_STOPS: usize = 50;
        let is_same = |(stop, ..): &(Rc<Frame>, usize, usize)| {
            stop.cursor == frame.cursor && stop.screen() == frame.screen()
        };
        match self.stops.iter().position(is_same) {
            Some(index) => {
                self.stops.truncate(index + 1);
                self.direct.inputs.truncate(self.stops[index].1);
                self.direct.stalls = self.stops[index].2;
            }
            None if self.stops.len() < MAX_STOPS => {
                self.stops
                    .push((frame.clone(), self.direct.inputs.len(), self.direct.stalls))
            }
            None => {}
        }
    }
}

#[test]
fn a_round_trip_is_left_out_of_the_direct_way() {
    use crate::explore::screens::frame_of;

    let mut trail = Trail::new(0, &frame_of("menu"));
    for (text, screen) in [
        ("in", "help"),
        ("out", "menu"),
        ("idle", "menu"),
        ("on", "orders"),
    ] {
        trail.add(&Rc::new(Input::Text(text.into())), text == "idle");
        trail.arrive_at(&frame_of(screen));
    }
    assert_eq!(trail.effective.inputs.len(), 3);
    assert_eq!(trail.direct.inputs, [Rc::new(Input::Text("on".into()))]);
}
