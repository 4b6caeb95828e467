//! Locals that hide one of Hark's modules where it is still called, and calls that no module has.

use super::tokens::Token;
use crate::base::suggest;
use crate::script::reference;

/// The token after the names, calls and tables that start at `at`.
fn end_of_value(tokens: &[Token], at: usize) -> usize {
    let mut depth = 0;
    let ends = |pair: &[Token]| {
        depth +=
            i32::from(["(", "{", "["].contains(&pair[0].text)) - i32::from([")", "}", "]"].contains(&pair[0].text));
        depth <= 0
            && pair[1].is_name()
            && ![".", ":", "and", "or", ","].contains(&pair[0].text)
            && !["and", "or"].contains(&pair[1].text)
    };
    tokens.get(at..).and_then(|rest| rest.windows(2).position(ends)).map_or(tokens.len(), |count| at + count + 1)
}

/// Calls on a module's name that cannot work, each as a kind, a line and a message.
pub fn mistakes(tokens: &[Token]) -> Vec<(&'static str, u32, String)> {
    let text = |at: usize| tokens.get(at).map_or("", |token| token.text);
    let members = |module| reference::names().filter_map(move |name| name.strip_prefix(module)?.strip_prefix('.'));
    // For each open block, the locals that have a module's name, each with its line and the token from which it counts.
    let (mut blocks, mut entering, mut mistakes) = (vec![Vec::<(&str, u32, usize)>::new()], Vec::new(), Vec::new());
    // An `if` that is an expression has an `else` and no `end`.
    let (mut choosing, mut chose_at) = (0, usize::MAX);
    let names_from = |first: usize| {
        let list = (first..tokens.len())
            .step_by(2)
            .take_while(move |&at| tokens[at].is_name() && (at == first || text(at - 1) == ","));
        list.map(|at| (tokens[at].text, tokens[at].line, at))
    };
    for (at, token) in tokens.iter().enumerate() {
        let before = text(at.wrapping_sub(1));
        match token.text {
            "local" => {
                let (names, own) =
                    (Vec::from_iter(names_from(at + 1 + usize::from(text(at + 1) == "function"))), blocks.len() - 1);
                // In `local sound = sound.play()`, the second is still the module. In `local sound = hark.sound`, both are.
                let value = names.last().map_or(at, |name| name.2 + 2);
                let alias = |name: &str| {
                    names.len() == 1 && (text(value) == "hark" || (text(value) == name && text(value + 1) != "."))
                };
                let from = || if text(value - 1) == "=" { end_of_value(tokens, value) } else { value - 1 };
                blocks[own].extend(
                    names
                        .iter()
                        .filter(|name| members(name.0).next().is_some() && !alias(name.0))
                        .map(|&(name, line, _)| (name, line, from())),
                );
            }
            "for" => entering.extend(names_from(at + 1)),
            "function" => blocks.push(
                tokens[at..]
                    .iter()
                    .position(|later| later.text == "(")
                    .into_iter()
                    .flat_map(|open| names_from(at + open + 1))
                    .collect(),
            ),
            "if" if chose_at.wrapping_add(1) == at && at > 0
                || ["=", "(", ",", "{", "[", "return", "and", "or", "not", "..", "==", "+", "-", "*", "/"]
                    .contains(&before) =>
            {
                choosing += 1
            }
            "then" | "elseif" if choosing > 0 => chose_at = at,
            "else" if choosing > 0 => (choosing, chose_at) = (choosing - 1, at),
            "if" | "repeat" => blocks.push(Vec::new()),
            "do" => blocks.push(std::mem::take(&mut entering)),
            "else" | "elseif" => blocks.last_mut().into_iter().for_each(Vec::clear),
            "end" | "until" if blocks.len() > 1 => _ = blocks.pop(),
            // A global of the script's own hides a module too.
            name if text(at + 1) == "="
                && ![".", "{", ","].contains(&before)
                && before != "local"
                && before != "for"
                && members(name).next().is_some() =>
            {
                blocks[0].push((name, token.line, end_of_value(tokens, at + 2)))
            }
            module
                if text(at + 1) == "."
                    && ![".", ":", "function"].contains(&before)
                    && members(module).next().is_some() =>
            {
                let (member, called) = (
                    text(at + 2),
                    ["(", "{"].contains(&text(at + 3))
                        || tokens.get(at + 3).is_some_and(|next| next.string().is_some()),
                );
                let local = blocks.iter().flatten().rfind(|local| local.0 == module && local.2 <= at);
                match (local.filter(|_| called), members(module).any(|known| known == member)) {
                    (Some((_, line, _)), true) => mistakes.push(("hidden_module", token.line, format!("the '{module}' of line {line} hides Hark's, so {module}.{member} is not Hark's here; rename it, or write hark.{module}.{member}"))),
                    (None, false) if called => mistakes.push(("unknown_name", token.line, format!("there is no {module}.{member}{}", suggest(member, members(module))))),
                    _ => {}
                }
            }
            _ => {}
        }
    }
    mistakes
}
