//! Interns locations by what they say, however their text uses aliases.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::node::PlaceId;
use crate::ir::{Context, Location, Name};
use crate::support::limits::recurse;
use crate::text::syntax::spacing::normalised;
use crate::text::syntax::{Place, aliases_in, flat_location_end};

const UNKNOWN: &str = "loc(unknown)";

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Shape {
    /// It holds no other, and this one's text is as MLIR writes it.
    Leaf(Location),
    /// The name has its quotes.
    Named(Name, PlaceId),
    CallSite([PlaceId; 2]),
    /// With its `<...>`, if it has one.
    Fused(Option<Name>, SmallVec<[PlaceId; 2]>),
}

impl Shape {
    pub fn parts(&self) -> &[PlaceId] {
        match self {
            Self::Leaf(_) => &[],
            Self::Named(_, inner) => std::slice::from_ref(inner),
            Self::CallSite(both) => both,
            Self::Fused(_, parts) => parts,
        }
    }
}

#[derive(Default)]
pub struct Places {
    shapes: Vec<Shape>,
    /// What `#loc`, `#loc1` and so on stand for.
    numbered: Vec<Option<PlaceId>>,
    others: FxHashMap<Location, PlaceId>,
}

/// The alias that is all of a location, unless there is space or a comment around it.
fn only_alias(text: &str) -> Option<&str> {
    let name = text.strip_prefix("loc(")?.strip_suffix(')')?;
    (name.starts_with('#') && !name.ends_with(char::is_whitespace)).then_some(name)
}

impl Places {
    /// `None` unless it has been interned.
    #[inline]
    pub fn of(&self, context: &Context, location: Location) -> Option<PlaceId> {
        match only_alias(context.location_text(location)) {
            Some(name) => self.of_alias(context, name),
            None => self.others.get(&location).copied(),
        }
    }

    #[inline]
    pub fn of_alias(&self, context: &Context, name: &str) -> Option<PlaceId> {
        match context.location_aliases.number(name) {
            Some(number) => *self.numbered.get(number)?,
            None => self.others.get(&context.location_alias(name).id()).copied(),
        }
    }

    pub fn shape(&self, place: PlaceId) -> &Shape {
        &self.shapes[place.index()]
    }
}

pub struct PlaceInterner<'m> {
    context: &'m Context,
    pub places: Places,
    leaves: FxHashMap<&'m str, PlaceId>,
    composites: FxHashMap<Shape, PlaceId>,
}

impl<'m> PlaceInterner<'m> {
    pub fn new(context: &'m Context) -> Self {
        // After passes few of the input's are left, and a sparse table is slow to fill.
        let room = context.location_aliases.room() / 8;
        Self {
            context,
            places: Places { shapes: Vec::with_capacity(room), ..Places::default() },
            leaves: FxHashMap::with_capacity_and_hasher(room, <_>::default()),
            composites: FxHashMap::default(),
        }
    }

    /// Brings the text of these locations into the processor's cache, and then that of their aliases.
    pub fn prefetch(&self, locations: impl Iterator<Item = Location> + Clone) {
        let (context, start) = (self.context, |it: Location| it.0.start);
        context.prefetch_text(locations.clone().map(start));
        let aliases = locations.filter_map(|it| only_alias(context.location_text(it)));
        let starts: Vec<_> =
            aliases.filter_map(|it| Some(context.location_aliases.get(it)?.start)).collect();
        context.prefetch_text(starts.into_iter());
    }

    pub fn location(&mut self, location: Location) -> PlaceId {
        if let Some(name) = only_alias(self.context.location_text(location)) {
            return self.alias(name);
        }
        self.places.others.get(&location).copied().unwrap_or_else(|| {
            let place = self.read(location);
            self.places.others.insert(location, place);
            place
        })
    }

    pub fn alias(&mut self, name: &str) -> PlaceId {
        if let Some(place) = self.places.of_alias(self.context, name) {
            return place;
        }
        let definition = self.context.location_alias(name).id();
        // A module with errors may have an alias that uses itself.
        if !self.context.location_text(definition).starts_with("loc(\"") {
            let unknown = self.unknown();
            self.remember(name, definition, unknown);
        }
        let place = self.read(definition);
        self.remember(name, definition, place);
        place
    }

    fn remember(&mut self, name: &str, definition: Location, place: PlaceId) {
        let Some(number) = self.context.location_aliases.number(name) else {
            self.places.others.insert(definition, place);
            return;
        };
        if self.places.numbered.len() <= number {
            self.places.numbered.resize(2 * number + 1, None);
        }
        self.places.numbered[number] = Some(place);
    }

    fn read(&mut self, location: Location) -> PlaceId {
        let (context, text) = (self.context, self.context.location_text(location));
        let is_flat = flat_location_end(text.as_bytes(), 0) == Some(text.len());
        match (text.as_bytes().get("loc(".len()).filter(|_| is_flat), location.written()) {
            (Some(b'"' | b'u'), _) => self.leaf(location),
            (Some(kind @ (b'f' | b'c')), Some(span)) => {
                let names = aliases_in(&context.source, span).map(|name| context.text(name));
                let parts: SmallVec<[_; 2]> =
                    recurse(|| names.map(|name| self.alias(name)).collect());
                self.composite(match (kind, &parts[..]) {
                    (b'c', &[callee, caller]) => Shape::CallSite([callee, caller]),
                    _ => Shape::Fused(None, parts),
                })
            }
            _ => self.place(Place::read(text)),
        }
    }

    fn place(&mut self, place: Place<'_>) -> PlaceId {
        let context = self.context;
        let shape = match place {
            Place::Unknown => return self.unknown(),
            Place::Alias(name) => return recurse(|| self.alias(name)),
            Place::File { text, .. } | Place::Named(text, None) => {
                let text = normalised(text);
                let (file, numbers) = text.split_at(text.rfind('"').unwrap_or(0));
                let numbers = numbers.replace(' ', "").replace("to", " to ");
                return self.leaf(context.built_location(&format!("loc({file}{numbers})")));
            }
            Place::Named(name, Some(inner)) => {
                Shape::Named(context.name(name), recurse(|| self.place(*inner)))
            }
            Place::CallSite(both) => Shape::CallSite(both.map(|it| recurse(|| self.place(it)))),
            Place::Fused(metadata, parts) => Shape::Fused(
                (!metadata.is_empty()).then(|| context.name(metadata)),
                parts.into_iter().map(|it| recurse(|| self.place(it))).collect(),
            ),
        };
        self.composite(shape)
    }

    fn unknown(&mut self) -> PlaceId {
        let known = self.leaves.get(UNKNOWN).copied();
        known.unwrap_or_else(|| self.leaf(self.context.built_location(UNKNOWN)))
    }

    fn leaf(&mut self, location: Location) -> PlaceId {
        let (text, shapes) = (self.context.location_text(location), &mut self.places.shapes);
        *self.leaves.entry(text).or_insert_with(|| add(shapes, Shape::Leaf(location)))
    }

    fn composite(&mut self, shape: Shape) -> PlaceId {
        let shapes = &mut self.places.shapes;
        *self.composites.entry(shape).or_insert_with_key(|shape| add(shapes, shape.clone()))
    }
}

fn add(shapes: &mut Vec<Shape>, shape: Shape) -> PlaceId {
    shapes.push(shape);
    PlaceId::from_index(shapes.len() - 1)
}
