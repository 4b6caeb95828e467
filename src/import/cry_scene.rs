//! What a CryEngine mission, layer or prefab holds: its entities with their places and areas, its graphs and sequences.
//! Its axes and its metres are Hark's own.

use super::lua::Lua;
use super::script::LevelScript;
use crate::base::{Map, Result};
use crate::formats::xml::Element;
use glam::{DAffine3, DQuat, DVec3};

/// An area with no height reaches this many metres up and down.
const ENDLESS: f64 = 10_000.0;
/// Parents beyond this many are passed over, which also ends a ring of them.
const MAX_PARENTS: usize = 64;
/// For a position or a scale in the world, as for each number in the file.
const MAX_PLACE: f64 = 1e9;
/// A box counts as upright while the cosine of its tilt is above this.
const UPRIGHT: f64 = 0.9;
/// An area is written out for each entity that it is linked to, and its points count each time.
const MAX_POINTS: usize = 1 << 18;

pub struct Entity<'a> {
    pub element: &'a Element,
    pub name: &'a str,
    pub class: &'a str,
    pub properties: Option<&'a Element>,
    /// In the project's units.
    pub place: DAffine3,
    /// The shapes of the areas that are linked to it.
    pub areas: Vec<Lua>,
    /// Its name as an actor, once something has needed one.
    actor: Option<String>,
}

#[derive(Default)]
pub struct CryScene<'a> {
    pub entities: Vec<Entity<'a>>,
    /// By each id that an entity has.
    ids: Map<String, usize>,
    /// Each graph, and the entity that holds it.
    pub graphs: Vec<(&'a Element, Option<usize>)>,
    /// The sequences that are yet to be declared.
    pub sequences: Vec<&'a Element>,
    /// The folded names of the sequences that have been declared.
    pub declared: foldhash::HashSet<String>,
}

/// An editor's GUID also goes by 64 of its bits: its third, second and first parts.
fn short_guid(guid: &str) -> Option<String> {
    let [first, second, third, ..] = guid.strip_prefix('{')?.split('-').collect::<Vec<_>>()[..] else { return None };
    Some([third, second, first].concat())
}

impl<'a> Entity<'a> {
    pub fn text(&self, key: &str) -> &'a str {
        self.properties.and_then(|properties| properties.attribute(key)).unwrap_or("")
    }
}

impl<'a> CryScene<'a> {
    pub fn read(root: &'a Element, script: &mut LevelScript) -> Result<Self> {
        let (mut scene, mut groups) = (Self::default(), Vec::new());
        scene.gather(root, None, &mut groups, script)?;
        script.read.actors = scene.entities.iter().filter(|entity| !entity.class.is_empty()).count();

        let parent =
            |index: &usize| scene.find(scene.entities[*index].element, &["ParentId", "Parent"]).or(groups[*index]);
        let place = |index: usize| {
            let chain = std::iter::successors(Some(index), parent).take(MAX_PARENTS);
            let place = chain.fold(DAffine3::IDENTITY, |place, index| scene.entities[index].place * place);
            if !place.to_cols_array().iter().all(|part| part.abs() <= MAX_PLACE) {
                let cause = "with its parents, the entity's place or scale is over a billion";
                return Err(script.error(scene.entities[index].element, cause.into()));
            }
            Ok(DAffine3::from_scale(DVec3::splat(script.target.units_per_meter)) * place)
        };
        let places = (0..scene.entities.len()).map(place).collect::<Result<Vec<_>>>()?;
        scene.entities.iter_mut().zip(places).for_each(|(entity, place)| entity.place = place);
        let mut points = 0;
        for index in 0..scene.entities.len() {
            let Entity { element, place, .. } = scene.entities[index];
            // A mission has the area in an element of its own, and the editor's files do not.
            let area = element.all("Area").next().unwrap_or(element);
            let linked: Vec<_> =
                area.within("Entities", "Entity").filter_map(|link| scene.find(link, &["Id"])).collect();
            points += linked.len() * area.within("Points", "Point").count().max(1);
            if points > MAX_POINTS {
                return Err(script.error(area, format!("the linked areas have more than {MAX_POINTS} points in all")));
            }
            if linked.is_empty() {
                continue;
            }
            match shape(area, place, script)? {
                Some(shape) => linked.into_iter().for_each(|linked| scene.entities[linked].areas.push(shape.clone())),
                None => script.note(area.line, "the area is no polygon, box or sphere, and is left out"),
            }
        }
        Ok(scene)
    }

