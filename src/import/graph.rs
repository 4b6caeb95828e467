//! A flow graph on its way to being Lua.

use super::lua::{Lua, TableEntry};
use super::names::{UniqueNames, clip};

pub struct Graph {
    pub name: String,
    pub names: UniqueNames,
    nodes: Vec<TableEntry>,
    edges: Vec<TableEntry>,
}

/// A node of a type, to which its inputs are then added.
pub fn node(kind: &str) -> Lua {
    Lua::list([kind])
}

pub fn stand_in(class: &str) -> Lua {
    node("StandIn").with("class", &clip(class))
}

impl Graph {
    pub fn new(name: String) -> Self {
        Self { name, names: UniqueNames::default(), nodes: Vec::new(), edges: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Gives the name that it got.
    pub fn add(&mut self, name: &str, node: Lua) -> String {
        let name = self.names.take(name);
        self.nodes.push(TableEntry::Field(name.clone(), node));
        name
    }

    pub fn remark(&mut self, text: &str) {
        self.nodes.push(TableEntry::Comment(text.into()));
    }

    /// Each end is a node and a port. With a reason, the edge is written as a comment.
    pub fn connect(&mut self, from: (&str, &str), to: (&str, &str), off: Option<&str>) {
        let [from, to] = [from, to].map(|(node, port)| format!("{node}.{}", clip(port).replace('.', "_")));
        self.edges.push(match off {
            Some(reason) => TableEntry::Comment(format!("{reason}: {from} -> {to}")),
            None if from.contains("->") => TableEntry::Item(Lua::list([&from, &to])),
            None => TableEntry::Item((&format!("{from} -> {to}")).into()),
        });
    }

    /// `shared` is the local that holds the graph whose nodes its edges may name too.
    pub fn write(self, shared: Option<&str>) -> String {
        let options = Lua::table()
            .with_some("shared", shared.map(|local| Lua::Code(local.into())))
            .with("nodes", Lua::Table(self.nodes));
        let options = options.with_some("edges", (!self.edges.is_empty()).then_some(Lua::Table(self.edges)));
        Lua::call("flow.graph", &[(&self.name).into(), options])
    }
}
