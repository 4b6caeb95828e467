//! The calls in a script, with as much of their arguments as is written out.

use super::tokens::{Token, names_from, text_at};
use crate::base::{Map, Place};
use crate::script::reference;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// The built-in libraries whose calls are read, besides those of the bindings.
const LIBRARIES: [&str; 2] = ["flow", "trackview"];
/// The functions that define names, without their modules.
const DEFINERS: [&str; 5] = ["bus", "snapshot", "sequence", "preset", "define"];
/// A table that lies deeper than this counts as unknown.
const MAX_DEPTH: usize = 40;

pub struct Call {
    /// Such as `mix.push` or `trackview.find`, whatever the script calls that module. With no module known, it is
    /// such as `:play` or `.snapshot`.
    pub name: String,
    pub file: Arc<str>,
    pub lines: RangeInclusive<u32>,
    /// None if the function is only mentioned, to be called some other way.
    pub arguments: Option<Vec<Written>>,
}

pub struct Written {
    pub line: u32,
    pub value: Constant,
}

pub enum Constant {
    /// It is worked out as the script runs.
    Unknown,
    Nil,
    Bool(bool),
    Number(f64),
    Text(String),
    Table {
        items: Vec<Written>,
        fields: Vec<(Written, Written)>,
    },
}

impl Call {
    pub fn argument(&self, index: usize) -> Option<&Written> {
        self.arguments.as_ref()?.get(index)
    }

    pub fn place(&self, written: &Written) -> Place {
        Place::new(self.file.clone(), written.line)
    }
}

impl Written {
    pub fn text(&self) -> Option<&str> {
        if let Constant::Text(text) = &self.value { Some(text) } else { None }
    }

    pub fn items(&self) -> &[Self] {
        if let Constant::Table { items, .. } = &self.value { items } else { &[] }
    }

    pub fn fields(&self) -> &[(Self, Self)] {
        if let Constant::Table { fields, .. } = &self.value { fields } else { &[] }
    }

    pub fn field(&self, key: &str) -> Option<&Self> {
        self.fields().iter().find(|field| field.0.text() == Some(key)).map(|field| &field.1)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.value, Constant::Unknown)
    }
}

/// The calls of Hark's functions, and of any method that has the name of one of Hark's.
pub fn read(file: &str, tokens: &[Token]) -> Vec<Call> {
    let (file, text) = (Arc::<str>::from(file), |at| text_at(tokens, at));
    let bound = reference::names().filter_map(|name| Some(name.split_once('.')?.0));
    let mut modules: Map<&str, &str> = bound.chain(LIBRARIES).map(|module| (module, module)).collect();
    let mut calls = Vec::new();
    for at in 0..tokens.len() {
        if text(at) == "local" {
            add_aliases(tokens, at, &mut modules);
        }
        let name = match module_at(tokens, at, &modules) {
            Some((module, after)) if text(after) == "." => Some((format!("{module}.{}", text(after + 1)), after + 2)),
            // The script may have reached the module in a way that is not followed here.
            _ if text(at) == "."
                && !["sound", "hints", "script"].contains(&text(at.wrapping_sub(1)))
                && DEFINERS.contains(&text(at + 1))
                && text(at + 2) == "(" =>
            {
                Some((format!(".{}", text(at + 1)), at + 2))
            }
            _ if text(at) == ":" && ["play", "hear", "set_music"].contains(&text(at + 1)) => {
                Some((format!(":{}", text(at + 1)), at + 2))
            }
            _ => None,
        };
        let Some((name, open)) = name else { continue };
        let (arguments, last) = match tokens.get(open) {
            Some(token) if token.text == "(" => (
                Some(split(&tokens[open + 1..open + token.span.max(1)]).map(|part| constant(part, 0)).collect()),
                open + token.span,
            ),
            Some(token) if token.text == "{" || token.string().is_some() => {
                (Some(vec![constant(&tokens[open..=open + token.span], 0)]), open + token.span)
            }
            _ => (None, at),
        };
        calls.push(Call { name, file: file.clone(), lines: tokens[at].line..=tokens[last].line, arguments });
    }
    calls
}

