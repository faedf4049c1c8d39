//! The inputs after which two builds could be compared no further. What a launch does behind one shows no change.

use std::collections::HashMap;
use std::rc::Rc;

use fastrand::Rng;

use crate::explore::hash;
use crate::input::Input;

const MAX_INPUTS: usize = 100_000;
/// A parting costs the rest of a launch, and passing an input over costs one move.
const WEIGHT_OF_A_PARTING: f64 = 3.0;
/// The new build's own screens lie behind partings, and may have bugs.
const HIGHEST_RISK: f64 = 0.85;

#[derive(Default)]
struct Tally {
    compared: u32,
    parted: u32,
}

#[derive(Default)]
pub struct Partings(HashMap<u64, Tally>);

impl Partings {
    /// Only the first `compared` inputs of the launch were.
    pub fn learn(&mut self, inputs: &[Rc<Input>], compared: usize) {
        if self.0.len() >= MAX_INPUTS {
            self.0.clear();
        }
        for (number, input) in (1..=compared).zip(inputs) {
            let tally = self.0.entry(hash(input)).or_default();
            tally.compared += 1;
            tally.parted += u32::from(number == compared && compared < inputs.len());
        }
    }

    pub fn passes_over<'a>(
        &self,
        inputs: impl IntoIterator<Item = &'a Input>,
        random: &mut Rng,
    ) -> bool {
        inputs
            .into_iter()
            .any(|input| self.is_passed_over(input, random))
    }

    fn is_passed_over(&self, input: &Input, random: &mut Rng) -> bool {
        let has_parted = |tally: &&Tally| tally.parted > 0 && !matches!(input, Input::Given(_));
        self.0
            .get(&hash(input))
            .filter(has_parted)
            .is_some_and(|tally| {
                let share = f64::from(tally.parted) / f64::from(tally.compared + 1);
                random.f64() < (share * WEIGHT_OF_A_PARTING).min(HIGHEST_RISK)
            })
    }
}

#[test]
fn an_input_that_parts_the_builds_is_mostly_passed_over() {
    let inputs = ["same", "parts", "behind"].map(|text| Rc::new(Input::Text(text.into())));
    let (mut partings, mut random) = (Partings::default(), Rng::with_seed(1));
    partings.learn(&inputs, 2);
    let [same, parts, behind] = inputs.map(|input| {
        let draws = (0..100).filter(|_| partings.is_passed_over(&input, &mut random));
        draws.count()
    });
    assert_eq!([same, behind], [0, 0]);
    assert!((70..100).contains(&parts));
}
