//! Lua's source as words, strings and signs.

#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// A string has its quotes.
    pub text: &'a str,
    pub line: u32,
    pub block: BlockChange,
    /// For a bracket or a word that opens a block: how many tokens further on it is closed. Otherwise 0.
    pub span: usize,
}

/// What a token does to the blocks that locals belong to.
#[derive(Clone, Copy)]
pub enum BlockChange {
    Nothing,
    Opens,
    /// `else` and `elseif` close one and open the next.
    Divides,
    Closes,
}

/// It is empty for a place outside the source.
pub fn text_at<'a>(tokens: &[Token<'a>], at: usize) -> &'a str {
    tokens.get(at).map_or("", |token| token.text)
}

impl Token<'_> {
    pub fn is_name(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
    }

    pub fn string(&self) -> Option<String> {
        let inner = self.text.strip_prefix(['"', '\'', '`']).and_then(|rest| rest.get(..rest.len().checked_sub(1)?));
        inner
            .map(|inner| inner.replace("\\\\", "\\"))
            .or_else(|| Some(self.text.strip_prefix("[[")?.strip_suffix("]]")?.into()))
    }
}

/// The names, with commas between, that start at `first`.
pub fn names_from<'a>(tokens: &[Token<'a>], first: usize) -> Vec<Token<'a>> {
    let places = (first..tokens.len()).step_by(2);
    let listed = places.take_while(|&at| tokens[at].is_name() && (at == first || tokens[at - 1].text == ","));
    listed.map(|at| tokens[at]).collect()
}

/// The length of the `[==[ ]==]` that `rest` starts with.
fn long_bracket(rest: &str) -> Option<usize> {
    let level = rest.strip_prefix('[')?.bytes().take_while(|&byte| byte == b'=').count();
    let close = format!("]{}]", "=".repeat(level));
    rest[1 + level..].starts_with('[').then(|| rest.find(&close).map_or(rest.len(), |end| end + close.len()))
}

/// Splits source that is known to compile.
pub fn tokens(mut rest: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut line) = (Vec::new(), 1);
    while let Some(first) = rest.chars().next() {
        let mut escaped = false;
        let length = match first {
            '-' if rest.starts_with("--") => {
                long_bracket(&rest[2..]).map(|length| 2 + length).or_else(|| rest.find('\n'))
            }
            '"' | '\'' | '`' => rest[1..]
                .find(|c| {
                    !std::mem::replace(&mut escaped, false) && {
                        escaped = c == '\\';
                        c == first
                    }
                })
                .map(|end| end + 2),
            '.' | '=' if rest[1..].starts_with(first) => Some(2),
            _ if first.is_ascii_alphanumeric() || first == '_' => {
                rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            }
            _ => long_bracket(rest).or(Some(first.len_utf8())),
        };
        let text;
        (text, rest) = rest.split_at(length.unwrap_or(rest.len()));
        tokens.extend((!first.is_whitespace() && !text.starts_with("--")).then_some(Token {
            text,
            line,
            block: BlockChange::Nothing,
            span: 0,
        }));
        line += text.matches('\n').count() as u32;
    }
    pair_up(&mut tokens);
    tokens
}

/// Finds the blocks, and where each bracket and block ends.
fn pair_up(tokens: &mut [Token]) {
    // After one of these, an `if` is an expression. That has an `else` and no `end`.
    const BEFORE_VALUE: [&str; 17] =
        ["=", "(", ",", "{", "[", "return", "and", "or", "not", "..", "==", "<", "+", "-", "*", "/", "in"];
    // The places of the tokens that are open, with None for such an expression.
    let (mut open, mut wants_value) = (Vec::<Option<usize>>::new(), false);
    for at in 0..tokens.len() {
        let (text, choosing) = (tokens[at].text, open.last() == Some(&None));
        let is_value = std::mem::replace(&mut wants_value, BEFORE_VALUE.contains(&text));
        match text {
            "if" if is_value => open.push(None),
            "then" | "elseif" | "else" if choosing => {
                wants_value = true;
                open.pop_if(|_| text == "else");
            }
            "(" | "{" | "[" => open.push(Some(at)),
            "function" | "if" | "do" | "repeat" => {
                open.push(Some(at));
                tokens[at].block = BlockChange::Opens;
            }
            "else" | "elseif" => tokens[at].block = BlockChange::Divides,
            ")" | "}" | "]" | "end" | "until" => {
                if let Some(Some(first)) = open.pop() {
                    tokens[first].span = at - first;
                }
                if tokens[at].is_name() {
                    tokens[at].block = BlockChange::Closes;
                }
            }
            _ => {}
        }
    }
}