/// Notes the modules that the `local` at `at` gives other names to.
fn add_aliases<'a>(tokens: &[Token<'a>], at: usize, modules: &mut Map<&'a str, &'a str>) {
    let names = names_from(tokens, at + 1);
    let mut value = at + 1 + 2 * names.len();
    for name in names {
        match module_at(tokens, value, modules) {
            Some((module, after))
                if ["=", ","].contains(&text_at(tokens, value - 1)) && text_at(tokens, after) != "." =>
            {
                modules.insert(name.text, module);
                value = after + 1;
            }
            _ => break,
        }
    }
}

/// The module that the tokens from `at` stand for, as in `mix`, `hark.mix` or `require("flow")`, and the token after them.
fn module_at<'a>(tokens: &[Token], at: usize, modules: &Map<&str, &'a str>) -> Option<(&'a str, usize)> {
    let text = |at| text_at(tokens, at);
    let required = |at: usize| modules.get(&*tokens.get(at)?.string()?).copied();
    match [0, 1, 2, 3].map(|ahead| text(at + ahead)) {
        _ if [".", ":", "function"].contains(&text(at.wrapping_sub(1))) => None,
        ["require", "(", _, ")"] => Some((required(at + 2)?, at + 4)),
        ["require", ..] => Some((required(at + 1)?, at + 2)),
        ["hark", ".", name, _] => Some((modules.get(name)?, at + 3)),
        [name, ..] => Some((modules.get(name)?, at + 1)),
    }
}

/// The parts of a list of arguments, or of a table.
fn split<'a>(mut rest: &'a [Token<'a>]) -> impl Iterator<Item = &'a [Token<'a>]> {
    std::iter::from_fn(move || {
        let mut length = 0;
        while let Some(token) = rest.get(length).filter(|token| ![",", ";"].contains(&token.text)) {
            length += token.span + 1;
        }
        let part = rest.get(..length).filter(|part| !part.is_empty())?;
        rest = rest.get(length + 1..).unwrap_or_default();
        Some(part)
    })
}

fn constant(tokens: &[Token], depth: usize) -> Written {
    let value = match tokens {
        [Token { text: "nil", .. }] => Some(Constant::Nil),
        [Token { text: flag @ ("true" | "false"), .. }] => Some(Constant::Bool(*flag == "true")),
        [only] if only.string().is_some() => {
            let is_plain = !only.text.starts_with('`') && !only.text.replace("\\\\", "").contains('\\');
            only.string().filter(|_| is_plain).map(Constant::Text)
        }
        [open, inside @ .., _] if open.text == "{" && open.span + 1 == tokens.len() && depth < MAX_DEPTH => {
            table(inside, depth + 1)
        }
        // The longest is `- 1 . 5e - 3`.
        _ if tokens.len() <= 6 && !tokens.iter().any(Token::is_name) => {
            tokens.iter().map(|token| token.text).collect::<String>().parse().ok().map(Constant::Number)
        }
        _ => None,
    };
    Written { line: tokens.first().map_or(0, |token| token.line), value: value.unwrap_or(Constant::Unknown) }
}

/// None if one of its keys is not known.
fn table(inside: &[Token], depth: usize) -> Option<Constant> {
    let (mut items, mut fields) = (Vec::new(), Vec::new());
    for part in split(inside) {
        match part {
            [name, equals, value @ ..] if name.is_name() && equals.text == "=" => {
                fields.push((
                    Written { line: name.line, value: Constant::Text(name.text.into()) },
                    constant(value, depth),
                ));
            }
            [open, ..] if open.text == "[" => {
                let key = constant(part.get(1..open.span)?, depth);
                matches!(key.value, Constant::Text(_) | Constant::Number(_) | Constant::Bool(_)).then_some(())?;
                fields.push((key, constant(part.get(open.span + 2..)?, depth)));
            }
            _ => items.push(constant(part, depth)),
        }
    }
    Some(Constant::Table { items, fields })
}