    /// The sequences in a file that has no entities of its own.
    pub fn sequences_in(root: &'a Element, script: &LevelScript) -> Result<Vec<&'a Element>> {
        let mut scene = Self::default();
        scene.gather(root, None, &mut Vec::new(), script)?;
        Ok(scene.sequences)
    }

    /// `holder` is the entity that `element` lies in. `groups` gets that for each entity.
    fn gather(
        &mut self,
        element: &'a Element,
        mut holder: Option<usize>,
        groups: &mut Vec<Option<usize>>,
        script: &LevelScript,
    ) -> Result<()> {
        if element.is("Graph") || element.is("FlowGraph") {
            self.graphs.push((element, holder));
            return Ok(());
        } else if element.is("Sequence") {
            // One with no times only refers to another.
            self.sequences.extend(element.attribute("EndTime").map(|_| element));
            return Ok(());
        } else if let (true, Some(name)) = (element.is("Entity") || element.is("Object"), element.attribute("Name")) {
            let turn = script
                .numbers(element, "Rotate")?
                .and_then(|[w, x, y, z]| glam::DVec4::new(x, y, z, w).try_normalize());
            let place = DAffine3::from_scale_rotation_translation(
                script.vector(element, "Scale")?.unwrap_or(DVec3::ONE),
                turn.map_or(DQuat::IDENTITY, DQuat::from_vec4),
                script.vector(element, "Pos")?.unwrap_or_default(),
            );
            let ids = ["EntityId", "EntityGuid", "Id"].into_iter().filter_map(|key| element.attribute(key));
            self.ids.extend(
                ids.flat_map(|id| short_guid(id).into_iter().chain([id.into()]))
                    .map(|id| (id.to_uppercase(), self.entities.len())),
            );
            groups.push(holder.replace(self.entities.len()));
            let (class, properties) =
                (element.attribute("EntityClass").unwrap_or(""), element.all("Properties").next());
            self.entities.push(Entity { element, name, class, properties, place, areas: Vec::new(), actor: None });
        }
        element.children.iter().try_for_each(|child| self.gather(child, holder, groups, script))
    }

    /// The entity that one of an element's attributes names.
    pub fn find(&self, element: &Element, keys: &[&str]) -> Option<usize> {
        keys.iter().find_map(|key| self.ids.get(&element.attribute(key)?.to_uppercase()).copied())
    }

    /// An entity's name as an actor.
    pub fn actor(&mut self, index: usize, script: &mut LevelScript) -> String {
        let Entity { name, class, place, actor, .. } = &mut self.entities[index];
        actor.get_or_insert_with(|| script.spawn(name, class, place.translation, None)).clone()
    }
}

/// A floor plan through `points`, between two heights that are given from the lowest point's.
fn prism(points: &[DVec3], (bottom, top): (f64, f64)) -> Lua {
    let floor = points.iter().map(|point| point.z).fold(f64::INFINITY, f64::min);
    let plan =
        Lua::list(points.iter().map(|point| Lua::list([point.x, point.y].map(|part| (part * 100.0).round() / 100.0))));
    let polygon = Lua::table().with("points", plan).with("bottom", floor + bottom).with("top", floor + top);
    Lua::table().with("polygon", polygon)
}

/// A box between two corners of an entity's own space. Hark's shapes cannot tilt, so one that does becomes the box
/// around its corners.
pub fn cuboid(a: DVec3, b: DVec3, place: DAffine3) -> Lua {
    let (low, high) = (a.min(b), a.max(b));
    let [floor, ceiling] = [low.z, high.z].map(|z| {
        [(low.x, low.y), (high.x, low.y), (high.x, high.y), (low.x, high.y)]
            .map(|(x, y)| place.transform_point3(DVec3::new(x, y, z)))
    });
    let (up, is_turned) = (place.matrix3.z_axis, place.matrix3.x_axis.y.abs() >= 1e-4);
    if is_turned && up.normalize_or_zero().z > UPRIGHT {
        return prism(&floor, (0.0, ((high.z - low.z) * up.length()).max(1e-3)));
    }
    let corners = floor.into_iter().chain(ceiling);
    let (min, max) = corners.fold((DVec3::MAX, DVec3::MIN), |(min, max), corner| (min.min(corner), max.max(corner)));
    Lua::table().with("box", Lua::table().with("min", min).with("max", max))
}

fn shape(area: &Element, place: DAffine3, script: &LevelScript) -> Result<Option<Lua>> {
    let points = area
        .within("Points", "Point")
        .map(|point| Ok(place.transform_point3(script.vector(point, "Pos")?.unwrap_or_default())));
    let (points, units) = (points.collect::<Result<Vec<_>>>()?, script.target.units_per_meter);
    let radius = script.number(Some(area), "SphereRadius", script.number(Some(area), "Radius", 0.0)?)?;
    Ok(match (script.vector(area, "BoxMin")?, script.vector(area, "BoxMax")?) {
        _ if points.len() >= 3 => {
            let height = script.number(Some(area), "Height", 0.0)?;
            Some(prism(&points, if height > 0.0 { (0.0, height * units) } else { (-ENDLESS * units, ENDLESS * units) }))
        }
        (Some(low), Some(high)) => Some(cuboid(low, high, place)),
        _ if radius > 0.0 => {
            let center = place.transform_point3(script.vector(area, "SphereCenter")?.unwrap_or_default());
            Some(
                Lua::table()
                    .with("sphere", Lua::table().with("center", center).with("radius", (radius * units).max(1e-3))),
            )
        }
        _ => None,
    })
}
