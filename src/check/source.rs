//! Reading scripts without running them: their syntax, the strings and calls in them, and locals that hide a module.

use super::calls::{self, Call};
use super::hiding::{self, Mistake};
use super::tokens::{Token, text_at, tokens};
use super::{Checked, Severity};
use crate::base::{Error, Place, Result};
use crate::runtime::Template;
use crate::script::{LIBRARIES, bytecode, diagnose};
use foldhash::HashSet;
use std::collections::BTreeMap;

/// A line that has this comment has no findings.
const IGNORE: &str = "-- hark: ignore";

/// A string that stands alone: it is not joined to another, or formatted.
pub struct Literal {
    pub text: String,
    pub place: Place,
    /// The call that it is an argument of, such as `hints.load` or `:play`, and its place there from 0.
    pub call: Option<(String, usize)>,
    /// The key that it is the value of.
    pub key: Option<String>,
    /// The innermost call that it is a value in, however deep in tables.
    pub inside: Option<String>,
}

impl Literal {
    pub fn is_first_of(&self, call: &str) -> bool {
        self.call.as_ref().is_some_and(|own| own.0 == call && own.1 == 0)
    }
}

#[derive(Default)]
pub struct Sources {
    pub literals: Vec<Literal>,
    /// The strings from which names may be built as a script runs.
    pub fragments: Vec<String>,
    pub calls: Vec<Call>,
    /// The lines whose findings are not wanted.
    pub ignored: HashSet<Place>,
}

impl Sources {
    /// Whether some call of `name` has a first argument that is not written out.
    pub fn is_given_any(&self, name: &str) -> bool {
        self.calls.iter().any(|call| call.name == name && call.argument(0).is_none_or(|first| first.text().is_none()))
    }

    /// The strings that are the first argument of `call`.
    pub fn given_to<'a>(&'a self, call: &'a str) -> impl Iterator<Item = &'a Literal> {
        self.literals.iter().filter(move |literal| literal.is_first_of(call))
    }
}

/// Every script of the game and its mods, and every scenario file.
pub fn read_all(template: &Template, checked: &mut Checked) -> Result<Sources> {
    let (project, tests) = (template.project(), crate::scenario::find_files(template, Vec::new())?.0);
    let scripts = project
        .list("")
        .filter(|(path, _)| path.as_str()[crate::vfs::mod_prefix(path.as_str()).len()..].starts_with("scripts/"));
    let scripts = scripts.filter(|(path, _)| !path.as_str().ends_with(".d.lua")).map(|(_, file)| (file, true));
    let mut sources = Sources::default();
    for (file, plays) in scripts.chain(tests.iter().map(|file| (file, false))) {
        let compiled = file.text().and_then(|text| {
            let explain = |error| {
                diagnose::explain(&error, &BTreeMap::from([(file.name().into(), "".into())]), None).with_line_of(&text)
            };
            bytecode(file.name(), &text).map_err(explain).map(|_| text.clone())
        });
        match compiled {
            Err(error) => checked.add(Severity::Error, "syntax", error, None),
            Ok(text) if LIBRARIES.iter().any(|library| library.1 == text) => {}
            Ok(text) => {
                let tokens = tokens(&text);
                let mut calls = calls::read(file.name(), &tokens);
                for Mistake { kind, line, message } in hiding::mistakes(&tokens) {
                    calls.retain(|call| kind != "hidden_module" || *call.lines.start() != line);
                    let error = Error::new(message).at(Place::new(file.name(), line));
                    checked.add(Severity::Error, kind, error.with_line_of(&text), None);
                }
                let ignored = text.lines().zip(1..).filter(|(line, _)| line.contains(IGNORE));
                sources.ignored.extend(ignored.map(|(_, number)| Place::new(file.name(), number)));
                // A scenario may name what is missing on purpose.
                if plays {
                    gather_strings(file.name(), &tokens, &mut sources);
                    sources.calls.append(&mut calls);
                }
            }
        }
    }
    Ok(sources)
}

fn gather_strings(file: &str, tokens: &[Token], sources: &mut Sources) {
    let text = |at| text_at(tokens, at);
    // The name before the token at `at`, as a call's.
    let callee = |at: usize| match [3, 2, 1].map(|back| text(at.wrapping_sub(back))) {
        [module, ".", name] => format!("{module}.{name}"),
        [_, ":", name] => format!(":{name}"),
        [.., name] => name.into(),
    };
    let mut open: Vec<Option<(String, usize)>> = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let (before, after) = (text(at.wrapping_sub(1)), text(at + 1));
        match (token.text, token.string()) {
            (_, Some(string))
                if [before, after].contains(&"..")
                    || (after == ")" && text(at + 2) == ":")
                    || string.contains(['%', '{'])
                    || string.ends_with(['#', '/']) =>
            {
                sources
                    .fragments
                    .extend(string.split(['%', '{']).next().filter(|start| !start.is_empty()).map(String::from));
            }
            // A key is only looked up.
            (_, Some(_)) if before == "[" && after == "]" => {}
            (_, Some(string)) => {
                let bare = tokens[..at].last().is_some_and(Token::is_name).then(|| (callee(at), 0));
                let call = bare.or_else(|| {
                    open.last()
                        .cloned()
                        .flatten()
                        .filter(|_| ["(", ","].contains(&before) && [")", ","].contains(&after))
                });
                let key =
                    (before == "=" && ["{", ","].contains(&text(at.wrapping_sub(3)))).then(|| text(at - 2).into());
                let inside = open.iter().flatten().last().map(|call| call.0.clone());
                sources.literals.push(Literal { text: string, place: Place::new(file, token.line), call, key, inside });
            }
            ("(", _) => open.push(Some((callee(at), 0))),
            _ if token.span > 0 => open.push(None),
            (")" | "}" | "]" | "end" | "until", _) => _ = open.pop(),
            (",", _) => open.last_mut().into_iter().flatten().for_each(|call| call.1 += 1),
            _ => {}
        }
    }
}
