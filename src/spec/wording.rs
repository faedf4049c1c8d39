//! The texts and styles that a step looks for, so that `review` can try it with others.

use super::{Action, Area, Expression, Matcher, Pattern, Place, Search};

impl Matcher {
    fn collect<'a>(&'a mut self, parts: &mut Parts<'a>) {
        match self {
            Self::Content(search) => parts.searches.push(search),
            Self::Lines(lines, area, _) => {
                parts.searches.extend(lines);
                parts.areas.push(area);
            }
            Self::Title(title) => parts.titles.push(title),
            Self::All(all) => all.iter_mut().for_each(|part| part.collect(parts)),
            _ => {}
        }
    }
}

#[derive(Default)]
struct Parts<'a> {
    searches: Vec<&'a mut Search>,
    /// Those that belong to no search.
    areas: Vec<&'a mut Area>,
    titles: Vec<&'a mut String>,
}

fn reword_box(area: &mut Area, old: &str, new: &str) {
    if area.box_title.as_deref() == Some(old) {
        area.box_title = Some(new.into());
    }
}

impl Pattern {
    pub fn as_written(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::Regex(regex) => regex.as_str(),
        }
    }
}

impl Action {
    fn parts(&mut self) -> Parts<'_> {
        let mut parts = Parts::default();
        match self {
            Self::Expect(matcher)
            | Self::ExpectStill(matcher)
            | Self::ExpectNot(matcher)
            | Self::KeysUntil(_, matcher) => matcher.collect(&mut parts),
            Self::Mouse(mouse) => {
                for place in [&mut mouse.at].into_iter().chain(&mut mouse.to) {
                    match place {
                        Place::Text(search) => parts.searches.push(search),
                        Place::Cell { area, .. } => parts.areas.push(area),
                    }
                }
            }
            _ => {}
        }
        parts
    }

    pub fn searches(&self) -> Vec<Search> {
        self.clone()
            .parts()
            .searches
            .into_iter()
            .map(|search| search.clone())
            .collect()
    }

    /// Each text or regex, with a matcher that holds if it is shown in any style. The titles of boxes come first.
    pub fn wordings(&self) -> Vec<(String, Matcher)> {
        let mut own = self.clone();
        let Parts {
            searches,
            areas,
            titles,
        } = own.parts();
        let all_areas = searches
            .iter()
            .map(|search| &search.area)
            .chain(areas.iter().map(|area| &**area));
        let boxes = all_areas
            .filter_map(|area| area.box_title.as_deref())
            .map(Search::text);
        let texts = searches
            .iter()
            .filter(|search| !search.is_blank_row())
            .map(|search| Search {
                area: search.area.clone(),
                ..Search::new(search.pattern.clone())
            });
        let on_screen = boxes
            .chain(texts)
            .map(|search| (search.pattern.as_written().into(), Matcher::Content(search)));
        on_screen
            .chain(
                titles
                    .iter()
                    .map(|title| (title.to_string(), Matcher::Title(title.to_string()))),
            )
            .collect()
    }

    /// Wherever a whole text or regex is `old`.
    pub fn reword(&mut self, old: &str, new: &str) {
        let Parts {
            searches,
            areas,
            titles,
        } = self.parts();
        for search in searches {
            reword_box(&mut search.area, old, new);
            match &mut search.pattern {
                Pattern::Text(text) if text == old => *text = new.into(),
                Pattern::Regex(regex) if regex.as_str() == old => {
                    *regex = Expression::new(new).unwrap_or(regex.clone())
                }
                _ => {}
            }
        }
        areas
            .into_iter()
            .for_each(|area| reword_box(area, old, new));
        titles
            .into_iter()
            .filter(|title| *title == old)
            .for_each(|title| *title = new.into());
    }

    pub fn restyle(&mut self, text: &str, [old, new]: &[super::StyleMatcher; 2]) {
        for search in self.parts().searches {
            if search.pattern.as_written() == text && search.style == *old {
                search.style = new.clone();
            }
        }
    }
}
