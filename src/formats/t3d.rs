//! Unreal's T3D: actors as text, between `Begin Actor` and `End Actor`.

use super::xml::MAX_PARTS;
use crate::base::{Error, Map, Place, Result};
use crate::vfs::File;

/// An actor. A file leaves out whatever has its class's default, down to single parts of a vector.
pub struct T3dActor {
    /// Without its package.
    pub class: String,
    /// Its own, or else its class with a number.
    pub name: String,
    /// The line of its `Begin Actor`.
    pub place: Place,
    /// Each value and its line, by its name in lower case, such as `outevents(0)`.
    properties: Map<String, (String, u32)>,
}

/// The actors of a file.
pub fn read(file: &File) -> Result<Vec<T3dActor>> {
    let text = file.text()?;
    let (mut actors, mut open, mut is_t3d) = (Vec::new(), None::<T3dActor>, false);
    // Brushes and other objects inside an actor have lines of their own.
    let mut depth = 0u32;
    let (mut open_map, mut parts) = (None, 0);
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        let mut words = line.split_whitespace();
        let [verb, noun] = [(); 2].map(|()| words.next().unwrap_or(""));
        let (begins, ends, is_actor) =
            (verb.eq_ignore_ascii_case("begin"), verb.eq_ignore_ascii_case("end"), noun.eq_ignore_ascii_case("actor"));
        is_t3d |= begins;
        parts += usize::from(depth == 0 && !line.is_empty());
        if parts > MAX_PARTS {
            let cause = format!("there are more lines of actors than the limit of {MAX_PARTS}");
            return Err(Error::new(cause).at(Place::new(file.name(), number)));
        }
        match &mut open {
            Some(_) if begins && is_actor => break,
            None if begins && is_actor => {
                let place = Place::new(file.name(), number);
                let field = |key: &str| {
                    words.clone().find_map(|word| {
                        Some(word.split_once('=').filter(|pair| pair.0.eq_ignore_ascii_case(key))?.1.trim_matches('"'))
                    })
                };
                let class = field("class").and_then(|class| class.rsplit('.').next());
                let class = class.ok_or_else(|| Error::new("the actor has no Class=").at(place.clone()))?.to_string();
                let name = field("name").map_or_else(|| format!("{class}{}", actors.len()), String::from);
                (open, depth) = (Some(T3dActor { class, name, place, properties: Map::default() }), 0);
            }
            None if (begins || ends) && noun.eq_ignore_ascii_case("map") => open_map = begins.then_some(number),
            Some(_) if ends && is_actor => actors.extend(open.take()),
            Some(_) if begins => depth += 1,
            Some(_) if ends => depth = depth.saturating_sub(1),
            Some(actor) if depth == 0 => {
                let property =
                    line.split_once('=').map(|(key, value)| (key.trim().to_lowercase(), (value.trim().into(), number)));
                actor.properties.extend(property);
            }
            _ => {}
        }
    }
    match open {
        Some(actor) => Err(Error::new(format!("the actor '{}' has no End Actor", actor.name)).at(actor.place)),
        None if !is_t3d => Err(Error::new("it is no T3D file: no line starts with Begin").in_file(file.name())),
        None => open_map.map_or(Ok(actors), |line| {
            Err(Error::new("the file is cut short: Begin Map has no End Map").at(Place::new(file.name(), line)))
        }),
    }
}

impl T3dActor {
    /// A value without its quotes. `key` is in lower case. `None`, as Unreal writes no value, counts as absent.
    pub fn text(&self, key: &str) -> Option<&str> {
        // The first slot of an array may have no index.
        let (value, _) = self.properties.get(key).or_else(|| self.properties.get(key.strip_suffix("(0)")?))?;
        Some(value.trim_matches('"')).filter(|value| !value.is_empty() && !value.eq_ignore_ascii_case("none"))
    }

    /// The path in a value such as `Sound'Package.Group.Name'`.
    pub fn object(&self, key: &str) -> Option<&str> {
        self.text(key)
            .map(|value| value.split('\'').nth(1).unwrap_or(value).trim_matches('"'))
            .filter(|path| !path.is_empty())
    }

    /// A value that is `True` or `False`.
    pub fn flag(&self, key: &str) -> Option<bool> {
        self.text(key).map(|value| value.eq_ignore_ascii_case("true") || value == "1")
    }

    /// A number, or `default` if the file has none.
    pub fn number(&self, key: &str, default: f64) -> Result<f64> {
        self.text(key).map_or(Ok(default), |value| self.parse(key, value))
    }

    /// One part of a value such as `(X=1,Y=2)`.
    pub fn part(&self, key: &str, part: &str) -> Option<&str> {
        let mut parts = self.text(key)?.trim_matches(['(', ')']).split(',').filter_map(|pair| pair.split_once('='));
        parts.find(|pair| pair.0.trim().eq_ignore_ascii_case(part)).map(|pair| pair.1.trim())
    }

    /// The parts of a vector or a rotation. One that is left out is 0.
    pub fn numbers<const N: usize>(&self, key: &str, parts: [&str; N]) -> Result<[f64; N]> {
        let mut numbers = [0.0; N];
        for (number, value) in numbers.iter_mut().zip(parts.map(|part| self.part(key, part))) {
            *number = value.map_or(Ok(0.0), |value| self.parse(key, value))?;
        }
        Ok(numbers)
    }

    fn parse(&self, key: &str, value: &str) -> Result<f64> {
        let place = || {
            Place::new(self.place.file.clone(), self.properties.get(key).map(|property| property.1).or(self.place.line))
        };
        let number = value.parse().ok().filter(|number: &f64| number.abs() <= 1e9);
        number.ok_or_else(|| Error::new(format!("{key}: expected a number up to a billion, got '{value}'")).at(place()))
    }
}
