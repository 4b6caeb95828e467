//! Locals that hide one of Hark's modules where it is still called, and calls that no module has.

use super::tokens::{BlockChange, Token, names_from, text_at};
use crate::base::suggest;
use crate::script::reference;

pub struct Mistake {
    pub kind: &'static str,
    pub line: u32,
    pub message: String,
}

/// A variable of the script's own that has a module's name.
struct Variable<'a> {
    name: &'a str,
    line: u32,
    /// The token from which it counts.
    from: usize,
}

fn members(module: &str) -> impl Iterator<Item = &'static str> {
    reference::names().filter_map(move |name| name.strip_prefix(module)?.strip_prefix('.'))
}

fn is_module(name: &str) -> bool {
    members(name).next().is_some()
}

/// Calls on a module's name that cannot work.
pub fn mistakes(tokens: &[Token]) -> Vec<Mistake> {
    let text = |at| text_at(tokens, at);
    // The variables of each open block, and those of a `for` whose block has yet to open.
    let (mut blocks, mut entering, mut mistakes) = (vec![Vec::new()], Vec::new(), Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        let (before, innermost) = (text(at.wrapping_sub(1)), blocks.len() - 1);
        match (token.block, token.text) {
            (BlockChange::Opens, "function") => {
                let open = (at..tokens.len()).find(|&later| text(later) == "(").unwrap_or(at);
                blocks.push(variables(names_from(tokens, open + 1), at));
            }
            (BlockChange::Opens, _) => blocks.push(std::mem::take(&mut entering)),
            (BlockChange::Divides, _) => blocks[innermost].clear(),
            (BlockChange::Closes, _) if innermost > 0 => _ = blocks.pop(),
            (_, "for") => entering = variables(names_from(tokens, at + 1), at),
            (_, "local") => blocks[innermost].extend(locals(tokens, at)),
            // A global of the script's own hides a module too.
            (_, name)
                if text(at + 1) == "=" && ![".", "{", ",", "local", "for"].contains(&before) && is_module(name) =>
            {
                blocks[0].push(Variable { name, line: token.line, from: end_of_value(tokens, at + 2) });
            }
            (_, module)
                if [".", ":"].contains(&text(at + 1))
                    && ![".", ":", "function"].contains(&before)
                    && is_module(module) =>
            {
                let hider = blocks.iter().flatten().rfind(|own| own.name == module && own.from <= at);
                mistakes.extend(judge_call(&tokens[at..], hider));
            }
            _ => {}
        }
    }
    mistakes
}

/// `tokens` start with a module's name, and a dot or a colon.
fn judge_call(tokens: &[Token], hider: Option<&Variable>) -> Option<Mistake> {
    let [Token { text: module, line, .. }, sign, Token { text: member, .. }, next, ..] = *tokens else { return None };
    let (kind, message) = match (hider, members(module).any(|known| known == member)) {
        _ if !["(", "{"].contains(&next.text) && next.string().is_none() => return None,
        (None, true) if sign.text == ":" => ("unknown_name", format!("write {module}.{member}, with a dot")),
        _ if sign.text == ":" => return None,
        (Some(Variable { line, .. }), true) => {
            let advice = format!("rename it, or write hark.{module}.{member}");
            let cause = format!("the '{module}' of line {line} hides Hark's, so {module}.{member} is not Hark's here");
            ("hidden_module", format!("{cause}; {advice}"))
        }
        (None, false) => ("unknown_name", format!("there is no {module}.{member}{}", suggest(member, members(module)))),
        _ => return None,
    };
    Some(Mistake { kind, line, message })
}

fn variables(names: Vec<Token<'_>>, from: usize) -> Vec<Variable<'_>> {
    let hiding = names.into_iter().filter(|name| is_module(name.text));
    hiding.map(|name| Variable { name: name.text, line: name.line, from }).collect()
}

/// The variables of the `local` at `at`.
fn locals<'a>(tokens: &[Token<'a>], at: usize) -> Vec<Variable<'a>> {
    let text = |at| text_at(tokens, at);
    let first = at + 1 + usize::from(text(at + 1) == "function");
    let mut names = names_from(tokens, first);
    let start = first + 2 * names.len();
    if !names.iter().any(|name| is_module(name.text)) || text(start - 1) != "=" {
        return variables(names, at);
    }
    // In `local sound, mix = sound, hark.mix`, both are still the modules.
    let mut value = start;
    names.retain(|name| {
        let length = if text(value) == "hark" && text(value + 1) == "." { 3 } else { 1 };
        let is_alias = text(value + length - 1) == name.text && ![".", "(", ":"].contains(&text(value + length));
        value += if text(value + length) == "," { length + 1 } else { 0 };
        !is_alias
    });
    // So is the second in `local sound = sound.play()`.
    variables(names, end_of_value(tokens, start))
}

/// The token after the names, calls and tables that start at `at`.
fn end_of_value(tokens: &[Token], mut at: usize) -> usize {
    while let Some(token) = tokens.get(at) {
        at += token.span + 1;
        let joins = [".", ":", "and", "or", ","].contains(&token.text);
        if !joins && tokens.get(at).is_some_and(|next| next.is_name() && !["and", "or"].contains(&next.text)) {
            break;
        }
    }
    at
}
